/**
 * The command line: `deno task start [flags] [game.ts ...]`. See docs/server.md.
 *
 * @module
 */
import type {} from "./packed.ts";
import { run } from "./server/cli/run.ts";
import { namingAdvice, ownModule } from "./server/installation.ts";
import { runInit } from "./tools/init/command.ts";

const SAMPLES = ["galaxy", "skirmish", "dice"].map((name) => ownModule(`games/${name}/game`));

async function main(args: readonly string[]): Promise<number> {
  const advice = namingAdvice();
  if (advice) console.error(advice);
  if (args[0] === "init") return runInit(args.slice(1));
  if (args[0] !== "load") return await run(args, SAMPLES);
  // It brings the client library with it, which a server has no use for.
  const { runLoad } = await import("./tools/load/command.ts");
  return await runLoad(args.slice(1));
}

// Exiting outright, because a socket whose peer is silent would keep the process alive.
if (import.meta.main) Deno.exit(await main(Deno.args));
