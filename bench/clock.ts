import type { Clock } from "tickwire/client";
import { ScheduledTask, Scheduler } from "../server/rooms/scheduler.ts";
import { systemClock } from "../server/base/time.ts";
import { Watchdog } from "../server/base/watchdog.ts";

// The load has no rules to stop.
const scheduler = new Scheduler(systemClock, new Watchdog(Infinity));

/**
 * Real time for the load, from one timer. Deno reads no socket while any timer is due, so with one
 * for each client a busy machine would leave them all deaf.
 */
export const clock: Clock = {
  now: systemClock.now,
  after(delayMs, callback) {
    const alarm = new ScheduledTask(callback);
    // The scheduler may ring a millisecond early, which `setTimeout` in a browser does not.
    scheduler.set(alarm, systemClock.now() + delayMs + 1);
    return () => scheduler.set(alarm, Infinity);
  },
};

export function sleep(delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}
