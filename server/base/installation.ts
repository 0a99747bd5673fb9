/**
 * Where this copy of Tickwire is, and in which form.
 *
 * @module
 */

/** The folder that holds `server/`, `static/` and the rest. */
export const ROOT: URL = new URL("../../", import.meta.url);

/** Whether this is the tarball, in which `deno pack` has turned each module into JavaScript. */
export const PACKED: boolean = import.meta.url.endsWith(".js");

/** One of Tickwire's own modules, by its path from the root with no extension. */
export function ownModule(path: string): URL {
  return new URL(`${path}.${PACKED ? "js" : "ts"}`, ROOT);
}

/** Advice, if the tarball is installed under a name by which its samples and pages cannot import it. */
export function namingAdvice(): string | undefined {
  if (!PACKED) return undefined;
  try {
    import.meta.resolve("tickwire");
    return undefined;
  } catch {
    return "The samples, viewer and dashboard need this package to be installed under the name " +
      "tickwire: npm install tickwire@file:PATH_TO_THE_TARBALL";
  }
}

/** As in deno.json. */
export const VERSION = "0.1.0";

/** Whether a file may be read without Deno refusing, or asking the user. */
export function mayRead(path: string | URL): boolean {
  return Deno.permissions.querySync({ name: "read", path }).state === "granted";
}
