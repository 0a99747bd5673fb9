import process from "node:process";
import type { Game } from "../../arena/game/game.ts";
import type { GameMetrics, GameTotals, Health, Metrics } from "../../wire/protocol/api_types.ts";
import { BOUNDS_MS } from "../metrics/histogram.ts";
import type { TrafficCounters } from "../metrics/traffic.ts";
import type { Registry } from "../rooms/registry.ts";
import type { QueueClient } from "../queues/queue_client.ts";

/** The statuses, gravest last. docs/operations.md gives their meanings. */
export const STATUSES = ["ok", "overloaded", "degraded", "stopping"] as const;

/** Reads a server's state when asked, and does nothing in between. */
export class Monitor {
  readonly #startedAtMs = Date.now();
  readonly #originMs: number;

  /** Set when the server starts to close. */
  stopping = false;

  constructor(
    readonly registry: Registry,
    readonly sockets: ReadonlySet<unknown>,
    readonly traffic: TrafficCounters,
    readonly queues: QueueClient,
  ) {
    this.#originMs = registry.context.clock.now();
  }

  health(): Health {
    const {
      meters,
      clock,
      sendBudget: { health: unsent },
      storage: { health: store, outbox: { health: events } },
    } = this.registry.context;
    const ticks = meters.tickLag.read(clock.now());
    const total = (key: keyof GameTotals): number =>
      this.registry.games.reduce(
        (sum, { schema }) => sum + meters.game(schema.name).totals[key],
        0,
      );
    const faults = { runaways: total("runaways"), setAside: total("roomsSetAside") };
    const players = this.registry.context.storage.ledger?.health ?? { ok: true, pending: 0 };
    const running = !store.ok || !players.ok || !events.ok
      ? "degraded"
      : !ticks.ok || !unsent.ok
      ? "overloaded"
      : "ok";
    const status = this.stopping ? "stopping" : running;
    return {
      status,
      rooms: this.registry.size,
      connections: this.sockets.size,
      store,
      ticks,
      events,
      unsent,
      players,
      faults,
    };
  }

  read(): Metrics {
    const { registry, traffic } = this;
    const { bytesSent, bytesReceived, messagesSent, messagesReceived, refusals } = traffic;
    const { user, system } = process.cpuUsage();
    const { rss, heapUsed } = Deno.memoryUsage();
    return {
      startedAtMs: this.#startedAtMs,
      uptimeMs: registry.context.clock.now() - this.#originMs,
      health: this.health(),
      boundsMs: BOUNDS_MS,
      games: registry.games.map((game) => this.#readGame(game)),
      traffic: { bytesSent, bytesReceived, messagesSent, messagesReceived },
      refusals: Object.fromEntries(refusals),
      process: { cpuMs: (user + system) / 1000, rssBytes: rss, heapBytes: heapUsed },
    };
  }

  #readGame(game: Game): GameMetrics {
    const { name } = game.schema;
    const held = { rooms: { server: 0, player: 0 }, seats: 0, spectators: 0 };
    for (const room of this.registry.roomsOf(game)) {
      room.collect();
      held.rooms[room.creation.host]++;
      held.seats += room.status.players;
      held.spectators += room.status.spectators;
    }
    const { totals, tickTime, tickDelay } = this.registry.context.meters.game(name);
    return {
      game: name,
      ...held,
      ...totals,
      tickTime: tickTime.read(),
      tickDelay: tickDelay.read(),
      queues: this.queues.metrics(game),
    };
  }
}
