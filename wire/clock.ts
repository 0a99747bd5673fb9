/** Time and timers, handed to code that must also run on a virtual clock. */
export interface Clock {
  /** Milliseconds from any fixed moment. It never goes back. */
  now(): number;
  /** Calls `callback` once, about `delayMs` from now. Returns a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}
