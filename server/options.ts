/**
 * How a server faces the network: its options, checked, and what follows from them.
 *
 * @module
 */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { show } from "../wire/errors.ts";
import { LOG_FORMATS, LOG_LEVELS } from "./base/log.ts";
import { readOption, StartError } from "./base/start_error.ts";
import { checkLease } from "./cluster/membership.ts";
import { checkPolicy, parseAdditions, type PolicyChoice } from "./gateway/headers.ts";
import {
  isLoopbackHost,
  type OriginRules,
  parseOrigin,
  parsePublicUrl,
} from "./gateway/origins.ts";
import { type AddressRange, parseRange } from "./net/address.ts";
import { whyNotPolled } from "./net/polled/polled_transport.ts";
import type { Certificate, TransportName } from "./net/transport.ts";
import { DURABILITIES, type ServeOptions } from "./server_types.ts";
import { IN_MEMORY } from "./store/sqlite/sqlite_store.ts";
import { accountsOf, isGame } from "../arena/game/game.ts";

export interface NetworkConfig extends PolicyChoice {
  readonly clientHeader: string | undefined;
  /** Whether only this machine can reach the server, with no proxy or TLS that would say otherwise. */
  readonly plainLoopback: boolean;
  readonly transport: TransportName;
  /** Set if the transport is `ws` for want of something. */
  readonly whyNotPolled: string | undefined;
  readonly tls: Certificate | undefined;
  readonly publicUrl: string | undefined;
  readonly trusted: readonly AddressRange[];
  readonly origins: OriginRules;
}

/** Throws a `RangeError` unless `text` names a transport. */
export function parseTransport(text: string): TransportName {
  if (text === "deno" || text === "ws" || text === "polled") return text;
  throw new RangeError(`${show(text)} is not deno, ws or polled`);
}

/**
 * Throws a {@link StartError} for an option that will not do. `siblings` gives the origins of other
 * servers that share this one's rooms: their pages may use it, and its pages may reach them.
 */
export function networkConfig(
  options: ServeOptions,
  siblings: OriginRules["own"] = () => [],
): NetworkConfig {
  const { host = "127.0.0.1", trustProxy = [], allowOrigin = [], tls, csp } = options;
  const publicUrl = options.publicUrl === undefined
    ? undefined
    : readOption("publicUrl", () => parsePublicUrl(options.publicUrl!));
  const own = publicUrl ? [new URL(publicUrl).origin] : [];
  const reachable = !isLoopbackHost(host) || trustProxy.length > 0 || publicUrl !== undefined;
  return {
    plainLoopback: !reachable && !tls,
    ...readOption("transport", () => chooseTransport(options, reachable)),
    tls: tls && readOption("tls", () => checkCertificate(tls)),
    publicUrl,
    trusted: readOption("trustProxy", () => trustProxy.map(parseRange)),
    clientHeader: options.clientHeader && readOption("clientHeader", () => {
      if (trustProxy.length === 0) {
        throw new RangeError("it needs --trust-proxy, since anyone can send a header");
      }
      return checkHeaderName(options.clientHeader!);
    }),
    additions: options.cspAdd === undefined
      ? []
      : readOption("cspAdd", () => parseAdditions(options.cspAdd!)),
    origins: {
      allowed: readOption("allowOrigin", () => allowOrigin.map(parseOrigin)),
      own: (peer) => [...own, ...siblings(peer)],
      loopbackOnly: isLoopbackHost(host) && !tls,
    },
    policy: csp === undefined || csp === false ? csp : readOption("csp", () => checkPolicy(csp)),
  };
}

function chooseTransport(
  { transport, tls }: ServeOptions,
  reachable: boolean,
): Pick<NetworkConfig, "transport" | "whyNotPolled"> {
  const name = parseTransport(transport ?? (reachable ? "polled" : "deno"));
  const why = name === "polled" ? whyNotPolled(tls) : undefined;
  if (why && transport) throw new RangeError(why);
  return { transport: why ? "ws" : name, whyNotPolled: why };
}

function checkHeaderName(name: string): string {
  if (/^[\w-]+$/.test(name)) return name;
  throw new RangeError(`${show(name)} is not a header's name, such as Fly-Client-IP`);
}

/** A listener would start with some bad pairs, and then fail every handshake. */
function checkCertificate({ cert, key }: Certificate): Certificate {
  if (!cert || !key) throw new RangeError("it needs both --tls-cert and --tls-key");
  const parsed = <T>(what: string, parse: () => T): T => {
    try {
      return parse();
    } catch {
      throw new RangeError(`the ${what} is not in PEM form, or is encrypted`);
    }
  };
  const certificate = parsed("certificate", () => new X509Certificate(cert));
  if (certificate.checkPrivateKey(parsed("key", () => createPrivateKey(key)))) return { cert, key };
  throw new RangeError("the key does not belong to the certificate");
}

/** Throws a {@link StartError} for a wrong option among those that nothing else checks. */
export function checkOptions(options: ServeOptions): ServeOptions {
  const { games, data, seatsPerAddress: ration } = options;
  if (!Array.isArray(games)) throw new StartError(`games must be a list, but is ${show(games)}`);
  for (
    const [name, choices] of [["logLevel", LOG_LEVELS], ["logFormat", LOG_FORMATS], [
      "durability",
      DURABILITIES,
    ]] as const
  ) {
    const value = options[name];
    if (value === undefined || choices.some((it) => it === value)) continue;
    throw new StartError(`${name} must be one of ${choices.join(", ")}, but is ${show(value)}`);
  }
  if (data !== undefined && (typeof data !== "string" || data === "")) {
    throw new StartError(`data must be a folder's path or ":memory:", but is ${show(data)}`);
  }
  const closed = games.find((game) => isGame(game) && accountsOf(game) === "required");
  if (closed && !options.authenticate) {
    throw new StartError(
      `${closed.schema.name} requires accounts, so it needs an authenticate hook that names them`,
    );
  }
  if (options.durability === "power-loss" && (options.nats || data === IN_MEMORY)) {
    throw new StartError(
      'durability "power-loss" is for a data folder. On NATS, set sync_interval: always in its own configuration',
    );
  }
  if (options.leaseMs !== undefined) readOption("leaseMs", () => checkLease(options.leaseMs!));
  const { hostWaitMs = 0 } = options;
  if (!Number.isInteger(hostWaitMs) || hostWaitMs < 0) {
    throw new StartError(`hostWaitMs must be a whole number from 0, but is ${show(hostWaitMs)}`);
  }
  if (ration === undefined || (Number.isInteger(ration) && ration >= 1)) return options;
  throw new StartError(`seatsPerAddress must be a whole number from 1, but is ${show(ration)}`);
}
