/** Holds the layers apart: what each folder may import, and which globals it may touch. */
import { posix } from "node:path";
import { assert, assertEquals } from "./support/assert.ts";
import { testWith } from "./support/needs.ts";

const ROOT = new URL("../", import.meta.url);

/** Besides its own files. `packages` is anything from npm or `node:`. */
const MAY_IMPORT: Record<string, string[]> = {
  "wire": [],
  "arena": ["wire"],
  "client": ["wire"],
  "server": ["wire", "arena", "packages"],
  "testing": ["wire", "arena", "client"],
  "static": ["client", "games", "mod.ts", "packages"],
  "games": ["mod.ts"],
  "examples": ["mod.ts", "testing", "packages"],
  "mod.ts": ["wire", "arena"],
  "cli": ["wire", "arena", "client", "server", "packages"],
  "main.ts": ["server", "cli", "packed.ts"],
  "packed.ts": ["games", "static"],
  "starter": ["mod.ts", "client", "testing", "packages"],
};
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
    return specifier.split("/")[1].replace(/host|three/, "client");
  }
  if (!specifier.startsWith(".")) return "packages";
  const [layer, game] = posix.join(posix.dirname(importer), specifier).split("/");
  const isForeign = /^(games|examples)\//.test(importer) &&
    !importer.startsWith(`${layer}/${game}/`);
  return isForeign ? "what is neither its own nor tickwire" : layer;
}

/** What a file does that its layer may not. It reads the syntax tree, so comments do not count. */
function violations(path: string, source: string): string[] {
  const [layer] = path.split("/");
  const allowed = [layer, ...MAY_IMPORT[layer], ...HOSTING.test(path) ? ["arena"] : []];
  const banned = [
    ...MAY_USE_DENO.includes(layer) || path.endsWith("_test.ts") ? [] : ["Deno"],
    ...DETERMINISTIC.includes(layer) ? IMPURE : [],
  ];
  const found = new Set<string>();
  const imports = ({ source }: { source: Deno.lint.Node | null }) => {
    if (source?.type !== "Literal") return;
    const target = layerOf(String(source.value), path);
    if (!allowed.includes(target)) found.add(`imports ${target}`);
  };
  const uses = (name: string) => void (banned.includes(name) && found.add(`uses ${name}`));
  const client: Deno.lint.LintVisitor = {
    ImportDeclaration: imports,
    ImportExpression: imports,
    ExportAllDeclaration: imports,
    ExportNamedDeclaration: imports,
    Identifier: ({ name }) => uses(name),
    MemberExpression: ({ range }) => uses(source.slice(...range)),
    Literal({ value }) {
      if (KNOW_NO_GAME.includes(layer) && SAMPLE.test(String(value))) found.add("names a game");
    },
  };
  const plugin = { name: "layers", rules: { layers: { create: () => client } } };
  Deno.lint.runPlugin(plugin, path, source);
  return [...found];
}

function* sources(path: string): Generator<string> {
  if (path.endsWith(".ts")) return yield path;
  for (const { name, isDirectory } of Deno.readDirSync(new URL(path, ROOT))) {
    if (isDirectory || name.endsWith(".ts")) yield* sources(`${path}/${name}`);
  }
}

testWith("permissions", "every source file keeps to its layer", () => {
  const layers = [...Deno.readDirSync(ROOT)].filter(({ name }) => name in MAY_IMPORT);
  const paths = layers.flatMap(({ name }) => [...sources(name)]);
  assert(paths.includes("arena/room/room.ts") && paths.includes("cli/run.ts"));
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
