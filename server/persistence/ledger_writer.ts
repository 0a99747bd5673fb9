import type { LedgerEvent } from "./room_ledger.ts";
import { PendingScores } from "./pending_scores.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import type { PlayersHealth } from "../../wire/protocol/api_types.ts";
import type { Runtime } from "../base/runtime.ts";

/** Writes that may wait in memory. The rest wait in the store, and are offered each minute. */
const QUEUE_MAX = 20_000;
const RETRY_MS = 1000;
const PRUNE_GAP_MS = 600_000;

/** Applies stored profile writes and scores to the player database, in order, however long it is away. */
export class LedgerWriter {
  readonly scores: PendingScores;
  readonly #queue = new Map<LedgerEvent, () => void>();
  #draining: Promise<void> | undefined;
  #cancelRetry: (() => void) | undefined;
  #pruneAtMs = -Infinity;
  #failing = false;
  #closed = false;

  constructor(private readonly database: PlayerDatabase, private readonly runtime: Runtime) {
    this.scores = new PendingScores(runtime.clock);
  }

  get health(): PlayersHealth {
    return { ok: !this.#failing, pending: this.#queue.size };
  }

  /** False if there is no room for it now. */
  apply(event: LedgerEvent, done: () => void): boolean {
    if (this.#closed || this.#queue.size >= QUEUE_MAX) return false;
    this.#queue.set(event, done);
    if (!this.#cancelRetry) this.#draining ??= this.#drain();
    return true;
  }

  /** Resolves when what is under way has been applied, or has failed. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#cancelRetry?.();
    await this.#draining;
  }

  async #drain(): Promise<void> {
    const { clock, log } = this.runtime;
    try {
      for (const [event, done] of this.#queue) {
        await this.#write(event);
        this.#queue.delete(event);
        this.scores.applied(event.id);
        done();
        if (this.#failing) log.info("The player database is being written again");
        this.#failing = false;
      }
    } catch (error) {
      const why = (error as Error).message;
      if (!this.#failing) {
        log.error("Cannot write the player database: play goes on, and writes wait in the store", {
          why,
        });
      }
      this.#failing = true;
      this.#cancelRetry = this.#closed ? undefined : clock.after(RETRY_MS, () => {
        this.#cancelRetry = undefined;
        this.#draining = this.#drain();
      });
    }
    this.#draining = undefined;
  }

  async #write({ type, write }: LedgerEvent): Promise<void> {
    const { database } = this;
    if (type === "forward") return;
    if (type === "slow_room") return await database.slowRooms.write(write);
    if (type === "profile") return await database.profiles.write(write);
    // A guest may have signed up between the score and now.
    const account = await database.current(write.account);
    if (await database.erasedSince(account, write.atMs)) return;
    await database.note(account, write.name);
    await database.scores.count({ ...write, account });
    if (this.runtime.clock.now() < this.#pruneAtMs) return;
    this.#pruneAtMs = this.runtime.clock.now() + PRUNE_GAP_MS;
    await database.scores.prune(Date.now());
  }
}
