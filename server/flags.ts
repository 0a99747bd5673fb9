/**
 * A server's flags: one table, from which the command line, the environment and `--help` all follow.
 *
 * @module
 */
import { SEATS_MAX } from "../arena/game/game.ts";
import { parseLimits } from "./base/limits.ts";
import { LOG_FORMATS, LOG_LEVELS } from "./base/log.ts";
import { checkLease } from "./cluster/membership.ts";
import { checkPolicy, parseAdditions } from "./gateway/headers.ts";
import { parseOrigin, parsePublicUrl } from "./gateway/origins.ts";
import { checkAdminToken } from "./http/admin_token.ts";
import { parseRange } from "./net/address.ts";
import { parseTransport } from "./options.ts";
import { DURABILITIES, type ServeOptions } from "./server_types.ts";
import {
  checkName,
  MAX_BYTES_MIN,
  type NatsOptions,
  natsSettings,
  REPLICAS_MAX,
} from "./store/nats/jetstream/options.ts";
import { show } from "../wire/errors.ts";
import { cleanVariable, readVariable, typedPath } from "./base/environment.ts";
import { StartError } from "./base/start_error.ts";
import { WORKERS_MAX } from "./process/supervisor.ts";
import { publicUrlOf } from "./process/worker.ts";
import { checkDatabaseUrl } from "./store/players/open_database.ts";

/** One row of the table. */
export interface Flag<Settings = Partial<ServeOptions>> {
  /** What `--help` calls its value. A switch has none. */
  readonly value?: string;
  readonly help: string;
  /** Where the environment may set it. For a server's flags, `TICKWIRE_` and its name come first. */
  readonly variables?: readonly string[];
  /** Throws an error that says what is wrong with `text`. */
  read(text: string, earlier: Settings): Settings;
}

/** Read in this order. */
export const NATS_FLAGS: Readonly<Record<string, Flag>> = {
  "nats": {
    value: "URL,...",
    help: "NATS servers, through which this joins a cluster and stores its rooms (none)",
    read(servers) {
      natsSettings(servers);
      return { nats: { servers } };
    },
  },
  "nats-creds": natsFlag("FILE", "A .creds file for NATS (none)", (it) => ({ creds: textOf(it) })),
  "nats-user": natsFlag("NAME", "Or a user (none)", (user) => ({ user })),
  "nats-password": natsFlag("PASSWORD", "Its password (none)", (password) => ({ password })),
  "nats-token": natsFlag("TOKEN", "Or a token (none)", (token) => ({ token })),
  "nats-ca": natsFlag(
    "FILE",
    "Certificates in PEM form to trust for NATS (the system's)",
    (path) => ({ ca: textOf(path) }),
  ),
  "nats-replicas": natsFlag(
    "N",
    "Copies of each new stream (3 on a NATS cluster, and otherwise 1)",
    (text) => ({ replicas: whole(text, 1, REPLICAS_MAX) }),
  ),
  "nats-max-bytes": natsFlag(
    "N",
    "The most that new streams may hold together, for an account that requires it (none)",
    (text) => ({ maxBytes: whole(text, MAX_BYTES_MIN, Number.MAX_SAFE_INTEGER) }),
  ),
  "nats-domain": natsFlag(
    "NAME",
    "The JetStream domain, as on a leaf node (none)",
    (domain) => ({ domain }),
  ),
  "nats-name": natsFlag(
    "NAME",
    "What this cluster's streams and subjects begin with (tickwire)",
    (text) => ({ name: checkName(text) }),
  ),
};

