/** For development: pages follow the server through its restarts, and show why it cannot start. */
import { randomId } from "../base/secrets.ts";
import { INLINE_HEADER, inlineSources } from "../gateway/inline_hashes.ts";
import type { HttpHandler } from "../http/router.ts";

const NAME = "tickwire-dev.json";
const FILE = "tickwire-reload.js";
const POLL_MS = 300;
const NO_STORE = { "cache-control": "no-store" };

const SCRIPT = `{
const { id, path } = document.currentScript.dataset, report = document.createElement("pre");
report.role = "alert";
report.style.cssText = "position:fixed;inset:0;z-index:9999;margin:0;padding:2em;overflow:auto;" +
  "white-space:pre-wrap;background:#200;color:#fdd";
addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
  const keywords = { eval: "'unsafe-eval'", inline: "'unsafe-inline'", data: "data:", blob: "blob:" };
  const source = keywords[blockedURI] ?? URL.parse(blockedURI)?.origin ?? blockedURI;
  const directive = effectiveDirective.replace(/-(elem|attr)$/, "");
  console.error('To allow that, start the server with --csp-add "' + directive + " " + source + '"');
});
const poll = async () => {
  const now = await fetch(path).then((it) => it.json()).catch(() => ({}));
  if (now.id && now.id !== id) return location.reload();
  if (now.error && now.error !== report.textContent) {
    report.textContent = now.error;
    document.documentElement.append(report);
  }
  setTimeout(poll, ${POLL_MS});
};
poll();
}`;

/** Inline where a policy allows, since a file could be asked for just as the server goes again. */
function scriptTag(pathname: string, id: string, inline = true): string {
  const root = "../".repeat(pathname.split("/").length - 2) || "./";
  const rest = inline ? `>${SCRIPT}` : ` src="${root}${FILE}">`;
  return `<script data-id="${id}" data-path="${root}${NAME}"${rest}</script>\n`;
}

function isPage({ method }: Request, pathname: string): boolean {
  return method === "GET" && /(\/|\.html?)$/.test(pathname);
}

/** Makes every page reload when another server takes this one's place. `hasPolicy` is whether the author has replaced the server's content security policy. */
export function withReload(http: HttpHandler, hasPolicy: boolean): HttpHandler {
  const id = randomId();
  return async (request, peer) => {
    const { pathname } = new URL(request.url);
    if (pathname === `/${NAME}`) return Response.json({ id }, { headers: NO_STORE });
    if (pathname === `/${FILE}`) {
      return new Response(SCRIPT, { headers: { ...NO_STORE, "content-type": "text/javascript" } });
    }
    if (!isPage(request, pathname)) return http(request, peer);
    // The page has to come whole and uncompressed to be added to.
    const headers = new Headers(request.headers);
    for (const name of ["accept-encoding", "if-none-match"]) headers.delete(name);
    const response = await http(new Request(request.url, { headers }), peer);
    if (!response.headers.get("content-type")?.startsWith("text/html")) return response;
    for (const name of ["etag", "content-length"]) response.headers.delete(name);
    const page = await response.text();
    const isStrict = hasPolicy ||
      /content-security-policy/i.test([page, ...response.headers.keys()].join());
    const tag = scriptTag(pathname, id, !isStrict);
    const hashes = [
      response.headers.get(INLINE_HEADER),
      inlineSources(new TextEncoder().encode(tag)),
    ];
    response.headers.set(INLINE_HEADER, hashes.filter(Boolean).join(" "));
    return new Response(page + tag, response);
  };
}

/** Stands where a server that could not start would be, and gives pages its `error`. */
export function serveFailure(hostname: string, port: number, error: string): Deno.HttpServer {
  return Deno.serve({ hostname, port, onListen() {} }, (request, { remoteAddr }) => {
    const { pathname, hostname: host } = new URL(request.url);
    if (pathname === `/${NAME}`) {
      // The report quotes source and paths, which are for the author's eyes.
      const isLocal = [remoteAddr.hostname, host].every((it) =>
        /^(127(\.\d+){3}|\[?::1]?|localhost)$/.test(it)
      );
      const shown = isLocal ? error : "The server cannot start. Its log says why.";
      return Response.json({ error: shown }, { headers: NO_STORE });
    }
    const page = isPage(request, pathname) ? `<!DOCTYPE html>${scriptTag(pathname, "")}` : null;
    return new Response(page, {
      status: 503,
      headers: { ...NO_STORE, "content-type": "text/html" },
    });
  });
}
