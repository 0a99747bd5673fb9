import { createLogger, type Logger } from "../server/base/log.ts";
import { StartError } from "../server/base/start_error.ts";
import { withReload } from "../server/page/reload.ts";
import { serveOn, VIEWER } from "../server/serve.ts";
import { DEFAULT_PORT } from "../server/server_types.ts";
import { openClusterStore } from "../server/store/sqlite/open_cluster_store.ts";
import { IN_MEMORY } from "../server/store/sqlite/sqlite_store.ts";
import { reportListening } from "./children.ts";
import { describeFlags, parseCommandLine, UsageError } from "./command_line.ts";
import { DEV_VARIABLE, runDev } from "./dev.ts";
import { dataFolder, loadGames, typedPath } from "./game_modules.ts";
import { checkWorkers, runWorkers, WORKER_VARIABLE } from "./workers.ts";

const HELP = `Usage: deno task start [flags] [game.ts ...]
       deno task dev [flags] [game.ts ...]     the same, restarting when a file is saved
       deno task init DIR                      write a new game

Serves each game module's default export, or the samples if none is given.

${describeFlags("start")}

Each flag can be set in the environment too, as TICKWIRE_TRUST_PROXY is for --trust-proxy.
PORT is also read. See also deno task recordings --help and deno task load --help.`;

/**
 * Runs the command line until the process is told to stop, and gives its exit code: 2 for a bad
 * flag, 1 if the server cannot start. `defaults` are the game modules to serve if `args` name none.
 */
export async function runStart(args: readonly string[], defaults: readonly URL[]): Promise<number> {
  try {
    const dev = args[0] === "dev";
    if (dev) args = args.slice(1);
    const { help, settings, words: modules } = parseCommandLine(args, (name) => Deno.env.get(name));
    if (help) {
      console.log(HELP);
      return 0;
    }
    const named = modules.length > 0 || settings.relay !== undefined;
    const urls = named ? modules.map(typedPath) : defaults;
    const page = typeof settings.page === "string" ? typedPath(settings.page) : undefined;
    const data = dataFolder(settings.data);
    const log = createLogger(settings);
    const worker = Deno.env.has(WORKER_VARIABLE);
    if (!worker) checkWorkers(settings);
    if (settings.workers !== undefined && !worker) {
      if (dev) throw new UsageError("dev runs one server, and does not take --workers");
      if (data === IN_MEMORY && !settings.nats) {
        throw new UsageError(`--workers share a folder, so --data cannot be ${IN_MEMORY}`);
      }
      const { workers: count, port = DEFAULT_PORT, publicUrl } = settings;
      return await runWorkers({ args, count, port, publicUrl, data, log, stop: stopSignal() });
    }
    if (dev) {
      await runDev({ args, modules: urls, page: page ?? VIEWER, data, stop: stopSignal() });
      return 0;
    }
    const devChild = Deno.env.has(DEV_VARIABLE);
    const options = { ...settings, ...await loadGames(urls), page, data };
    let handsOver = !worker;
    await using server = await serveOn({
      dev: devChild,
      wrapHttp: devChild ? withReload : undefined,
      backend: worker && !settings.nats ? await openClusterStore(data, log) : undefined,
      // Ctrl-C and a supervisor's end stop every worker, so there is nobody to hand rooms to.
      handsOver: () => handsOver,
    }, options);
    logStrayRejections(log);
    const stops = [stopSignal((signal) => handsOver ||= signal === "SIGTERM")];
    // A supervisor prints one banner for all of its workers.
    const reported = (devChild || worker) && reportListening(server);
    if (!reported || devChild) {
      console.log(`Listening on ${server.url}\nTransport: ${server.transport}`);
    }
    if (devChild || worker) stops.push(Deno.stdin.readable.pipeTo(new WritableStream()));
    await Promise.race(stops);
    return 0;
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof StartError)) throw error;
    console.error(error.message);
    return error instanceof UsageError ? 2 : 1;
  }
}

/** The listeners stay, because under `deno task` one Ctrl-C can arrive twice. */
function stopSignal(heard?: (signal: Deno.Signal) => void): Promise<void> {
  return new Promise((resolve) => {
    const stop = Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM";
    for (const signal of ["SIGINT", stop] as const) {
      Deno.addSignalListener(signal, () => resolve(heard?.(signal)));
    }
  });
}

/** A promise that one game forgot to await would otherwise end every room in the process. */
function logStrayRejections(log: Logger): void {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    log.error("A promise was rejected and nothing handled it", { error: event.reason });
  });
}
