import process from "node:process";
import { typedPath } from "../server/base/environment.ts";
import { PROGRAM } from "../server/base/installation.ts";
import { createLogger } from "../server/base/log.ts";
import { StartError } from "../server/base/start_error.ts";
import { withReload } from "../server/page/reload.ts";
import { serveOn, VIEWER } from "../server/start_server.ts";
import { describeFlags, parseCommandLine, UsageError } from "./command_line.ts";
import { DEV_VARIABLE, runDev } from "./dev.ts";
import { dataFolder, loadGames } from "./game_modules.ts";
import { checkWorkers, Supervisor, WorkerExit } from "../server/process/supervisor.ts";
import { logStrayRejections, onStopSignal } from "../server/process/signals.ts";
import { serveAsWorker } from "../server/serve.ts";
import { reportFailure, serveParent } from "../server/process/children.ts";
import { workerPlace } from "../server/process/worker.ts";

/** What `build` has put in one bundle with the server. */
export interface Built {
  readonly modules: readonly (() => Promise<unknown>)[];
  readonly page: URL | false | undefined;
}

/** Set by a Node parent, which holds the standard input open. The server then stops however that parent ends. */
const STDIN_VARIABLE = "TICKWIRE_STOP_WITH_STDIN";

const HELP = `Usage: ${PROGRAM} start [flags] [game.ts ...]
       ${PROGRAM} dev [flags] [game.ts ...]     the same, restarting when a file is saved
       ${PROGRAM} init DIR                      write a new game
       ${PROGRAM} build [flags] game.ts ...     write a folder that serves with no network

Serves each game module's default export, or the samples if none is given.

${describeFlags("start")}

Each flag can be set in the environment too, as TICKWIRE_TRUST_PROXY is for --trust-proxy.
PORT is also read. See also ${PROGRAM} recordings --help and ${PROGRAM} load --help.`;

/**
 * Runs the command line until the process is told to stop, and gives its exit code: 2 for a bad
 * flag, 1 if the server cannot start. `defaults` are the game modules to serve if `args` name none.
 */
export async function runStart(
  args: readonly string[],
  defaults: readonly URL[],
  built?: Built,
): Promise<number> {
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
    const page = typeof settings.page === "string"
      ? typedPath(settings.page)
      : settings.page ?? built?.page;
    const data = dataFolder(settings.data);
    const log = createLogger(settings);
    const place = workerPlace();
    if (dev && settings.workers) {
      throw new UsageError("dev runs one server, and does not take --workers");
    }
    try {
      checkWorkers({ ...settings, data });
    } catch (error) {
      throw new UsageError((error as Error).message);
    }
    if (settings.workers !== undefined && !place) {
      return await runWorkers(new Supervisor({ ...settings, data }, log));
    }
    if (dev) {
      await runDev({
        args,
        host: settings.host,
        modules: urls,
        page: page ?? VIEWER,
        data,
        stop: stopSignal(),
      });
      return 0;
    }
    const devChild = Deno.env.has(DEV_VARIABLE);
    const options = { ...settings, ...await loadGames(urls, built?.modules), page, data };
    await using server = place ? await serveAsWorker(options, place) : await serveOn(
      devChild ? { dev: true, wrapHttp: (http) => withReload(http, !!settings.csp) } : {},
      options,
    );
    logStrayRejections(log);
    const stopped = Promise.race([stopSignal(), ...devChild ? [serveParent(server)] : []]);
    // A supervisor prints one banner for all of its workers.
    if (!place || !process.send) {
      console.log(`Listening on ${server.url}\nTransport: ${server.transport}`);
    }
    if (devChild && settings.playground !== false) {
      console.log(`Playground: ${server.url}/playground/`);
    }
    await stopped;
    return 0;
  } catch (error) {
    if (error instanceof WorkerExit) return error.code;
    if (!(error instanceof UsageError || error instanceof StartError)) throw error;
    console.error(error.message);
    if (Deno.env.has(DEV_VARIABLE)) await reportFailure(error.message);
    return error instanceof UsageError ? 2 : 1;
  }
}

async function runWorkers(supervisor: Supervisor): Promise<number> {
  const stop = stopSignal();
  const started = await Promise.race([supervisor.start().then(() => true), stop]);
  if (started) {
    const { workers, workers: [{ url, transport }] } = supervisor;
    const lines = workers.map((it) => `Worker ${it.number}: ${it.url} (pid ${it.pid})`);
    console.log([`Listening on ${url}`, `Transport: ${transport}`, ...lines].join("\n"));
    await stop;
  }
  await supervisor.close();
  return 0;
}

function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    onStopSignal(() => resolve());
    if (!Deno.env.has(STDIN_VARIABLE)) return;
    // Children have a standard input of their own to watch.
    Deno.env.delete(STDIN_VARIABLE);
    Deno.stdin.readable.pipeTo(new WritableStream()).then(resolve, resolve);
  });
}
