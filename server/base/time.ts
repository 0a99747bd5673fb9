import type { Clock } from "../../wire/clock.ts";

/** `setTimeout` fires at once for anything longer. */
const DELAY_MAX_MS = 2 ** 31 - 1;

/** Real time. A timer for more than 24 days fires early. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(Math.round(delayMs), DELAY_MAX_MS));
    return () => clearTimeout(timer);
  },
};

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}

/** What {@link within} gives when the time ran out. */
export const LATE: unique symbol = Symbol("late");

/** Waits for `work`, but no longer than `limitMs`. Leaves no timer behind. */
export function within<T>(
  clock: Clock,
  limitMs: number,
  work: Promise<T>,
): Promise<T | typeof LATE> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(limitMs, () => resolve(LATE));
    work.finally(cancel).then(resolve, reject);
  });
}
