/**
 * The one place where oak enters. See docs/dependencies.md. It goes by its npm name, because a
 * tarball has no import map.
 *
 * @module
 */

let loading: Promise<typeof import("@oakserver/oak")> | undefined;

/** Imports oak. That reads the environment, so it waits until a server is really started. */
export function loadOak(): Promise<typeof import("@oakserver/oak")> {
  return loading ??= importQuietly();
}

/** The npm build takes Deno for Node, and warns about a function that we never call. */
async function importQuietly(): Promise<typeof import("@oakserver/oak")> {
  const { warn } = console;
  console.warn = (...parts: unknown[]): void => {
    if (parts[0] !== "oak send() does not work under Node.js.") warn(...parts);
  };
  try {
    return await import("@oakserver/oak");
  } finally {
    console.warn = warn;
  }
}
