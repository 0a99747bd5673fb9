/**
 * The matching policy, for one node or many: the fullest public room, of the variation and options asked for, that will take
 * the player; or else a stored one; or else a new one with their `options`. Tickets and batches pass
 * between nodes as JSON, so their keys never change.
 *
 * @module
 */
import { type Game, standingRooms } from "../../arena/game/game.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import { isTransient, unavailable } from "../base/refusals.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { RoomSpec } from "../rooms/room_types.ts";
import type { Registry } from "../rooms/registry.ts";
import { RPC_BYTES_MAX } from "../store/directory.ts";
import type { JsonObject } from "../../wire/json.ts";
import { cookieNeeded } from "../../arena/room/roster.ts";
import { readOptions } from "../../arena/room/open_room.ts";

/** Tickets that may wait for one game, variation and choice of options. */
const QUEUE_MAX = 1000;
/** A player who has queued for longer will be gone before a seat is found, and would waste it. */
const QUEUED_MS = 3500;
/** A seat can go, or a node fail, between the offer and the reservation. */
const ATTEMPTS = 3;
/** Tickets that go along with the one at the head of the queue. */
const BEHIND_MAX = 31;
/** Of their JSON. Even at three bytes each, it leaves room in a call for the first ticket. */
const BEHIND_CHARACTERS_MAX = RPC_BYTES_MAX / 4;
/** Stored rooms that one match may have loaded. */
const STORED_MAX = 4;
const STORED_BY_OPTIONS_MAX = 32;

/** A request for a match. */
export interface Ticket extends Pick<RoomSpec, "variation" | "options" | "creator"> {
  readonly game: string;
  readonly applicant: SeatRequest;
  /** Those of its options that the game matches by, as a room would have them. */
  readonly wanted?: JsonObject;
}

/** The ticket at the head of a queue, with the next few. */
export interface TicketBatch extends Ticket {
  /** No node has a room with a free seat, so this one is to make rooms. */
  readonly create: boolean;
  readonly behind: readonly Ticket[];
}

/** What one node could give a ticket. */
export interface Offer {
  /** In the room that it would get, or 0 if there is none. */
  readonly freeSeats: number;
  /** Whether `seatsPerAddress` keeps it out of some room. */
  readonly rationed: boolean;
  /** Whether the person already has a seat in that room, which then comes before any other. */
  readonly returning?: boolean;
}

/** A seat that is held for a short while. */
export interface Reservation {
  readonly room: string;
  readonly token: string;
}

/** The seat of a batch's first ticket, and of those behind it that got one. */
export interface BatchReservation extends Reservation {
  readonly behind: readonly (Reservation | null)[];
}

/** Where the rooms are: on this server, or on the nodes of a cluster. */
export interface MatchNodes<Node> {
  /** Has a standing or stored room opened, and says whether it may now have a seat to offer. */
  open(game: Game, id: string, stored: boolean): Promise<boolean>;
  offers(ticket: Ticket): Promise<(Offer & { node: Node })[]>;
  /** The node for a new room. */
  choose(game: string): Node;
  /** Gives nothing if the room that was offered has gone. */
  reserve(batch: TicketBatch, node: Node): Promise<BatchReservation | undefined>;
}

export type NodeReservation<Node> = Reservation & { readonly node: Node };

interface Waiter<Node> extends Omit<PromiseWithResolvers<NodeReservation<Node>>, "promise"> {
  readonly ticket: Ticket;
  readonly deadlineMs: number;
}

/**
 * Takes the tickets for one game and variation in turn, so that people who ask at the same moment
 * meet, and one address cannot open several rooms. In a cluster a turn costs round trips to every
 * node, so it seats as many of the queue as it can.
 */
export class Matchmaker<Node> {
  readonly #queues = new Map<string, Set<Waiter<Node>>>();

  constructor(
    readonly registry: Registry,
    readonly nodes: MatchNodes<Node>,
    readonly clock: Clock,
  ) {}

  /** Reserves a seat. Throws a `Refusal`. */
  match(ticket: Ticket): Promise<NodeReservation<Node>> {
    const game = this.registry.game(ticket.game);

    const name = JSON.stringify([ticket.game, ticket.variation, ticket.wanted]);
    const queue = this.#queues.get(name) ?? new Set();
    if (queue.size >= QUEUE_MAX) throw crowded(`${QUEUE_MAX} people are already`);
    const { promise, resolve, reject } = Promise.withResolvers<NodeReservation<Node>>();
    queue.add({ ticket, deadlineMs: this.clock.now() + QUEUED_MS, resolve, reject });
    if (!this.#queues.has(name)) {
      this.#queues.set(name, queue);
      void this.#drain(game, name, queue);
    }
    return promise;
  }

