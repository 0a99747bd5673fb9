/**
 * The files of a new project: those in `starter/`, and the ones that say where Tickwire is.
 *
 * @module
 */
import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { HEAP_FLAG } from "../../server/process/heap.ts";
import { PACKED, ROOT, VERSION } from "../../server/base/installation.ts";

const THREE_VERSION = "0.188.0";
const NODE_TYPES_VERSION = "22.20.8";
/** The server may run Deno alone, to bundle the page. */
const PERMISSIONS = "--no-prompt --allow-net --allow-read --allow-write --allow-env --allow-ffi " +
  `--allow-run="$(deno eval 'console.log(Deno.execPath())')"`;
const GAME = "--page page game.ts";
const SETTINGS = {
  compilerOptions: { lib: ["deno.ns", "dom", "dom.iterable", "esnext"] },
  fmt: { lineWidth: 100 },
  exclude: [".tickwire/", "build/"],
};

const VITE = { "react": "19.3.1", "react-dom": "19.3.1" };
/** The folders that each template is made of, and the packages that it adds. */
export const TEMPLATES: Readonly<
  Record<string, { folders: string[]; dependencies: Record<string, string> }>
> = {
  three: { folders: ["starter"], dependencies: { three: THREE_VERSION } },
  phaser: {
    folders: ["templates/vite", "templates/phaser"],
    dependencies: { ...VITE, phaser: "4.3.0" },
  },
  cards: { folders: ["templates/vite", "templates/cards"], dependencies: VITE },
};

const VITE_TOOLS = {
  "@types/react": "19.3.4",
  "@types/react-dom": "19.3.0",
  "@vitejs/plugin-react": "6.4.0",
  "typescript": "7.1.2",
  "vite": "8.4.6",
  "vitest": "4.1.12",
};

/** Whether this is the npm package, rather than a clone or what `deno pack` makes of one. */
const IS_NPM = ROOT.pathname.endsWith("/dist/");

/** Whether npm installs and runs a project of this template. */
export function usesNpm(template: string): boolean {
  return IS_NPM || template !== "three";
}

/** Every file of a project that is to stand in `folder`, a real path, by its path from there. */
export function projectFiles(folder: string, template = "three"): Map<string, string> {
  const files = new Map(
    TEMPLATES[template].folders.flatMap((it) => [...readFolder(fileURLToPath(new URL(it, ROOT)))]),
  );
  const path = relative(folder, Deno.realPathSync(ROOT));
  const settings = usesNpm(template)
    ? forNpm(folder, template)
    : PACKED
    ? forPackage(path)
    : forClone(path);
  for (const [name, value] of Object.entries(settings)) {
    files.set(name, `${JSON.stringify(value, null, 2)}\n`);
  }
  if (usesNpm(template) && template === "three") {
    files.set(
      "README.md",
      files.get("README.md")!.replaceAll("deno task", "npm run").replace(
        /This project finds Tickwire[^]*?folder there/,
        "Tickwire's manual is in `node_modules/tickwire/docs`",
      ),
    );
  }
  files.set("Dockerfile", Deno.readTextFileSync(new URL("templates/Dockerfile", ROOT)));
  // Made here because a tarball leaves out files with such names.
  files.set(".dockerignore", "*\n!build\n");
  files.set(".gitignore", ".tickwire/\nbuild/\ndist/\nnode_modules/\n");
  return files;
}

/** The settings of an npm project, on top of any `package.json` that installing Tickwire left there. */
function forNpm(folder: string, template: string): Record<string, unknown> {
  const existing = readJson(join(folder, "package.json")) ?? {}, isVite = template !== "three";
  const served = `--page ${isVite ? "dist" : "page"} game.ts`;
  const manifest = {
    ...existing,
    private: true,
    type: "module",
    scripts: {
      ...existing.scripts,
      dev: isVite ? "vite" : `tickwire dev ${served}`,
      build: `${isVite ? "tsc && vite build && " : ""}tickwire build ${served}`,
      // npm sends SIGTERM to its shell, which on Debian passes it on only by `exec`. Windows has neither.
      start: `${Deno.build.os === "windows" ? "" : "exec "}tickwire start --host 0.0.0.0 ${served}`,
      test: isVite ? "vitest run" : "deno test -A",
    },
    dependencies: {
      ...TEMPLATES[template].dependencies,
      ...existing.dependencies,
      tickwire: existing.dependencies?.tickwire ?? sourceOfPackage(folder),
    },
    devDependencies: {
      "@types/node": NODE_TYPES_VERSION,
      ...isVite ? VITE_TOOLS : { "@types/three": THREE_VERSION },
      ...existing.devDependencies,
    },
  };
  return { "package.json": manifest, ...!isVite && { "deno.json": { ...SETTINGS, lock: false } } };
}

/** Where npm is to get Tickwire: from where it got this copy, or from this clone. */
function sourceOfPackage(folder: string): string {
  if (!PACKED) return `git+${ROOT.href.replace(/\/$/, "")}`;
  const modules = fileURLToPath(new URL(IS_NPM ? "../../" : "../", ROOT));
  const resolved = readJson(join(modules, ".package-lock.json"))?.packages
    ?.["node_modules/tickwire"]?.resolved;
  if (!IS_NPM) throw new Error("this template needs the npm package, which `npm pack` makes");
  if (!resolved || resolved.startsWith("http")) {
    return resolved?.endsWith(`/-/tickwire-${VERSION}.tgz`) || !resolved ? `^${VERSION}` : resolved;
  }
  return resolved.startsWith("file:")
    ? `file:${dotted(relative(folder, resolve(modules, "..", resolved.slice("file:".length))))}`
    : resolved;
}

type Manifest =
  & Partial<Record<"scripts" | "dependencies" | "devDependencies", Record<string, string>>>
  & { packages?: Record<string, { resolved?: string }> };

function readJson(path: string): Manifest | undefined {
  return existsSync(path) ? JSON.parse(Deno.readTextFileSync(path).trim()) : undefined;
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
    build: `${first}deno run -A ${cli} build ${GAME}`,
    test: `${first}deno test -A`,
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
