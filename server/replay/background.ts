import { type Clock, WakeTimer } from "../../wire/clock.ts";
import { restarting } from "../base/refusals.ts";
import type { Work } from "../../arena/sim/work.ts";

/** All background work together runs for this long, and then rests for as long. */
const SLICE_MS = 2;
/** Ends a slice on a virtual clock, which stands still while it runs. */
const SLICE_STEPS_MAX = 4096;

/** Something that is done in short steps. */
export interface BackgroundTask {
  readonly wakeAtMs: number;
  /** Takes one step. It must not throw. */
  advance(nowMs: number): void;
}

/** Runs replays and exports in the gaps between live rooms' ticks, however many there are. */
export class BackgroundRunner {
  /** Whichever has waited longest for a step is first. */
  readonly #tasks = new Set<BackgroundTask>();
  #restUntilMs = -Infinity;
  readonly #timer: WakeTimer;
  #closed = false;

  constructor(private readonly clock: Clock) {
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
    const startMs = this.clock.now();
    let nowMs = startMs;
    let steps = 0;
    // A set's iterator reaches what is added to it, so this goes round until nothing is due.
    for (const task of this.#tasks) {
      if (task.wakeAtMs > nowMs) continue;
      this.#tasks.delete(task);
      this.#tasks.add(task);
      task.advance(nowMs);
      nowMs = this.clock.now();
      if (nowMs - startMs >= SLICE_MS || ++steps === SLICE_STEPS_MAX) break;
    }
    this.#restUntilMs = nowMs + Math.max(1, nowMs - startMs);
    this.#arm();
  }

  #arm(): void {
    let atMs = Infinity;
    for (const { wakeAtMs } of this.#tasks) atMs = Math.min(atMs, wakeAtMs);
    this.#timer.set(Math.max(atMs, this.#restUntilMs));
  }
}
