/**
 * The command line: `deno task start [flags] [game.ts ...]`. See docs/server.md.
 *
 * @module
 */
import { run } from "./server/cli/run.ts";

const SAMPLES = ["galaxy", "skirmish", "dice"]
  .map((name) => new URL(`./games/${name}/game.ts`, import.meta.url));

async function main(args: readonly string[]): Promise<number> {
  if (args[0] !== "load") return await run(args, SAMPLES);
  // It brings the client library with it, which a server has no use for.
  const { runLoad } = await import("./tools/load/command.ts");
  return await runLoad(args.slice(1));
}

// Exiting outright, because a socket whose peer is silent would keep the process alive.
if (import.meta.main) Deno.exit(await main(Deno.args));
