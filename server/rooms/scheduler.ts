import { type Clock, WakeTimer } from "../../wire/clock.ts";
import type { Interruption, Watchdog } from "../base/watchdog.ts";

/**
 * Rooms start ticking on this beat, which the usual tick lengths are multiples of. Many rooms then
 * share each wake-up, as does their players' input, and ticks stay evenly spaced.
 */
export const BEAT_MS = 1000 / 60;

/**
 * Each wake-up starts with cold caches, so rooms of one rate do best to tick all in the same one.
 * Once passes take this long, what they add to latency matters more, and new rooms use every beat.
 */
const SHORT_PASS_MS = 8;
/** The weight of one pass in the mean. */
const PASS_WEIGHT = 1 / 64;

/** Timers often wake a little early. Work that is due this soon is done rather than slept for. */
const EARLY_MS = 1;

/** One call of the watchdog starts tasks for this long, and covers as much of their `extraMs`. */
const BATCH_MS = 50;
/** A pause after a task had to be stopped, so that leases are renewed between several such stalls. */
const REST_MS = 50;

/** One task's place in a {@link Scheduler}. Only the scheduler changes it. */
export class ScheduledTask {
  atMs = Infinity;
  /** Its index in the heap, or -1. */
  index = -1;
  /** The time that it was set for during a pass, which the heap has yet to hear of. */
  deferredMs: number | undefined = undefined;
  /** How much longer than the watchdog's limit it may run. Its owner sets this. */
  extraMs = 0;

  /** `run` is told a time that is never before the one that it was set for. It must not throw. */
  constructor(
    readonly run: (nowMs: number) => void,
    readonly interrupted?: (why: Interruption) => void,
  ) {}
}

/** Wakes every room from one timer, and holds no timer while nothing is due. */
export class Scheduler {
  /** Called at each wake-up, before any task runs. It may set tasks, and must not throw. */
  beforePass: (() => void) | undefined = undefined;
  /** A binary min-heap on `atMs`. */
  readonly #heap: ScheduledTask[] = [];
  readonly #due: ScheduledTask[] = [];
  /** The watchdog can stop a pass anywhere, so the heap is changed only after it. */
  readonly #deferred: ScheduledTask[] = [];
  readonly #timer: WakeTimer;
  #restUntilMs = -Infinity;
  #meanPassMs = 0;
  #started = 0;
  #current: ScheduledTask | undefined;
  #running = false;

  constructor(private readonly clock: Clock, private readonly watchdog: Watchdog) {
    this.#timer = new WakeTimer(clock, () => this.#wake());
  }

  /**
   * What a new room of this rate is to start on a multiple of: one beat or two. A longer wait for its
   * first tick would be felt in every join and transfer.
   */
  beatMsFor(tickRate: number): number {
    if (this.#meanPassMs > SHORT_PASS_MS) return BEAT_MS;
    return BEAT_MS * (60 / tickRate % 2 === 0 ? 2 : 1);
  }

  /** Sets a task to run once: `-Infinity` for at once, `Infinity` for never. */
  set(task: ScheduledTask, atMs: number): void {
    if (this.#running) {
      if (task.deferredMs === undefined) this.#deferred.push(task);
      task.deferredMs = atMs;
    } else if (atMs !== task.atMs) {
      this.#reposition(task, atMs);
      this.#arm();
    }
  }

  #reposition(task: ScheduledTask, atMs: number): void {
    this.#remove(task);
    task.atMs = atMs;
    if (atMs < Infinity) this.#place(task, this.#heap.push(task) - 1);
  }

  #wake(): void {
    const startMs = this.clock.now();
    this.beforePass?.();
    this.#running = true;
    // Each task runs once a pass, so a room that is always behind cannot shut out the others,
    // nor the sockets, which are read between passes.
    const horizonMs = this.clock.now() + EARLY_MS;
    while (this.#heap.length > 0 && this.#heap[0].atMs <= horizonMs) {
      this.#due.push(this.#heap[0]);
      this.#remove(this.#heap[0]);
    }
    for (this.#started = 0; this.#started < this.#due.length;) {
      const extraMs = this.#due[this.#started].extraMs + BATCH_MS;
      const why = this.watchdog.run(() => this.#runBatch(extraMs), extraMs + BATCH_MS);
      const current = this.#current;
      this.#current = undefined;
      if (!why) continue;
      current?.interrupted?.(why);
      this.#restUntilMs = this.clock.now() + REST_MS;
      for (const task of this.#due.splice(this.#started)) {
        this.#place(task, this.#heap.push(task) - 1);
      }
    }
    this.#meanPassMs += (this.clock.now() - startMs - this.#meanPassMs) * PASS_WEIGHT;
    this.#due.length = 0;
    this.#running = false;
    for (const task of this.#deferred) {
      if (task.deferredMs !== undefined) this.#reposition(task, task.deferredMs);
      task.deferredMs = undefined;
    }
    this.#deferred.length = 0;
    this.#arm();
  }

  /** Runs due tasks for a while, as long as they need no more than `extraMs`. */
  #runBatch(extraMs: number): void {
    const due = this.#due;
    let nowMs = this.clock.now();
    const endMs = nowMs + BATCH_MS;
    for (; this.#started < due.length && nowMs < endMs; nowMs = this.clock.now()) {
      const task = due[this.#started], { atMs, deferredMs = atMs } = task;
      if (task.extraMs > extraMs) return;
      this.#current = task;
      this.#started++;
      if (deferredMs !== atMs) continue;
      task.atMs = Infinity;
      task.deferredMs = undefined;
      task.run(Math.max(nowMs, atMs));
    }
  }

  #arm(): void {
    this.#timer.set(Math.max(this.#restUntilMs, this.#heap[0]?.atMs ?? Infinity));
  }

  #remove(task: ScheduledTask): void {
    if (task.index < 0) return;
    const last = this.#heap.pop()!;
    if (last !== task) this.#place(last, task.index);
    task.index = -1;
  }

  /** Puts a task in the hole at `index`, moving the hole up or down to where it belongs. */
  #place(task: ScheduledTask, index: number): void {
    const heap = this.#heap;
    while (index > 0 && task.atMs < heap[(index - 1) >> 1].atMs) {
      index = this.#move((index - 1) >> 1, index);
    }
    for (let child = 2 * index + 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && heap[child + 1].atMs < heap[child].atMs) child++;
      if (heap[child].atMs >= task.atMs) break;
      index = this.#move(child, index);
    }
    heap[task.index = index] = task;
  }

  #move(from: number, to: number): number {
    const task = this.#heap[from];
    this.#heap[task.index = to] = task;
    return from;
  }
}
