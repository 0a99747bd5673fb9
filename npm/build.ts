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

// It has their names, or an import of one would fail to link before the advice could be given.
const modules = await Promise.all(ONLY_ON_DENO.map((path) => import(path)));
const names = [...new Set(modules.flatMap((it) => Object.keys(it)))];
await Deno.writeTextFile(
  "dist/needs_deno.js",
  `throw Object.assign(new Error(${JSON.stringify(ADVICE)}), { stack: ${
    JSON.stringify(ADVICE)
  } });\nexport let ${names.join(", ")};\n`,
);
await Deno.writeTextFile("main.js", 'import "./dist/main.js";\n');
