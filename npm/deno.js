/** Finds Deno from Node, and runs Tickwire's command line on it. */
import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
export const WANTED = require("../package.json").optionalDependencies.deno;
const PROBE = [
  "eval",
  "--no-config",
  "console.log(JSON.stringify([Deno.version.deno, Deno.execPath()]))",
];

/** An npm project keeps its own packages and lock file, and leaves extensions off its imports. */
const PROJECT_FLAGS = ["--node-modules-dir=manual", "--no-lock", "--unstable-sloppy-imports"];

/** The makers' npm build, which is the tested version, and then whichever is on the PATH. */
function* candidates(last) {
  try {
    const manifest = require.resolve("deno/package.json"),
      { bin } = JSON.parse(readFileSync(manifest, "utf8"));
    yield [process.execPath, join(dirname(manifest), bin.deno ?? bin)];
  } catch {
    // Optional dependencies were left out.
  }
  yield ["deno"];
  if (last) yield last;
}

/** The path of the binary itself, since a wrapper would not pass signals on. */
export function findDeno(lastResort) {
  for (const [command, ...args] of candidates(lastResort)) {
    const { status, stdout } = spawnSync(command, [...args, ...PROBE], {
      encoding: "utf8",
      env: { ...process.env, DENO_NO_PACKAGE_JSON: "1" },
    });
    const [version, path] = status === 0 ? JSON.parse(stdout) : [];
    if (version?.localeCompare(WANTED, "en", { numeric: true }) >= 0) return path;
  }
  throw new Error(
    `Tickwire's server runs on Deno ${WANTED} or later, and none was found. Run: npm install deno`,
  );
}

/** Starts a command of Tickwire's as a child process. */
export function spawnTickwire(args, options) {
  const main = fileURLToPath(new URL("../dist/main.js", import.meta.url));
  const env = {
    DENO_NO_UPDATE_CHECK: "1",
    ...process.env,
    ...options.env,
    TICKWIRE_DENO_FLAGS: PROJECT_FLAGS.join(" "),
  };
  return spawn(findDeno(), [
    "run",
    "-A",
    "--v8-flags=--max-semi-space-size=8",
    ...PROJECT_FLAGS,
    main,
    ...args,
  ], { ...options, env });
}
