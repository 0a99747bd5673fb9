import type { Game } from "../arena/game/game.ts";
import type { Clock } from "../wire/clock.ts";
import type { JsonObject } from "../wire/json.ts";
import { adminRoutes, healthRoutes } from "./admin/admin_routes.ts";
import { dashboardRoutes } from "./admin/dashboard_routes.ts";
import { Monitor } from "./admin/monitor.ts";
import { ROOT } from "./base/installation.ts";
import { createLogger, type Logger } from "./base/log.ts";
import { restarting } from "./base/refusals.ts";
import { readOption, StartError } from "./base/start_error.ts";
import { systemClock, within } from "./base/time.ts";
import type { ClusterNode } from "./cluster/node.ts";
import { gateway } from "./gateway/gateway.ts";
import { Quotas } from "./gateway/quotas.ts";
import { HookRunner } from "./hooks/hook_runner.ts";
import { Admin } from "./http/admin_token.ts";
import { withAuthorRoutes } from "./http/author_routes.ts";
import { createRouter, type HttpHandler } from "./http/router.ts";
import { ClientSocket } from "./join/client_socket.ts";
import { localLobby } from "./matchmaking/lobby.ts";
import { lobbyRoutes } from "./join/lobby_routes.ts";
import { Meters } from "./metrics/meters.ts";
import { TrafficCounters } from "./metrics/traffic.ts";
import { SessionCookies } from "./net/cookie.ts";
import { denoTransport } from "./net/deno_transport.ts";
import {
  DEFAULT_PORT,
  type Handlers,
  type Listener,
  type ListenOptions,
  type Transport,
} from "./net/transport.ts";
import { polledTransport } from "./net/polled/polled_transport.ts";
import { wsTransport } from "./net/ws_transport.ts";
import { checkOptions, networkConfig } from "./options.ts";
import { PageFolder } from "./page/page_folder.ts";
import { PLAYGROUND_SOCKET, PlaygroundGate } from "./playground/gate.ts";
import { sessionRoutes } from "./page/session_routes.ts";
import { Storage } from "./persistence/storage.ts";
import { relayOnlyGame } from "./relay/open_relay.ts";
import { Replays } from "./replay/replays.ts";
import { recordingRoutes } from "./replay/routes.ts";
import { localMaintenance, startMaintenance } from "./rooms/maintenance.ts";
import { Overruns } from "./rooms/overruns.ts";
import { Registry } from "./rooms/registry.ts";
import { Scheduler } from "./rooms/scheduler.ts";
import { gameName, type ServeOptions, type Server } from "./server_types.ts";
import type { ClusterStore } from "./store/directory.ts";
import { DEFAULT_DATA, openStore } from "./store/sqlite/open_store.ts";
import type { OpenStore } from "./store/store.ts";
import { Freezes } from "./rooms/containment.ts";
import { SendBudget } from "./gateway/send_budget.ts";
import { WRITE_TIMEOUT_MS } from "./persistence/store_writer.ts";
import { Watchdog } from "./base/watchdog.ts";
import { AccountService, accountsFacade } from "./players/accounts.ts";
import { Admission } from "./players/admission.ts";
import { Guests } from "./players/guests.ts";
import { LedgerWriter } from "./persistence/ledger_writer.ts";
import { NO_DATABASE, openPlayers } from "./players/open_players.ts";
import { PlayerDatabase } from "./store/players/player_database.ts";
import type { Sql } from "./store/sql.ts";
import { playerRoutes } from "./players/player_routes.ts";
import { type BoardQuery, readBoard } from "./players/boards.ts";
import { createRoom, roomHandle } from "./matchmaking/server_rooms.ts";
import { QueueClient } from "./queues/queue_client.ts";
import { QueueTokens } from "./queues/queue_tokens.ts";
import { QueueWaits } from "./join/queue_wait.ts";
import { RoomFeed } from "./join/room_feed.ts";
import { RoomList } from "./matchmaking/room_list.ts";
import type { TransferRouter } from "./rooms/room_transfers.ts";
import { routeSocket } from "./join/socket_routes.ts";
import { tendSlowRooms } from "./players/slow_rooms.ts";
import { transferRouter } from "./matchmaking/transfer_router.ts";

