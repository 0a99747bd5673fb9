/** Time and timers, handed to code that must also run on a virtual clock. */
export interface Clock {
  /** Milliseconds from any fixed moment. It never goes back. */
  now(): number;
  /** Calls `callback` once, about `delayMs` from now. Returns a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

/** A timer that is kept at one time, which may change. */
export class WakeTimer {
  #atMs = Infinity;
  #cancel: (() => void) | undefined;

  /** `wake` is told the time that it was set for. */
  constructor(readonly clock: Clock, readonly wake: (atMs: number) => void) {}

  /** `-Infinity` for at once, `Infinity` for never. */
  set(atMs: number): void {
    if (atMs === this.#atMs) return;
    this.#cancel?.();
    this.#atMs = atMs;
    this.#cancel = atMs === Infinity
      ? undefined
      : this.clock.after(Math.max(0, atMs - this.clock.now()), () => {
        this.#atMs = Infinity;
        this.wake(atMs);
      });
  }
}
