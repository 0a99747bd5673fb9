/**
 * The files of a new project: those in `starter/`, and the ones that say where Tickwire is.
 *
 * @module
 */
import { isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { HEAP_FLAG } from "../../server/process/heap.ts";
import { PACKED, ROOT } from "../../server/base/installation.ts";

const THREE_VERSION = "0.188.0";
const NODE_TYPES_VERSION = "22.20.8";
/** The server may run Deno alone, to bundle the page. */
const PERMISSIONS = "--no-prompt --allow-net --allow-read --allow-write --allow-env " +
  `--allow-run="$(deno eval 'console.log(Deno.execPath())')"`;
const GAME = "--page page game.ts";
const SETTINGS = {
  compilerOptions: { lib: ["deno.ns", "dom", "dom.iterable", "esnext"] },
  fmt: { lineWidth: 100 },
  exclude: [".tickwire/"],
};

/** Every file of a project that is to stand in `folder`, a real path, by its path from there. */
export function projectFiles(folder: string): Map<string, string> {
  const files = new Map(readFolder(fileURLToPath(new URL("starter", ROOT))));
  const path = relative(folder, Deno.realPathSync(ROOT));
  for (const [name, value] of Object.entries(PACKED ? forPackage(path) : forClone(path))) {
    files.set(name, `${JSON.stringify(value, null, 2)}\n`);
  }
  // Made here because a tarball leaves out any file of this name.
  files.set(".gitignore", ".tickwire/\nnode_modules/\n");
  return files;
}

/** The settings of a project that finds a clone at `path`. */
function forClone(path: string): Record<string, unknown> {
  const { exports } = JSON.parse(Deno.readTextFileSync(new URL("deno.json", ROOT)));
  // Deno reads it as a URL, in which # and % mean something. No relative path leaves a drive.
  const url = isAbsolute(path)
    ? pathToFileURL(path).href
    : dotted(path).replace(/[%#?]/g, encodeURIComponent);
  const entries = Object.entries<string>(exports)
    .map(([entry, file]) => [`tickwire${entry.slice(1)}`, url + file.slice(1)]);
  const imports = {
    ...Object.fromEntries(entries),
    "three": `npm:three@${THREE_VERSION}`,
    "@types/three": `npm:@types/three@${THREE_VERSION}`,
  };
  // A linked package keeps its own import map, so the project need not list the server's packages.
  return { "deno.json": { tasks: tasks("tickwire/cli"), links: [url], imports, ...SETTINGS } };
}

/**
 * The settings of a project that finds an installed tarball at `path`. An `npm:` import with a link
 * would also ask the registry, where the name is not ours, so it is a `file:` dependency.
 */
function forPackage(path: string): Record<string, unknown> {
  return {
    "deno.json": {
      tasks: tasks("node_modules/tickwire/main.js", "deno install --quiet && "),
      ...SETTINGS,
    },
    "package.json": {
      private: true,
      type: "module",
      dependencies: {
        three: THREE_VERSION,
        tickwire: `file:${isAbsolute(path) ? path : dotted(path)}`,
      },
      devDependencies: { "@types/node": NODE_TYPES_VERSION, "@types/three": THREE_VERSION },
    },
  };
}

function tasks(cli: string, first = ""): Record<string, string> {
  return {
    start: `${first}deno run ${HEAP_FLAG} ${PERMISSIONS} ${cli} ${GAME}`,
    dev: `${first}deno run -A ${cli} dev ${GAME}`,
    test: `${first}deno test`,
  };
}

function dotted(path: string): string {
  const parts = path.split(sep);
  return (parts[0] === ".." ? parts : [".", ...parts]).join("/");
}

function* readFolder(folder: string, prefix = ""): Generator<[string, string]> {
  for (const { name, isDirectory } of Deno.readDirSync(folder)) {
    if (name.startsWith(".")) continue;
    const path = join(folder, name);
    if (isDirectory) yield* readFolder(path, `${prefix}${name}/`);
    else yield [prefix + name, Deno.readTextFileSync(path)];
  }
}
