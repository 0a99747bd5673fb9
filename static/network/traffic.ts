import type { Format, GameSession } from "tickwire/client";

/** The link at one moment. */
export interface LinkStats {
  readonly atMs: number;
  readonly bytesInPerSecond: number;
  readonly bytesOutPerSecond: number;
  readonly roundTripMs: number;
}

/** How many readings are kept for the graph. */
const HISTORY_LENGTH = 80;
const WINDOW_MS = 2_000;
const WINDOW_MIN_MS = 200;

/** Turns a session's running totals into rates. */
export class Traffic {
  /** Oldest first. It runs on across sessions, so that a change of format shows as a step. */
  readonly history: LinkStats[] = [];
  /** The latest bytes a second received in each format that has been tried in this room. */
  readonly byFormat: Map<Format, number> = new Map();
  #session: GameSession | undefined;
  #totals: { atMs: number; bytesIn: number; bytesOut: number }[] = [];

  /** Takes a reading. A session's first only sets the baseline, which leaves its `hello` out. */
  sample(session: GameSession | undefined, format: Format, nowMs: number): void {
    if (session !== this.#session) this.#totals = [];
    this.#session = session;
    if (!session) return;
    const { bytesReceived, bytesSent, roundTripMs } = session.stats;
    this.#totals.push({ atMs: nowMs, bytesIn: bytesReceived, bytesOut: bytesSent });
    while (this.#totals.length > 2 && nowMs - this.#totals[0].atMs > WINDOW_MS) {
      this.#totals.shift();
    }
    const { atMs, bytesIn, bytesOut } = this.#totals[0];
    if (nowMs - atMs < WINDOW_MIN_MS) return;
    const seconds = (nowMs - atMs) / 1000;
    const bytesInPerSecond = (bytesReceived - bytesIn) / seconds;
    const bytesOutPerSecond = (bytesSent - bytesOut) / seconds;
    this.history.push({ atMs: nowMs, bytesInPerSecond, bytesOutPerSecond, roundTripMs });
    if (this.history.length > HISTORY_LENGTH) this.history.shift();
    if (session.status === "connected") this.byFormat.set(format, bytesInPerSecond);
  }

  /** Starts afresh, for another room. */
  forget(): void {
    this.history.length = 0;
    this.byFormat.clear();
  }
}
