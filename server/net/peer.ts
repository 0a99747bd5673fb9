import { SESSION_HEADER } from "../../wire/protocol/connection.ts";
import {
  type Address,
  type AddressRange,
  clientAddress,
  inRanges,
  networkOf,
  parseAddress,
} from "./address.ts";
import type { SessionCookies } from "./cookie.ts";
import type { Logger } from "../base/log.ts";
import type { RequestHead } from "./transport.ts";

/** Where Fly and Cloudflare name the client, whose proxies add their own addresses to `X-Forwarded-For`. */
const CLIENT_HEADERS = ["fly-client-ip", "cf-connecting-ip"];

/** What the per-address limits count a client as. */
export interface ClientNetwork {
  readonly network: string;
  readonly loopback: boolean;
}

/** Who is behind a request, as far as the server can tell. */
export interface Peer {
  /** The client's address in its usual spelling, or `"unknown"`. */
  readonly address: string;
  /** What its seats count against, or `null` if it is exempt. */
  readonly network: string | null;
  readonly source: ClientNetwork;
  /** Whether a trusted proxy passed its request on. */
  readonly proxied: boolean;
  /** Whether it is on this machine, with no proxy between. */
  readonly local: boolean;
  /** Its session id, if it showed a valid cookie. */
  readonly session: string | undefined;
  /** The server as the client reached it, such as `https://play.example.com`. */
  readonly origin: string;
  /** The address to give it for this server: the `publicUrl` option, or else `origin`. */
  readonly publicUrl: string;
  readonly headers: Headers;
}

export interface PeerRules {
  readonly trusted: readonly AddressRange[];
  /** The header in which a trusted proxy names the client, in place of `X-Forwarded-For`. */
  readonly clientHeader?: string;
  /** Whether loopback is exempt from `seatsPerAddress`. */
  readonly exemptLoopback: boolean;
  readonly publicUrl?: string;
  readonly cookies: SessionCookies;
  readonly log: Logger;
}

/** Makes the one function that HTTP and sockets both learn a request's peer from. */
export function peerReader(rules: PeerRules): (head: RequestHead) => Peer {
  let warned = false;
  return ({ url, headers, remoteAddress }) => {
    const socket = parseAddress(remoteAddress);
    const proxied = socket !== undefined && inRanges(socket, rules.trusted);
    const forwardedFor = headers.get(rules.clientHeader ?? "x-forwarded-for");
    const address = clientAddress(socket, forwardedFor, rules.trusted);
    const source = sourceOf(address);
    const { loopback } = source;
    const origin = proxied ? forwardedOrigin(url, headers) : url.origin;
    // Anyone can send the header, but only a proxy is likely to from a private address.
    if (!proxied && forwardedFor !== null && !warned && socket && socket.range() !== "unicast") {
      warned = true;
      rules.log.warn("Ignoring X-Forwarded-For: if this is your proxy, give it to --trust-proxy", {
        address: remoteAddress,
      });
    }
    const named = proxied && !warned && !rules.clientHeader &&
      CLIENT_HEADERS.find((name) =>
        headers.has(name) && parseAddress(headers.get(name)!)?.toString() !== address?.toString()
      );
    if (named) {
      warned = true;
      rules.log.warn(
        `X-Forwarded-For and ${named} name different clients: if your proxy sets that, give it to --client-header`,
      );
    }
    return {
      address: address?.toString() ?? "unknown",
      network: loopback && rules.exemptLoopback ? null : source.network,
      source,
      proxied,
      local: loopback && forwardedFor === null,
      session: rules.cookies.read(headers) ?? rules.cookies.verify(headers.get(SESSION_HEADER)),
      origin,
      publicUrl: rules.publicUrl ?? origin + (proxied ? forwardedPrefix(headers) : ""),
      headers,
    };
  };
}

/** Whose a TCP stream is before it has said anything. Nobody's, if it is a trusted proxy's. */
export function streamSource(
  remoteAddress: string,
  trusted: readonly AddressRange[],
): ClientNetwork | undefined {
  const address = parseAddress(remoteAddress);
  return address && inRanges(address, trusted) ? undefined : sourceOf(address);
}

function sourceOf(address: Address | undefined): ClientNetwork {
  const network = address ? networkOf(address) : "unknown";
  return { network, loopback: address?.range() === "loopback" };
}

function forwardedOrigin(url: URL, headers: Headers): string {
  const first = (name: string): string | undefined => headers.get(name)?.split(",")[0].trim();
  const protocol = first("x-forwarded-proto") ?? url.protocol;
  const scheme = /^(https|wss):?$/i.test(protocol) ? "https" : "http";
  return URL.parse(`${scheme}://${first("x-forwarded-host") ?? url.host}`)?.origin ?? url.origin;
}

function forwardedPrefix(headers: Headers): string {
  return /^(\/[\w.~%-]+)+/.exec(headers.get("x-forwarded-prefix") ?? "")?.[0] ?? "";
}
