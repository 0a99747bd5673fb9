import {
  closeWithError,
  type Connection,
  Refusal,
  sendEvent,
} from "../../wire/protocol/connection.ts";
import type { Destination } from "../../arena/game/travel_types.ts";
import { type Forward, type ForwardTarget, sendTransfer } from "../persistence/forwards.ts";
import type { Json } from "../../wire/json.ts";
import { NO_TRANSFERS, type PendingTransfer, type Transfers } from "../../arena/sim/transfers.ts";
import type { Outcome, TransferEntry } from "../../arena/save/journal.ts";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import type { Room } from "../../arena/room/room.ts";
import type { RoomClient } from "../../arena/room/room_client.ts";
import type { RoomContext } from "./room_types.ts";
import type { RoomPersister } from "../persistence/room_persister.ts";
import type { RoomRecord } from "../persistence/formats.ts";
import type { SeatClaim } from "../../arena/room/roster.ts";
import { isTransient, refusalFor, restarting } from "../base/refusals.ts";
import { sleep } from "../base/time.ts";

/** Rules may ask again as soon as they hear of a failure, and must not spin. */
const FAILURE_PAUSE_MS = 100;

/** A group that rules want sent somewhere. */
export interface TransferOrder {
  /** The same for one transfer under every owner of its room, and for no other. */
  readonly id: string;
  readonly from: { readonly game: string; readonly room: string };
  readonly to: Destination;
  readonly people: readonly Readonly<SeatClaim>[];
  /** The Unix time at which it was first asked for. */
  readonly sinceMs: number;
}

/** Whoever waits for seats, as those who look for them need to know. */
export interface Waiter {
  /** Once this is false, the search is given up. */
  wanted(): boolean;
  /** Whether they could come at once. A queue passes them over while they could not. */
  present(): boolean;
  progress(status: QueueStatus): void;
}

/** Finds the seats for transfers. */
export interface TransferRouter {
  /** Reserves a seat for each person. Rejects with a `Refusal`. */
  reserve(order: TransferOrder, waiter: Waiter): Promise<Forward[]>;
  /** Gives up seats that nobody has been told of. If that fails, they lapse. */
  unreserve(seats: readonly Forward[]): void;
}

interface Search {
  readonly sinceMs: number;
  /** By occupant: those that nobody has left for yet. */
  seats?: Map<number, Forward>;
}

/**
 * Carries out the transfers of one open room:
 *
 * 1. A final tick has a pending transfer. Seats are reserved for it, and stored, at the destination.
 * 2. An entry tells the world, in which its people leave. Their profiles and forwards are stored with that tick.
 * 3. Only then are their clients told.
 *
 * A crash before 2 is stored leaves them here, and the transfer starts again. Its first seats lapse.
 */
export class RoomTransfers {
  /** By id. */
  readonly #searches = new Map<number, Search>();
  /** By token: those whose seats have just ended, until the room hands over their connections. */
  readonly #departures = new Map<
    string,
    { to: Forward; stored: Promise<boolean>; result?: Json }
  >();
  /** By claim: the server's address, as the seat's latest connection knows it. */
  readonly #servers = new WeakMap<object, string>();
  #seen: Transfers = NO_TRANSFERS;
  #closed = false;

  /** `changed` is called when the room has been given something to do. */
  constructor(
    private readonly where: TransferOrder["from"],
    private readonly room: Room,
    private readonly persister: RoomPersister,
    private readonly context: RoomContext,
    private readonly changed: () => void,
  ) {}

