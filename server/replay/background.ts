import type { Work } from "../../arena/replay/recording.ts";
import type { Clock } from "../../wire/clock.ts";
import { restarting } from "../base/refusals.ts";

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
  readonly #clock: Clock;
  /** Whichever has waited longest for a step is first. */
  readonly #maintenance = new Set<BackgroundTask>();
  #restUntilMs = -Infinity;
  #timerAtMs = Infinity;
  #cancelTimer: (() => void) | undefined;
  #closed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Starts on a chore, or notes that its `wakeAtMs` has changed. */
  add(task: BackgroundTask): void {
    this.#maintenance.add(task);
    this.#arm();
  }

  remove(task: BackgroundTask): void {
    this.#maintenance.delete(task);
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
          this.#maintenance.delete(task);
        },
      };
      if (this.#closed) task.advance();
      else this.add(task);
    });

  close(): void {
    this.#closed = true;
    for (const task of this.#maintenance) task.advance(this.#clock.now());
    this.#maintenance.clear();
    this.#arm();
  }

  readonly #slice = (): void => {
    const startMs = this.#clock.now();
    let nowMs = startMs;
    let steps = 0;
    // A set's iterator reaches what is added to it, so this goes round until nothing is due.
    for (const task of this.#maintenance) {
      if (task.wakeAtMs > nowMs) continue;
      this.#maintenance.delete(task);
      this.#maintenance.add(task);
      task.advance(nowMs);
      nowMs = this.#clock.now();
      if (nowMs - startMs >= SLICE_MS || ++steps === SLICE_STEPS_MAX) break;
    }
    this.#restUntilMs = nowMs + Math.max(1, nowMs - startMs);
    this.#timerAtMs = Infinity;
    this.#arm();
  };

  #arm(): void {
    let atMs = Infinity;
    for (const { wakeAtMs } of this.#maintenance) atMs = Math.min(atMs, wakeAtMs);
    atMs = Math.max(atMs, this.#restUntilMs);
    if (atMs === this.#timerAtMs) return;
    this.#cancelTimer?.();
    this.#timerAtMs = atMs;
    this.#cancelTimer = atMs === Infinity
      ? undefined
      : this.#clock.after(Math.max(0, atMs - this.#clock.now()), this.#slice);
  }
}
