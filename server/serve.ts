import type { Game } from "../arena/game.ts";
import type { Clock } from "../wire/clock.ts";
import { show } from "../wire/errors.ts";
import { parseRange } from "./address.ts";
import { SessionCookies } from "./cookie.ts";
import { entropy } from "./entropy.ts";
import { HookRunner } from "./hooks.ts";
import { healthRoutes } from "./http/health_routes.ts";
import { lobbyRoutes } from "./http/lobby_routes.ts";
import { createRouter } from "./http/router.ts";
import { sessionRoutes } from "./http/session_routes.ts";
import { LIMITS } from "./limits.ts";
import { createLogger } from "./log.ts";
import { PageFolder } from "./page/page_folder.ts";
import { peerReader } from "./peer.ts";
import { noSuchRoom, restarting } from "./refusals.ts";
import { standIn } from "./relay/open_relay.ts";
import { Registry } from "./rooms/registry.ts";
import { Scheduler } from "./rooms/scheduler.ts";
import { type ServeOptions, type Server, StartError } from "./server_types.ts";
import { denoTransport } from "./sockets/deno_transport.ts";
import type { Handlers, Listener, Transport } from "./sockets/transport.ts";
import { Visit } from "./sockets/visit.ts";
import { systemClock, within } from "./time.ts";

const VIEWER = new URL("../static/", import.meta.url);

/** What a server runs on, where that is not the real thing. */
export interface Platform {
  readonly clock?: Clock;
  readonly transport?: Transport;
}

/**
 * Starts a server, and resolves once it is listening.
 *
 * ```ts ignore
 * import { serve } from "tickwire/server";
 * import tag from "./game.ts";
 *
 * const server = await serve({ games: [tag], onEvent: (event) => console.log(event) });
 * console.log(server.url);
 * ```
 */
export function serve(options: ServeOptions): Promise<Server> {
  return serveOn({}, options);
}

/** {@link serve}, on another clock or transport. */
export async function serveOn(platform: Platform, options: ServeOptions): Promise<Server> {
  const { clock = systemClock, transport = denoTransport } = platform;
  const { host = "127.0.0.1", port = 8000, seatsPerAddress, hostWaitMs } = checked(options);
  const log = createLogger(options.log);
  const hooks = new HookRunner(options, clock, log);
  const scheduler = new Scheduler(clock);
  const registry = new Registry([...options.games, ...standIns(options)], {
    clock,
    scheduler,
    hooks,
    log,
    seatsPerAddress,
    hostWaitMs,
  });
  const cookies = new SessionCookies(entropy(32));
  const trusted = (options.trustProxy ?? []).map(parseRange);
  const peerOf = peerReader({ trusted, exemptLoopback: !seatsPerAddress, cookies, log });
  const page = new PageFolder(options.page ?? VIEWER, log);
  const visits = new Set<Visit>();
  const visitServices = { registry, hooks, clock, log, visits };

  const routes = [
    ...lobbyRoutes(registry, hooks),
    ...sessionRoutes(cookies, page),
    ...healthRoutes(registry, visits),
  ];
  const http = await createRouter(routes, (call) => page.answer(call), log);
  let closing: Promise<void> | undefined;
  const listener = await listen(transport, host, port, {
    request: (request, head) => http(request, peerOf(head)),
    socket(connection, head) {
      const visit = new Visit(connection, peerOf(head), visitServices);
      if (closing) visit.refuse(restarting());
      else visit.start(head.url);
      return visit;
    },
  });

  async function close(): Promise<void> {
    for (const visit of visits) visit.refuse(restarting());
    registry.close();
    page.close();
    await within(clock, LIMITS.closeMs, Promise.all([listener.close(), hooks.settled()]));
  }

  return {
    url: `http://${authority(host, listener.port)}`,
    async command(game, id, name, data = {}) {
      const room = await registry.find(registry.game(game), id);
      if (!room) throw noSuchRoom(id);
      room.command(name, data);
    },
    close: () => closing ??= close(),
    [Symbol.asyncDispose]: () => closing ??= close(),
  };
}

function checked(options: ServeOptions): ServeOptions {
  const { games, seatsPerAddress: ration } = options;
  if (!Array.isArray(games)) throw new StartError(`games must be a list, but is ${show(games)}`);
  if (ration === undefined || (Number.isInteger(ration) && ration >= 1)) return options;
  throw new StartError(`seatsPerAddress must be a whole number from 1, but is ${show(ration)}`);
}

function standIns({ relay = [] }: ServeOptions): Game[] {
  try {
    return relay.map(standIn);
  } catch (cause) {
    throw new StartError(`Cannot relay: ${(cause as Error).message}`, { cause });
  }
}

async function listen(
  transport: Transport,
  host: string,
  port: number,
  handlers: Handlers,
): Promise<Listener> {
  try {
    return await transport({ host, port }, handlers);
  } catch (cause) {
    const { code, message } = cause as Error & { code?: string };
    const why = code === "EADDRINUSE" ? "the port is in use. Choose another with --port" : message;
    throw new StartError(`Cannot listen on ${authority(host, port)}: ${why}`, { cause });
  }
}

function authority(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
