import type { Clock } from "../../wire/clock.ts";
import type { StoreHealth } from "../../wire/protocol/api_types.ts";
import type { Logger } from "../base/log.ts";
import type { RoomWrite, Store } from "../store/store.ts";

/** How long a ticking room's frames wait to be written, which is what a crash can lose of it. */
export const FLUSH_MS = 400;
/** How long a write may take before play goes on without it, and the wait after one fails. */
export const WRITE_TIMEOUT_MS = 2000;

/** What became of a write. */
export type WriteOutcome = "stored" | "failed" | "stale";

/** A room with something to write. None of its methods may throw. */
export interface Writable {
  /** Hands over all that is unwritten, if anything is. */
  take(): RoomWrite | undefined;
  /** Follows each `take`, before the next. */
  done(outcome: WriteOutcome): void;
  /** The store has stopped answering, so nothing should wait for it. */
  stalled(): void;
}

/** Gathers rooms' writes into batches, one in flight at a time. It holds no timer when idle. */
export class StoreWriter {
  /** Each room with when it first had something unwritten. */
  readonly #waiting = new Map<Writable, number>();
  readonly #due = new Set<Writable>();
  #inFlightSinceMs = Infinity;
  #draining: Promise<void> | undefined;
  #cancelTimer: (() => void) | undefined;
  #failing = false;
  #overran = false;
  #failures = 0;
  #closed = false;

  constructor(
    private readonly store: Pick<Store, "write">,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** Whether the last write failed, or this one is overdue. */
  get failing(): boolean {
    return this.#failing;
  }

  /** Whether a write is worth waiting for: none is failing, and the last took no longer than allowed. */
  get prompt(): boolean {
    return !this.#failing && !this.#overran;
  }

  /** How many rooms have something unwritten. */
  get backlog(): number {
    return this.#waiting.size;
  }

  get health(): StoreHealth {
    const sinceMs = this.#waiting.values().reduce((a, b) => Math.min(a, b), this.#inFlightSinceMs);
    const lagMs = Math.max(0, Math.round(this.clock.now() - sinceMs));
    // A disk that is slow for every write is not well in the moments between two deadlines.
    return {
      ok: this.prompt || !this.#failing && sinceMs === Infinity,
      lagMs,
      failures: this.#failures,
    };
  }

  /** Writes a room with the next regular batch. */
  later(room: Writable): void {
    if (this.#closed || this.#waiting.has(room)) return;
    this.#waiting.set(room, this.clock.now());
    this.#arm();
  }

  /** Writes a room once the running code has returned, with any others that ask before then. */
  soon(room: Writable): void {
    if (this.#failing || this.#closed) return this.later(room);
    if (!this.#waiting.has(room)) this.#waiting.set(room, this.clock.now());
    this.#due.add(room);
    this.#draining ??= this.#drain();
  }

  /** Tries to write everything now. Never rejects. */
  flush(): Promise<void> {
    this.#disarm();
    if (this.#closed) return Promise.resolve();
    for (const room of this.#waiting.keys()) this.#due.add(room);
    return this.#draining ??= this.#drain();
  }

  /** Writes no more. */
  close(): void {
    this.#closed = true;
    this.#disarm();
    this.#due.clear();
  }

  #arm(): void {
    if (this.#closed) return;
    const delayMs = this.#failing ? WRITE_TIMEOUT_MS : FLUSH_MS;
    this.#cancelTimer ??= this.clock.after(delayMs, () => this.flush());
  }

  #disarm(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  async #drain(): Promise<void> {
    await Promise.resolve();
    while (this.#due.size > 0) await this.#writeBatch();
    this.#draining = undefined;
    if (this.#waiting.size === 0) this.#disarm();
  }

  async #writeBatch(): Promise<void> {
    const batch = [...this.#due].map((room) => {
      const sinceMs = this.#waiting.get(room) ?? this.clock.now();
      this.#inFlightSinceMs = Math.min(this.#inFlightSinceMs, sinceMs);
      this.#due.delete(room);
      this.#waiting.delete(room);
      return { room, sinceMs, write: room.take() };
    });
    // A room's end has to free its id before a successor takes it.
    const writes = batch.flatMap(({ write }) => write ?? []).sort(({ meta: a }, { meta: b }) =>
      Number(a.phase === "live") - Number(b.phase === "live") || a.startedAtMs - b.startedAtMs
    );
    const stale = writes.length === 0 ? new Set() : await this.#write(writes, batch);
    this.#inFlightSinceMs = Infinity;
    for (const { room, sinceMs, write } of batch) {
      room.done(
        !write ? "stored" : !stale ? "failed" : stale.has(write.meta.instance) ? "stale" : "stored",
      );
      if (!stale && this.#waiting.has(room)) this.#waiting.set(room, sinceMs);
    }
  }

  /** Gives the instances that were stale, or nothing if the write failed. */
  async #write(writes: RoomWrite[], batch: { room: Writable }[]): Promise<Set<string> | undefined> {
    let overran = false;
    const cancel = this.clock.after(WRITE_TIMEOUT_MS, () => {
      overran = true;
      this.#fail(`a write has taken over ${WRITE_TIMEOUT_MS} ms`);
      for (const { room } of batch) room.stalled();
    });
    try {
      const stale = new Set(await this.store.write(writes));
      if (this.#failing) this.log.info("The store is being written again");
      this.#failing = false;
      return stale;
    } catch (error) {
      this.#fail((error as Error).message);
    } finally {
      this.#overran = overran;
      cancel();
    }
  }

  #fail(why: string): void {
    if (!this.#failing) {
      this.log.error("Cannot write the store: play goes on, but will not survive a restart", {
        why,
      });
    }
    this.#failing = true;
    this.#failures++;
    this.#due.clear();
    for (const room of this.#waiting.keys()) room.stalled();
    if (this.#waiting.size > 0) this.#arm();
  }
}
