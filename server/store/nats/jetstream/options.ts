/**
 * How to reach NATS. This file imports none of the NATS client, so that any start may load it. No
 * error here repeats a URL or a credential.
 *
 * @module
 */
import { show } from "../../../../wire/errors.ts";

/** Where a cluster's nodes meet. See docs/nats.md. */
export interface NatsOptions {
  /** `nats://` or `tls://` URLs of one NATS cluster. They may hold `user:password@` or `token@`. */
  readonly servers: string | readonly string[];
  /** The text of a `.creds` file. */
  readonly creds?: string;
  /** Goes with `password`. */
  readonly user?: string;
  /** Goes with `user`. */
  readonly password?: string;
  /** For a server that takes a token. */
  readonly token?: string;
  /** Certificates in PEM form to trust, in place of the system's. It makes TLS a requirement. */
  readonly ca?: string;
  /** Copies of each stream, when they are first made: 3 on a NATS cluster, and otherwise 1. */
  readonly replicas?: number;
  /** Begins the name of every stream and subject, so that clusters can share NATS: `"tickwire"`. */
  readonly name?: string;
  /** The most that the streams may hold together, when they are first made. Some accounts require it. */
  readonly maxBytes?: number;
  /** The JetStream domain, where that is not the server's own, as on a leaf node. */
  readonly domain?: string;
}

/** Options that have been checked. */
export interface NatsSettings extends NatsOptions {
  /** Each as `host:port`, which is safe to log. */
  readonly servers: readonly string[];
  readonly tls: boolean;
  readonly name: string;
}

/** JetStream's own limit. */
export const REPLICAS_MAX = 5;
export const MAX_BYTES_MIN = 16 << 20;

type NatsCredentials = Pick<NatsOptions, "user" | "password" | "token">;

/** Throws a `RangeError` that says what is wrong. */
export function natsSettings(given: string | NatsOptions): NatsSettings {
  const options = typeof given === "string" ? { servers: given } : given;
  const { servers, replicas, name = "tickwire" } = options ?? {};
  const texts = typeof servers === "string" ? servers.split(",") : servers;
  if (!Array.isArray(texts) || texts.length === 0) {
    throw new RangeError("it needs a server's URL, such as nats://127.0.0.1:4222");
  }
  for (const key of ["creds", "user", "password", "token", "ca", "domain"] as const) {
    const value = options[key];
    if (value === undefined || typeof value === "string" && value !== "") continue;
    throw new RangeError(`${key} must be text, and not empty`);
  }
  if (replicas !== undefined && !(Number.isInteger(replicas) && replicas >= 1)) {
    throw new RangeError(`replicas must be a whole number from 1, but is ${show(replicas)}`);
  }
  if (replicas! > REPLICAS_MAX) throw new RangeError(`replicas must be at most ${REPLICAS_MAX}`);
  const { maxBytes = MAX_BYTES_MIN } = options;
  if (!Number.isSafeInteger(maxBytes) || maxBytes < MAX_BYTES_MIN) {
    throw new RangeError(
      `maxBytes must be a whole number from ${MAX_BYTES_MIN}, but is ${show(maxBytes)}`,
    );
  }
  const urls = texts.map(parseUrl);
  const tls = urls.some(({ protocol }) => protocol === "tls:") || options.ca !== undefined;
  return {
    ...options,
    ...credentials(options, urls),
    servers: urls.map(({ hostname, port }) => `${hostname}:${port || 4222}`),
    tls,
    name: checkName(name),
  };
}

/** Throws a `RangeError` unless it can begin a subject and, in capitals, a stream's name. */
export function checkName(name: string): string {
  if (typeof name === "string" && /^[a-z][a-z0-9-]{0,31}$/.test(name)) return name;
  throw new RangeError(`the name ${show(name)} is not up to 32 small letters, digits and hyphens`);
}

function parseUrl(text: string, index: number): URL {
  const url = URL.parse(String(text).trim());
  const bare = url?.hostname && /^\/?$/.test(url.pathname + url.search + url.hash);
  if (bare && ["nats:", "tls:"].includes(url.protocol)) return url;
  throw new RangeError(
    `URL ${index + 1} is not nats://HOST:PORT or tls://HOST:PORT. ` +
      "Any credentials in it must be percent-encoded",
  );
}

function credentials({ creds, user, password, token }: NatsOptions, urls: URL[]): NatsCredentials {
  if ((user === undefined) !== (password === undefined)) {
    throw new RangeError("a user and a password go together");
  }
  const found: NatsCredentials[] = urls.filter((it) => it.username || it.password).map(
    credentialsIn,
  );
  if (user) found.push({ user, password });
  if (token) found.push({ token });
  if (new Set(found.map((it) => JSON.stringify(it))).size + (creds ? 1 : 0) > 1) {
    throw new RangeError("give one of a creds file, a user and password, or a token");
  }
  return found[0] ?? {};
}

function credentialsIn({ username, password }: URL): NatsCredentials {
  try {
    const [first, second] = [username, password].map(decodeURIComponent);
    return second ? { user: first, password: second } : { token: first };
  } catch {
    throw new RangeError("the credentials in a URL must be percent-encoded");
  }
}