const TABLE: Readonly<Record<string, Flag>> = {
  "port": {
    value: "N",
    help: "The port to listen on; 0 picks a free one (8000)",
    variables: ["PORT"],
    read: (text) => ({ port: whole(text, 0, 65535) }),
  },
  "host": {
    value: "ADDRESS",
    help: "The address to listen on; 0.0.0.0 for every one (127.0.0.1)",
    read: (text) => ({ host: text.replace(/^\[(.*)\]$/, "$1") }),
  },
  "page": {
    value: "DIR|off",
    help: "The folder of the page to serve; off for the API alone (Tickwire's viewer)",
    read: (page) => ({ page: page !== "off" && page }),
  },
  "playground": {
    value: "on|off",
    help: "off closes /playground/, which beyond plain loopback needs the admin token (on)",
    read(text) {
      if (text === "on" || text === "off") return { playground: text === "on" };
      throw new RangeError(`${show(text)} is neither on nor off`);
    },
  },
  "data": {
    value: "DIR",
    help: "The folder in which rooms survive a restart; :memory: for none (.tickwire)",
    read: (data) => ({ data }),
  },
  "database": {
    value: "URL",
    help: "PostgreSQL, for accounts, profiles, bans and boards (a file in the data folder)",
    read: (url) => ({ database: checkDatabaseUrl(url) }),
  },
  "durability": {
    value: "crash|power-loss",
    help: "What the data folder survives; power-loss waits for the disk on every write (crash)",
    read: (text) => ({ durability: choice(text, DURABILITIES) }),
  },
  "admin-token": {
    value: "TOKEN",
    help: "The operator's secret, which opens /dashboard and every recording (none)",
    read: (text) => ({ adminToken: checkAdminToken(text) }),
  },
  "log-level": {
    value: "LEVEL",
    help: "The least that is logged: debug, info, warn or error (info)",
    read: (text) => ({ logLevel: choice(text, LOG_LEVELS) }),
  },
  "log-format": {
    value: "FORMAT",
    help: "text, or json for one object a line (text)",
    read: (text) => ({ logFormat: choice(text, LOG_FORMATS) }),
  },
  "relay": {
    value: "NAME:SEATS[:migration],...",
    help: "Player-hosted games to relay with no code (none)",
    read: (text) => ({
      relay: text.split(",").map((item) => {
        const [, name, seats, migration] = /^([\w-]{1,64}):(\d+)(:migration)?$/.exec(item) ?? [];
        if (!name) throw new RangeError(`${show(item)} is not NAME:SEATS or NAME:SEATS:migration`);
        return { name, seats: whole(seats, 1, SEATS_MAX), migration: migration !== undefined };
      }),
    }),
  },
  "seats-per-address": {
    value: "N",
    help: "Seats that an address may hold in a room, loopback too (each game's own)",
    read: (text) => ({ seatsPerAddress: whole(text, 1, SEATS_MAX) }),
  },
  "trust-proxy": {
    value: "CIDR,...",
    help: "Proxies whose X-Forwarded-* headers are believed (none)",
    read(text) {
      const trustProxy = text.split(",");
      trustProxy.forEach(parseRange);
      return { trustProxy };
    },
  },
  "client-header": flag(
    "NAME",
    "The header in which those name the client (X-Forwarded-For)",
    (clientHeader) => ({ clientHeader }),
  ),
  "public-url": {
    value: "URL",
    help: "Its address from outside; {n} or {port} for each worker's (as each client reached it)",
    read(text) {
      const filled = publicUrlOf(text, { number: 1, port: 1 });
      const parsed = parsePublicUrl(filled);
      return { publicUrl: filled === text ? parsed : text };
    },
  },
  "workers": {
    value: "N",
    help: "Processes that share the rooms, on N ports from --port (none: this one serves)",
    read: (text) => ({ workers: whole(text, 1, WORKERS_MAX) }),
  },
  ...NATS_FLAGS,
  "lease-ms": {
    value: "MS",
    help: "How long a node may go unheard before its rooms move (5000; 11000 on NATS)",
    read: (text) => ({ leaseMs: checkLease(Number(text)) }),
  },
  "transport": {
    value: "deno|ws|polled",
    help: "What carries the sockets (deno on loopback; elsewhere polled, or else ws)",
    read: (text) => ({ transport: parseTransport(text) }),
  },
  "tls-cert": {
    value: "FILE",
    help: "A certificate chain in PEM form, to serve HTTPS (none)",
    read: (path) => ({ tls: { cert: Deno.readTextFileSync(typedPath(path)), key: "" } }),
  },
  "tls-key": {
    value: "FILE",
    help: "Its private key in PEM form (none)",
    read: (path, { tls }) => ({
      tls: { cert: tls?.cert ?? "", key: Deno.readTextFileSync(typedPath(path)) },
    }),
  },
  "allow-origin": {
    value: "ORIGIN,...",
    help: "Other origins whose pages may use this server: https://*.host, null and * too (none)",
    read: (text) => ({ allowOrigin: text.split(",").map(parseOrigin) }),
  },
  "csp": {
    value: "POLICY|off",
    help: "The pages' content security policy (a strict one)",
    read: (text) => ({ csp: text !== "off" && checkPolicy(text) }),
  },
  "csp-add": flag(
    "SOURCES",
    "Sources to add to it, as in \"script-src 'unsafe-eval'\" (none)",
    (cspAdd) => (parseAdditions(cspAdd), { cspAdd }),
  ),
  "limit": {
    value: "NAME=VALUE,...",
    help: "Limits in place of the defaults in docs/limits.md",
    read: (text) => ({ limits: parseLimits(text) }),
  },
};

