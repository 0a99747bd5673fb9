/** `node:assert` under the names and signatures of `@std/assert`. See docs/dependencies.md. */
import * as node from "node:assert/strict";

// deno-lint-ignore no-explicit-any
type ErrorClass<E extends Error> = abstract new (...args: any[]) => E;

export function assert(condition: unknown, message = ""): asserts condition {
  node.ok(condition, message || "Expected a truthy value");
}

export function assertEquals<T>(actual: T, expected: T, message?: string): void {
  try {
    node.deepStrictEqual(actual, expected);
  } catch (error) {
    if (message) (error as Error).message = `${message}: ${(error as Error).message}`;
    throw error;
  }
}

export function assertNotEquals<T>(actual: T, expected: T, message?: string): void {
  node.notDeepStrictEqual(actual, expected, message ?? "Expected the values to differ");
}

export function assertStrictEquals<T>(actual: unknown, expected: T, message?: string): void {
  assert(Object.is(actual, expected), message ?? `Expected ${actual} to be ${expected} itself`);
}

export function assertAlmostEquals(
  actual: number,
  expected: number,
  tolerance = 1e-7,
  message = "",
): void {
  const close = Object.is(actual, expected) || Math.abs(actual - expected) <= tolerance;
  assert(close, `Expected ${actual} to be within ${tolerance} of ${expected} ${message}`);
}

export function assertStringIncludes(actual: string, expected: string, message = ""): void {
  assert(actual.includes(expected), `Expected "${actual}" to include "${expected}" ${message}`);
}

export function assertMatch(actual: string, expected: RegExp, message = ""): void {
  assert(expected.test(actual), `Expected "${actual}" to match ${expected} ${message}`);
}

function checked<E extends Error>(error: unknown, Class?: ErrorClass<E>, includes?: string): E {
  if (Class && !(error instanceof Class)) node.fail(`Expected a ${Class.name}, but got ${error}`);
  if (includes) assertStringIncludes((error as Error).message, includes);
  return error as E;
}

export function assertThrows<E extends Error = Error>(
  run: () => unknown,
  Class?: ErrorClass<E>,
  includes?: string,
): E {
  try {
    run();
  } catch (error) {
    return checked(error, Class, includes);
  }
  return node.fail("Expected the function to throw");
}

export async function assertRejects<E extends Error = Error>(
  run: () => PromiseLike<unknown>,
  Class?: ErrorClass<E>,
  includes?: string,
): Promise<E> {
  try {
    await run();
  } catch (error) {
    return checked(error, Class, includes);
  }
  return node.fail("Expected the promise to reject");
}
