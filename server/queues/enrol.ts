import type { Data } from "../../wire/schema/codec.ts";
import type { Game } from "../../arena/game/game.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { QueueDefinition } from "../../arena/game/travel_types.ts";
import { type QueueMember, queueOf } from "./queue_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import { readOptions } from "../../arena/room/open_room.ts";
import { show } from "../../wire/errors.ts";
import { creatorOf, type RoomContext } from "../rooms/room_types.ts";

/** An account's profile in a game that has one, as it is now. */
export type ProfileReader = (account: string, game: Game) => Promise<Data>;

/** A group that is to enter a queue. */
export interface Enrolment {
  /** Unique to this wait. */
  readonly id: string;
  readonly queue: string;
  readonly options: JsonObject | undefined;
  readonly sinceMs: number;
  /** Each with the network that they count against. */
  readonly people: readonly SeatRequest[];
}

/** Makes a party's members, with their ratings. Throws a `Refusal`. */
export async function enrol(
  game: Game,
  { id, queue, options: given, sinceMs, people }: Enrolment,
  readProfile: ProfileReader,
  context: RoomContext,
): Promise<QueueMember[]> {
  const definition = queueOf(game, queue), { size, matchBy = [] } = definition;
  if (people.length > size) {
    throw new Refusal(
      "party_too_large",
      `A party in ${queue} may have ${size} at most, but this has ${people.length}`,
    );
  }
  const chosen = readOptions(game, given);
  const fixed = Object.keys(given ?? {}).find((name) =>
    given![name] !== undefined && !matchBy.includes(name)
  );
  if (fixed) {
    throw new Refusal(
      "bad_message",
      `In the queue ${queue}, the option ${fixed} is not the players' to choose`,
    );
  }
  const creator = creatorOf(people);
  if (creator && game.schema["~layout"].slow) context.quotas.slowRoomBy(creator);
  const options = Object.fromEntries(matchBy.map((name) => [name, chosen[name]]));
  return await Promise.all(people.map(async (person, at) => ({
    id: `${id}:${at}`,
    game: game.schema.name,
    queue,
    party: id,
    partySize: people.length,
    options,
    sinceMs,
    address: person.address,
    rating: await ratingOf(game, definition, person, readProfile, context),
    // The queue itself keeps addresses apart.
    seat: {
      ...person,
      address: null,
      arrival: { from: null, data: null, ...person.arrival, queue },
    },
  })));
}

async function ratingOf(
  game: Game,
  { rating }: QueueDefinition,
  { account, data = null }: SeatRequest,
  readProfile: ProfileReader,
  { watchdog, log }: Runtime,
): Promise<number> {
  if (!rating) return 0;
  const layout = game.schema["~layout"].profile;
  const profile = layout && account !== undefined
    ? await readProfile(account, game)
    : layout?.codec.initial ?? {};
  try {
    let value: unknown;
    const stopped = watchdog.run(() => value = rating(profile as never, data));
    if (Number.isFinite(value)) return value as number;
    throw stopped ?? new TypeError(`rating must return a finite number, not ${show(value)}`);
  } catch (error) {
    log.error("A queue's rating failed", { game: game.schema.name, error });
    throw new Refusal("room_failed", "The game could not work out your rating");
  }
}
