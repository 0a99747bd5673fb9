/**
 * How rules send people to other rooms, and how a game matches them by rating. Nothing here exists at run time.
 *
 * @module
 */
import type { Json, JsonObject } from "../../wire/json.ts";
import type { Values } from "../../wire/schema/fields.ts";
import type { Options, Schema } from "../../wire/schema/schema_types.ts";
import type { Player } from "./game_types.ts";

/** Where `world.transfer` sends people. With none of `room`, `private` and `queue`, it is a public room with space for all. */
export interface Destination {
  /** The game's name. This room's own by default. */
  readonly game?: string;
  /** This room, which is made if it is not there. */
  readonly room?: string;
  /** Makes a new room, or the `room` that is named, private. */
  readonly private?: boolean;
  /** One of that game's `queues`. They wait in this room, as one party, until it has a match for them. */
  readonly queue?: string;
  /** For a new room, and for that game's `matchBy`. */
  readonly options?: JsonObject;
  /** For a new room, or a public one. */
  readonly variation?: number;
  /** What the other room's rules get as `arrival.data`: up to 4,096 characters of JSON. */
  readonly data?: Json;
}

/** How a person who was sent here came. No client can forge it. */
export interface Arrival {
  /** The room that transferred them, unless they went into a queue by themselves. */
  readonly from: { readonly game: string; readonly room: string } | null;
  /** The queue that matched them, if one did. */
  readonly queue: string | null;
  /** What the transfer carried. */
  readonly data: Json;
}

/** A transfer that moved nobody. */
export interface TransferFailure<S extends Schema = Schema> {
  /** Those of its people who are still here. */
  readonly players: readonly Player<S>[];
  /** What `world.transfer` was given. */
  readonly to: Destination;
  /** Such as `full`, `locked`, `cancelled`, `party_changed` or `queue_timeout`. */
  readonly code: string;
  /** The same, in words. */
  readonly message: string;
}

/** One of a game's `queues`. A seat's team is `player.id % teams`. */
export interface QueueDefinition<S extends Schema = Schema> {
  /** How many sides a match has. */
  teams: number;
  /** How many play on each, which is also the largest party. */
  size: number;
  /** A person's skill, read once as they enter the queue. Without it, people are matched as they come. */
  rating?(
    profile: Readonly<Values<S["~types"]["profile"]>>,
    data: S["~types"]["playerData"] | null,
  ): number;
  /** How far apart a match's ratings may be: `start` (100), and `perSecond` (10) more as its first party waits, up to `max`. */
  window?: { start?: number; perSecond?: number; max?: number };
  /** The options that players choose, and in which a match must agree, such as a region. */
  matchBy?: readonly (keyof Options<S> & string)[];
  /** The other options of its rooms. */
  options?: Partial<Options<S>>;
  /** After this wait, a match starts with whoever is there, and bots in the other seats. */
  botsAfterMs?: number;
  /** After this wait, a party gets `queue_timeout`. 600,000 by default. */
  timeoutMs?: number;
}
