/**
 * A page's folder as a server would give it: its files, with its TypeScript bundled.
 *
 * @module
 */
import { readdirSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Game } from "../../arena/game/game.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { createLogger } from "../../server/base/log.ts";
import { PageFolder } from "../../server/page/page_folder.ts";

/** Throws a `StartError` or a `BundleError`, as serving it would. */
export async function writePage(from: URL, to: string, games: readonly Game[]): Promise<void> {
  const root = fileURLToPath(from),
    folder = new PageFolder(from, createLogger({ log() {} }), LIMITS, games);
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((it) =>
    !it.isDirectory()
  ).map((it) => join(it.parentPath, it.name)).filter((it) =>
    !relative(root, it).split(sep).includes("node_modules")
  );
  // A script that another imports is in that one's bundle, and no page asks for it.
  const scripts: string[] = [];
  for (const file of files) if (await folder.isScript(file)) scripts.push(file);
  const imported = new Set(scripts.flatMap((it) => importsOf(pathToFileURL(it))));
  for (const file of files.filter((it) => !imported.has(it) && !it.endsWith(".d.ts"))) {
    const path = relative(root, file).replace(
      /\.tsx?$/,
      (it) => scripts.includes(file) ? ".js" : it,
    );
    const bytes = await folder.read(`/${path.split(sep).join("/")}`);
    if (bytes) await writeFile(join(to, path), bytes);
  }
}

export async function writeFile(path: string, bytes: Uint8Array): Promise<void> {
  await Deno.mkdir(dirname(path), { recursive: true });
  await Deno.writeFile(path, bytes);
}

function importsOf(script: URL): string[] {
  const specifiers = Deno.readTextFileSync(script).matchAll(
    /\b(?:from|import)\s*["'](\.[^"']+)["']/g,
  );
  return specifiers.map(([, it]) => fileURLToPath(new URL(it, script))).toArray();
}
