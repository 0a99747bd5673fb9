/**
 * Network addresses: reading their many spellings, and deciding which count as one.
 *
 * @module
 */
import ipaddr from "ipaddr.js";
import { show } from "../../wire/errors.ts";

export type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type AddressRange = [base: Address, prefixBits: number];

/** Reads an address, with or without brackets, a port or a zone. An IPv4-mapped one becomes IPv4. */
export function parseAddress(text: string): Address | undefined {
  const trimmed = text.trim();
  const host = /^\[(.*)\](?::\d+)?$/.exec(trimmed)?.[1] ?? /^([^:]*):\d+$/.exec(trimmed)?.[1];
  const [bare] = (host ?? trimmed).split("%");
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/** Reads `10.0.0.0/8` or a single address. Throws a `RangeError` for anything else. */
export function parseRange(text: string): AddressRange {
  const [, host = "", prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(text.trim()) ?? [];
  // "10" and "010.0.0.1" are addresses to a lenient parser, but not what an operator meant.
  if (ipaddr.IPv4.isValidFourPartDecimal(host) || ipaddr.IPv6.isValid(host)) {
    const base = ipaddr.process(host);
    const width = base.kind() === "ipv4" ? 32 : 128;
    const mappedBits = host.includes(":") ? 128 - width : 0;
    const bits = prefix === undefined ? width : Number(prefix) - mappedBits;
    if (bits >= 0 && bits <= width) return [base, bits];
  }
  throw new RangeError(`${show(text)} is neither an address nor a range such as 10.0.0.0/8`);
}

export function inRanges(address: Address, ranges: readonly AddressRange[]): boolean {
  return ranges.some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits));
}

/**
 * What an address counts against. A machine on IPv6 picks any address in its /64, so that is the
 * unit; one that tunnels or translates an IPv4 address counts as that address.
 */
export function networkOf(address: Address): string {
  const bytes = address.toByteArray();
  if (address instanceof ipaddr.IPv4) return bytes.join(".");
  switch (address.range()) {
    case "6to4":
      return bytes.slice(2, 6).join(".");
    case "teredo":
      return bytes.slice(12).map((byte) => byte ^ 0xff).join(".");
    case "rfc6052":
    case "rfc6145":
      return bytes.slice(12).join(".");
    default:
      return `${ipaddr.fromByteArray(bytes.fill(0, 8))}/64`;
  }
}

/**
 * The client's address. Each proxy appends the address that it heard from, so the list is read
 * from the right, and only for as long as the one speaking is trusted: the rest is the client's
 * own invention. Gives `undefined` if a trusted proxy wrote something that is not an address.
 */
export function clientAddress(
  socket: Address | undefined,
  forwardedFor: string | null,
  trusted: readonly AddressRange[],
): Address | undefined {
  const hops = forwardedFor?.split(",") ?? [];
  let address = socket;
  while (address && hops.length > 0 && inRanges(address, trusted)) {
    address = parseAddress(hops.pop()!);
  }
  return address;
}
