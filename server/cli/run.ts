import { createLogger, type Logger } from "../log.ts";
import { withReload } from "../page/reload.ts";
import { runRecordings } from "../replay/command.ts";
import { serveOn, VIEWER } from "../serve.ts";
import { StartError } from "../server_types.ts";
import { DEV_VARIABLE, runDev } from "./dev.ts";
import { helpText, parseCommandLine, UsageError } from "./flags.ts";
import { dataFolder, loadGames, typedPath } from "./game_modules.ts";

/**
 * Runs the command line until the process is told to stop, and gives its exit code: 2 for a bad
 * flag, 1 if the server cannot start. `defaults` are the game modules to serve if `args` name none.
 */
export async function run(args: readonly string[], defaults: readonly URL[]): Promise<number> {
  if (args[0] === "recordings") return await runRecordings(args.slice(1), defaults);
  try {
    const dev = args[0] === "dev";
    if (dev) args = args.slice(1);
    const { help, settings, modules } = parseCommandLine(args, (name) => Deno.env.get(name));
    if (help) {
      console.log(helpText());
      return 0;
    }
    const named = modules.length > 0 || settings.relay !== undefined;
    const urls = named ? modules.map(typedPath) : defaults;
    const page = typeof settings.page === "string" ? typedPath(settings.page) : undefined;
    const data = dataFolder(settings.data);
    if (dev) {
      await runDev({ args, modules: urls, page: page ?? VIEWER, data, stop: stopSignal() });
      return 0;
    }
    const devChild = Deno.env.has(DEV_VARIABLE);
    const options = { ...settings, ...await loadGames(urls), page, data };
    await using server = await serveOn(devChild ? { wrapHttp: withReload } : {}, options);
    logStrayRejections(createLogger(settings));
    const stop = stopSignal();
    console.log(`Listening on ${server.url}\nTransport: ${server.transport}`);
    await (devChild
      ? Promise.race([stop, Deno.stdin.readable.pipeTo(new WritableStream())])
      : stop);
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
function logStrayRejections(log: Logger): void {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    log.error("A promise was rejected and nothing handled it", { error: event.reason });
  });
}
