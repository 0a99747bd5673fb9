import type { Dice } from "./dice.ts";

/** Runs one case, and says whether its input was accepted. Any throw is a finding. */
export type Case = (dice: Dice) => boolean | Promise<boolean>;

export interface Target {
  /** Its cases in every million. */
  share: number;
  /** The most that a case may allocate, garbage included. 4 by default. */
  allocationMb?: number;
  /** Called once, with an empty folder. No case may depend on those before it. */
  prepare(folder: string): Case | Promise<Case>;
}

/** What `parse` gives, or `undefined` if it throws the one kind of error that it may. */
export function attempt<T>(
  Allowed: abstract new (...args: never[]) => Error,
  parse: () => T,
): T | undefined {
  try {
    return parse();
  } catch (error) {
    // The engine's own complaints, of a full stack or a huge array, are RangeErrors too.
    if (
      error instanceof Allowed && !/^(Maximum call|Invalid \w+ \w*\s?length)/.test(error.message)
    ) {
      return undefined;
    }
    throw error;
  }
}

/** Throws if any number within a value is not finite. */
export function assertFinite(value: unknown, path = "value") {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`${path} is ${value}`);
  if (typeof value !== "object" || value === null) return;
  for (const [key, item] of Object.entries(value)) assertFinite(item, `${path}.${key}`);
}
