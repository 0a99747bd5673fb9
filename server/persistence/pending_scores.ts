import type { Clock } from "../../wire/clock.ts";
import { within } from "../base/time.ts";

/** How long a score is waited for. The store or the database may be away, or the room have moved. */
const WAIT_MS = 2000;

interface Round extends PromiseWithResolvers<void> {
  readonly accounts: readonly string[];
  readonly untilMs: number;
}

/** This node's scores on their way to the database, so that whoever sees a result finds it on the board. */
export class PendingScores {
  /** Each tick's scores, oldest first, by the id of its last. They are applied in order. */
  readonly #rounds = new Map<string, Round>();

  constructor(private readonly clock: Clock) {}

  add(lastId: string, accounts: readonly string[]): void {
    const nowMs = this.clock.now();
    for (const [id, { untilMs }] of this.#rounds) {
      if (untilMs > nowMs) break;
      this.#rounds.delete(id);
    }
    this.#rounds.set(lastId, { ...Promise.withResolvers(), accounts, untilMs: nowMs + WAIT_MS });
  }

  applied(id: string): void {
    this.#rounds.get(id)?.resolve();
    this.#rounds.delete(id);
  }

  /** Resolves when the database has an account's scores so far, and others from the same ticks. */
  async waitFor(account: string | undefined): Promise<void> {
    if (account === undefined) return;
    const last = [...this.#rounds.values()].findLast((it) => it.accounts.includes(account));
    if (last) await within(this.clock, Math.max(0, last.untilMs - this.clock.now()), last.promise);
  }
}
