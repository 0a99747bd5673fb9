/**
 * Finds the room that keeps killing its process, by a fault that the watchdog cannot stop, such as
 * running out of memory. Every room of that process dies with it, so counting loads alone would
 * blame them all.
 *
 * 1. A room that is loaded is **proven** once it has made progress with someone connected.
 * 2. One whose last load was never proven is **suspect**, and matches stay out of it. Its recovery
 *    and first ticks are **trials**: one at a time in the process, each marked in the store before
 *    it starts and unmarked when it has ended.
 * 3. One that is found marked was running when its process died, and is set aside.
 *
 * @module
 */
import type { WorldState } from "../../arena/sim/world_state.ts";

/** Ticks that may have run and not reached the store, though each is written at once. */
const UNSTORED_TICKS = 3;

/** The part of a room's record that this keeps. */
export interface SavedProbation {
  /** The last epoch in which the room was made, proven or stopped in good order. */
  readonly provenEpoch?: number;
  readonly onTrial?: true;
}

/** Whether the load before the one at `epoch` was never proven. */
export function isSuspect({ provenEpoch = Infinity }: SavedProbation, epoch: number): boolean {
  return provenEpoch < epoch - 1;
}

/** One open room's standing. */
export class Probation {
  onTrial = false;
  #provenEpoch: number;
  #watched = false;
  /** A second's ticks pass what a crash can lose, and so any tick that caused it. */
  readonly #provenAtTick: number;
  /** What is stored lags what has run by the rollback window, so that many ticks are trials too. */
  readonly #lastTrialTick: number;
  /** In a turn-based room, the timer that was to run next may have been the cause. */
  readonly #timerAtMs: number;

  /** A new room has no `saved`, and a player-hosted one no world: both are proven. */
  constructor(
    private readonly epoch: number,
    saved?: SavedProbation,
    private readonly world?: WorldState,
  ) {
    this.#provenEpoch = saved && world ? saved.provenEpoch ?? epoch - 1 : epoch;
    const { rollbackMs = 0 } = world?.rules ?? {}, { tickRate = 0 } = world?.layout ?? {};
    const ranToTick = (world?.tick ?? 0) + Math.ceil(rollbackMs / 1000 * tickRate);
    this.#provenAtTick = ranToTick + tickRate;
    this.#lastTrialTick = tickRate > 0 ? ranToTick + UNSTORED_TICKS : Infinity;
    this.#timerAtMs = world?.layout.tickRate === 0 ? world.timers.nextAtMs : Infinity;
  }

  get proven(): boolean {
    return this.#provenEpoch === this.epoch;
  }

  get suspect(): boolean {
    return this.#provenEpoch < this.epoch - 1;
  }

  /** Whether the room may only be advanced in a trial. */
  get needsTrial(): boolean {
    return this.suspect && (!this.#watched || this.world!.tick < this.#lastTrialTick);
  }

  get saved(): SavedProbation {
    return { provenEpoch: this.#provenEpoch, ...this.onTrial && { onTrial: true } };
  }

  /** A tick has run with someone connected. Says whether that proves the room. */
  noteWatchedTick(): boolean {
    const { tick, timers } = this.world!;
    this.#watched = true;
    const timerWaits = this.#timerAtMs < Infinity && timers.nextAtMs === this.#timerAtMs;
    if (tick >= this.#provenAtTick && !timerWaits) this.clear();
    return this.proven;
  }

  clear(): void {
    this.#provenEpoch = this.epoch;
    this.onTrial = false;
  }
}

/** Runs one process's trials in turn. */
export class TrialQueue {
  #last: Promise<unknown> = Promise.resolve();

  /** `mark` stores whether the room is on trial, and must not reject. */
  run<T>(mark: (onTrial: boolean) => Promise<unknown>, trial: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() => mark(true)).then(trial).finally(() => mark(false));
    this.#last = result.catch(() => {});
    return result;
  }

  /** Resolves when those that are queued have ended. */
  async idle(): Promise<void> {
    await this.#last;
  }
}

/** Has a suspect room advanced only in trials, one step in each. */
export class RoomTrials {
  /** While a trial is queued, and then what ends it. */
  #trial: "queued" | (() => void) | undefined;
  #closed = false;

  /** `save` stores the room's standing. `onStart` is told when a trial's turn has come. */
  constructor(
    private readonly probation: Probation,
    private readonly queue: TrialQueue,
    private readonly save: () => Promise<void>,
    private readonly onStart: () => void,
  ) {}

  /** When to advance the room, if a trial decides that: never while it is queued, and then at once. */
  get wakeAtMs(): number | undefined {
    return this.#trial && (this.#trial === "queued" ? Infinity : -Infinity);
  }

  /** Whether the room may advance now. If it needs a trial first, this queues one. */
  admit(): boolean {
    if (!this.probation.needsTrial || this.#trial) return true;
    const mark = (onTrial: boolean): Promise<void> => {
      this.probation.onTrial = onTrial && !this.#closed;
      return this.save();
    };
    this.#trial = "queued";
    this.queue.run(mark, () =>
      new Promise<void>((end) => {
        if (this.#closed) return end();
        this.#trial = end;
        this.onStart();
      }));
    return false;
  }

  /** The room has advanced, so a running trial is over. */
  end(): void {
    if (typeof this.#trial !== "function") return;
    this.#trial();
    this.#trial = undefined;
  }

  close(): void {
    this.#closed = true;
    this.end();
  }
}
