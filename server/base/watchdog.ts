import process from "node:process";
import { Script } from "node:vm";

/** Below this share of its time on a processor, stopped work was not what took the time. */
const BUSY_SHARE = 0.3;
const NEAR_MS = 5;
const WORK = Symbol.for("tickwire.watchdog");
const script = new Script(`globalThis[Symbol.for("${WORK.description}")]()`);

/** Work was stopped. If the process was `frozen`, as by SIGSTOP or swapping, it is not to blame. */
export class Interruption extends Error {
  override readonly name = "Interruption";

  constructor(readonly frozen: boolean, limitMs: number) {
    super(
      frozen
        ? "The process was frozen in the middle of the game's code"
        : `The game's code was stopped after ${Math.round(limitMs)} ms without returning (ruleMs)`,
    );
  }
}

/**
 * Stops synchronous code that runs for too long, and lets the process carry on. No `catch` or
 * `finally` of that code runs, so whatever it was changing is fit for nothing. A call costs about
 * 20 µs, which is why callers put many rooms' ticks in one.
 */
export class Watchdog {
  #watching = false;
  #sample = { atMs: -Infinity, cpuMs: 0 };

  constructor(readonly ruleMs: number) {}

  /** The extra time that making or loading a world gets. The total is within a lease. */
  get startMs(): number {
    return 1.5 * this.ruleMs;
  }

  /** Gives nothing if `work` returned within `ruleMs` and `extraMs`. Throws what it throws. */
  run(work: () => void, extraMs = 0): Interruption | undefined {
    if (this.#watching) return void work();
    const limitMs = this.ruleMs + extraMs;
    const atMs = performance.now();
    if (atMs - this.#sample.atMs > this.ruleMs / 10) this.#sample = { atMs, cpuMs: cpuMs() };
    let returned = false;
    Reflect.set(globalThis, WORK, () => {
      try {
        work();
        returned = true;
      } finally {
        // A timeout that fires as the script ends would stop the caller instead, so one that is near is waited for.
        while (performance.now() - atMs > limitMs - Math.min(NEAR_MS, limitMs / 2));
      }
    });
    this.#watching = true;
    try {
      script.runInThisContext({ timeout: Math.min(Math.ceil(limitMs), 2 ** 31 - 1) });
    } catch (error) {
      if ((error as { code?: string })?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      if (returned) return undefined;
      return new Interruption(cpuMs() - this.#sample.cpuMs < BUSY_SHARE * limitMs, limitMs);
    } finally {
      this.#watching = false;
      Reflect.set(globalThis, WORK, undefined);
    }
  }
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
