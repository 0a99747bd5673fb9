/**
 * When a room ticks and broadcasts: at a fixed rate, or whenever something happens.
 *
 * @module
 */
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { Entry } from "../save/journal.ts";
import { SLACK_MS } from "../sim/timers.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { InputRouter } from "./input_router.ts";
import { RoomClock } from "./room_clock.ts";

/** The most room time that is made up after a stall. The rest is dropped, and play carries on. */
const CATCH_UP_MAX_MS = 250;
/** How often a turn-based room looks at a viewer who has fallen behind. */
const BACKLOG_POLL_MS = 250;
const BOT_DELAY_MS = 700;

/** Times are room time, except for `nowMs` and `broadcastAtMs`. */
export interface Pacing {
  readonly clock: RoomClock;
  /** When to broadcast even though no tick has run. */
  readonly broadcastAtMs: number;
  /** Whether the room's time runs on between ticks, so that saving it takes one more. */
  readonly hasUnsavedTime: boolean;
  /** When the next tick is due. */
  dueMs(inputs: InputRouter): number;
  /** Starts or corrects the clock. */
  syncClock(nowMs: number, dueMs: number): void;
  /** Begins a tick at about `timeMs`. Gives its exact time, and whether the bots play in it. */
  beginTick(timeMs: number): { timeMs: number; botsPlay: boolean };
  endTick(entries: readonly Entry[]): void;
  /** A viewer is owed something that no tick will bring. */
  requestBroadcast(): void;
  /** Broadcasts, if it is time to. */
  broadcast(broadcaster: Broadcaster, nowMs: number, ticked: boolean): void;
}

/** Ticks `tickRate` times a second, and broadcasts every `sendEvery` ticks. */
export class FixedRatePacing implements Pacing {
  readonly clock: RoomClock;
  readonly broadcastAtMs = Infinity;
  readonly hasUnsavedTime = false;

  constructor(readonly worldState: WorldState, beatMs: number | undefined) {
    this.clock = new RoomClock(worldState.timeMs, beatMs);
  }

  dueMs(): number {
    return this.worldState.layout.timeOf(this.worldState.tick + 1);
  }

  syncClock(nowMs: number, dueMs: number): void {
    if (!this.clock.running) this.clock.resume(nowMs, dueMs);
    this.clock.holdBack(nowMs, dueMs + CATCH_UP_MAX_MS);
  }

  beginTick(): { timeMs: number; botsPlay: boolean } {
    return { timeMs: this.dueMs(), botsPlay: true };
  }

  endTick(): void {}

  requestBroadcast(): void {}

  broadcast(broadcaster: Broadcaster, nowMs: number, ticked: boolean): void {
    if (ticked && broadcaster.isDue) broadcaster.broadcast(nowMs);
  }
}

/** Ticks when there is an entry, a timer or a bot's turn, and broadcasts each time. */
export class TurnBasedPacing implements Pacing {
  readonly clock: RoomClock;
  broadcastAtMs = Infinity;
  #botsAtMs = Infinity;
  #timerRan = false;

  /** With an `originMs`, the room's time is counted from then, and no pause or restart takes any from it. */
  constructor(readonly worldState: WorldState, private readonly originMs?: number) {
    this.clock = new RoomClock(worldState.timeMs);
  }

  get hasUnsavedTime(): boolean {
    return this.worldState.tick > 0;
  }

  dueMs(inputs: InputRouter): number {
    const { tick, timers } = this.worldState;
    return tick === 0 || inputs.hasEntries ? -Infinity : Math.min(timers.nextAtMs, this.#botsAtMs);
  }

  syncClock(nowMs: number): void {
    if (this.clock.running) return;
    const { originMs, worldState: { timeMs } } = this;
    this.clock.resume(
      nowMs,
      originMs === undefined ? undefined : Math.max(timeMs, nowMs - originMs),
    );
  }

  beginTick(wantedMs: number): { timeMs: number; botsPlay: boolean } {
    const { timers, timeMs: lastMs } = this.worldState;
    // A timer runs at its own time, however late the wake-up.
    const timeMs = Math.max(lastMs, Math.min(wantedMs, timers.nextAtMs, this.#botsAtMs));
    const botsPlay = timeMs + SLACK_MS >= this.#botsAtMs;
    if (botsPlay) this.#botsAtMs = Infinity;
    this.#timerRan = timeMs + SLACK_MS >= timers.nextAtMs;
    return { timeMs, botsPlay };
  }

  /** Bots get a turn only if something happened, so that a waiting room sleeps. */
  endTick(entries: readonly Entry[]): void {
    const { rules, outcome, tick, timeMs } = this.worldState;
    const refused = outcome.results.filter(({ code }) => code !== undefined).length;
    if (rules.bot && (tick === 1 || this.#timerRan || entries.length > refused)) {
      this.#botsAtMs = Math.min(this.#botsAtMs, timeMs + (rules.botDelayMs ?? BOT_DELAY_MS));
    }
  }

  requestBroadcast(): void {
    this.broadcastAtMs = -Infinity;
  }

  broadcast(broadcaster: Broadcaster, nowMs: number, ticked: boolean): void {
    if (!ticked && nowMs < this.broadcastAtMs) return;
    broadcaster.broadcast(nowMs, this.clock.roomTime(nowMs));
    this.broadcastAtMs = broadcaster.hasWaiting ? nowMs + BACKLOG_POLL_MS : Infinity;
  }
}
