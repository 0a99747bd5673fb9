/**
 * A queue is kept in memory by one node, and can be lost at any time. The node that each person is
 * connected to tells it of them, and tells it again if it has forgotten. These pass between nodes as JSON.
 *
 * @module
 */
import type { Forward } from "../persistence/forwards.ts";
import type { Game } from "../../arena/game/game.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { QueueDefinition } from "../../arena/game/travel_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import { show } from "../../wire/errors.ts";

/** What a queue knows of a person besides their seat. A match that does not start gives it back. */
export type Standing = {
  /** The same for all who are to be on one team. */
  readonly party: string;
  readonly partySize: number;
  readonly rating: number;
  /** The options that the queue matches by. */
  readonly options: JsonObject;
  /** The Unix time at which they entered it. */
  readonly sinceMs: number;
  /** The network that they count against, if any. */
  readonly address: string | null;
};

/** One person in a queue. */
export interface QueueMember extends Standing {
  /** Each id is matched at most once. */
  readonly id: string;
  readonly game: string;
  readonly queue: string;
  readonly seat: SeatRequest;
}

/** What one node has to tell a queue. */
export interface QueueCall {
  readonly game: string;
  readonly queue: string;
  /** A node takes a new name whenever it is unsure what the queue has heard, and starts again. */
  readonly caller: string;
  readonly first: boolean;
  readonly add: readonly QueueMember[];
  readonly remove: readonly string[];
}

export type QueueResult = Forward | { readonly code: string; readonly message: string };

/** `null` if the queue does not know the caller. */
export type QueueAnswer = {
  /** How many people it has. */
  readonly waiting: number;
  /** By member: those of the caller's that it has finished with. */
  readonly results: readonly (readonly [id: string, result: QueueResult])[];
} | null;

/** Throws a `Refusal` if the game has no such queue. */
export function queueOf(
  { schema, "~rules": { queues = {} } }: Game,
  name: string,
): QueueDefinition {
  if (Object.hasOwn(queues, name)) return queues[name];
  const known = Object.keys(queues).join(", ") || "none";
  throw new Refusal("unknown_queue", `${schema.name} has no queue ${show(name)}; it has ${known}`);
}
