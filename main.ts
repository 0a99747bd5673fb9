/**
 * The command line: `deno task start [flags] [game.ts ...]`. See docs/server.md.
 *
 * @module
 */
import type {} from "./packed.ts";
import { runStart } from "./cli/start.ts";
import { namingAdvice, ownModule } from "./server/base/installation.ts";

const SAMPLES = ["galaxy", "skirmish", "dice", "football", "party"].map((name) =>
  ownModule(`games/${name}/game`)
);

async function main(args: readonly string[]): Promise<number> {
  const advice = namingAdvice();
  if (advice) console.error(advice);
  // A server has no use for these, or for the client library that the last brings.
  if (args[0] === "recordings") {
    return (await import("./cli/recordings.ts")).runRecordings(args.slice(1), SAMPLES);
  }
  if (args[0] === "init") return (await import("./cli/init/command.ts")).runInit(args.slice(1));
  if (args[0] === "build") return (await import("./cli/build/command.ts")).runBuild(args.slice(1));
  if (args[0] === "load") return (await import("./cli/load/command.ts")).runLoad(args.slice(1));
  return await runStart(args[0] === "start" ? args.slice(1) : args, SAMPLES);
}

// Exiting outright, because a socket whose peer is silent would keep the process alive.
// The npm package's own main.js, which earlier projects run, only imports this.
if (import.meta.main || Deno.mainModule === new URL("../main.js", import.meta.url).href) {
  Deno.exit(await main(Deno.args));
}
