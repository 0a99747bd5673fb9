import type { Timer } from "../save/checkpoint.ts";

/** The most timers that one room may have waiting. */
const TIMERS_MAX = 100_000;

/** Times are added up, and converted to wall time and back, so one that is due can fall just short. */
export const SLACK_MS = 1e-6;

/** A room's named timers, in the order that they will run: by time, then as they were set. */
export class Timers {
  #waiting: Timer[] = [];

  /** When the first is due, or `Infinity`. */
  get nextAtMs(): number {
    return this.#waiting.length === 0 ? Infinity : this.#waiting[0].atMs;
  }

  set(timer: Timer): void {
    if (timer.key !== undefined) this.cancel(timer.key);
    if (this.#waiting.length >= TIMERS_MAX) {
      throw new RangeError(`Cannot set timer ${timer.name}: ${TIMERS_MAX} are waiting already`);
    }
    const before = this.#waiting.findLastIndex(({ atMs }) => atMs <= timer.atMs);
    this.#waiting.splice(before + 1, 0, timer);
  }

  cancel(key: string): void {
    const index = this.#waiting.findIndex((timer) => timer.key === key);
    if (index >= 0) this.#waiting.splice(index, 1);
  }

  /** Takes the next timer that is due, one at a time so that each can cancel those after it. */
  takeDue(timeMs: number): Timer | undefined {
    return this.nextAtMs <= timeMs + SLACK_MS ? this.#waiting.shift() : undefined;
  }

  save(): Timer[] {
    return [...this.#waiting];
  }

  load(timers: readonly Timer[]): void {
    this.#waiting = [...timers];
  }
}
