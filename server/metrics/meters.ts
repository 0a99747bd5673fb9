/**
 * What rooms count as it happens. Every tick passes here, so each costs a few additions to fields
 * that were looked up when its room opened. All else is worked out when someone asks.
 *
 * @module
 */
import type { GameTotals, QueueTotals } from "../../wire/protocol/api_types.ts";
import type { FaultSite } from "../../arena/sim/simulation.ts";
import type { Logger } from "../base/log.ts";
import { Histogram } from "./histogram.ts";
import { TickLagMonitor } from "./tick_lag.ts";

const FAULTS_KEPT = 64;

/** What ended a room. */
export interface Fault extends FaultSite {
  readonly tick?: number;
  readonly error: unknown;
}

/** One game's counts since the server started. */
export class GameMeter {
  readonly totals: GameTotals = {
    overruns: 0,
    resyncs: 0,
    rollbacks: 0,
    roomsOpened: 0,
    roomsFailed: 0,
    roomsSetAside: 0,
    runaways: 0,
    actionsFailed: 0,
    transfers: 0,
    transfersFailed: 0,
  };
  readonly tickTime = new Histogram();
  readonly tickDelay = new Histogram();
  readonly #queues = new Map<string, QueueTotals>();

  /** `name` must be one of the game's. */
  queue(name: string): QueueTotals {
    if (!this.#queues.has(name)) {
      this.#queues.set(name, { matched: 0, waitedMs: 0, timeouts: 0, noShows: 0 });
    }
    return this.#queues.get(name)!;
  }
}

/** One server's counts. */
export class Meters {
  readonly tickLag: TickLagMonitor;
  /** The latest, by their room's instance. */
  readonly faults = new Map<string, Fault>();
  readonly #games = new Map<string, GameMeter>();

  constructor(log: Logger) {
    this.tickLag = new TickLagMonitor(log);
  }

  noteFault(instance: string, fault: Fault): void {
    if (!this.faults.has(instance)) this.faults.set(instance, fault);
    if (this.faults.size > FAULTS_KEPT) this.faults.delete(this.faults.keys().next().value!);
  }

  /** `name` must be that of a game which is served, and never a client's word. */
  game(name: string): GameMeter {
    if (!this.#games.has(name)) this.#games.set(name, new GameMeter());
    return this.#games.get(name)!;
  }
}

/** One room's counts, which it adds to its game's. */
export class RoomMeter {
  /** Time spent in its ticks. */
  busyMs = 0;
  overruns = 0;
  readonly totals: GameTotals;
  readonly #tickLag: TickLagMonitor;
  readonly #game: GameMeter;
  readonly #tickMs: number;
  #resyncs = 0;
  #rollbacks = 0;

  constructor(meters: Meters, { name, tickRate }: { name: string; tickRate: number }) {
    this.#tickLag = meters.tickLag;
    this.#game = meters.game(name);
    this.totals = this.#game.totals;
    this.#tickMs = 1000 / tickRate;
  }

  /** A tick has run and been broadcast. A turn-based room has no time to keep to. */
  ticked(dueAtMs: number, startMs: number, endMs: number): void {
    const tookMs = endMs - startMs;
    this.busyMs += tookMs;
    this.#game.tickTime.add(tookMs);
    if (this.#tickMs === Infinity) return;
    // The tick that wakes a room is due "at once", which is no time.
    const delayMs = dueAtMs === -Infinity ? 0 : Math.max(0, startMs - dueAtMs);
    this.#game.tickDelay.add(delayMs);
    this.#tickLag.note(startMs, delayMs);
    if (tookMs <= this.#tickMs) return;
    this.overruns++;
    this.totals.overruns++;
  }

  /** Takes in what the room's arena has counted for itself. */
  collect({ resyncs, rollbacks }: { resyncs: number; rollbacks: number }): void {
    this.totals.resyncs += resyncs - this.#resyncs;
    this.totals.rollbacks += rollbacks - this.#rollbacks;
    this.#resyncs = resyncs;
    this.#rollbacks = rollbacks;
  }
}
