# Run the project's build first, and then: docker build -t my-game .
FROM denoland/deno:2.9.6
RUN mkdir /data && chown deno:deno /data
USER deno
COPY build /app
ENV TICKWIRE_HOST=0.0.0.0 TICKWIRE_DATA=/data DENO_NO_UPDATE_CHECK=1 DENO_V8_FLAGS=--max-semi-space-size=8
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["deno", "eval", "const port = Deno.env.get('TICKWIRE_PORT') || Deno.env.get('PORT') || 8000; Deno.exit((await fetch('http://127.0.0.1:' + parseInt(port) + '/healthz')).ok ? 0 : 1)"]
ENTRYPOINT ["deno", "run", "--no-prompt", "--allow-net", "--allow-read", "--allow-env", "--allow-ffi", "--allow-write=/data", "/app/main.js"]
CMD []
