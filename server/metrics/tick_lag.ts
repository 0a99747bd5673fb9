import type { TickHealth } from "../../wire/protocol/api_types.ts";
import type { Logger } from "../base/log.ts";

/** A tick that starts this long after its time is late enough for players to feel it. */
const LATE_MS = 100;

const WINDOW_SECONDS = 10;
/** Bad seconds in the window at which the server is behind, and at which it no longer is. */
const BEHIND_AT = 5;
const RECOVERED_AT = 2;

/**
 * Judges whether the server keeps up, a second at a time, so that one pause for garbage does not
 * count against it. It has no timer: a second is judged when a later one is first heard of.
 */
export class TickLagMonitor {
  /** Whether each past second was bad, oldest first. */
  readonly #window: boolean[] = [];
  #endsAtMs = -Infinity;
  /** Late ticks less punctual ones, in the present second. */
  #balance = 0;
  #behind = false;

  constructor(private readonly log: Logger) {}

  /** A tick has started. */
  note(nowMs: number, delayMs: number): void {
    if (nowMs >= this.#endsAtMs) this.#roll(nowMs, nowMs - delayMs);
    this.#balance += delayMs > LATE_MS ? 1 : -1;
  }

  read(nowMs: number): TickHealth {
    if (nowMs >= this.#endsAtMs) this.#roll(nowMs, Infinity);
    return { ok: !this.#behind, lateSeconds: this.#lateSeconds };
  }

  get #lateSeconds(): number {
    return this.#window.filter(Boolean).length;
  }

  /** A second with no tick is a bad one if a tick was due all through it. */
  #roll(nowMs: number, dueAtMs: number): void {
    const startMs = Math.floor(nowMs / 1000) * 1000;
    this.#window.push(this.#balance > 0);
    const firstMs = Math.max(this.#endsAtMs, startMs - WINDOW_SECONDS * 1000);
    for (let atMs = firstMs; atMs < startMs; atMs += 1000) this.#window.push(dueAtMs <= atMs);
    this.#window.splice(0, this.#window.length - WINDOW_SECONDS);
    this.#endsAtMs = startMs + 1000;
    this.#balance = 0;

    const lateSeconds = this.#lateSeconds;
    const behind = this.#behind ? lateSeconds > RECOVERED_AT : lateSeconds >= BEHIND_AT;
    if (behind === this.#behind) return;
    this.#behind = behind;
    if (behind) this.log.warn("Ticks are falling behind", { lateSeconds });
    else this.log.info("Ticks are on time again");
  }
}
