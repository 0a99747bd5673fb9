/**
 * The environment, as shells, files and hosting platforms fill it.
 *
 * @module
 */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** A value without the CR that a Windows file leaves, or the quotes that `docker --env-file` keeps. Empty counts as unset. */
export function cleanVariable(value: string | undefined): string | undefined {
  return value?.trim().replace(/^(["'])((?:(?!\1).)*)\1$/s, "$2") || undefined;
}

/** A variable, or nothing if this process may not read it. */
export function readVariable(name: string): string | undefined {
  return Deno.permissions.querySync({ name: "env", variable: name }).state === "granted"
    ? Deno.env.get(name)
    : undefined;
}

/**
 * A path as the user's shell would resolve it. `deno task` moves to the project's root first, and
 * leaves the folder that they were in as `INIT_CWD`.
 */
export function fromShell(path: string): string {
  return resolve(readVariable("INIT_CWD") ?? ".", path);
}

/** Where a path that the user typed leads: from their shell if it is there, or else the project. */
export function typedPath(path: string): URL {
  const near = fromShell(path);
  return pathToFileURL(existsSync(near) ? near : resolve(path));
}