  /** Iterating a set takes in those who join it meanwhile, and passes over those who have left. */
  async #drain(game: Game, name: string, queue: Set<Waiter<Node>>): Promise<void> {
    for (const waiter of queue) {
      const { ticket, deadlineMs, resolve, reject } = waiter;
      if (this.clock.now() > deadlineMs) reject(crowded("Too many people are"));
      else await retryMatch(() => this.#place(game, ticket, queue)).then(resolve, reject);
      queue.delete(waiter);
    }
    this.#queues.delete(name);
  }

  /** Seats the ticket at the head of the queue, and takes out any that get seats with it. */
  async #place(
    game: Game,
    ticket: Ticket,
    queue: Set<Waiter<Node>>,
  ): Promise<NodeReservation<Node> | undefined> {
    const { nodes } = this;
    const standing = ticket.variation === 0 ? standingRooms(game) : [];
    await Promise.all(standing.map((id) => nodes.open(game, id, false)));
    let offers = await nodes.offers(ticket);
    const isNone = (): boolean =>
      offers.every((it) => it.freeSeats === 0 && !it.rationed && !it.returning);
    for (const rooms of isNone() ? await this.#storedBatches(game, ticket) : []) {
      // One that cannot be loaded has said why in the log.
      const opening = rooms.map((room) => nodes.open(game, room, true).catch(() => false));
      if ((await Promise.all(opening)).includes(true)) offers = await nodes.offers(ticket);
      if (!isNone()) break;
    }
    const best = offers.find((it) => it.returning) ?? fullestFirst(offers)[0];
    // Otherwise one address could open a room with every request.
    if (!best && offers.some((it) => it.rationed)) throw noSeat("address");
    if (!best && hostKindsOf(game)[0] === "player") {
      throw new Refusal("no_such_room", "No open room is being hosted: host one");
    }
    if (!best && game["~rules"].createdBy === "server") throw notForClients(game);
    const node = best ? best.node : nodes.choose(ticket.game);
    let characters = 0;
    const waiters = queue.values().drop(1).take(BEHIND_MAX).toArray()
      .filter((it) => (characters += JSON.stringify(it.ticket).length) <= BEHIND_CHARACTERS_MAX);
    const batch = { ...ticket, create: !best, behind: waiters.map((it) => it.ticket) };
    const seats = await nodes.reserve(batch, node);
    for (const [at, seat] of seats?.behind.entries() ?? []) {
      if (!seat) continue;
      queue.delete(waiters[at]);
      waiters[at].resolve({ ...seat, node });
    }
    return seats && { room: seats.room, token: seats.token, node };
  }

  /**
   * The stored rooms to try, fullest first, a few at a time. Only an open room knows its options, so a
   * ticket that wants some tries more. A player's room is no use without its host.
   */
  async #storedBatches(game: Game, { variation, wanted }: Ticket): Promise<string[][]> {
    const stored = (await this.registry.stored(game)).filter((it) =>
      it.variation === variation && it.host === "server"
    );
    const ids = fullestFirst(stored).slice(0, wanted ? STORED_BY_OPTIONS_MAX : STORED_MAX).map((
      { room },
    ) => room);
    return [...Map.groupBy(ids, (_, at) => Math.floor(at / STORED_MAX)).values()];
  }
}

/** Those with a free seat. Equals keep their order. */
function fullestFirst<T extends { freeSeats: number }>(list: readonly T[]): T[] {
  return list.filter((it) => it.freeSeats > 0).sort((a, b) => a.freeSeats - b.freeSeats);
}

/** Tries again after an attempt that gives nothing, or that a node could not serve just then. */
export async function retryMatch<T>(attempt: () => Promise<T | undefined> | undefined): Promise<T> {
  for (let count = 0; count < ATTEMPTS; count++) {
    try {
      const placed = await attempt();
      if (placed) return placed;
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
  }
  throw unavailable();
}

/** The options that a match must share with a request. Throws a `Refusal` if any that it gives is bad. */
export function wantedBy(game: Game, given: JsonObject = {}): JsonObject | undefined {
  const { matchBy } = game["~rules"];
  if (!matchBy) return undefined;
  const options = readOptions(game, given);
  const asked = matchBy.filter((name) => given[name] !== undefined);
  return Object.fromEntries(asked.map((name) => [name, options[name]]));
}

export function notForClients({ schema }: Game): Refusal {
  return new Refusal(
    "no_such_room",
    `No such room is open, and only the server makes rooms of ${schema.name}`,
  );
}

function crowded(who: string): Refusal {
  return new Refusal("rate_limited", `${who} waiting for a match: try again`, { retry: true });
}

export function noSeat(why: WatchReason): Refusal {
  if (why === "cookie") return cookieNeeded();
  if (why === "address") {
    return new Refusal(why, "Your address already holds as many seats as it may in each open room");
  }
  return new Refusal(why, "This game has no seat to give");
}
