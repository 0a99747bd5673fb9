import type { Game } from "../../arena/game.ts";
import type { Applicant } from "../../arena/room.ts";
import { Refusal } from "../../wire/connection.ts";
import type { WatchReason } from "../../wire/sim_events.ts";
import { randomId } from "../entropy.ts";
import { homesOf } from "../relay/open_relay.ts";
import { type Creation, type HostedRoom, standingRooms } from "./hosted_room.ts";
import type { Registry } from "./registry.ts";

/** A seat that is held for a short while. */
export interface Reservation {
  readonly room: string;
  readonly token: string;
}

/**
 * Reserves a seat in the fullest public room of a variation that will take the applicant, or in a
 * new one with their `options`. Throws a `Refusal` whose code is `address`, `cookie` or `full`.
 */
export async function match(
  registry: Registry,
  game: Game,
  applicant: Applicant,
  { variation, options, creator }: Pick<Creation, "variation" | "options" | "creator">,
): Promise<Reservation> {
  if (game.seats === 0) throw refusal("full");
  if (game["~rules"].requireCookie && !applicant.cookie) throw refusal("cookie");
  if (variation === 0) { for (const id of standingRooms(game)) await registry.find(game, id); }

  // Nobody is put in a room that another player runs unless the game has no other kind.
  const [host] = homesOf(game);
  let fullest: HostedRoom | undefined;
  let rationed = false;
  for (const room of registry.roomsOf(game)) {
    const { creation, status } = room;
    if (creation.private || creation.variation !== variation || status.freeSeats === 0) continue;
    if (creation.host !== host) continue;
    if (status.obstacle(applicant)) rationed = true;
    else if (!fullest || status.freeSeats < fullest.status.freeSeats) fullest = room;
  }
  if (fullest) return reserve(fullest, applicant);
  // Otherwise one address could open a room with every request.
  if (rationed) throw refusal("address");
  if (host === "player") {
    throw new Refusal("no_such_room", "No open room is being hosted: host one");
  }
  const creation = { id: randomId(), variation, options, private: false, host, creator };
  return reserve(registry.create(game, creation), applicant);
}

function reserve(room: HostedRoom, applicant: Applicant): Reservation {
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