  get queuedAtMs(): RoomRecord["queuedAtMs"] {
    if (this.#searches.size === 0) return undefined;
    return Object.fromEntries([...this.#searches].map(([id, { sinceMs }]) => [id, sinceMs]));
  }

  get idle(): boolean {
    return this.#searches.size === 0;
  }

  admitted({ claim }: RoomClient, server: string): void {
    if (claim) this.#servers.set(claim, server);
  }

  /** Starts what is newly pending, and gives up what no longer is. */
  follow(transfers: Transfers, queuedAtMs: RoomRecord["queuedAtMs"] = {}): void {
    if (transfers === this.#seen) return;
    this.#seen = transfers;
    for (const [id, { seats }] of this.#searches) {
      if (transfers.pending.some((it) => it.id === id)) continue;
      this.#searches.delete(id);
      if (seats) this.context.transfers.unreserve([...seats.values()]);
    }
    for (const transfer of transfers.pending) {
      if (this.#searches.has(transfer.id)) continue;
      const search = { sinceMs: queuedAtMs[transfer.id] ?? this.context.dateMs() };
      this.#searches.set(transfer.id, search);
      // A party's place in a queue is to outlast a crash.
      if (transfer.to.queue !== undefined) void this.persister.sync();
      this.persister.recordChanged(false);
      // Not from inside this room's tick, as the destination may be a room of this server.
      queueMicrotask(() => this.#search(transfer, search));
    }
  }

  /** A tick is final. */
  note({ kicks, transfers }: Outcome, tick: number): void {
    for (const { occupant, transfer } of kicks) {
      const seats = this.#searches.get(transfer!)?.seats, to = seats?.get(occupant);
      const token = to && this.room.claims.find((it) => it.occupant === occupant)?.token;
      if (!token) continue;
      seats!.delete(occupant);
      const stored = this.forward(token, to, tick);
      this.#departures.set(token, { to, stored, result: transfers.closing?.result });
    }
    this.follow(transfers);
  }

  /** Stores, with `tick`, where a token's holder is to go. Says whether that was done. */
  forward(token: string, to: ForwardTarget, tick: number): Promise<boolean> {
    const { forwards } = this.context.storage;
    const { event, stored } = forwards.add({ ...this.where, token }, to);
    this.persister.bind(event, tick);
    this.persister.finished.then(() => forwards.settle(event.id, false));
    return stored;
  }

  /** The room has let go of a seat that a transfer took. */
  async departed(claim: SeatClaim, connection: Connection | undefined): Promise<void> {
    const departure = this.#departures.get(claim.token);
    this.#departures.delete(claim.token);
    const { result } = departure ?? {}, seat = { ...this.where, token: claim.token };
    if (result !== undefined) this.context.storage.forwards.keepResult(seat, result);
    if (!connection) return;
    if (!await departure?.stored) return closeWithError(connection, restarting());
    sendTransfer(connection, departure!.to, this.#servers.get(claim)!, result);
  }

  /** The room has stopped here. What is pending is kept for its record. */
  close(): void {
    this.#closed = true;
  }

  async #search({ id, occupants, to }: PendingTransfer, search: Search): Promise<void> {
    const { room, context: { clock, log, meters, storage, transfers } } = this;
    const { totals } = meters.game(this.where.game);
    const people = room.claims.filter(({ occupant }) => occupants.includes(occupant!));
    const waiter: Waiter = {
      wanted: () => !this.#closed && this.#searches.get(id) === search,
      present: () => people.every((it) => room.connectionOf(it)),
      progress(status) {
        for (const connection of people.flatMap((it) => room.connectionOf(it) ?? [])) {
          if (connection.backlog === 0) sendEvent(connection, { type: "queue", ...status });
        }
      },
    };
    let failure: TransferEntry["failure"];
    try {
      // Their clients could not be told until it is back.
      if (storage.writer.failing) {
        throw new Refusal("unavailable", "The server cannot store anything just now");
      }
      const order = {
        id: `${room.backend.instance}:${id}:${search.sinceMs}`,
        from: this.where,
        to,
        people,
        sinceMs: search.sinceMs,
      };
      const seats = people.length > 0 ? await transfers.reserve(order, waiter) : [];
      // After a restart, the same transfer is given the same seats.
      if (!waiter.wanted() && !this.#closed) transfers.unreserve(seats);
      search.seats = new Map(people.map(({ occupant }, at) => [occupant!, seats[at]]));
    } catch (error) {
      const { code, message } = refusalFor(error, log);
      failure = { code: isTransient(error) ? "unavailable" : code, message };
      await sleep(clock, FAILURE_PAUSE_MS);
    }
    if (!waiter.wanted()) return;
    totals[failure ? "transfersFailed" : "transfers"]++;
    if (failure && !room.backend.worldState!.rules.transferFailed) {
      log.warn("A transfer failed, and its game has no transferFailed", {
        ...this.where,
        code: failure.code,
        why: failure.message,
      });
    }
    room.backend.endTransfer!({ type: "transfer", id, ...failure && { failure } });
    this.changed();
  }
}
