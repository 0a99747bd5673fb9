/**
 * The headers that tell a browser what a page may do, and who may read an answer.
 *
 * @module
 */
import { show } from "../../wire/errors.ts";
import { INLINE_HEADER } from "./inline_hashes.ts";
import type { Peer } from "../net/peer.ts";
import { isLoopbackHost, type OriginRules } from "./origins.ts";

const PREFLIGHT_AGE_S = 600;
const HTTPS_ONLY_AGE_S = 180 * 24 * 60 * 60;

/** Throws a `RangeError` unless `text` can be sent as a policy. */
export function checkPolicy(text: string): string {
  if (typeof text === "string" && /^[ -~]+$/.test(text)) return text;
  throw new RangeError("it must be one line of ASCII text");
}

/** A policy in place of the default, or `false` for none; and directives whose sources are added to it. */
export interface PolicyChoice {
  readonly policy: string | false | undefined;
  readonly additions: readonly string[];
}

/** Reads directives such as `script-src 'unsafe-eval'; img-src https://cdn.example`. Throws a `RangeError`. */
export function parseAdditions(text: string): string[] {
  return checkPolicy(text).split(";").filter((it) => it.trim()).map((directive) => {
    const [name, ...sources] = directive.trim().split(/ +/);
    if (!/^[a-z-]+-(src|ancestors|action|uri)$/i.test(name) || sources.length === 0) {
      throw new RangeError(
        `${
          show(directive.trim())
        } is not a directive and its sources, such as script-src 'unsafe-eval'`,
      );
    }
    // A shell takes away the quotes that a keyword needs.
    return [
      name.toLowerCase(),
      ...sources.map((it) => it.replace(/^(self|[a-z-]*unsafe-[a-z]+)$/, "'$1'")),
    ].join(" ");
  });
}

function withAdditions(policy: string | false, additions: readonly string[]): string | false {
  if (!policy || additions.length === 0) return policy;
  const directives = new Map<string, string[]>();
  for (
    const [at, [name, ...sources]] of [...policy.split(";"), ...additions].map((it) =>
      it.trim().split(/ +/)
    ).entries()
  ) {
    const isAddition = at >= policy.split(";").length;
    const before = directives.get(name) ??
      (isAddition && name.endsWith("-src") ? directives.get("default-src") : undefined) ?? [];
    // A browser ignores 'unsafe-inline' beside a hash, and any source beside 'none'.
    const isOverruled = (it: string): boolean =>
      it === "'none'" || it.startsWith("'sha256-") && sources.includes("'unsafe-inline'");
    directives.set(name, [...before.filter((it) => !isOverruled(it)), ...sources]);
  }
  return [...directives].map((it) => it.flat().join(" ")).join("; ");
}

/** No `eval`, nothing from elsewhere, and nothing inline but what has one of these `hashes`. */
function defaultPolicy({ own, allowed }: OriginRules, peer: Peer, hashes: string | null): string {
  // A policy has no way to write an IPv6 address.
  const sources = (origins: readonly string[]): string =>
    origins.filter((it) => !it.includes("[") && it !== "null").map((it) => ` ${it}`).join("");
  const servers = own(peer).flatMap((origin) => [origin, origin.replace(/^http/, "ws")]);
  const inline = hashes ? ` ${hashes}` : "";
  return [
    "default-src 'self'",
    `script-src 'self' 'wasm-unsafe-eval'${inline}`,
    `style-src 'self'${inline}`,
    // A player host keeps time in a worker made from a blob, which a hidden tab does not slow.
    "worker-src 'self' blob:",
    // Model loaders and inlined WebAssembly fetch from data: and blob: URLs.
    `connect-src 'self' data: blob:${sources(servers)}`,
    "img-src 'self' data: blob:",
    "media-src 'self' data: blob:",
    "font-src 'self' data:",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    `frame-ancestors 'self'${sources(allowed)}`,
  ].join("; ");
}

/** Adds what every answer carries. A route's own policy stands, then the `chosen` one. */
export function protect(
  headers: Headers,
  peer: Peer,
  origins: OriginRules,
  { policy: chosen, additions }: PolicyChoice,
): void {
  const { publicUrl } = peer;
  const policy = withAdditions(
    chosen ?? defaultPolicy(origins, peer, headers.get(INLINE_HEADER)),
    additions,
  );
  headers.delete(INLINE_HEADER);
  if (policy && !headers.has("content-security-policy")) {
    headers.set("content-security-policy", policy);
  }
  headers.set("x-content-type-options", "nosniff");
  // A private room's id is in its page's URL.
  headers.set("referrer-policy", "same-origin");
  headers.append("vary", "origin");
  // On localhost this would bind every other project on the developer's machine.
  if (publicUrl.startsWith("https:") && !isLoopbackHost(new URL(publicUrl).hostname)) {
    headers.set("strict-transport-security", `max-age=${HTTPS_ONLY_AGE_S}`);
  }
}

/** Lets the page that asked read the answer, and send its cookie. */
export function share(headers: Headers, peer: Peer): void {
  headers.set("access-control-allow-origin", peer.headers.get("origin")!);
  headers.set("access-control-allow-credentials", "true");
}

/** The answer to a browser that asks whether it may make a call. Nothing for any other request. */
export function preflight({ method, headers }: Request): Response | undefined {
  if (method !== "OPTIONS" || !headers.has("access-control-request-method")) return undefined;
  return new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
      "access-control-allow-headers": headers.get("access-control-request-headers") ?? "",
      "access-control-max-age": String(PREFLIGHT_AGE_S),
    },
  });
}
