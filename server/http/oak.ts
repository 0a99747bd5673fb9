/**
 * The one place where oak enters. See docs/dependencies.md.
 *
 * @module
 */

let loading: Promise<typeof import("@oak/oak")> | undefined;

/** Imports oak. That reads the environment, so it waits until a server is really started. */
export function loadOak(): Promise<typeof import("@oak/oak")> {
  return loading ??= importQuietly();
}

/** The npm build takes Deno for Node, and warns about a function that we never call. */
async function importQuietly(): Promise<typeof import("@oak/oak")> {
  const { warn } = console;
  console.warn = (...parts: unknown[]): void => {
    if (parts[0] !== "oak send() does not work under Node.js.") warn(...parts);
  };
  try {
    return await import("@oak/oak");
  } finally {
    console.warn = warn;
  }
}
