/**
 * Which pages may use the server. A browser lets any page open a socket or post to any address,
 * cookies and all, and says which page it was in `Origin`. Other clients send none.
 *
 * @module
 */
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import { parseAddress } from "../net/address.ts";
import type { Peer } from "../net/peer.ts";

/** Reads `https://host[:port]`, `https://*.host`, an app's own scheme, `null` or `*`. Throws a `RangeError` otherwise. */
export function parseOrigin(text: string): string {
  const trimmed = text.trim();
  if (trimmed === "*" || trimmed === "null") return trimmed;
  if (/^https?:\/\/\*\.[^*]+$/i.test(trimmed)) {
    return parseOrigin(trimmed.replace("*.", "")).replace("//", "//*.");
  }
  const url = /^[a-z][a-z\d+.-]*:\/\/[\w.:[\]-]+\/?$/i.test(trimmed) && URL.parse(trimmed);
  if (url) return `${url.protocol}//${url.host}`;
  throw new RangeError(`${show(text)} is neither an origin such as https://example.com nor *`);
}

/** Reads a server's outside address, and drops any last slash. Throws a `RangeError`. */
export function parsePublicUrl(text: string): string {
  const plain = /^(http|ws)s?:\/\/[\w.:[\]-]+(\/[^?#]*)?$/.test(text);
  const url = plain && URL.parse(text.replace(/^ws/, "http"));
  if (url) return url.href.replace(/\/+$/, "");
  // Not quoted, since what is wrong with it may be a password.
  throw new RangeError("it must be like https://play.example.com, with no user, query or fragment");
}

/** Whether a name or address can only mean this machine. */
export function isLoopbackHost(host: string): boolean {
  return /(^|\.)localhost\.?$/i.test(host) || parseAddress(host)?.range() === "loopback";
}

export interface OriginRules {
  /** Other origins whose pages may use the server, as {@link parseOrigin} gives them. */
  readonly allowed: readonly string[];
  /** Its own origin however it is reached, and its siblings', as `peer` would reach them. */
  own(peer?: Peer): readonly string[];
  /** Whether it speaks plain HTTP on loopback, where only its being out of reach protects it. */
  readonly loopbackOnly: boolean;
}

/** How a request's `Origin` stands to the server. */
export type OriginKind = "same" | "allowed" | "foreign";

export function originKindOf(peer: Peer, rules: OriginRules): OriginKind {
  const origin = peer.headers.get("origin");
  if (origin === null || origin === peer.origin) return "same";
  // A proxy may have ended TLS without saying so. The reverse would let a forged page in.
  if (origin === peer.origin.replace(/^http:/, "https:")) return "same";
  const { allowed } = rules;
  const known = allowed.some((pattern) => matches(pattern, origin)) ||
    rules.own(peer).includes(origin);
  return known ? "allowed" : "foreign";
}

function matches(pattern: string, origin: string): boolean {
  const [scheme, domain] = pattern.split("*");
  if (domain === undefined || pattern === "*") return pattern === origin || pattern === "*";
  return origin.startsWith(scheme) && origin.endsWith(domain) &&
    /^[\w.-]+$/.test(origin.slice(scheme.length, -domain.length));
}

export function foreignOrigin({ headers }: Peer): Refusal {
  const message = `Pages from ${show(headers.get("origin"))}${
    headers.get("origin") === "null" ? ", such as sandboxed frames," : ""
  } may not use this server`;
  return new Refusal("bad_origin", `${message}: its operator can add them with --allow-origin`);
}

/**
 * Throws a `Refusal` for DNS rebinding: a site that points its own name at 127.0.0.1 is the same
 * origin as a server there, and only the name in `Host` gives it away.
 */
export function checkHost({ origin, proxied }: Peer, rules: OriginRules): void {
  if (!rules.loopbackOnly || proxied) return;
  const { hostname } = new URL(origin);
  if (isLoopbackHost(hostname) || parseAddress(hostname)) return;
  if ([...rules.own(), ...rules.allowed].some((it) => URL.parse(it)?.hostname === hostname)) return;
  const advice = "its operator can name it with --public-url, or a proxy with --trust-proxy";
  throw new Refusal("bad_origin", `This server is not known as ${show(hostname)}: ${advice}`);
}
