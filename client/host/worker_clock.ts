import type { Clock } from "../../wire/clock.ts";
import { systemClock } from "../platform.ts";

const WORKER_SOURCE = "onmessage = ({ data: [id, ms] }) => setTimeout(() => postMessage(id), ms);";

const waiting = new Map<number, () => void>();
let worker: Worker | null | undefined;
let lastId = 0;

function timerWorker(): Worker | null {
  if (worker !== undefined) return worker;
  try {
    if (!("document" in globalThis)) return worker = null;
    worker = new Worker(
      URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" })),
    );
    worker.onmessage = ({ data }) => waiting.get(data)?.();
    return worker;
  } catch {
    return worker = null;
  }
}

/**
 * Real time that keeps coming in a hidden tab. Browsers slow a hidden page's timers to one a second
 * or fewer, but not a worker's. The page's own timer runs too, in case the worker is forbidden by a
 * content security policy without `worker-src blob:`.
 */
export const workerClock: Clock = {
  now: systemClock.now,
  after(delayMs, callback) {
    const id = ++lastId;
    const cancel = (): void => {
      waiting.delete(id);
      cancelPageTimer();
    };
    const fire = (): void => {
      cancel();
      callback();
    };
    const cancelPageTimer = systemClock.after(delayMs, fire);
    waiting.set(id, fire);
    timerWorker()?.postMessage([id, Math.ceil(delayMs)]);
    return cancel;
  },
};