export const SERVER_FLAGS: Readonly<Record<string, Flag>> = Object.fromEntries(
  Object.entries(TABLE).map(([name, flag]) => {
    const own = `TICKWIRE_${name.toUpperCase().replaceAll("-", "_")}`;
    return [name, { ...flag, variables: [own, ...flag.variables ?? []] }];
  }),
);

/** Reads each flag's `given` text, or else its variable. Throws a `RangeError` that names the one at fault. */
export function readFlags<Settings extends Partial<ServeOptions>>(
  flags: Readonly<Record<string, Flag<Settings>>>,
  given: ReadonlyMap<string, string>,
  environment: (name: string) => string | undefined,
): Settings {
  const settings = {} as Settings;
  for (const [name, flag] of Object.entries(flags)) {
    const env = (variable: string): string | undefined => {
      const text = environment(variable)?.trim();
      // In JSON, double quotes are part of the value.
      return flag.value === "JSON" && text?.startsWith('"') ? text : cleanVariable(text);
    };
    const source = given.has(name) ? `--${name}` : flag.variables?.find(env);
    try {
      if (source) Object.assign(settings, flag.read(given.get(name) ?? env(source)!, settings));
    } catch (error) {
      throw new RangeError(`Bad ${source}: ${(error as Error).message}`);
    }
  }
  if (settings.tls && !(settings.tls.cert && settings.tls.key)) {
    throw new RangeError("--tls-cert and --tls-key go together, and neither file may be empty");
  }
  return settings;
}

/** Gives the options that code left out the values that the environment has for them. Throws a {@link StartError}. */
export function withEnvironment(options: ServeOptions): ServeOptions {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  try {
    const settings = readFlags(SERVER_FLAGS, new Map(), readVariable);
    return {
      ...settings,
      ...Object.fromEntries(given),
      limits: { ...settings.limits, ...options.limits },
    } as ServeOptions;
  } catch (cause) {
    throw new StartError((cause as Error).message, { cause });
  }
}

export function flag<Settings = Partial<ServeOptions>>(
  value: string,
  help: string,
  read: Flag<NoInfer<Settings>>["read"],
): Flag<Settings> {
  return { value, help, read };
}

export function choice<const Choice extends string>(
  text: string,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(text as Choice)) return text as Choice;
  throw new RangeError(`${show(text)} is not one of ${choices.join(", ")}`);
}

/** Throws a `RangeError` unless `text` is a whole number in the range. */
export function whole(text: string, min: number, max: number): number {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new RangeError(`${show(text)} is not a whole number from ${min} to ${max}`);
}

/** A flag that adds to what `--nats` said. */
function natsFlag(value: string, help: string, read: (text: string) => Partial<NatsOptions>): Flag {
  return {
    value,
    help,
    read(text, { nats }): Partial<ServeOptions> {
      if (typeof nats !== "object") throw new RangeError("it goes with --nats");
      return { nats: { ...nats, ...read(text) } };
    },
  };
}

/** The error leaves the path out, in case a secret was given in its place. */
function textOf(path: string): string {
  try {
    return Deno.readTextFileSync(typedPath(path));
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound;
    throw new RangeError(absent ? "there is no such file" : "the file cannot be read");
  }
}
