import type { Game } from "../../arena/game/game.ts";
import { randomId } from "../base/secrets.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";
import {
  type BatchReservation,
  type MatchNodes,
  noSeat,
  type Offer,
  type Reservation,
  type Ticket,
  type TicketBatch,
} from "./matchmaker.ts";

/** Rooms that one batch may open, so that a crowd is spread over a cluster's nodes. */
const BATCH_ROOMS_MAX = 4;

/** The seats that this server's own rooms can give a match. */
export class LocalRooms implements MatchNodes<null> {
  /** In a cluster, `claim` makes a new room's id this node's, and says whether it could. */
  constructor(
    readonly registry: Registry,
    readonly claim?: (game: string, id: string) => Promise<boolean>,
  ) {}

  async open(game: Game, id: string): Promise<boolean> {
    return await this.registry.find(game, id) !== undefined;
  }

  offer(ticket: Ticket): Offer {
    const { room, rationed } = this.#fullest(ticket);
    return {
      freeSeats: room?.status.freeSeats ?? 0,
      rationed,
      returning: room?.status.knows(ticket.applicant),
    };
  }

  offers(ticket: Ticket): Promise<(Offer & { node: null })[]> {
    return Promise.resolve([{ ...this.offer(ticket), node: null }]);
  }

  choose(): null {
    return null;
  }

  async reserve(batch: TicketBatch): Promise<BatchReservation | undefined> {
    const room = batch.create ? undefined : this.#fullest(batch).room;
    const first = batch.create ? await this.#reserveInNew(batch) : room && reserveIn(room, batch);
    return first && { ...first, behind: await this.#reserveBehind(batch, first) };
  }

  /**
   * Seats the rest of a batch in the first ticket's room, or in any room here if no other node made an
   * offer. Whoever is left out gets a turn of their own, and hears why then.
   */
  async #reserveBehind(batch: TicketBatch, first: Reservation): Promise<(Reservation | null)[]> {
    const seats: (Reservation | null)[] = [];
    let opened = 1;
    try {
      for (const ticket of batch.behind) {
        const { room, rationed } = this.#fullest(ticket);
        if (room && (batch.create || room.creation.id === first.room)) {
          seats.push(reserveIn(room, ticket));
        } else if (batch.create && !rationed && opened++ < BATCH_ROOMS_MAX) {
          seats.push(await this.#reserveInNew(ticket) ?? null);
        } else seats.push(null);
      }
    } catch {
      // The seats that are already reserved must still reach their players.
    }
    return seats;
  }

  async #reserveInNew(ticket: Ticket): Promise<Reservation | undefined> {
    const { game, variation, options, creator } = ticket;
    const id = randomId();
    if (await this.claim?.(game, id) === false) return undefined;
    const spec = { id, variation, options, private: false, host: "server", creator } as const;
    return reserveIn(this.registry.create(this.registry.game(game), spec), ticket);
  }

  /** The fullest open room that would seat a ticket, and whether its address rules any out. */
  #fullest(ticket: Ticket): { room: HostedRoom | undefined; rationed: boolean } {
    const game = this.registry.game(ticket.game);
    // Nobody is put in a room that another player runs unless the game has no other kind.
    const [host] = hostKindsOf(game);
    let fullest: HostedRoom | undefined;
    let rationed = false;
    for (const room of this.registry.roomsOf(game)) {
      const { creation, status } = room;
      if (room.suspect || creation.private || creation.variation !== ticket.variation) continue;
      if (creation.host !== host || !room.hasOptions(ticket.wanted)) continue;
      // A person may have many slow games, and asks for a match to start another.
      const isUnderWay = game.schema["~layout"].slow && status.freeSeats === 0;
      if (!isUnderWay && status.knows(ticket.applicant)) return { room, rationed };
      if (status.freeSeats === 0) continue;
      if (status.whyNoSeat(ticket.applicant)) rationed = true;
      else if (!fullest || status.freeSeats < fullest.status.freeSeats) fullest = room;
    }
    return { room: fullest, rationed };
  }
}

function reserveIn(room: HostedRoom, { applicant }: Ticket): Reservation {
  const outcome = room.reserve(applicant);
  if ("why" in outcome) throw noSeat(outcome.why);
  return { room: room.creation.id, token: outcome.token };
}
