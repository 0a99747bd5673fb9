/**
 * `deno task init DIR`: writes a new game.
 *
 * @module
 */
import { dirname, join, resolve } from "node:path";
import { projectFiles } from "./project.ts";

const USAGE = `Usage: deno task init DIR

Writes a small complete game in DIR, which must be new or empty.`;

/** What a folder may hold and still count as empty. */
const HARMLESS = [".git", ".DS_Store"];

/** Runs the command, and gives its exit code: 2 for bad arguments, 1 if it cannot write. */
export function runInit(args: readonly string[]): number {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(USAGE);
    return 0;
  }
  const [typed] = args;
  if (args.length !== 1 || typed === "" || typed.startsWith("-")) {
    console.error(USAGE);
    return 2;
  }
  // `deno task` moves to the project's root, and leaves the user's own folder as INIT_CWD.
  const here = resolve(Deno.env.get("INIT_CWD") ?? ".");
  const folder = resolve(here, typed);
  try {
    write(folder);
  } catch (error) {
    console.error(`Cannot start a game in ${folder}: ${(error as Error).message}`);
    return 1;
  }
  const move = folder === here ? "" : `  cd ${quoted(typed)}\n`;
  console.log(`Wrote a game in ${folder}. To play it:\n\n${move}  deno task dev\n`);
  console.log("Then open http://127.0.0.1:8000 in two tabs, and change game.ts or shared.ts.");
  return 0;
}

function write(folder: string): void {
  Deno.mkdirSync(folder, { recursive: true });
  const found = [...Deno.readDirSync(folder)].find(({ name }) => !HARMLESS.includes(name));
  if (found) throw new Error(`it already holds ${found.name}. Choose a new or empty folder`);
  for (const [name, text] of projectFiles(Deno.realPathSync(folder))) {
    const path = join(folder, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, text, { createNew: true });
  }
}

/** A path as it can be pasted into a shell. */
function quoted(path: string): string {
  if (/^[\w./-]+$/.test(path)) return path;
  return Deno.build.os === "windows" ? `"${path}"` : `'${path.replaceAll("'", `'\\''`)}'`;
}
