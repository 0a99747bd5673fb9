import type { Logger } from "../base/log.ts";
import type { HookRunner } from "../hooks/hook_runner.ts";
import { isResult, type RoomEvent } from "../hooks/hooks.ts";
import type { Store, StoredEvent } from "../store/store.ts";
import { decodeEvent } from "./formats.ts";
import type { EventHealth } from "../../wire/protocol/api_types.ts";
import type { LedgerWriter } from "./ledger_writer.ts";
import { isLedgerEvent, type OutboxEvent } from "./room_ledger.ts";
import type { Forwards } from "./forwards.ts";

/** Stored events that may be with the hook at once. The rest wait in the store for their turn. */
export const EVENTS_IN_FLIGHT_MAX = 10_000;

/** Places beyond those, which only results may take. */
const RESULT_PLACES = 2000;
/** Calls of the hook past which an event that could not be stored is dropped. */
const UNSTORED_MAX = 30_000;
/** The size of the stored events, past which the oldest are dropped. */
const STORED_BYTES_MAX = 256 << 20;
const PAGE_EVENTS = 1000;

interface StoredSize {
  readonly id: string;
  readonly bytes: number;
  readonly result: boolean;
}

/** Takes stored events to the `onEvent` hook, and out of the store once it is done with them. */
export class EventOutbox {
  /** The ids that are with the hook, or whose acknowledgement is not yet stored. */
  readonly #inFlight = new Set<string>();
  /** Likewise, those that are on their way to the player database. */
  readonly #applying = new Set<string>();
  readonly #unreadable = new Set<string>();
  /** Acknowledged since the page that is being read was asked for, and so perhaps still in it. */
  #justDone: Set<string> | undefined;
  #finished: string[] = [];
  #acknowledging: Promise<void> | undefined;
  #full = false;
  #dropped = 0;
  #stored = 0;

  constructor(
    private readonly store: Store,
    private readonly hooks: HookRunner,
    private readonly log: Logger,
    private readonly storedMax: number,
    private readonly forwards: Forwards,
    private readonly ledger?: LedgerWriter,
  ) {}

  /** Whether there is a hook. If not, a game's events need not be stored. */
  get listens(): boolean {
    return this.hooks.listens;
  }

  get health(): EventHealth {
    const { calls } = this.hooks;
    return { ...calls, ok: calls.ok && !this.#full, stored: this.#stored, dropped: this.#dropped };
  }

  /** Delivers an event that is in the store. */
  deliver(event: OutboxEvent): void {
    const done = (): void => {
      this.#finished.push(event.id);
      this.acknowledge();
    };
    if (event.type === "forward") {
      return this.forwards.isSpent(event.id, event.write) ? done() : undefined;
    }
    if (isLedgerEvent(event)) {
      // A cluster with no database has been told that its boards are off.
      if (!this.ledger && event.type === "score") return done();
      if (!this.#applying.has(event.id) && this.ledger?.apply(event, done)) {
        this.#applying.add(event.id);
      }
      return;
    }
    if (!this.listens) return;
    // Anyone can host and make events up, and must not keep the server's own results waiting.
    const max = event.host === "player"
      ? EVENTS_IN_FLIGHT_MAX / 2
      : EVENTS_IN_FLIGHT_MAX + (isResult(event) ? RESULT_PLACES : 0);
    if (this.#inFlight.has(event.id)) return;
    if (this.#inFlight.size >= max) {
      const fields = { game: event.game, pending: this.#inFlight.size };
      if (!this.#full) {
        this.log.warn("The onEvent hook is behind, so events wait in the store", fields);
      }
      return void (this.#full = true);
    }
    this.#inFlight.add(event.id);
    this.hooks.deliver(event, done);
  }

  /** Delivers an event that could not be stored, which is better than losing it. */
  deliverUnstored(event: RoomEvent): void {
    if (isResult(event) || this.hooks.calls.pending < UNSTORED_MAX) {
      return this.hooks.deliver(event);
    }
    if (this.#dropped++ % UNSTORED_MAX > 0) return;
    this.log.error("Neither the store nor onEvent takes events, so some are dropped", {
      game: event.game,
    });
  }

  /** Whether an event is with the hook, or the store has yet to hear that it is done with. */
  has(eventId: string): boolean {
    return this.#inFlight.has(eventId) || this.#applying.has(eventId);
  }

  /**
   * Goes through every stored event: delivers those of the games `served` here, unless they are
   * being delivered `elsewhere`, and drops what is past the bounds.
   */
  async redeliver(
    served: (game: string) => boolean,
    elsewhere?: (ids: string[]) => Promise<ReadonlySet<string>>,
  ): Promise<void> {
    await this.acknowledge();
    const all: StoredSize[] = [];
    for (let after = 0, more = true; more;) {
      const justDone = this.#justDone = new Set<string>();
      const page = await this.store.pendingEvents(PAGE_EVENTS, after);
      const taken = page.length > 0 ? await elsewhere?.(page.map(({ id }) => id)) : undefined;
      for (const stored of page) {
        const event = this.#decode(stored);
        // A profile or a score is never dropped.
        if (!event || !isLedgerEvent(event)) {
          all.push({
            id: stored.id,
            bytes: stored.bytes.length,
            result: !!event && isResult(event),
          });
        }
        if (event && served(event.game) && !taken?.has(event.id) && !justDone.has(event.id)) {
          this.deliver(event);
        }
        after = stored.seq;
      }
      more = page.length === PAGE_EVENTS;
    }
    this.#justDone = undefined;
    await this.#trim(all);
  }

  #decode(stored: StoredEvent): OutboxEvent | undefined {
    try {
      return decodeEvent(stored);
    } catch (error) {
      if (this.#unreadable.has(stored.id)) return undefined;
      this.#unreadable.add(stored.id);
      const why = (error as Error).message;
      this.log.error("A stored event cannot be read, and is left", { id: stored.id, why });
    }
  }

  /** The oldest go first, but results only after all the rest. */
  async #trim(all: StoredSize[]): Promise<void> {
    let count = all.length, bytes = all.reduce((sum, it) => sum + it.bytes, 0);
    const ids: string[] = [];
    for (const event of all.sort((a, b) => Number(a.result) - Number(b.result))) {
      if (count <= this.storedMax && bytes <= STORED_BYTES_MAX) break;
      ids.push(event.id);
      count--;
      bytes -= event.bytes;
    }
    this.#stored = count;
    if (ids.length === 0) return;
    await this.store.acknowledge(ids);
    for (const id of ids) this.#unreadable.delete(id);
    this.#dropped += ids.length;
    this.log.error("Too many events wait in the store, so the oldest are dropped (storedEvents)", {
      dropped: ids.length,
    });
  }

  /** Tells the store which events are done with. What it does not take is offered again later. */
  acknowledge(): Promise<void> {
    return this.#acknowledging ??= this.#acknowledgeAll();
  }

  async #acknowledgeAll(): Promise<void> {
    await Promise.resolve();
    while (this.#finished.length > 0) {
      const ids = this.#finished.slice();
      // The writer reports a failing store.
      if (!await this.store.acknowledge(ids).then(() => true, () => false)) break;
      this.#finished = this.#finished.slice(ids.length);
      for (const id of ids) {
        this.#inFlight.delete(id);
        this.#applying.delete(id);
        this.#justDone?.add(id);
      }
      if (this.#inFlight.size < EVENTS_IN_FLIGHT_MAX / 4) this.#full = false;
    }
    this.#acknowledging = undefined;
  }
}