/** The folder of the page that is served by default. */
export const VIEWER: URL = new URL("static/", ROOT);

const DATABASE_CLOSE_MS = 500;
const TRANSPORTS = { deno: denoTransport, ws: wsTransport, polled: polledTransport };

/** What a server runs on, where that is not the real thing. */
export interface Platform {
  readonly clock?: Clock;
  readonly dateMs?: () => number;
  readonly transport?: Transport;
  /** Used in place of `data`. The server closes it. */
  readonly store?: OpenStore;
  /** Used in place of `data`, and makes the server one node of a cluster. The server closes it. */
  readonly backend?: ClusterStore;
  /** Used in place of `database`. The server closes it. */
  readonly sql?: Sql;
  /** Asked when a node stops: whether others will outlast it, and should take its rooms. */
  readonly handsOver?: () => boolean;
  /** Makes the checks of a game that are too costly for production. */
  readonly dev?: boolean;
  /** Stands between the transport and the routes. */
  readonly wrapHttp?: (http: HttpHandler) => HttpHandler;
}

export interface RunningServer extends Server {
  /** Stores every room as it is now, and plays on. */
  save(): Promise<void>;
}

/** Starts one server in this process, and leaves signals and workers to the caller. */
export async function serveOn(platform: Platform, options: ServeOptions): Promise<RunningServer> {
  const log = createLogger(checkOptions(options));
  const backend = platform.backend ?? await natsBackend(options, log);
  const opened = backend?.store ?? platform.store ??
    openStore(options.data ?? DEFAULT_DATA, log, { fsync: options.durability === "power-loss" });
  let { sql } = platform;
  try {
    sql ??= await openPlayers(options, log);
    return await start({ ...platform, backend, sql }, options, opened, log);
  } catch (error) {
    await sql?.close();
    await backend?.directory.close();
    await opened.close();
    throw error;
  }
}

/** A server that is not given `nats` never loads its client. */
async function natsBackend({ nats }: ServeOptions, log: Logger): Promise<ClusterStore | undefined> {
  if (nats === undefined) return undefined;
  const { openNats } = await import("./store/nats/open_nats.ts");
  return await openNats(nats, log);
}

/** Nor does a server that is alone load the cluster's code. */
async function clusterNode(
  backend: ClusterStore,
  { leaseMs = backend.leaseMs }: ServeOptions,
  clock: Clock,
  log: Logger,
): Promise<ClusterNode> {
  const cluster = await import("./cluster/node.ts");
  return new cluster.ClusterNode({ ...backend, leaseMs }, clock, log);
}

