import { parseArgs } from "node:util";
import { readFlags } from "../server/flags.ts";
import { FLAGS, type Settings } from "./flags.ts";

/** A mistake on the command line or in the environment, in one line. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

export interface CommandLine {
  readonly help: boolean;
  readonly settings: Settings;
  /** The words that are not flags. */
  readonly words: string[];
}

/** Reads flags, then the environment for those not given. Throws a {@link UsageError}. */
export function parseCommandLine(
  args: readonly string[],
  env: (name: string) => string | undefined,
  command: keyof typeof FLAGS = "start",
): CommandLine {
  const flags = FLAGS[command];
  if (args.includes("--help") || args.includes("-h")) {
    return { help: true, settings: {}, words: [] };
  }
  const { tokens, positionals: words } = parseArgs({
    args: [...args],
    options: Object.fromEntries(
      Object.entries(flags).map((
        [name, { value }],
      ) => [name, { type: value ? "string" : "boolean" }]),
    ),
    strict: false,
    tokens: true,
  });
  const given = new Map<string, string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value = "" } = token;
    if (!Object.hasOwn(flags, name)) {
      throw new UsageError(
        `Unknown flag ${rawName}: see ${command === "start" ? "" : `${command} `}--help`,
      );
    }
    const wanted = flags[name].value;
    if (!wanted && value) throw new UsageError(`${rawName} takes no value`);
    if (wanted && (!value || value.startsWith("--"))) {
      throw new UsageError(`${rawName} needs a value: ${rawName} ${wanted}`);
    }
    const adds = given.has(name) && wanted?.endsWith(",...");
    given.set(
      name,
      adds
        ? `${given.get(name)},${value}`
        : name === "csp-add" && given.has(name)
        ? `${given.get(name)};${value}`
        : value,
    );
  }

  try {
    return { help: false, settings: readFlags(flags, given, env), words };
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

/** A command's flags, as `--help` lists them. */
export function describeFlags(command: keyof typeof FLAGS): string {
  const rows = Object.entries(FLAGS[command]).map((
    [name, it],
  ) => [`--${name} ${it.value ?? ""}`, it.help]);
  rows.push(["--help", "Print this"]);
  const width = Math.max(...rows.map(([usage]) => usage.length));
  return rows.map(([usage, help]) => `  ${usage.padEnd(width)}  ${help}`).join("\n");
}
