import { randomId } from "../base/secrets.ts";
import type { HttpHandler } from "../http/router.ts";

const PATH = "/tickwire-reload.js";
const POLL_MS = 300;

/**
 * For development: makes every page reload when another server takes this one's place. The script
 * is a file of the same origin, which a strict content security policy allows.
 */
export function withReload(http: HttpHandler): HttpHandler {
  const id = randomId();
  const script =
    `addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
  const keywords = { eval: "'unsafe-eval'", inline: "'unsafe-inline'", data: "data:", blob: "blob:" };
  const source = keywords[blockedURI] ?? URL.parse(blockedURI)?.origin ?? blockedURI;
  const directive = effectiveDirective.replace(/-(elem|attr)$/, "");
  console.error('To allow that, start the server with --csp-add "' + directive + " " + source + '"');
});
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, ${POLL_MS}));
  const text = await fetch(import.meta.url).then((it) => it.ok ? it.text() : "").catch(() => "");
  if (text && !text.includes("${id}")) break;
}
location.reload();
`;
  return async (request, peer) => {
    const { pathname } = new URL(request.url);
    if (pathname === PATH) {
      const headers = { "content-type": "text/javascript", "cache-control": "no-store" };
      return new Response(script, { headers });
    }
    if (request.method !== "GET" || !/(\/|\.html?)$/.test(pathname)) return http(request, peer);
    // The page has to come whole and uncompressed to be added to.
    const headers = new Headers(request.headers);
    for (const name of ["accept-encoding", "if-none-match"]) headers.delete(name);
    const response = await http(new Request(request.url, { headers }), peer);
    if (!response.headers.get("content-type")?.startsWith("text/html")) return response;
    for (const name of ["etag", "content-length"]) response.headers.delete(name);
    const page = `${await response.text()}<script type="module" src="${
      "../".repeat(pathname.split("/").length - 2) || "./"
    }${PATH.slice(1)}"></script>\n`;
    return new Response(page, response);
  };
}
