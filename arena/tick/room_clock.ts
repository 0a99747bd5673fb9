/**
 * Ties room time to wall time. Every tick is aimed at its own moment, counted from one origin, so
 * late wake-ups do not add up to drift. The origin moves only for a pause or a long stall.
 */
export class RoomClock {
  running = false;
  #originMs = -Infinity;
  #pausedAtMs: number;

  /** With a `beatMs`, the origin is always a multiple of it. */
  constructor(roomTimeMs: number, readonly beatMs: number = 0) {
    this.#pausedAtMs = roomTimeMs;
  }

  roomTime(nowMs: number): number {
    return this.running ? nowMs - this.#originMs : this.#pausedAtMs;
  }

  wallTime(roomTimeMs: number): number {
    return this.#originMs + roomTimeMs;
  }

  pause(nowMs: number): void {
    this.#pausedAtMs = this.roomTime(nowMs);
    this.running = false;
  }

  /** While paused: moves on to `roomTimeMs`, unless it is past that. */
  skipTo(roomTimeMs: number): void {
    this.#pausedAtMs = Math.max(this.#pausedAtMs, roomTimeMs);
    this.#originMs = -Infinity;
  }

  /** Carries on from where it paused, or from no later than `roomTimeMs`. */
  resume(nowMs: number, roomTimeMs: number = this.#pausedAtMs): void {
    this.running = true;
    this.holdBack(nowMs, roomTimeMs);
  }

  /** Drops any room time past `roomTimeMs`. It never adds any, so reconnecting cannot hurry a room. */
  holdBack(nowMs: number, roomTimeMs: number): void {
    const { beatMs } = this;
    const originMs = nowMs - roomTimeMs;
    if (originMs <= this.#originMs) return;
    this.#originMs = beatMs > 0 ? Math.ceil(originMs / beatMs) * beatMs : originMs;
  }
}
