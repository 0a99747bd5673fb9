import type { Clock } from "../wire/clock.ts";

interface Alarm {
  readonly atMs: number;
  readonly callback: () => void;
}

/** Time that passes only when it is told to. Callbacks run in order of time, then as they were set. */
export class VirtualClock implements Clock {
  #nowMs = 0;
  /** The next to run is last. */
  readonly #alarms: Alarm[] = [];

  now(): number {
    return this.#nowMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const alarm = { atMs: this.#nowMs + Math.max(0, delayMs), callback };
    const later = this.#alarms.findLastIndex(({ atMs }) => atMs > alarm.atMs);
    this.#alarms.splice(later + 1, 0, alarm);
    return () => {
      const index = this.#alarms.lastIndexOf(alarm);
      if (index >= 0) this.#alarms.splice(index, 1);
    };
  }

  /** Lets `durationMs` pass, or stops early once `done` is true. Says whether it stopped early. */
  run(durationMs: number, done?: () => boolean): boolean {
    // Without the slack, rounding would put the last tick of `n * tickMs` on either side of the end.
    const endMs = this.#nowMs + durationMs;
    while (!done?.()) {
      const alarm = this.#alarms.at(-1);
      if (!alarm || alarm.atMs > endMs + 1e-6) {
        this.#nowMs = Math.max(this.#nowMs, endMs);
        return false;
      }
      this.#alarms.pop();
      this.#nowMs = Math.max(this.#nowMs, alarm.atMs);
      alarm.callback();
    }
    return true;
  }
}
