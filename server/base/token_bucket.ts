/**
 * A token bucket kept as one number, the moment up to which it has been spent. It needs no timer,
 * and its rate may differ from one call to the next.
 */
export class TokenBucket {
  #spentToMs: number;

  /** Up to `burstMs` of the rate can be saved. It starts with what has come in since `sinceMs`. */
  constructor(private readonly burstMs: number, sinceMs = -Infinity) {
    this.#spentToMs = sinceMs;
  }

  /** Spends `amount` unless nothing is left. The last may overdraw, so that any size can pass. */
  spend(amount: number, perSecond: number, nowMs: number): boolean {
    if (this.#spentToMs > nowMs) return false;
    this.#spentToMs = Math.max(this.#spentToMs, nowMs - this.burstMs) + amount * 1000 / perSecond;
    return true;
  }

  /** Takes back a {@link spend}. */
  refund(amount: number, perSecond: number): void {
    this.#spentToMs -= amount * 1000 / perSecond;
  }

  /** Whether it is as good as new. */
  isFull(nowMs: number): boolean {
    return this.#spentToMs <= nowMs - this.burstMs;
  }
}
