import type { Logger } from "../base/log.ts";

/** What a turn-based room, which has no tick length, may take for each step. */
const TURN_MS = 50;
const REPORT_GAP_MS = 60_000;

/** The rooms of one server whose work keeps outrunning their ticks. */
export class Overruns {
  readonly rooms = new Set<TickBudget>();

  constructor(readonly overrunMs: number, readonly log: Logger) {}
}

/**
 * Keeps a slow room from starving the rest. A tick cannot be interrupted, and a room that is always
 * behind is always due, so the others would get one tick for each of its own. Resting it after
 * each tick gives them the time to catch up.
 */
export class TickBudget {
  /** The room is not to be woken before this. */
  restsUntilMs = -Infinity;
  readonly #tickMs: number;
  /** Work in excess of the ticks that it was for. Quick ticks pay it off. */
  #debtMs = 0;
  #reportedAtMs = -Infinity;

  constructor(
    private readonly overruns: Overruns,
    private readonly where: { game: string; room: string },
    tickRate: number,
  ) {
    this.#tickMs = tickRate > 0 ? 1000 / tickRate : TURN_MS;
  }

  /** Notes one wake-up of the room. */
  spend(startMs: number, endMs: number): void {
    const tookMs = endMs - startMs;
    const excessMs = tookMs - this.#tickMs;
    if (excessMs <= 0 && this.#debtMs === 0) return;
    const { rooms, overrunMs, log } = this.overruns;
    // No one tick makes an overrun: it may have been the whole process that was stopped.
    const debtMs = this.#debtMs + Math.min(excessMs, overrunMs / 4);
    this.#debtMs = Math.max(0, Math.min(debtMs, overrunMs));
    if (this.#debtMs === 0) rooms.delete(this);
    if (debtMs >= overrunMs) rooms.add(this);
    if (excessMs <= 0 || !rooms.has(this)) return;
    // However many such rooms there are, together they get half of the time.
    this.restsUntilMs = endMs + Math.min(tookMs, overrunMs) * (2 * rooms.size - 1);
    if (endMs - this.#reportedAtMs < REPORT_GAP_MS) return;
    this.#reportedAtMs = endMs;
    log.warn("A room keeps overrunning its tick, and is being slowed (overrunMs)", {
      ...this.where,
      tookMs: Math.round(tookMs),
      tickMs: Math.round(this.#tickMs),
    });
  }

  /** The room has gone. */
  close(): void {
    this.#debtMs = 0;
    this.overruns.rooms.delete(this);
  }
}
