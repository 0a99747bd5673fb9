import { randomId } from "../entropy.ts";
import { unavailable } from "../refusals.ts";
import { bestRoom, reserve, reserveInNew } from "../rooms/match.ts";
import { keyOf } from "../rooms/listing.ts";
import { ownLobby } from "../rooms/lobby.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Courier } from "../store/courier.ts";
import type { Answers } from "./calls.ts";
import type { Claims } from "./claims.ts";
import type { Membership } from "./membership.ts";
import type { Vouchers } from "./vouchers.ts";

/** Open rooms that one node lists for another. The store supplies the rest, without spectators. */
const LISTED_MAX = 2000;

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
    offer({ game, applicant, variation }) {
      const { room, rationed } = bestRoom(registry, registry.game(game), applicant, variation);
      return { freeSeats: room?.status.freeSeats ?? 0, rationed };
    },
    async reserve({ game: name, applicant, create, ...wish }) {
      const game = registry.game(name);
      if (create) {
        const id = randomId();
        return await take(name, id) ? reserveInNew(registry, game, id, applicant, wish) : undefined;
      }
      const { room } = bestRoom(registry, game, applicant, wish.variation);
      return room && reserve(room, applicant);
    },
    delivering: (eventIds) => eventIds.filter((id) => courier.has(id)),
  };
}
