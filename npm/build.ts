/**
 * Writes `dist/`, which is the npm package: each module as JavaScript with its types, and the pages bundled.
 *
 * @module
 */
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { writePage } from "../cli/build/page.ts";
import { bundleOak } from "./bundle_oak.ts";
import { VIEWER } from "../server/start_server.ts";

const ONLY_ON_DENO = ["../server/mod.ts", "../testing/server/mod.ts"];
const PORTABLE = "server/hooks/verdicts";
const ADVICE =
  "Tickwire's server runs on Deno. Use `npx tickwire start game.ts`, or run this file with `npx deno run -A`";

const scratch = await Deno.makeTempDir();
try {
  // It says of every private module that it has no types, so its output is shown only if it fails.
  execFileSync(Deno.execPath(), [
    "pack",
    "--allow-dirty",
    "--no-source-maps",
    "--output",
    `${scratch}/pack.tgz`,
  ], { stdio: "pipe" });
  execFileSync("tar", ["xzf", "pack.tgz"], { cwd: scratch });
  for (const name of ["package.json", "static"]) {
    rmSync(`${scratch}/package/${name}`, { recursive: true });
  }
  await writePage(VIEWER, `${scratch}/package/static`, []);
  await bundleOak(`${scratch}/package/server/http`);
  // Plain `tsc` knows of `await using` only when it is told to.
  for (
    const path of ["server/mod.d.ts", "testing/server/mod.d.ts"].map((it) =>
      `${scratch}/package/${it}`
    )
  ) {
    Deno.writeTextFileSync(
      path,
      `/// <reference lib="esnext.disposable" />\n${Deno.readTextFileSync(path)}`,
    );
  }
  rmSync("dist", { recursive: true, force: true });
  cpSync(`${scratch}/package`, "dist", { recursive: true });
} finally {
  rmSync(scratch, { recursive: true });
}

// Under Node, a game module that has an `authenticate` hook can still be imported, as by Vitest.
const portable = Object.keys(await import(`../${PORTABLE}.ts`));
const modules = await Promise.all(ONLY_ON_DENO.map((path) => import(path)));
const exports = [...new Set(modules.flatMap((it) => Object.keys(it)))].map((name) =>
  portable.includes(name)
    ? `export { ${name} } from "./${PORTABLE}.js";`
    : `export const ${name} = needsDeno;`
);
await Deno.writeTextFile(
  "dist/needs_deno.js",
  `const advice = ${JSON.stringify(ADVICE)};
function needsDeno() {
  throw Object.assign(new Error(advice), { stack: advice });
}
${exports.join("\n")}
`,
);
await Deno.writeTextFile("main.js", 'import "./dist/main.js";\n');
