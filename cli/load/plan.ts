import type { Json } from "../../wire/json.ts";
import type { Format } from "../../wire/protocol/sim_events.ts";
import { describeFlags, parseCommandLine, UsageError } from "../command_line.ts";

export const HELP = `Usage: deno task load GAME [flags]

Plays GAME on a running server with real sessions, and reports what the server held.

${describeFlags("load")}

Progress goes to standard error. Exits with 1 if the server or the game cannot be found, 2 on a bad
flag, and 3 if a client was refused or cut off.`;

export interface LoadPlan {
  readonly game: string;
  /** With no slash at its end. */
  readonly url: string;
  readonly clients: number;
  readonly rampMs: number;
  readonly holdMs: number;
  readonly room?: string;
  readonly inputsPerSecond: number;
  readonly actionsPerSecond: number;
  readonly actions?: readonly string[];
  readonly format: Format;
  readonly auth?: Json;
  readonly seed: number;
  readonly json: boolean;
}

const DEFAULTS = {
  url: "http://127.0.0.1:8000",
  clients: 50,
  rampMs: 5000,
  holdMs: 20_000,
  inputsPerSecond: 5,
  actionsPerSecond: 0.2,
  format: "compact",
  seed: 1,
  json: false,
} as const;

/** Throws a `UsageError`. */
export function readPlan(
  args: readonly string[],
  env: (name: string) => string | undefined = () => undefined,
): LoadPlan {
  const { settings, words } = parseCommandLine(args, env, "load");
  if (words.length !== 1) throw new UsageError("Name one game to load: see load --help");
  return { ...DEFAULTS, ...settings, game: words[0] };
}
