/**
 * Where the holder of a token has been transferred. It is stored as an event, in the write that ends
 * their seat, so any node can tell a client who missed the news, even if the room has ended since.
 *
 * @module
 */
import { createHash } from "node:crypto";
import {
  closeWithError,
  type Connection,
  Refusal,
  sendEvent,
} from "../../wire/protocol/connection.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { LedgerEvent } from "./room_ledger.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Store } from "../store/store.ts";
import type { Transfer } from "../../wire/protocol/sim_events.ts";
import { decodeEvent } from "./formats.ts";
import { restarting } from "../base/refusals.ts";

/** How long one is kept. The seat that it names waits a minute, but starts afresh after a restart. */
const KEPT_MS = 5 * 60_000;

/** Seats of closed rooms whose result is remembered. One more pushes out the oldest. */
const RESULTS_MAX = 10_000;

/** A seat that waits in another room. */
export type Forward = Omit<Transfer, "url">;

/** The seat that a token once held. */
export interface FormerSeat {
  readonly game: string;
  readonly room: string;
  readonly token: string;
}

/** A seat, or for one whose match did not start, the place in its queue that they have been given back. */
export type ForwardTarget = Forward | { readonly member: JsonObject };

export interface ForwardWrite {
  readonly to: ForwardTarget;
  /** Unix time. */
  readonly untilMs: number;
}

export class Forwards {
  /** By event id. */
  readonly #unstored = new Map<string, PromiseWithResolvers<boolean>>();

  /** By the id that the seat's forward would have. They are not stored, so a restart forgets them. */
  readonly #results = new Map<string, { result: Json; untilMs: number }>();

  constructor(private readonly store: Store, private readonly runtime: Runtime) {}

  /** Gives the event to store, and whether it came to be. Call {@link settle} for it. */
  add(seat: FormerSeat, to: ForwardTarget): { event: LedgerEvent; stored: Promise<boolean> } {
    const id = idOf(seat), waiter = Promise.withResolvers<boolean>();
    this.#unstored.set(id, waiter);
    const write = { to, untilMs: this.runtime.dateMs() + KEPT_MS };
    return {
      event: { type: "forward", id, game: seat.game, host: "server", write },
      stored: waiter.promise,
    };
  }

  settle(eventId: string, stored: boolean): void {
    this.#unstored.get(eventId)?.resolve(stored);
    this.#unstored.delete(eventId);
  }

  /** Whether the store may now forget an event, which is there. */
  isSpent(eventId: string, { untilMs }: ForwardWrite): boolean {
    this.settle(eventId, true);
    return this.runtime.dateMs() >= untilMs;
  }

  /** Remembers how a seat's room closed, for a holder whose link was down at the time. */
  keepResult(seat: FormerSeat, result: Json): void {
    const results = this.#results, nowMs = this.runtime.dateMs();
    results.set(idOf(seat), { result, untilMs: nowMs + KEPT_MS });
    for (const [id, { untilMs }] of results) {
      if (results.size <= RESULTS_MAX && untilMs > nowMs) break;
      results.delete(id);
    }
  }

  resultOf(seat: FormerSeat): Json | undefined {
    const kept = this.#results.get(idOf(seat));
    return kept && kept.untilMs > this.runtime.dateMs() ? kept.result : undefined;
  }

  /** Throws a `Refusal` if that cannot be known just now. */
  async find(seat: FormerSeat): Promise<ForwardTarget | undefined> {
    const id = idOf(seat);
    if (await this.#unstored.get(id)?.promise === false) throw restarting();
    // A server that is alone plays on without its store, and must then still refuse a bad token.
    const stored = await this.store.pendingEvent(id).catch(() => undefined);
    const event = stored && decodeEvent(stored);
    return event?.type === "forward" ? event.write.to : undefined;
  }
}

/** Tells a client where its seat is, and closes. `server` is an HTTP address that it can reach. */
export function sendTransfer(
  connection: Connection,
  to: Forward,
  server: string,
  result?: Json,
): void {
  sendEvent(connection, { type: "transfer", ...to, url: playUrl(server, to.game, to.room) });
  closeWithError(
    connection,
    new Refusal("transferred", "You have been sent to another room", { result }),
  );
}

export function playUrl(server: string, game: string, room: string): string {
  return `${server.replace(/^http/, "ws")}/play/${game}/${room}`;
}

/** A hash, since event ids are logged and passed between nodes. */
function idOf({ game, room, token }: FormerSeat): string {
  return `forward:${createHash("sha256").update(`${game}/${room}/${token}`).digest("base64url")}`;
}
