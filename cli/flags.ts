/**
 * Every command's flags: one table, from which parsing, the environment and `--help` all follow.
 *
 * @module
 */

import { SEATS_MAX } from "../arena/game/game.ts";
import { parseLimits } from "../server/base/limits.ts";
import { LOG_FORMATS, LOG_LEVELS } from "../server/base/log.ts";
import { checkLease } from "../server/cluster/membership.ts";
import { checkPolicy } from "../server/gateway/headers.ts";
import { parseOrigin, parsePublicUrl } from "../server/gateway/origins.ts";
import { checkAdminToken } from "../server/http/admin_token.ts";
import { parseRange } from "../server/net/address.ts";
import { parseTransport } from "../server/options.ts";
import { DURABILITIES, type ServeOptions } from "../server/server_types.ts";
import {
  checkName,
  MAX_BYTES_MIN,
  type NatsOptions,
  natsSettings,
  REPLICAS_MAX,
} from "../server/store/nats/jetstream/options.ts";
import { show } from "../wire/errors.ts";
import { typedPath } from "./game_modules.ts";
import type { LoadPlan } from "./load/plan.ts";
import { WORKERS_MAX } from "../server/process/supervisor.ts";
import { publicUrlOf } from "../server/process/worker.ts";
import { checkDatabaseUrl } from "../server/store/players/open_database.ts";
import { ID_PATTERN } from "../wire/schema/checks.ts";

/** The options that flags can set. */
export type Settings = Partial<ServeOptions & LoadPlan> & { out?: string };

/** One row of the table. */
export interface Flag {
  /** What `--help` calls its value. A switch has none. */
  readonly value?: string;
  readonly help: string;
  /** Where the environment may set it. For a server's flags, `TICKWIRE_` and its name come first. */
  readonly variables?: readonly string[];
  /** Throws an error that says what is wrong with `text`. */
  read(text: string, earlier: Settings): Settings;
}

/** Read in this order. */
const NATS_FLAGS: Readonly<Record<string, Flag>> = {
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

const SERVER_FLAGS: Readonly<Record<string, Flag>> = {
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
    value: "DIR",
    help: "The folder of the page to serve (Tickwire's viewer)",
    read: (page) => ({ page }),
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
    value: "deno|ws",
    help: "What carries the sockets (deno on loopback, ws where others can reach it)",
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
    help: "Other origins whose pages may use this server, or * (none)",
    read: (text) => ({ allowOrigin: text.split(",").map(parseOrigin) }),
  },
  "csp": {
    value: "POLICY|off",
    help: "The pages' content security policy (a strict one)",
    read: (text) => ({ csp: text !== "off" && checkPolicy(text) }),
  },
  "limit": {
    value: "NAME=VALUE,...",
    help: "Limits in place of the defaults in docs/limits.md",
    read: (text) => ({ limits: parseLimits(text) }),
  },
};

const SERVER = Object.fromEntries(
  Object.entries(SERVER_FLAGS).map(([name, flag]) => {
    const own = `TICKWIRE_${name.toUpperCase().replaceAll("-", "_")}`;
    return [name, { ...flag, variables: [own, ...flag.variables ?? []] }];
  }),
);

export const FLAGS: Record<"start" | "recordings" | "load", Readonly<Record<string, Flag>>> = {
  start: SERVER,
  recordings: {
    ...Object.fromEntries(["data", ...Object.keys(NATS_FLAGS)].map((name) => [name, SERVER[name]])),
    out: {
      value: "FILE",
      help: "For export: the file to write (GAME-ID.twrec, which must not exist)",
      read: (out) => ({ out }),
    },
    json: { help: "For list: print JSON", read: () => ({ json: true }) },
  },
  load: {
    "url": flag("URL", "The server (http://127.0.0.1:8000)", (text) => {
      const url = URL.parse(text.replace(/^ws/, "http"));
      if (!url || !/^https?:$/.test(url.protocol)) {
        throw new RangeError("it must start with http:// or https://");
      }
      return { url: (url.origin + url.pathname).replace(/\/+$/, "") };
    }),
    "clients": flag(
      "N",
      "Sessions, up to 20,000 (50)",
      (it) => ({ clients: whole(it, 1, 20_000) }),
    ),
    "ramp": flag(
      "SECONDS",
      "How long they take to arrive, up to 3,600 (5)",
      (it) => ({ rampMs: 1000 * decimal(it, 0, 3600) }),
    ),
    "hold": flag(
      "SECONDS",
      "How long they then stay, up to 86,400 (20)",
      (it) => ({ holdMs: 1000 * decimal(it, 0.1, 86_400) }),
    ),
    "room": flag(
      "ID",
      "Put them all in this room, where those with no seat watch (matches)",
      (room) => {
        if (ID_PATTERN.test(room)) return { room };
        throw new RangeError(`${show(room)} is not 1 to 64 letters, digits, _ or -`);
      },
    ),
    "input-rate": flag(
      "N",
      "Changes of input a second, for each client (5)",
      (it) => ({ inputsPerSecond: decimal(it, 0, 50) }),
    ),
    "action-rate": flag(
      "N",
      "Actions a second, for each client (0.2)",
      (it) => ({ actionsPerSecond: decimal(it, 0, 50) }),
    ),
    "actions": flag("A,B", "Take only these actions (all)", (it) => ({ actions: it.split(",") })),
    "format": flag(
      "FORMAT",
      "compact or plain (compact)",
      (it) => ({ format: choice(it, ["compact", "plain"]) }),
    ),
    "auth": {
      value: "JSON",
      help: "What each client sends as auth; also TICKWIRE_LOAD_AUTH (none)",
      variables: ["TICKWIRE_LOAD_AUTH"],
      read(text) {
        try {
          return { auth: JSON.parse(text) };
        } catch {
          // The parser's own message would quote the credential.
          throw new RangeError("it is not JSON");
        }
      },
    },
    "seed": flag(
      "N",
      "For the random input and actions (1)",
      (it) => ({ seed: whole(it, 0, 2 ** 32 - 1) }),
    ),
    "json": { help: "Print the report as JSON", read: () => ({ json: true }) },
  },
};

function flag(value: string, help: string, read: Flag["read"]): Flag {
  return { value, help, read };
}

function decimal(text: string, min: number, max: number): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new RangeError(`${show(text)} is not a number from ${min} to ${max}`);
}

function choice<const Choice extends string>(text: string, choices: readonly Choice[]): Choice {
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
    read(text, { nats }): Settings {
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
