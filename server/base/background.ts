import { type Clock, WakeTimer } from "../../wire/clock.ts";
import { restarting } from "./refusals.ts";
import type { Work } from "../../arena/sim/work.ts";
import type { Interruption, Watchdog } from "./watchdog.ts";

/** How long a runner works at a time, and how long it then rests for each millisecond of that. */
export interface Duty {
  readonly sliceMs: number;
  readonly rest: number;
}
/** Ends a slice on a virtual clock, which stands still while it runs. */
const SLICE_STEPS_MAX = 4096;

/** Something that is done in short steps. */
export interface BackgroundTask {
  readonly wakeAtMs: number;
  /** Takes one step. It must not throw. */
  advance(nowMs: number): void;
  /** Its step was stopped, and it is dropped. */
  interrupted?(why: Interruption): void;
}

/** Runs long work, such as replays and recoveries, in the gaps between live rooms' ticks, however many there are. */
export class BackgroundRunner {
  /** Whichever has waited longest for a step is first. */
  readonly #tasks = new Set<BackgroundTask>();
  #restUntilMs = -Infinity;
  readonly #timer: WakeTimer;
  #closed = false;
  #current: BackgroundTask | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly watchdog: Watchdog,
    private readonly duty: Duty,
  ) {
    this.#timer = new WakeTimer(clock, () => this.#slice());
  }

  /** Starts on a task, or notes that its `wakeAtMs` has changed. */
  add(task: BackgroundTask): void {
    this.#tasks.add(task);
    this.#arm();
  }

  remove(task: BackgroundTask): void {
    this.#tasks.delete(task);
    this.#arm();
  }

  /** Does work a slice at a time. Rejects if it throws, or if the server stops first. */
  readonly run = <T>(work: Work<T>): Promise<T> =>
    new Promise((resolve, reject) => {
      const task = {
        wakeAtMs: -Infinity,
        interrupted: reject,
        advance: (): void => {
          try {
            if (this.#closed) work.throw(restarting());
            const step = work.next();
            if (!step.done) return;
            resolve(step.value);
          } catch (error) {
            reject(error);
          }
          this.#tasks.delete(task);
        },
      };
      if (this.#closed) task.advance();
      else this.add(task);
    });

  close(): void {
    this.#closed = true;
    for (const task of this.#tasks) task.advance(this.clock.now());
    this.#tasks.clear();
    this.#arm();
  }

  #slice(): void {
    const { clock, watchdog } = this;
    const startMs = clock.now();
    const why = watchdog.run(() => this.#takeSteps(startMs), watchdog.startMs);
    if (why && this.#current) {
      this.#tasks.delete(this.#current);
      this.#current.interrupted?.(why);
    }
    this.#current = undefined;
    const endMs = clock.now();
    this.#restUntilMs = endMs + Math.max(1, (endMs - startMs) * this.duty.rest);
    this.#arm();
  }

  #takeSteps(startMs: number): void {
    let nowMs = startMs;
    let steps = 0;
    // A set's iterator reaches what is added to it, so this goes round until nothing is due.
    for (const task of this.#tasks) {
      if (task.wakeAtMs > nowMs) continue;
      this.#current = task;
      this.#tasks.delete(task);
      this.#tasks.add(task);
      task.advance(nowMs);
      nowMs = this.clock.now();
      if (nowMs - startMs >= this.duty.sliceMs || ++steps === SLICE_STEPS_MAX) break;
    }
  }

  #arm(): void {
    let atMs = Infinity;
    for (const { wakeAtMs } of this.#tasks) atMs = Math.min(atMs, wakeAtMs);
    this.#timer.set(Math.max(atMs, this.#restUntilMs));
  }
}
