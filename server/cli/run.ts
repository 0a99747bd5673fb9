import { createLogger } from "../log.ts";
import { serve } from "../serve.ts";
import { StartError } from "../server_types.ts";
import { helpText, parseCommandLine, UsageError } from "./flags.ts";
import { loadGames, typedPath } from "./game_modules.ts";

/**
 * Runs the command line until the process is told to stop, and gives its exit code: 2 for a bad
 * flag, 1 if the server cannot start. `defaults` are the game modules to serve if `args` name none.
 */
export async function run(args: readonly string[], defaults: readonly URL[]): Promise<number> {
  try {
    const { help, settings, modules } = parseCommandLine(args, (name) => Deno.env.get(name));
    if (help) {
      console.log(helpText());
      return 0;
    }
    const named = modules.length > 0 || settings.relay !== undefined;
    const games = await loadGames(named ? modules.map(typedPath) : defaults);
    const page = typeof settings.page === "string" ? typedPath(settings.page) : undefined;
    await using server = await serve({ ...settings, ...games, page });
    logStrayRejections();
    const stop = stopSignal();
    console.log(`Listening on ${server.url}`);
    await stop;
    return 0;
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof StartError)) throw error;
    console.error(error.message);
    return error instanceof UsageError ? 2 : 1;
  }
}

/** The listeners stay, because under `deno task` one Ctrl-C can arrive twice. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    Deno.addSignalListener("SIGINT", resolve);
    Deno.addSignalListener(Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM", resolve);
  });
}

/** A promise that one game forgot to await would otherwise end every room in the process. */
function logStrayRejections(): void {
  const log = createLogger();
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    log.error("A promise was rejected and nothing handled it", { error: event.reason });
  });
}
