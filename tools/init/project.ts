/**
 * The files of a new project: those in `starter/`, and the ones that say where Tickwire is.
 *
 * @module
 */
import { isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { PACKED, ROOT } from "../../server/installation.ts";

const THREE_VERSION = "0.188.0";
/** The server may run Deno alone, to bundle the page. */
const PERMISSIONS = "--no-prompt --allow-net --allow-read --allow-write --allow-env " +
  `--allow-run="$(deno eval 'console.log(Deno.execPath())')"`;
const GAME = "--page page game.ts";

/** Every file of a project that is to stand in `folder`, a real path, by its path from there. */
export function projectFiles(folder: string): Map<string, string> {
  const files = new Map(readFolder(fileURLToPath(new URL("starter", ROOT))));
  const { imports, ...links } = findTickwire(folder);
  const config = {
    tasks: {
      start: `deno run ${PERMISSIONS} tickwire/cli ${GAME}`,
      dev: `deno run -A tickwire/cli dev ${GAME}`,
      test: "deno test",
    },
    ...links,
    imports: {
      ...imports,
      "three": `npm:three@${THREE_VERSION}`,
      "@types/three": `npm:@types/three@${THREE_VERSION}`,
    },
    compilerOptions: { lib: ["deno.ns", "dom", "dom.iterable", "esnext"] },
    fmt: { lineWidth: 100 },
    exclude: [".tickwire/"],
  };
  files.set("deno.json", `${JSON.stringify(config, null, 2)}\n`);
  // Made here because a tarball leaves out any file of this name.
  files.set(".gitignore", ".tickwire/\nnode_modules/\n");
  return files;
}

interface Settings {
  /** A linked package brings its own dependencies, so the project need not list them. */
  readonly links: readonly string[];
  readonly nodeModulesDir?: "auto";
  readonly imports: Readonly<Record<string, string>>;
}

/** The part of `deno.json` that leads from `folder` to this copy of Tickwire. */
function findTickwire(folder: string): Settings {
  const root = Deno.realPathSync(ROOT);
  const manifest = join(root, PACKED ? "package.json" : "deno.json");
  const { name, version, exports } = JSON.parse(Deno.readTextFileSync(manifest));
  const path = relative(folder, root);
  const link = isAbsolute(path) ? path : dotted(path.split(sep).join("/"));
  if (PACKED) {
    const imports = { tickwire: `npm:${name}@${version}` };
    return { links: [link], nodeModulesDir: "auto", imports };
  }
  // An import is a URL, in which # and % mean something. No relative path leads to another drive.
  const url = isAbsolute(path)
    ? pathToFileURL(path).href
    : link.replace(/[%#?]/g, encodeURIComponent);
  const imports = Object.entries<string>(exports)
    .map(([entry, file]) => [`tickwire${entry.slice(1)}`, url + file.slice(1)]);
  return { links: [link], imports: Object.fromEntries(imports) };
}

function dotted(path: string): string {
  return /^\.\.(\/|$)/.test(path) ? path : `./${path}`;
}

function* readFolder(folder: string, prefix = ""): Generator<[string, string]> {
  for (const { name, isDirectory } of Deno.readDirSync(folder)) {
    if (name.startsWith(".")) continue;
    const path = join(folder, name);
    if (isDirectory) yield* readFolder(path, `${prefix}${name}/`);
    else yield [prefix + name, Deno.readTextFileSync(path)];
  }
}
