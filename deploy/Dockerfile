# From the project's root: docker build -f deploy/Dockerfile -t tickwire .
FROM denoland/deno:2.9.6

RUN mkdir -p /app /data && chown deno:deno /app /data
USER deno
WORKDIR /app
COPY --chown=deno:deno . .

# The page is bundled on its first request. Bundling it once here leaves esbuild and the page's
# packages in the image, so that a container downloads nothing.
RUN deno install --frozen && deno bundle --quiet --platform=browser static/main.ts > /dev/null

ENV TICKWIRE_HOST=0.0.0.0 TICKWIRE_DATA=/data TICKWIRE_LOG_FORMAT=json DENO_NO_UPDATE_CHECK=1 \
  DENO_V8_FLAGS=--max-semi-space-size=8
VOLUME /data
EXPOSE 8000

HEALTHCHECK CMD ["deno", "eval", "const port = Deno.env.get('TICKWIRE_PORT') || Deno.env.get('PORT') || 8000; Deno.exit((await fetch('http://127.0.0.1:' + parseInt(port) + '/healthz')).ok ? 0 : 1)"]

# Flags and game modules given to `docker run` follow main.ts.
ENTRYPOINT ["deno", "run", "--no-prompt", "--cached-only", "--allow-net", "--allow-read", \
  "--allow-env", "--allow-ffi", "--allow-write=/data", "--allow-run=/usr/bin/deno", "main.ts"]
CMD []
