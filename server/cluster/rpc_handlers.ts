import { randomId } from "../base/entropy.ts";
import { unavailable } from "../base/refusals.ts";
import { bestRoom, type Reservation, reserve, reserveInNew } from "../matchmaking/local_rooms.ts";
import { keyOf } from "../rooms/listing.ts";
import { ownLobby } from "../matchmaking/lobby.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Courier } from "../persistence/event_outbox.ts";
import type { Answers, Party, Seeker } from "./rpc_client.ts";
import type { Claims } from "./owned_rooms.ts";
import type { Membership } from "./membership.ts";
import type { Vouchers } from "./forwarded_auth.ts";

/** Open rooms that one node lists for another. The store supplies the rest, without spectators. */
const LISTED_MAX = 2000;
/** Rooms that one party may open, so that a crowd is spread over the nodes. */
const PARTY_ROOMS_MAX = 4;

export interface AnswerServices {
  readonly registry: Registry;
  readonly courier: Courier;
  readonly claims: Claims;
  readonly membership: Membership;
  readonly vouchers: Vouchers;
}

/** How a node answers for its own rooms. */
export function localAnswers(services: AnswerServices): Omit<Answers, "match"> {
  const { registry, courier, claims, membership, vouchers } = services;
  const own = ownLobby(registry);

  async function take(game: string, id: string): Promise<boolean> {
    if (!membership.held || registry.closed) throw unavailable();
    // The membership reports a failing directory.
    return await claims.take(keyOf(game, id)).catch(() => Promise.reject(unavailable()));
  }

  async function seatInNew(seeker: Seeker): Promise<Reservation | undefined> {
    const id = randomId();
    if (!await take(seeker.game, id)) return undefined;
    return reserveInNew(registry, registry.game(seeker.game), id, seeker.applicant, seeker);
  }

  function roomFor({ game, applicant, variation }: Seeker): ReturnType<typeof bestRoom> {
    return bestRoom(registry, registry.game(game), applicant, variation);
  }

  /**
   * Seats those for whom the first seeker's survey holds too: in that seeker's room, or in any if
   * no other node had one. Whoever is left out gets a turn of their own, and hears why then.
   */
  async function seatBehind(party: Party, first: Reservation): Promise<(Reservation | null)[]> {
    const seats: (Reservation | null)[] = [];
    let opened = 1;
    try {
      for (const seeker of party.behind) {
        const { room, rationed } = roomFor(seeker);
        if (room && (party.create || room.creation.id === first.room)) {
          seats.push(reserve(room, seeker.applicant));
        } else if (party.create && !rationed && opened++ < PARTY_ROOMS_MAX) {
          seats.push(await seatInNew(seeker) ?? null);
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
    vouch: ({ digest, data }) => vouchers.keep(digest, data),
    command: ({ game, id, name, data }) => own.command(registry.game(game), id, name, data),
    list: () => registry.listOpen().slice(0, LISTED_MAX),
    offer(seeker) {
      const { room, rationed } = roomFor(seeker);
      return { freeSeats: room?.status.freeSeats ?? 0, rationed };
    },
    async reserve(party) {
      const room = party.create ? undefined : roomFor(party).room;
      const first = party.create ? await seatInNew(party) : room && reserve(room, party.applicant);
      return first && { ...first, behind: await seatBehind(party, first) };
    },
    delivering: (eventIds) => eventIds.filter((id) => courier.has(id)),
  };
}
