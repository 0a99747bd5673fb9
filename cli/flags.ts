/**
 * The command line: one table, from which parsing, the environment and `--help` all follow.
 *
 * @module
 */
import { parseArgs } from "node:util";
import { SEATS_MAX } from "../arena/game/game.ts";
import { show } from "../wire/errors.ts";
import { parseRange } from "../server/net/address.ts";
import { checkAdminToken } from "../server/http/admin_token.ts";
import { checkLease } from "../server/cluster/membership.ts";
import { NATS_FLAGS } from "./nats_flags.ts";
import { LOG_FORMATS, LOG_LEVELS } from "../server/base/log.ts";
import { parseTransport } from "../server/options.ts";
import { checkPolicy } from "../server/gateway/headers.ts";
import { parseOrigin, parsePublicUrl } from "../server/gateway/origins.ts";
import { parseLimits } from "../server/base/limits.ts";
import { DEFAULT_PORT, type ServeOptions } from "../server/server_types.ts";
import { typedPath } from "./game_modules.ts";
import { publicUrlOf } from "./workers.ts";

/** The options that flags can set. */
export type Settings = Partial<ServeOptions> & { workers?: number };

const WORKERS_MAX = 256;

/** One row of the table. */
export interface Flag {
  /** What `--help` calls its value. */
  readonly value: string;
  readonly help: string;
  /** A variable that is read after the flag's own `TICKWIRE_*`. */
  readonly fallbackVariable?: string;
  /** Throws an error that says what is wrong with `text`. */
  read(text: string, earlier: Settings): Settings;
}

const FLAGS: Readonly<Record<string, Flag>> = {
  "port": {
    value: "N",
    help: "The port to listen on; 0 picks a free one (8000)",
    fallbackVariable: "PORT",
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
      const filled = publicUrlOf(text, 1, 1);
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

/** A mistake on the command line or in the environment, in one line. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

export interface CommandLine {
  readonly help: boolean;
  readonly settings: Settings;
  /** The paths of game modules. */
  readonly modules: string[];
}

/** Reads flags, then the environment for those not given. Throws a {@link UsageError}. */
export function parseCommandLine(
  args: readonly string[],
  env: (name: string) => string | undefined,
): CommandLine {
  if (args.includes("--help") || args.includes("-h")) {
    return { help: true, settings: {}, modules: [] };
  }
  const { tokens, positionals: modules } = parseArgs({
    args: [...args],
    options: Object.fromEntries(Object.keys(FLAGS).map((name) => [name, { type: "string" }])),
    strict: false,
    tokens: true,
  });
  const given = new Map<string, string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(FLAGS, name)) throw new UsageError(`Unknown flag ${rawName}: see --help`);
    if (!value || value.startsWith("--")) {
      throw new UsageError(`${rawName} needs a value: ${rawName} ${FLAGS[name].value}`);
    }
    const adds = given.has(name) && FLAGS[name].value.endsWith(",...");
    given.set(name, adds ? `${given.get(name)},${value}` : value);
  }

  const settings: Settings = {};
  for (const [name, flag] of Object.entries(FLAGS)) {
    const variables = [
      `TICKWIRE_${name.toUpperCase().replaceAll("-", "_")}`,
      flag.fallbackVariable,
    ];
    const source = given.has(name) ? `--${name}` : variables.find((it) => it && env(it));
    try {
      if (source) Object.assign(settings, flag.read(given.get(name) ?? env(source)!, settings));
    } catch (error) {
      throw new UsageError(`Bad ${source}: ${(error as Error).message}`);
    }
  }
  if (settings.tls && !(settings.tls.cert && settings.tls.key)) {
    throw new UsageError("--tls-cert and --tls-key go together, and neither file may be empty");
  }
  return { help: false, settings, modules };
}

/** Throws a {@link UsageError} unless each worker would have a port and an address of its own. */
export function checkWorkers({ workers, port = DEFAULT_PORT, publicUrl = "" }: Settings): void {
  const fail = (message: string): never => {
    throw new UsageError(message);
  };
  const patterned = /\{(n|port)\}/.test(publicUrl);
  if (workers === undefined) {
    if (patterned) fail("Bad --public-url: {n} and {port} need --workers");
    return;
  }
  if (port + workers > 65536) fail(`Bad --workers: there are not ${workers} ports from ${port}`);
  if (port === 0 && publicUrl.includes("{port}")) {
    fail("Bad --public-url: {port} needs a fixed --port");
  }
  if (publicUrl && !patterned && workers > 1) {
    fail(
      "Bad --public-url: each worker needs its own, so put {n} or {port} in it, as in https://play.example.com/w{n}",
    );
  }
}

/** What `--help` prints. */
export function helpText(): string {
  const rows = Object.entries(FLAGS).map(([name, it]) => [`--${name} ${it.value}`, it.help]);
  rows.push(["--help", "Print this"]);
  const width = Math.max(...rows.map(([usage]) => usage.length));
  return [
    "Usage: deno task start [flags] [game.ts ...]",
    "       deno task dev [flags] [game.ts ...]     the same, restarting when a file is saved",
    "       deno task init DIR                      write a new game",
    "",
    "Serves each game module's default export, or the samples if none is given.",
    "",
    ...rows.map(([usage, help]) => `  ${usage.padEnd(width)}  ${help}`),
    "",
    "Each flag can be set in the environment too, as TICKWIRE_TRUST_PROXY is for --trust-proxy.",
    "PORT is also read. See also deno task recordings --help and deno task load --help.",
  ].join("\n");
}

function choice<Choice extends string>(text: string, choices: readonly Choice[]): Choice {
  if (choices.includes(text as Choice)) return text as Choice;
  throw new RangeError(`${show(text)} is not one of ${choices.join(", ")}`);
}

/** Throws a `RangeError` unless `text` is a whole number in the range. */
export function whole(text: string, min: number, max: number): number {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new RangeError(`${show(text)} is not a whole number from ${min} to ${max}`);
}
