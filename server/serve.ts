import { DEFAULT_DATA } from "./store/sqlite/open_store.ts";
import { createLogger, type Logger } from "./base/log.ts";
import { type RunningServer, serveOn } from "./start_server.ts";
import type { Game } from "../arena/game/game.ts";
import type { JsonObject } from "../wire/json.ts";
import { gameName, type ServeOptions, type Server } from "./server_types.ts";
import { checkWorkers, Supervisor } from "./process/supervisor.ts";
import { publicUrlOf, type WorkerPlace, workerPlace } from "./process/worker.ts";
import { checkOptions } from "./options.ts";
import { logStrayRejections, onStopSignal, stopOnSignal } from "./process/signals.ts";
import { openClusterStore } from "./store/sqlite/open_cluster_store.ts";
import { serveParent } from "./process/children.ts";
import { accountsFacade } from "./players/accounts.ts";
import { codeOfRoom } from "../wire/protocol/room_code.ts";
import { withEnvironment } from "./flags.ts";

/**
 * Starts a server, and resolves once it is listening. An option that is left out is read from the environment, as on the command line.
 *
 * ```ts no-run
 * import { serve } from "tickwire/server";
 * import game from "./game.ts";
 *
 * const server = await serve({ games: [game], onEvent: (event) => console.log(event) });
 * console.log(server.url);
 * ```
 */
export async function serve(given: ServeOptions): Promise<Server> {
  const options = withEnvironment(given);
  const log = createLogger(checkOptions(options));
  if (options.workers !== undefined) checkWorkers(options);
  const place = options.workers === undefined ? undefined : workerPlace();
  const server = place
    ? await serveAsWorker(options, place)
    : options.workers === undefined
    ? await serveOn({}, options)
    : await supervise(options, log);

  const stoppable = { close: server.close, save: server.save, closedByProgram: false };
  const undo = options.gracefulShutdown === false
    ? []
    : [stopOnSignal(stoppable), logStrayRejections(log)];
  async function close(): Promise<void> {
    stoppable.closedByProgram = true;
    await server.close();
    for (const step of undo.splice(0)) step();
  }
  const { save: _, ...api } = server;
  return {
    ...api,
    ...place && { worker: place.number },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Serves at a worker's own port. The process ends when its supervisor says so, or is gone. */
export async function serveAsWorker(
  options: ServeOptions,
  place: WorkerPlace,
): Promise<RunningServer> {
  const { data = DEFAULT_DATA, nats, durability, publicUrl } = options;
  const backend = nats
    ? undefined
    : await openClusterStore(data, createLogger(options), durability === "power-loss");
  // Ctrl-C and a supervisor's end stop every worker, so there is nobody to hand rooms to.
  let handsOver = false;
  const server = await serveOn(
    { backend, handsOver: () => handsOver },
    { ...options, port: place.port, publicUrl: publicUrl && publicUrlOf(publicUrl, place) },
  );
  if (options.gracefulShutdown !== false) {
    onStopSignal((signal) => handsOver ||= signal === "SIGTERM");
  }
  serveParent(server).then(server.close).then(() => Deno.exit(0));
  return server;
}

async function supervise(options: ServeOptions, log: Logger): Promise<RunningServer> {
  const supervisor = new Supervisor(options, log);
  await supervisor.start();
  const [{ url, transport }] = supervisor.workers;
  const close = (): Promise<void> => supervisor.close();
  const command = (
    game: Game | string,
    id: string,
    name: string,
    data: unknown = {},
  ): Promise<void> => supervisor.command(gameName(game), id, name, data as JsonObject);
  const whyNot = "A supervisor has no rooms or database: call this in a worker";
  const refuse = (): Promise<never> => Promise.reject(new Error(whyNot));
  return {
    url,
    transport,
    command,
    accounts: accountsFacade(undefined, whyNot),
    board: refuse,
    ask: refuse,
    createRoom: refuse,
    room: (_game, id) => ({ id, code: codeOfRoom(id), reserve: refuse }),
    rooms: refuse,
    save: () => Promise.resolve(),
    close,
    [Symbol.asyncDispose]: close,
  };
}
