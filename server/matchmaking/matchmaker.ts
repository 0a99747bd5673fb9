import type { Game } from "../../arena/game/game.ts";
import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { unavailable } from "../base/refusals.ts";
import { standingRooms } from "../rooms/hosted_room.ts";
import { checkMayOpen, storedRooms } from "./local_rooms.ts";
import { keyOf } from "../rooms/listing.ts";
import type { Registry } from "../rooms/registry.ts";
import {
  isTransient,
  type NodeReservation,
  type RpcClient,
  type Ticket,
} from "../cluster/rpc_client.ts";
import type { OwnedRooms } from "../cluster/owned_rooms.ts";
import { RPC_BYTES_MAX } from "../store/directory.ts";
import type { Placement } from "../cluster/placement.ts";

/** Seekers who may wait for one game and variation. */
const QUEUE_MAX = 1000;
/** How long the node in charge has for a match, its queue included. */
const MATCH_MS = 5000;
/** A seeker who has queued for longer will be gone before a seat is found, and would waste it. */
const QUEUED_MS = 3500;
/** A seat can go, or a node fail, between the offer and the reservation. */
const ATTEMPTS = 3;
/** Seekers who go along with the one whose turn it is. */
const BEHIND_MAX = 31;
/** Of their JSON. Even at three bytes each, it leaves room in a question for the first seeker. */
const BEHIND_CHARACTERS_MAX = RPC_BYTES_MAX / 4;

interface Waiter extends Omit<PromiseWithResolvers<NodeReservation>, "promise"> {
  readonly ticket: Ticket;
  readonly deadlineMs: number;
}

export interface MatchmakerServices {
  readonly registry: Registry;
  readonly placement: Placement;
  readonly ownedRooms: OwnedRooms;
  readonly rpc: RpcClient;
  readonly clock: Clock;
}

/**
 * Matches across nodes by the rules of rooms/match.ts. Everyone who wants the same game and
 * variation goes through one node, in turns, so that people who ask at the same moment on different
 * nodes meet, and one address cannot open a room on each. A turn costs round trips to every node,
 * so it seats as many of the queue as it can.
 */
export class Matchmaker {
  readonly #services: MatchmakerServices;
  readonly #queues = new Map<string, Set<Waiter>>();

  constructor(services: MatchmakerServices) {
    this.#services = services;
  }

  /** Takes a seeker to the node in charge. Throws a `Refusal`. */
  seek(ticket: Ticket): Promise<NodeReservation> {
    const { placement, rpc } = this.#services;
    return persist(() => {
      const node = placement.leaderOf(ticket.game, `match ${ticket.variation}`);
      return node && rpc.ask(node, "match", ticket, MATCH_MS);
    });
  }

  /** Finds a seat, as the node in charge. Throws a `Refusal`. */
  serve(ticket: Ticket): Promise<NodeReservation> {
    const game = this.#services.registry.game(ticket.game);
    const name = `${ticket.game} ${ticket.variation}`;
    const queue = this.#queues.get(name) ?? new Set();
    if (queue.size >= QUEUE_MAX) throw crowded(`${QUEUE_MAX} people are already`);
    const { promise, resolve, reject } = Promise.withResolvers<NodeReservation>();
    queue.add({ ticket, deadlineMs: this.#services.clock.now() + QUEUED_MS, resolve, reject });
    if (!this.#queues.has(name)) {
      this.#queues.set(name, queue);
      void this.#drain(game, name, queue);
    }
    return promise;
  }

  /** Iterating a set takes in those who join it meanwhile, and passes over those who have left. */
  async #drain(game: Game, name: string, queue: Set<Waiter>): Promise<void> {
    for (const waiter of queue) {
      const { ticket, deadlineMs, resolve, reject } = waiter;
      if (this.#services.clock.now() > deadlineMs) reject(crowded("Too many people are"));
      else await persist(() => this.#place(game, ticket, queue)).then(resolve, reject);
      queue.delete(waiter);
    }
    this.#queues.delete(name);
  }

  /** Seats the seeker at the head of the queue, and takes out of it any who get seats with them. */
  async #place(
    game: Game,
    ticket: Ticket,
    queue: Set<Waiter>,
  ): Promise<NodeReservation | undefined> {
    const { registry, placement, ownedRooms, rpc } = this.#services;
    if (ticket.variation === 0) await this.#wake(game, standingRooms(game));
    let survey = await this.#survey(ticket);
    if (!survey.node && !survey.rationed) {
      const stored = await storedRooms(registry, game, ticket.variation);
      if (await this.#wake(game, stored, ownedRooms)) survey = await this.#survey(ticket);
    }
    if (!survey.node) checkMayOpen(game, survey.rationed);
    const node = survey.node ?? placement.choose(ticket.game);
    const waiters = behindHead(queue);
    const batch = { ...ticket, create: !survey.node, behind: waiters.map((it) => it.ticket) };
    const seating = await rpc.ask(node, "reserve", batch);
    if (!seating) return undefined;
    const { behind, ...first } = seating;
    for (const [at, seat] of behind.entries()) {
      if (!seat) continue;
      placement.addLoad(node, 1);
      queue.delete(waiters[at]);
      waiters[at].resolve({ ...seat, node });
    }
    return { ...first, node };
  }

  /** Has rooms opened, and says whether any was. Given `ownedRooms`, it skips those that have a node. */
  async #wake(game: Game, ids: readonly string[], ownedRooms?: OwnedRooms): Promise<boolean> {
    const woken = await Promise.allSettled(ids.map(async (id) => {
      if (await ownedRooms?.ownerOf(keyOf(game.schema.name, id))) return undefined;
      return await this.#services.placement.locate(game, id);
    }));
    return woken.some((it) => it.status === "fulfilled" && it.value !== undefined);
  }

  /** The node with the fullest room that will take the seeker. A silent node offers nothing. */
  async #survey(ticket: Ticket): Promise<{ node?: NodeReservation["node"]; rationed: boolean }> {
    const { placement, rpc } = this.#services;
    const { game, applicant: { address, cookie }, variation } = ticket;
    const brief = { game, variation, applicant: { address, cookie } };
    const asked = placement.serving(game).map((node) =>
      rpc.ask(node, "offer", brief).then((offer) => [{ ...offer, node }], () => [])
    );
    const offers = (await Promise.all(asked)).flat();
    const [best] = offers.filter((it) => it.freeSeats > 0).sort((a, b) =>
      a.freeSeats - b.freeSeats
    );
    return { node: best?.node, rationed: offers.some((it) => it.rationed) };
  }
}

function behindHead(queue: ReadonlySet<Waiter>): Waiter[] {
  let characters = 0;
  return queue.values().drop(1).take(BEHIND_MAX).toArray()
    .filter(({ ticket }) => (characters += JSON.stringify(ticket).length) <= BEHIND_CHARACTERS_MAX);
}

function crowded(who: string): Refusal {
  return new Refusal("rate_limited", `${who} waiting for a match: try again`, { retry: true });
}

async function persist(
  attempt: () => Promise<NodeReservation | undefined> | undefined,
): Promise<NodeReservation> {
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
