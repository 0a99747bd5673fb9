import process from "node:process";
import type { Game } from "../../arena/game/game.ts";
import type { Clock } from "../../wire/clock.ts";
import type { TrafficCounters } from "../metrics/traffic.ts";
import type { Registry } from "../rooms/registry.ts";
import type { StoreHealth } from "../persistence/store_writer.ts";
import { BOUNDS_MS, type Distribution } from "../metrics/histogram.ts";
import type { Meters, Totals } from "../metrics/meters.ts";
import type { TickHealth } from "../metrics/tick_lag.ts";

/** The statuses, gravest last. docs/operations.md gives their meanings. */
export const STATUSES = ["ok", "overloaded", "degraded", "stopping"] as const;

/** The answer of `/healthz`. */
export interface Health {
  readonly status: typeof STATUSES[number];
  readonly rooms: number;
  readonly connections: number;
  readonly store: StoreHealth;
  readonly ticks: TickHealth;
}

export interface GameMetrics extends Readonly<Totals> {
  readonly game: string;
  /** Open rooms, by who runs them. */
  readonly rooms: { readonly server: number; readonly player: number };
  readonly seats: number;
  readonly spectators: number;
  readonly tickTime: Distribution;
  readonly tickDelay: Distribution;
}

/** Everything that is measured, at one moment. `/metrics` and the dashboard both show this. */
export interface Metrics {
  /** Unix time at which the server started. */
  readonly startedAtMs: number;
  /** On a steady clock, for working out rates. */
  readonly uptimeMs: number;
  readonly health: Health;
  readonly boundsMs: readonly number[];
  readonly games: readonly GameMetrics[];
  readonly traffic: Readonly<Omit<TrafficCounters, "refusals" | "refused">>;
  readonly refusals: Readonly<Record<string, number>>;
  readonly process: {
    readonly cpuMs: number;
    readonly rssBytes: number;
    readonly heapBytes: number;
  };
}

/** The parts of a server that a monitor looks at. */
export interface Monitored {
  readonly registry: Registry;
  readonly meters: Meters;
  readonly clock: Clock;
  readonly storage: { readonly health: StoreHealth };
  readonly visits: { readonly size: number };
  readonly traffic: TrafficCounters;
  stopping(): boolean;
}

/** Reads a server's state when asked, and does nothing in between. */
export class Monitor {
  readonly #server: Monitored;
  readonly #startedAtMs = Date.now();
  readonly #originMs: number;

  constructor(server: Monitored) {
    this.#server = server;
    this.#originMs = server.clock.now();
  }

  health(): Health {
    const { registry, meters, clock, storage: { health: store }, visits } = this.#server;
    const ticks = meters.tickLag.read(clock.now());
    const running = !store.ok ? "degraded" : !ticks.ok ? "overloaded" : "ok";
    const status = this.#server.stopping() ? "stopping" : running;
    return { status, rooms: registry.size, connections: visits.size, store, ticks };
  }

  read(): Metrics {
    const { registry, clock, traffic } = this.#server;
    const { bytesSent, bytesReceived, messagesSent, messagesReceived, refusals } = traffic;
    const { user, system } = process.cpuUsage();
    const { rss, heapUsed } = Deno.memoryUsage();
    return {
      startedAtMs: this.#startedAtMs,
      uptimeMs: clock.now() - this.#originMs,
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
    for (const room of this.#server.registry.roomsOf(game)) {
      room.collect();
      held.rooms[room.creation.host]++;
      held.seats += room.status.players;
      held.spectators += room.status.spectators;
    }
    const { totals, tickTime, tickDelay } = this.#server.meters.game(name);
    return {
      game: name,
      ...held,
      ...totals,
      tickTime: tickTime.read(),
      tickDelay: tickDelay.read(),
    };
  }
}
