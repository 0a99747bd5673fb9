/**
 * `deno task init DIR`: writes a new game.
 *
 * @module
 */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PACKED, PROGRAM } from "../../server/base/installation.ts";
import { projectFiles, TEMPLATES, usesNpm } from "./project.ts";

const USAGE = `Usage: ${PROGRAM} init [DIR] [--template NAME] [--no-install]

Writes a small complete game in DIR, or here. The folder must be new, or empty but for Tickwire itself
and a new repository's README, licence and .gitignore.

  --template three   A 3D game on three.js, with no build step (the default)
  --template phaser  A 2D game on Vite, React and Phaser, with a lobby
  --template cards   A turn-based card table on Vite and React, with a lobby
  --no-install       Do not run npm install`;

/** What a folder may hold and still count as empty. */
const HARMLESS = [".git", ".DS_Store"];
/** What a new repository starts with. These are kept, and `.gitignore` is added to. */
const REPOSITORY_FILE = /^(readme|licen[cs]e)(\.\w+)?$|^\.git(ignore|attributes)$/i;
const INSTALLED = ["node_modules", "package.json", "package-lock.json"];

/** Runs the command, and gives its exit code: 2 for bad arguments, 1 if it cannot write. */
export function runInit(args: readonly string[]): number {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(USAGE);
    return 0;
  }
  const { values: { template = "three", "no-install": skipsInstall, ...unknown }, positionals } =
    parseArgs({
      args: [...args],
      strict: false,
      options: { "template": { type: "string" }, "no-install": { type: "boolean" } },
    });
  // In a clone, "here" is the clone.
  const [typed = PACKED ? "." : ""] = positionals;
  const mistake = Object.keys(unknown).length > 0
    ? `Unknown flag --${Object.keys(unknown)[0]}`
    : positionals.length > 1 || typed === ""
    ? "Name one folder"
    : !Object.hasOwn(TEMPLATES, String(template))
    ? `--template takes one of: ${Object.keys(TEMPLATES).join(", ")}`
    : undefined;
  if (mistake || typeof template !== "string") {
    console.error(`${mistake}\n\n${USAGE}`);
    return 2;
  }
  // `deno task` moves to the project's root, and leaves the user's own folder as INIT_CWD.
  const here = resolve(Deno.env.get("INIT_CWD") ?? ".");
  const folder = resolve(here, typed);
  try {
    write(folder, template);
  } catch (error) {
    console.error(`Cannot start a game in ${folder}: ${(error as Error).message}`);
    return 1;
  }
  const npm = usesNpm(template), isInstalled = !npm || !skipsInstall && install(folder);
  const commands = [
    ...folder === here ? [] : [`cd ${quoted(typed)}`],
    ...isInstalled ? [] : ["npm install"],
    npm ? "npm run dev" : "deno task dev",
  ];
  console.log(
    `Wrote a game in ${folder}. To play it:\n\n${commands.map((it) => `  ${it}\n`).join("")}`,
  );
  console.log(
    `Then open ${
      template === "three" ? "http://127.0.0.1:8000" : "the address that Vite prints"
    } in two tabs, and change game.ts or shared.ts.`,
  );
  return 0;
}

/** Says whether it worked. A clone's task may run no programs. */
function install(folder: string): boolean {
  if (Deno.permissions.querySync({ name: "run" }).state !== "granted") return false;
  return spawnSync("npm install --no-audit --no-fund", {
    cwd: folder,
    stdio: "inherit",
    shell: true,
  }).status === 0;
}

function write(folder: string, template: string): void {
  const harmless = [...HARMLESS, ...usesNpm(template) ? INSTALLED : []];
  Deno.mkdirSync(folder, { recursive: true });
  const found = [...Deno.readDirSync(folder)].find(({ name }) =>
    !harmless.includes(name) && !REPOSITORY_FILE.test(name) && !(PACKED && name.endsWith(".tgz"))
  );
  if (found) {
    throw new Error(
      `it already holds ${found.name}. Choose a new or empty folder, as in: init my-game`,
    );
  }
  for (const [name, text] of projectFiles(Deno.realPathSync(folder), template)) {
    const path = join(folder, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    if (!REPOSITORY_FILE.test(name) || !existsSync(path)) {
      Deno.writeTextFileSync(path, text, { createNew: name !== "package.json" });
    } else if (name === ".gitignore") Deno.writeTextFileSync(path, `\n${text}`, { append: true });
  }
}

/** A path as it can be pasted into a shell. */
function quoted(path: string): string {
  if (/^[\w./-]+$/.test(path)) return path;
  return Deno.build.os === "windows" ? `"${path}"` : `'${path.replaceAll("'", `'\\''`)}'`;
}
