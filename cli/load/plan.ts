/**
 * The load command's flags.
 *
 * @module
 */
import { parseArgs } from "node:util";
import { UsageError } from "../flags.ts";
import { show } from "../../wire/errors.ts";
import type { Json } from "../../wire/json.ts";
import { ID_PATTERN } from "../../wire/schema/schema.ts";
import type { Format } from "../../wire/protocol/sim_events.ts";

export const HELP = `Usage: deno task load GAME [flags]

Plays GAME on a running server with real sessions, and reports what the server held.

  --url URL          The server (http://127.0.0.1:8000)
  --clients N        Sessions, up to 20,000 (50)
  --ramp SECONDS     How long they take to arrive, up to 3,600 (5)
  --hold SECONDS     How long they then stay, up to 86,400 (20)
  --room ID          Put them all in this room, where those with no seat watch (matches)
  --input-rate N     Changes of input a second, for each client (5)
  --action-rate N    Actions a second, for each client (0.2)
  --actions A,B      Take only these actions (all)
  --format FORMAT    compact or plain (compact)
  --auth JSON        What each client sends as auth; also TICKWIRE_LOAD_AUTH (none)
  --seed N           For the random input and actions (1)
  --json             Print the report as JSON

Progress goes to standard error. Exits with 1 if the server or the game cannot be found, 2 on a bad
flag, and 3 if a client was refused or cut off.`;

export interface LoadPlan {
  readonly game: string;
  /** With no slash at its end. */
  readonly url: string;
  readonly clients: number;
  readonly rampMs: number;
  readonly holdMs: number;
  readonly room: string | undefined;
  readonly inputsPerSecond: number;
  readonly actionsPerSecond: number;
  readonly actions: readonly string[] | undefined;
  readonly format: Format;
  readonly auth: Json | undefined;
  readonly seed: number;
  readonly json: boolean;
}

const OPTIONS = {
  "url": { type: "string", default: "http://127.0.0.1:8000" },
  "clients": { type: "string", default: "50" },
  "ramp": { type: "string", default: "5" },
  "hold": { type: "string", default: "20" },
  "room": { type: "string" },
  "input-rate": { type: "string", default: "5" },
  "action-rate": { type: "string", default: "0.2" },
  "actions": { type: "string" },
  "format": { type: "string", default: "compact" },
  "auth": { type: "string" },
  "seed": { type: "string", default: "1" },
  "json": { type: "boolean", default: false },
} as const;

/** Throws a `UsageError`. `authVariable` is the environment's stand-in for `--auth`. */
export function readPlan(args: readonly string[], authVariable?: string): LoadPlan {
  const { values: flags, positionals } = attempt(
    () => parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true }),
    ({ message }) => `${message.split(/\.\s/)[0]}: see load --help`,
  );
  const number = (name: keyof typeof OPTIONS, min: number, max: number, whole = false): number => {
    const text = String(flags[name]);
    const value = (whole ? /^\d+$/ : /^\d*\.?\d+$/).test(text) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    const kind = whole ? "a whole number" : "a number";
    throw new UsageError(`Bad --${name}: ${show(text)} is not ${kind} from ${min} to ${max}`);
  };
  const { room, format, json, auth = authVariable } = flags;
  if (positionals.length !== 1) throw new UsageError("Name one game to load: see load --help");
  if (format !== "compact" && format !== "plain") {
    throw new UsageError(`Bad --format: ${show(format)} is neither compact nor plain`);
  }
  if (room !== undefined && !ID_PATTERN.test(room)) {
    throw new UsageError(`Bad --room: ${show(room)} is not 1 to 64 letters, digits, _ or -`);
  }
  const url = URL.parse(flags.url.replace(/^ws/, "http"));
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError("Bad --url: it must start with http:// or https://");
  }
  return {
    game: positionals[0],
    url: (url.origin + url.pathname).replace(/\/+$/, ""),
    clients: number("clients", 1, 20_000, true),
    rampMs: 1000 * number("ramp", 0, 3600),
    holdMs: 1000 * number("hold", 0.1, 86_400),
    inputsPerSecond: number("input-rate", 0, 50),
    actionsPerSecond: number("action-rate", 0, 50),
    actions: flags.actions?.split(","),
    // The parser's own message would quote the credential.
    auth: auth ? attempt(() => JSON.parse(auth), () => "Bad --auth: it is not JSON") : undefined,
    seed: number("seed", 0, 2 ** 32 - 1, true),
    ...{ room, format, json },
  };
}

function attempt<T>(read: () => T, complain: (error: Error) => string): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(complain(error as Error));
  }
}
