/** A world that is smaller than this arrives in one snapshot. */
export const FIRST_WINDOW_BYTES = 32 << 10;
const WINDOW_MIN_BYTES = 2 << 10;
const WINDOW_MAX_BYTES = 4 << 20;
/** So that one broadcast does not keep its room waiting. */
const PART_MAX_BYTES = 256 << 10;
/** How long the parts may keep ordinary updates waiting behind them. */
const QUEUE_MS = 120;
/** About the time between two broadcasts. */
const GAP_MS = 50;

/**
 * Paces the parts of a large world to one viewer's link. Neither the kernel's buffers nor a proxy's show
 * here, so it goes by how long parts take to be acknowledged: the window grows while that is near the
 * link's own round trip, and shrinks when they queue. Part 0 is `hello`, which measures that round trip.
 */
export class StreamWindow {
  #windowBytes = FIRST_WINDOW_BYTES;
  #baseMs = Infinity;
  #inFlight: { readonly part: number; readonly bytes: number; readonly atMs: number }[] = [];
  #lastPart = 0;
  #sentAtMs = -Infinity;

  restart(nowMs: number): void {
    this.#inFlight = [{ part: 0, bytes: 0, atMs: nowMs }];
    this.#sentAtMs = -Infinity;
  }

  /** The bytes that the next part may have. */
  budget(nowMs: number): number {
    const free = this.#inFlight.reduce((left, { bytes }) => left - bytes, this.#windowBytes);
    // Spread over a round trip, rather than sent in one burst and then waited for.
    const share = this.#sentAtMs === -Infinity
      ? 1
      : (nowMs - this.#sentAtMs) / (Math.min(this.#baseMs, 1000) + GAP_MS);
    return free < WINDOW_MIN_BYTES / 4
      ? 0
      : Math.min(free, this.#windowBytes * share, PART_MAX_BYTES);
  }

  /** Gives the part's number. */
  sent(bytes: number, nowMs: number): number {
    this.#inFlight.push({ part: ++this.#lastPart, bytes, atMs: this.#sentAtMs = nowMs });
    return this.#lastPart;
  }

  received(part: number, nowMs: number): void {
    while (this.#inFlight[0]?.part <= part) {
      const { bytes, atMs } = this.#inFlight.shift()!;
      this.#baseMs = Math.min(this.#baseMs, nowMs - atMs);
      const gain = Math.max(-0.5, 1 - (nowMs - atMs - this.#baseMs) / QUEUE_MS);
      this.#windowBytes = Math.max(
        WINDOW_MIN_BYTES,
        Math.min(WINDOW_MAX_BYTES, this.#windowBytes + gain * bytes),
      );
    }
  }
}
