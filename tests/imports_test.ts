/** Holds the layers apart: what each folder may import, and which globals it may touch. */
import { posix } from "node:path";
import { assert, assertEquals } from "./support/assert.ts";
import { testWith } from "./support/needs.ts";

const ROOT = new URL("../", import.meta.url);

/** These have no code, so the pages can share them with the server. */
const API_TYPES = ["wire/protocol/api_types.ts", "wire/protocol/playground_types.ts"];
const FOLDER_FILES_MAX = 14;

/** Besides its own files. `packages` is anything from npm or `node:`. */
const MAY_IMPORT: Record<string, string[]> = {
  "wire": [],
  "arena": ["wire"],
  "client": ["wire"],
  "server": ["wire", "arena", "packages"],
  "testing": ["wire", "arena", "client"],
  "static": ["client", "games", "mod.ts", "packages", ...API_TYPES],
  "games": ["mod.ts", "packages"],
  "examples": ["mod.ts", "client", "testing", "packages"],
  "mod.ts": ["wire", "arena", "client"],
  "cli": ["wire", "arena", "client", "server", "packages"],
  "main.ts": ["server", "cli", "packed.ts"],
  "packed.ts": ["games", "static", "server"],
  "starter": ["mod.ts", "client", "testing", "packages"],
};
const WHOLE_SERVER = /^testing\/server\//;
const PLAYGROUND = /^server\/playground\//;
const REACT = /^client\/react\//;
const HOSTING = /^client\/host/;
const MAY_USE_DENO = ["server", "cli", "main.ts", "starter"];
const DETERMINISTIC = ["wire", "arena", "games", "examples"];
const IMPURE = ("Date performance crypto fetch WebSocket Worker setTimeout setInterval " +
  "setImmediate queueMicrotask requestAnimationFrame Math.random globalThis").split(" ");
const KNOW_NO_GAME = ["wire", "arena", "client", "server", "cli"];
const SAMPLE = /\b(galaxy|skirmish|engram|dice)\b/i;

/** The folder or file that a specifier leads to. Each game is a layer of its own. */
function layerOf(specifier: string, importer: string): string {
  if (specifier === "tickwire") return "mod.ts";
  if (specifier.startsWith("tickwire/")) {
    return specifier.split("/")[1].replace(/host|three|react/, "client");
  }
  if (!specifier.startsWith(".")) return "packages";
  const path = posix.join(posix.dirname(importer), specifier);
  if (API_TYPES.includes(path) && importer.startsWith("static/")) return path;
  const [layer, game] = path.split("/");
  const isForeign = /^(games|examples)\//.test(importer) &&
    !importer.startsWith(`${layer}/${game}/`);
  return isForeign ? "what is neither its own nor tickwire" : layer;
}

/** Walks a file's syntax tree, so that comments and strings do not count as code. */
function walk(
  path: string,
  source: string,
  onImport: (specifier: string) => void,
  visitor: Deno.lint.LintVisitor = {},
) {
  const imports = ({ source }: { source: Deno.lint.Node | null }) => {
    if (source?.type === "Literal") onImport(String(source.value));
  };
  const create = () => ({
    ImportDeclaration: imports,
    ImportExpression: imports,
    ExportAllDeclaration: imports,
    ExportNamedDeclaration: imports,
    ...visitor,
  });
  Deno.lint.runPlugin({ name: "layers", rules: { layers: { create } } }, path, source);
}

/** A cycle among the folders that these files are in, if there is one. Types count too. */
function folderCycle(files: Record<string, string>): string[] | undefined {
  const edges = new Map<string, Set<string>>();
  for (const [path, source] of Object.entries(files)) {
    const folder = posix.dirname(path);
    const targets = edges.get(folder) ?? new Set();
    edges.set(folder, targets);
    walk(
      path,
      source,
      (it) => it.startsWith(".") && targets.add(posix.dirname(posix.join(folder, it))),
    );
    targets.delete(folder);
  }
  const visit = (trail: string[]): string[] | undefined => {
    for (const next of edges.get(trail.at(-1)!) ?? []) {
      const cycle = trail.includes(next)
        ? [...trail.slice(trail.indexOf(next)), next]
        : visit([...trail, next]);
      if (cycle) return cycle;
    }
    edges.delete(trail.at(-1)!);
  };
  return [...edges.keys()].map((folder) => visit([folder])).find(Boolean);
}

function crowdedFolders(paths: string[]): string[] {
  return [...Map.groupBy(paths, posix.dirname)].filter(([, files]) =>
    files.length > FOLDER_FILES_MAX
  ).map(([folder]) => folder);
}

