#!/usr/bin/env node
/** `npx tickwire`: runs the command line on Deno, and ends as that does. */
import { constants } from "node:os";
import process from "node:process";
import { spawnTickwire } from "./deno.js";

try {
  // A terminal sends Ctrl-C to its whole process group, so in the same one Deno would get it twice, and take that for "now".
  const child = spawnTickwire(process.argv.slice(2), {
    stdio: ["pipe", "inherit", "inherit"],
    detached: process.platform !== "win32",
    env: { TICKWIRE_STOP_WITH_STDIN: "1" },
  });
  let isStopping = false;
  const stop = (signal) => {
    // npm passes on a signal that this process may have had already.
    if (!isStopping && process.platform !== "win32") {
      child.kill(signal === "SIGINT" ? signal : "SIGTERM");
    }
    isStopping = true;
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // npm runs this under a shell, which may die of a SIGTERM without passing it on.
  const { ppid } = process;
  if (process.env.npm_command) setInterval(() => process.ppid !== ppid && stop(), 200);
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
