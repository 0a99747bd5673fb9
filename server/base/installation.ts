/**
 * Where this copy of Tickwire is, and in which form.
 *
 * @module
 */

import { readVariable } from "./environment.ts";

/** The folder that holds `server/`, `static/` and the rest. For a server that has been bundled, it is the bundle's. */
export const ROOT: URL = new URL(
  /\/server\/base\/installation\.[jt]s$/.test(import.meta.url) ? "../../" : "./",
  import.meta.url,
);

/** Whether this is the tarball, in which `deno pack` has turned each module into JavaScript. */
export const PACKED: boolean = import.meta.url.endsWith(".js");

/** One of Tickwire's own modules, by its path from the root with no extension. */
export function ownModule(path: string): URL {
  return new URL(`${path}.${PACKED ? "js" : "ts"}`, ROOT);
}

/** Advice, if the tarball is installed under a name by which its samples and pages cannot import it. */
export function namingAdvice(): string | undefined {
  if (!PACKED || !import.meta.url.includes("/node_modules/")) return undefined;
  try {
    import.meta.resolve("tickwire");
    return undefined;
  } catch {
    return "The samples, viewer and dashboard need this package to be installed under the name " +
      "tickwire: npm install tickwire@file:PATH_TO_THE_TARBALL";
  }
}

/** What a user types before a command. */
export const PROGRAM: string = PACKED ? "npx tickwire" : "deno task";

/** The flags that the npm package's bin gave this Deno, which a child Deno needs too. */
export function inheritedFlags(): string[] {
  return readVariable("TICKWIRE_DENO_FLAGS")?.split(" ") ?? [];
}

/** As in deno.json and package.json. */
export const VERSION = "0.1.0";

/** Whether a file may be read without Deno refusing, or asking the user. */
export function mayRead(path: string | URL): boolean {
  return Deno.permissions.querySync({ name: "read", path }).state === "granted";
}
