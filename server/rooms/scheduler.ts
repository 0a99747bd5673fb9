import { type Clock, WakeTimer } from "../../wire/clock.ts";

/**
 * Rooms start ticking on this beat, which the usual tick lengths are multiples of. Many rooms then
 * share each wake-up, as does their players' input, and ticks stay evenly spaced.
 */
export const BEAT_MS = 1000 / 60;

/** Timers often wake a little early. Work that is due this soon is done rather than slept for. */
const EARLY_MS = 1;

/** One task's place in a {@link Scheduler}. Only the scheduler changes it. */
export class ScheduledTask {
  atMs = Infinity;
  /** Its index in the heap, or -1. */
  index = -1;

  /** `run` is told a time that is never before the one that it was set for. It must not throw. */
  constructor(readonly run: (nowMs: number) => void) {}
}

/** Wakes every room from one timer, and holds no timer while nothing is due. */
export class Scheduler {
  /** A binary min-heap on `atMs`. */
  readonly #heap: ScheduledTask[] = [];
  readonly #due: ScheduledTask[] = [];
  readonly #timer: WakeTimer;
  #running = false;

  constructor(private readonly clock: Clock) {
    this.#timer = new WakeTimer(clock, () => this.#wake());
  }

  /** Sets a task to run once: `-Infinity` for at once, `Infinity` for never. */
  set(task: ScheduledTask, atMs: number): void {
    if (atMs === task.atMs) return;
    this.#remove(task);
    task.atMs = atMs;
    if (atMs < Infinity) this.#place(task, this.#heap.push(task) - 1);
    if (!this.#running) this.#arm();
  }

  #wake(): void {
    this.#running = true;
    // Each task runs once a pass, so a room that is always behind cannot shut out the others,
    // nor the sockets, which are read between passes.
    const horizonMs = this.clock.now() + EARLY_MS;
    while (this.#heap.length > 0 && this.#heap[0].atMs <= horizonMs) {
      this.#due.push(this.#heap[0]);
      this.#remove(this.#heap[0]);
    }
    for (const task of this.#due) {
      const { atMs, index } = task;
      const wasSetAgain = index >= 0 || atMs === Infinity;
      if (wasSetAgain) continue;
      task.atMs = Infinity;
      task.run(Math.max(this.clock.now(), atMs));
    }
    this.#due.length = 0;
    this.#running = false;
    this.#arm();
  }

  #arm(): void {
    this.#timer.set(this.#heap[0]?.atMs ?? Infinity);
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