/** What a file does that its layer may not.  */
function violations(path: string, source: string): string[] {
  const [layer] = path.split("/");
  const allowed = [
    layer,
    ...MAY_IMPORT[layer],
    ...HOSTING.test(path) ? ["arena"] : [],
    ...PLAYGROUND.test(path) ? ["client", "testing"] : [],
    ...REACT.test(path) ? ["packages"] : [],
    ...WHOLE_SERVER.test(path) ? ["server", "packages"] : [],
  ];
  const banned = [
    ...MAY_USE_DENO.includes(layer) || path.endsWith("_test.ts") ? [] : ["Deno"],
    ...DETERMINISTIC.includes(layer) ? IMPURE : [],
  ];
  const found = new Set<string>();
  const imports = (specifier: string) => {
    const target = layerOf(specifier, path);
    if (!allowed.includes(target)) found.add(`imports ${target}`);
  };
  const uses = (name: string) => void (banned.includes(name) && found.add(`uses ${name}`));
  const visitor: Deno.lint.LintVisitor = {
    Identifier: ({ name }) => uses(name),
    MemberExpression: ({ range }) => uses(source.slice(...range)),
    Literal({ value }) {
      if (KNOW_NO_GAME.includes(layer) && SAMPLE.test(String(value))) found.add("names a game");
    },
  };
  walk(path, source, imports, visitor);
  return [...found];
}

function* filesIn(folder: string): Generator<string> {
  for (const { name, isDirectory } of Deno.readDirSync(new URL(folder, ROOT))) {
    if (isDirectory) yield* filesIn(`${folder}/${name}`);
    else yield `${folder}/${name}`;
  }
}

function sources(path: string): string[] {
  return path.endsWith(".ts") ? [path] : [...filesIn(path)].filter((it) => it.endsWith(".ts"));
}

testWith("permissions", "the server's folders import each other in no cycle", () => {
  const read = (path: string) => [path, Deno.readTextFileSync(new URL(path, ROOT))];
  assertEquals(folderCycle(Object.fromEntries(sources("server").map(read))), undefined);
});

testWith("permissions", `no folder of code has more than ${FOLDER_FILES_MAX} files`, () => {
  const folders = [...Object.keys(MAY_IMPORT), "bench", "tests"].filter((it) =>
    !it.endsWith(".ts")
  );
  assertEquals(crowdedFolders(folders.flatMap((it) => [...filesIn(it)])), []);
});

Deno.test("the checks of folders catch a cycle and a crowd", () => {
  const chain = {
    "a/a.ts": 'import "../b/b.ts";',
    "b/b.ts": 'import "./x.ts"; import "../c/c.ts";',
  };
  assertEquals(folderCycle(chain), undefined);
  assertEquals(folderCycle({ ...chain, "c/d.ts": 'import type { A } from "../a/z.ts";' }), [
    "a",
    "b",
    "c",
    "a",
  ]);
  const files = (folder: string, length: number) =>
    Array.from({ length }, (_, at) => `${folder}/${at}.ts`);
  assertEquals(crowdedFolders([...files("a", 14), ...files("a/b", 15)]), ["a/b"]);
});

testWith("permissions", "every source file keeps to its layer", () => {
  const layers = [...Deno.readDirSync(ROOT)].filter(({ name }) => name in MAY_IMPORT);
  const paths = layers.flatMap(({ name }) => sources(name));
  assert(paths.includes("arena/room/room.ts") && paths.includes("cli/start.ts"));
  const found = paths.flatMap((path) =>
    violations(path, Deno.readTextFileSync(new URL(path, ROOT))).map((it) => `${path} ${it}`)
  );
  assertEquals(found, []);
});

Deno.test("the check of layers catches each kind of breach, and nothing else", () => {
  const foreign = "imports what is neither its own nor tickwire";
  const cases = [
    ["wire/a.ts", 'import type { A } from "../arena/a.ts";', "imports arena"],
    ["wire/a.ts", 'import "node:fs";', "imports packages"],
    ["arena/a.ts", 'export * from "tickwire/server";', "imports server"],
    ["client/a.ts", 'await import("../arena/a.ts");', "imports arena"],
    ["client/host.ts", 'import "../arena/a.ts";'],
    ["server/a/b.ts", 'export { a } from "../../client/a.ts";', "imports client"],
    ["server/a.ts", 'import "../cli/load/command.ts";', "imports cli"],
    ["cli/a.ts", 'import "../games/a/game.ts";', "imports games"],
    ["client/three/a.ts", 'import "three";', "imports packages"],
    ["starter/a.ts", 'import "../wire/a.ts"; import "tickwire/three";', "imports wire"],
    ["static/a.ts", 'import "../wire/a.ts";', "imports wire"],
    ["static/a.ts", 'import type {} from "../wire/protocol/api_types.ts";'],
    ["games/a/a.ts", 'import "../../arena/a.ts";', foreign],
    ["games/a/a.ts", 'import "../b/a.ts";', foreign],
    ["games/a/a.ts", 'import "tickwire"; import "./b.ts";'],
    ["examples/a/a.ts", 'import "../../testing/match.ts";', foreign],
    ["examples/a/a.ts", "Deno.exit(Math.random());", "uses Deno", "uses Math.random"],
    ["examples/a/a_test.ts", 'import "tickwire/testing"; Deno.test(a);'],
    ["client/a.ts", "Deno.exit();", "uses Deno"],
    ["arena/a.ts", "const a = `${Math.random()}`;", "uses Math.random"],
    ["arena/a.ts", "setTimeout(a, Date.now());", "uses setTimeout", "uses Date"],
    ["arena/a.ts", '/* Date */ const a = "Deno" + Math.sqrt(2);'],
    ["server/a.ts", 'if (a === "galaxy") b();', "names a game"],
  ];
  for (const [path, source, ...expected] of cases) {
    assertEquals(violations(path, source), expected, source);
  }
});
