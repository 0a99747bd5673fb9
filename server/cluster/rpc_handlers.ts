import { randomId } from "../base/entropy.ts";
import { unavailable } from "../base/refusals.ts";
import { bestRoom, type Reservation, reserve, reserveInNew } from "../matchmaking/local_rooms.ts";
import { keyOf } from "../rooms/listing.ts";
import { ownLobby } from "../matchmaking/lobby.ts";
import type { Registry } from "../rooms/registry.ts";
import type { EventOutbox } from "../persistence/event_outbox.ts";
import type { RpcHandlers, Ticket, TicketBatch } from "./rpc_client.ts";
import type { OwnedRooms } from "./owned_rooms.ts";
import type { Membership } from "./membership.ts";
import type { ForwardedAuth } from "./forwarded_auth.ts";

/** Open rooms that one node lists for another. The store supplies the rest, without spectators. */
const LISTED_MAX = 2000;
/** Rooms that one party may open, so that a crowd is spread over the nodes. */
const PARTY_ROOMS_MAX = 4;

export interface AnswerServices {
  readonly registry: Registry;
  readonly outbox: EventOutbox;
  readonly ownedRooms: OwnedRooms;
  readonly membership: Membership;
  readonly forwardedAuth: ForwardedAuth;
}

/** How a node answers for its own rooms. */
export function localHandlers(services: AnswerServices): Omit<RpcHandlers, "match"> {
  const { registry, outbox, ownedRooms, membership, forwardedAuth } = services;
  const own = ownLobby(registry);

  async function take(game: string, id: string): Promise<boolean> {
    if (!membership.held || registry.closed) throw unavailable();
    // The membership reports a failing directory.
    return await ownedRooms.take(keyOf(game, id)).catch(() => Promise.reject(unavailable()));
  }

  async function seatInNew(ticket: Ticket): Promise<Reservation | undefined> {
    const id = randomId();
    if (!await take(ticket.game, id)) return undefined;
    return reserveInNew(registry, registry.game(ticket.game), id, ticket.applicant, ticket);
  }

  function roomFor({ game, applicant, variation }: Ticket): ReturnType<typeof bestRoom> {
    return bestRoom(registry, registry.game(game), applicant, variation);
  }

  /**
   * Seats those for whom the first seeker's survey holds too: in that seeker's room, or in any if
   * no other node had one. Whoever is left out gets a turn of their own, and hears why then.
   */
  async function seatBehind(
    batch: TicketBatch,
    first: Reservation,
  ): Promise<(Reservation | null)[]> {
    const seats: (Reservation | null)[] = [];
    let opened = 1;
    try {
      for (const ticket of batch.behind) {
        const { room, rationed } = roomFor(ticket);
        if (room && (batch.create || room.creation.id === first.room)) {
          seats.push(reserve(room, ticket.applicant));
        } else if (batch.create && !rationed && opened++ < PARTY_ROOMS_MAX) {
          seats.push(await seatInNew(ticket) ?? null);
        } else seats.push(null);
      }
    } catch {
      // The seats that are already reserved must still reach their seekers.
    }
    return seats;
  }

  return {
    greet: () => membership.refresh().catch(() => {}),
    async open({ game: name, id }) {
      const game = registry.game(name);
      if (!await take(name, id)) return "taken";
      const room = await registry.find(game, id);
      return !room ? "absent" : room.creation.private ? "private" : "public";
    },
    vouch: ({ digest, data }) => forwardedAuth.keep(digest, data),
    command: ({ game, id, name, data }) => own.command(registry.game(game), id, name, data),
    list: () => registry.listOpen().slice(0, LISTED_MAX),
    offer(ticket) {
      const { room, rationed } = roomFor(ticket);
      return { freeSeats: room?.status.freeSeats ?? 0, rationed };
    },
    async reserve(batch) {
      const room = batch.create ? undefined : roomFor(batch).room;
      const first = batch.create ? await seatInNew(batch) : room && reserve(room, batch.applicant);
      return first && { ...first, behind: await seatBehind(batch, first) };
    },
    delivering: (eventIds) => eventIds.filter((id) => outbox.has(id)),
  };
}
