import type { Game } from "../../arena/game/game.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import { randomId } from "../base/entropy.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import { type HostedRoom, type RoomSpec, standingRooms } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";

/** A seat that is held for a short while. */
export interface Reservation {
  readonly room: string;
  readonly token: string;
}

/** What someone who wants a match asks for, and who they are to the limits. */
export type MatchCriteria = Pick<RoomSpec, "variation" | "options" | "creator">;

/** Stored rooms that one match may have loaded. */
const STORED_MAX = 4;

/**
 * Reserves a seat in the fullest public room of a variation that will take the applicant: an open
 * one, or else a stored one, or else a new one with their `options`. Throws a `Refusal` whose code
 * is `address`, `cookie` or `full`.
 */
export async function match(
  registry: Registry,
  game: Game,
  applicant: SeatRequest,
  criteria: MatchCriteria,
): Promise<Reservation> {
  const { variation } = criteria;
  checkSeeker(game, applicant);
  if (variation === 0) { for (const id of standingRooms(game)) await registry.find(game, id); }
  let best = bestRoom(registry, game, applicant, variation);
  if (!best.room && !best.rationed) {
    const stored = await storedRooms(registry, game, variation);
    // One that cannot be loaded has said why in the log.
    await Promise.allSettled(stored.map((id) => registry.find(game, id)));
    best = bestRoom(registry, game, applicant, variation);
  }
  if (best.room) return reserve(best.room, applicant);
  checkMayOpen(game, best.rationed);
  return reserveInNew(registry, game, randomId(), applicant, criteria);
}

/** Throws a `Refusal` if no room of the game could seat the applicant. */
export function checkSeeker(game: Game, applicant: SeatRequest): void {
  if (game.seats === 0) throw refusal("full");
  if (game["~rules"].requireCookie && !applicant.cookie) throw refusal("cookie");
}

/** The fullest open room that would seat the applicant, and whether their ration rules any out. */
export function bestRoom(
  registry: Registry,
  game: Game,
  applicant: SeatRequest,
  variation: number,
): { room: HostedRoom | undefined; rationed: boolean } {
  // Nobody is put in a room that another player runs unless the game has no other kind.
  const [host] = hostKindsOf(game);
  let fullest: HostedRoom | undefined;
  let rationed = false;
  for (const room of registry.roomsOf(game)) {
    const { creation, status } = room;
    if (creation.private || creation.variation !== variation || status.freeSeats === 0) continue;
    if (creation.host !== host) continue;
    if (status.whyNoSeat(applicant)) rationed = true;
    else if (!fullest || status.freeSeats < fullest.status.freeSeats) fullest = room;
  }
  return { room: fullest, rationed };
}

/** The fullest few stored rooms with a free seat. A player's room is no use without its host. */
export async function storedRooms(
  registry: Registry,
  game: Game,
  variation: number,
): Promise<string[]> {
  return (await registry.stored(game))
    .filter((it) => it.variation === variation && it.host === "server" && it.freeSeats > 0)
    .sort((a, b) => a.freeSeats - b.freeSeats)
    .slice(0, STORED_MAX)
    .map(({ room }) => room);
}

/** Throws a `Refusal` unless a match that found no room may make one. */
export function checkMayOpen(game: Game, rationed: boolean): void {
  // Otherwise one address could open a room with every request.
  if (rationed) throw refusal("address");
  if (hostKindsOf(game)[0] === "player") {
    throw new Refusal("no_such_room", "No open room is being hosted: host one");
  }
}

/** Makes a public room, whose id no other can have, and reserves a seat in it. */
export function reserveInNew(
  registry: Registry,
  game: Game,
  id: string,
  applicant: SeatRequest,
  { variation, options, creator }: MatchCriteria,
): Reservation {
  const creation = { id, variation, options, private: false, host: "server", creator } as const;
  return reserve(registry.create(game, creation), applicant);
}

/** Reserves a seat in a room. Throws a `Refusal`. */
export function reserve(room: HostedRoom, applicant: SeatRequest): Reservation {
  const outcome = room.reserve(applicant);
  if ("why" in outcome) throw refusal(outcome.why);
  return { room: room.creation.id, token: outcome.token };
}

function refusal(why: WatchReason): Refusal {
  if (why === "cookie") {
    return new Refusal(why, "A seat in this game needs the session cookie: POST /api/session");
  }
  if (why === "address") {
    return new Refusal(why, "Your address already holds as many seats as it may in each open room");
  }
  return new Refusal(why, "This game has no seat to give");
}
