/**
 * The checks of a definition, which name the path at fault.
 *
 * @module
 */

import { DefinitionError, show, ValueError } from "../errors.ts";

/** What game names and room ids look like. */
export const ID_PATTERN = /^[A-Za-z0-9_-]{1,64}$/;

/** Runs the checks of a definition, and says in any complaint what was being defined. */
export function defining<T>(what: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof DefinitionError || error instanceof ValueError)) throw error;
    throw new DefinitionError(`Cannot define ${what}: ${error.message}`);
  }
}

/** Complains, for {@link defining}, that `path` is not what it must be. */
export function expect(ok: boolean, path: string, wanted: string, value: unknown): asserts ok {
  if (!ok) throw new DefinitionError(`${path} must be ${wanted}, but is ${show(value)}`);
}

/** Checks a number that may be left out. */
export function expectWhole(value: unknown, path: string, min: number, max: number): void {
  const ok = value === undefined ||
    (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max);
  expect(ok, path, `a whole number from ${min} to ${max}`, value);
}

/** Checks a list of names that may be left out. */
export function expectList(
  list: unknown,
  path: string,
  item: string,
  ok: (it: string) => boolean,
): void {
  if (list === undefined) return;
  expect(Array.isArray(list), path, "a list", list);
  for (const it of list) expect(typeof it === "string" && ok(it), `each of ${path}`, item, it);
}

/** Checks a schema's `tickRate` and `sendEvery`. */
export function expectRates(tickRate: unknown, sendEvery: unknown): void {
  expectWhole(tickRate ?? null, "tickRate", 0, 240);
  expectWhole(sendEvery ?? null, "sendEvery", 1, Math.max(1, tickRate as number));
}

/** Checks game code that may be left out. */
export function expectFunction(value: unknown, path: string): void {
  if (value === undefined) return;
  expect(typeof value === "function", path, "a function", value);
  if (value.constructor.name === "AsyncFunction") {
    throw new DefinitionError(`${path} must not be async: nothing may wait inside a tick`);
  }
}

export function isPrecision(precision: number): boolean {
  return precision >= 1e-9 && precision <= 1e9;
}
