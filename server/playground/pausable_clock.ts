import { type Clock, WakeTimer } from "../../wire/clock.ts";

interface Timeout {
  readonly atMs: number;
  readonly callback: () => void;
}

/** A clock that follows another until it is paused, and then moves only when it is told to. */
export class PausableClock implements Clock {
  readonly #timeouts = new Set<Timeout>();
  readonly #timer: WakeTimer;
  /** How far it is behind the other while it runs. */
  #behindMs = 0;
  #pausedAtMs: number | undefined;
  #stopped = false;

  /** Callbacks that are due together run inside one call of `guard`. */
  constructor(
    private readonly base: Clock,
    private readonly guard: (work: () => void) => void = (work) => work(),
  ) {
    this.#timer = new WakeTimer(base, () => this.#runDue());
  }

  now(): number {
    return this.#pausedAtMs ?? this.base.now() - this.#behindMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timeout = { atMs: this.now() + Math.max(0, delayMs), callback };
    if (!this.#stopped) this.#timeouts.add(timeout);
    this.#arm();
    return () => {
      this.#timeouts.delete(timeout);
      this.#arm();
    };
  }

  pause(paused: boolean): void {
    const nowMs = this.now();
    this.#behindMs = this.base.now() - nowMs;
    this.#pausedAtMs = paused ? nowMs : undefined;
    this.#arm();
  }

  /** While paused: lets some time pass at once. */
  skip(durationMs: number): void {
    this.#runDue(this.now() + durationMs);
  }

  /** No callback runs after this. */
  stop(): void {
    this.#stopped = true;
    this.#timeouts.clear();
    this.#arm();
  }

  #next(): Timeout | undefined {
    let next: Timeout | undefined;
    for (const it of this.#timeouts) if (!next || it.atMs < next.atMs) next = it;
    return next;
  }

  #runDue(untilMs = this.now()): void {
    const moveTo = (atMs: number): void => {
      if (this.#pausedAtMs !== undefined) this.#pausedAtMs = Math.max(this.#pausedAtMs, atMs);
    };
    this.guard(() => {
      for (let next; (next = this.#next()) && next.atMs <= untilMs;) {
        this.#timeouts.delete(next);
        moveTo(next.atMs);
        next.callback();
      }
    });
    moveTo(untilMs);
    this.#arm();
  }

  #arm(): void {
    const atMs = this.#next()?.atMs ?? Infinity;
    // Real timers are rounded, and must not wake it before anything is due.
    if (this.#pausedAtMs === undefined) this.#timer.set(atMs + this.#behindMs + 0.5);
    else this.#timer.set(atMs <= this.#pausedAtMs ? -Infinity : Infinity);
  }
}
