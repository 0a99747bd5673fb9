import type { Broadcast } from "./mirror/broadcast.ts";
import type { Notice } from "./session_types.ts";

const LOAD_WAIT_MS = 1000;

/**
 * Follows a world that streams in after a `hello`. After the first, it keeps notices back for a moment, so that on a fast
 * link a program starts with the whole world, and on a slow one does not have to wait for it.
 */
export class WorldLoad {
  /** The share that has arrived. */
  progress = 1;
  /** Notices that wait for the program to be given its full update, if it has yet to be. */
  held: Notice[] | undefined;
  #total = 0;
  #untilMs: number | undefined;

  constructor(private readonly waitMs: number = LOAD_WAIT_MS) {}

  /** Takes a broadcast. Gives the notices that were held, once it is time for the full update. */
  note({ full, progress, created, chunks }: Broadcast, nowMs: number): Notice[] | undefined {
    if (full) {
      [this.held, this.#untilMs, this.progress] = [
        this.held ?? [],
        this.#untilMs ?? nowMs + this.waitMs,
        1,
      ];
    }
    if (progress) {
      const { missing } = progress;
      this.#total = Math.max(
        missing,
        this.progress === 1 ? missing + created.length + chunks.length : this.#total,
      );
      this.progress = missing === 0 ? 1 : Math.min(0.999, 1 - missing / this.#total);
    }
    const { held } = this;
    if (this.progress < 1 && nowMs < this.#untilMs!) return undefined;
    this.#untilMs = -Infinity;
    this.held = undefined;
    return held;
  }
}
