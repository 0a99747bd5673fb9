/**
 * The command line: `deno task start [flags] [game.ts ...]`. See docs/server.md.
 *
 * @module
 */
import { run } from "./server/cli/run.ts";

const SAMPLES = ["galaxy", "skirmish", "dice"]
  .map((name) => new URL(`./games/${name}/game.ts`, import.meta.url));

// Exiting outright, because a socket whose peer is silent would keep the process alive.
if (import.meta.main) Deno.exit(await run(Deno.args, SAMPLES));
