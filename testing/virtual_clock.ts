import type { Clock } from "../wire/clock.ts";

interface Timeout {
  readonly atMs: number;
  readonly callback: () => void;
}

/** Time that passes only when it is told to. Callbacks run in order of time, then as they were set. */
export class VirtualClock implements Clock {
  #nowMs = 0;
  /** The next to run is last. */
  readonly #timeouts: Timeout[] = [];

  now(): number {
    return this.#nowMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timeout = { atMs: this.#nowMs + Math.max(0, delayMs), callback };
    const later = this.#timeouts.findLastIndex(({ atMs }) => atMs > timeout.atMs);
    this.#timeouts.splice(later + 1, 0, timeout);
    return () => {
      const index = this.#timeouts.lastIndexOf(timeout);
      if (index >= 0) this.#timeouts.splice(index, 1);
    };
  }

  /** Lets `durationMs` pass, or stops early once `done` is true. Says whether it stopped early. */
  run(durationMs: number, done?: () => boolean): boolean {
    // Without the slack, rounding would put the last tick of `n * tickMs` on either side of the end.
    const endMs = this.#nowMs + durationMs;
    while (!done?.()) {
      const timeout = this.#timeouts.at(-1);
      if (!timeout || timeout.atMs > endMs + 1e-6) {
        this.#nowMs = Math.max(this.#nowMs, endMs);
        return false;
      }
      this.#timeouts.pop();
      this.#nowMs = Math.max(this.#nowMs, timeout.atMs);
      timeout.callback();
    }
    return true;
  }
}