async function start(
  platform: Platform,
  options: ServeOptions,
  opened: OpenStore,
  log: Logger,
): Promise<RunningServer> {
  const { backend, clock = systemClock, dateMs = Date.now } = platform;
  const node = backend && await clusterNode(backend, options, clock, log);
  const network = networkConfig(options, node && ((peer) => node.addresses.origins(peer)));
  const { transport = TRANSPORTS[network.transport] } = platform;
  if (network.whyNotPolled) log.debug(`Using the ws transport: ${network.whyNotPolled}`);
  const quotas = readOption("limits", () => new Quotas(options.limits, clock));
  const { limits } = quotas;
  const runtime = { dateMs, clock, log, limits, watchdog: new Watchdog(limits.ruleMs) };
  const sendBudget = new SendBudget(runtime);
  const traffic = new TrafficCounters();
  const { host = "127.0.0.1", port = DEFAULT_PORT, seatsPerAddress, hostWaitMs } = options;
  const admin = new Admin(options.adminToken);
  const hooks = new HookRunner(options, clock, log, limits);
  const database = platform.sql && new PlayerDatabase(platform.sql);
  const ledger = database && new LedgerWriter(database, runtime);
  const storage = new Storage(
    opened,
    hooks,
    runtime,
    node && (() => node.membership.confirm()),
    ledger,
  );
  const scheduler = new Scheduler(node?.clock ?? clock, runtime.watchdog);
  const registry = new Registry([...options.games, ...relayOnlyGames(options)], {
    ...{ ...runtime, storage, quotas, seatsPerAddress, hostWaitMs },
    dev: platform.dev,
    transfers: {
      reserve: (order, waiter) => transfers.reserve(order, waiter),
      unreserve: (seats) => transfers.unreserve(seats),
    },
    endWaits: (account, why) => queueWaits.end(account, why),
    scheduler,
    freezes: new Freezes(),
    sendBudget,
    overruns: new Overruns(limits.overrunMs, log),
    meters: new Meters(log),
    owns: node && ((key) => node.ownedRooms.holds(key)),
  });
  opened.onPossibleLoss?.(() => registry.rewrite());
  const cookies = new SessionCookies(await storage.key("cookie"));
  const page = options.page === false ? undefined : new PageFolder(
    options.page ?? VIEWER,
    log,
    limits,
    options.page ? options.games : [],
  );
  const sockets = new Set<ClientSocket>();
  const lobby = node?.attach(registry, sockets) ?? localLobby(registry);
  const guests = new Guests(await storage.key("guest"));
  const service = database &&
    new AccountService(
      database,
      lobby,
      ledger!,
      opened.store,
      runtime,
      (name) => registry.game(name),
    );
  const accounts = accountsFacade(service, NO_DATABASE);
  const admission = new Admission(hooks, guests, lobby, runtime, service);
  const queues = new QueueClient(registry.context, (call) => lobby.queue(call));
  const transfers: TransferRouter = transferRouter(registry, lobby, queues, admission);
  const queueWaits: QueueWaits = new QueueWaits(
    registry.context,
    queues,
    new QueueTokens(await storage.key("queue")),
    admission,
  );
  const roomList = new RoomList(lobby, clock);
  const roomFeed = new RoomFeed(roomList, runtime);
  const replays = new Replays(opened.store, options.games, admin, runtime);
  const monitor = new Monitor(registry, sockets, traffic, queues);
  const viewer = options.page === undefined ? page! : new PageFolder(VIEWER, log, limits);
  const playground = new PlaygroundGate(
    options.playground === false ? "closed" : network.plainLoopback ? "loopback" : "token",
    viewer,
    () => ({ registry, lobby, repository: replays.repository, handlers }),
    admin,
  );

  const routes = [
    ...lobbyRoutes(registry, lobby, admission, roomList),
    ...playerRoutes(registry, guests, admission, database),
    ...recordingRoutes(replays.repository, admin),
    ...sessionRoutes(cookies, page),
    ...healthRoutes(monitor),
    ...adminRoutes(admin, registry, lobby, monitor, accounts),
    ...dashboardRoutes(options.adminToken === undefined ? undefined : viewer),
  ];
  const allRoutes = withAuthorRoutes(routes, options.routes, runtime);
  const router = await createRouter(
    allRoutes,
    // The playground is last, so that an author who has a /playground of their own keeps it.
    async (call) => await page?.answer(call) ?? await playground.answer(call),
    log,
  );
  const http = platform.wrapHttp?.(router) ?? router;
  let closing: Promise<void> | undefined;
  const exemptLoopback = !seatsPerAddress;
  const handlers: Handlers = gateway({
    ...network,
    exemptLoopback,
    cookies,
    quotas,
    traffic,
    sendBudget,
    clock,
    log,
  }, {
    request: http,
    isFile: ({ url }) => /^\/(?!api\/).*\.\w+$/i.test(new URL(url).pathname),
    socket(connection, peer, url) {
      const recording = Replays.idIn(url), isPlayground = url.pathname === PLAYGROUND_SOCKET;
      const socket = new ClientSocket(
        connection,
        peer,
        url,
        recording ? replays.sockets : isPlayground ? playground.sockets : sockets,
        runtime,
        cookies,
      );
      if (!recording && !isPlayground) node?.track(socket);
      try {
        if (closing) throw restarting();
        if (recording) socket.handshake((join) => replays.join(socket, recording, join));
        else if (isPlayground) socket.handshake((join) => playground.join(socket, join));
        else routeSocket(socket, { registry, lobby, admission, queueWaits }, roomFeed);
      } catch (error) {
        socket.refuse(error);
      }
      return socket;
    },
  });
  const at = { host, port, tls: network.tls, limits, clock, log };
  const listener = await listen(transport, at, handlers);
  scheduler.beforePass = listener.poll;
  const url = `${network.tls ? "https" : "http"}://${authority(host, listener.port)}`;
  await node?.join({ url, publicUrl: network.publicUrl }).catch(async (error) => {
    await within(clock, limits.closeMs, listener.close());
    throw error;
  });

  const stopMaintenance = startMaintenance(
    node?.maintenance ?? localMaintenance(registry),
    storage,
    async () => database && await tendSlowRooms(registry, lobby, database),
  );

  async function close(): Promise<void> {
    log.debug("The server is stopping", { rooms: registry.size, connections: sockets.size });
    monitor.stopping = true;
    stopMaintenance();
    playground.close();
    replays.close();
    const rooms = opened.durable ? registry.suspend() : [];
    await within(clock, WRITE_TIMEOUT_MS, registry.stopRecovering());
    if (opened.durable) {
      await storage.flush();
      await node?.leave(platform.handsOver?.() === false ? [] : rooms);
    }
    for (const socket of sockets) socket.refuse(restarting());
    // With nowhere to keep them, rooms end, and their games and hooks hear of it.
    registry.close();
    page?.close();
    viewer.close();
    const delivered = storage.flush().then(() => Promise.all([hooks.close(), ledger?.close()]));
    await within(clock, limits.closeMs, Promise.all([listener.close(), delivered]));
    sendBudget.close();
    await backend?.directory.close().catch(() => {});
    await Promise.all([
      storage.close(),
      database && within(clock, DATABASE_CLOSE_MS, database.sql.close().catch(() => {})),
    ]);
  }

  const served = (game: Game | string): Game => registry.game(gameName(game));
  return {
    url,
    transport: network.transport,
    async command(game: Game | string, id: string, name: string, data: unknown = {}) {
      await lobby.command(served(game), id, name, data as JsonObject);
    },
    ask: (game: Game | string, id: string, name: string, data: unknown = {}) =>
      lobby.ask({ game: gameName(game), id, name, data: data as JsonObject }),
    createRoom: async (game: Game | string, asked?: object) =>
      await createRoom(lobby, served(game), asked),
    room: (game, id) => roomHandle(lobby, served(game), id),
    async rooms(game) {
      const { name } = served(game).schema;
      return (await lobby.list()).filter((room) => room.game === name);
    },
    accounts,
    async board(game: Game | string, board: string, query?: BoardQuery) {
      await ledger?.scores.waitFor(query?.around);
      return await readBoard(database, served(game), board, query);
    },
    save() {
      registry.rewrite();
      return storage.flush();
    },
    close: () => closing ??= close(),
    [Symbol.asyncDispose]: () => closing ??= close(),
  };
}

function relayOnlyGames({ relay = [] }: ServeOptions): Game[] {
  try {
    return relay.map(relayOnlyGame);
  } catch (cause) {
    throw new StartError(`Cannot relay: ${(cause as Error).message}`, { cause });
  }
}

async function listen(
  transport: Transport,
  at: ListenOptions,
  handlers: Handlers,
): Promise<Listener> {
  try {
    return await transport(at, handlers);
  } catch (cause) {
    const { code, message } = cause as Error & { code?: string };
    const why = code === "EADDRINUSE" ? "the port is in use. Choose another with --port" : message;
    throw new StartError(`Cannot listen on ${authority(at.host, at.port)}: ${why}`, { cause });
  }
}

function authority(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
