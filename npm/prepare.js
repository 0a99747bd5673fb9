/** npm runs this before it packs a clone, or installs one from a git URL. */
import { execFileSync } from "node:child_process";
import process from "node:process";
import { findDeno, WANTED } from "./deno.js";

execFileSync(findDeno(["npx", "-y", `deno@${WANTED}`]), ["run", "-A", "npm/build.ts"], {
  stdio: ["ignore", process.stderr, process.stderr],
});
