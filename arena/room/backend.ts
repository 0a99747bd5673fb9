/**
 * The line between who is in a room and what runs in it. A `Room` owns tokens, addresses and wall
 * time; a venue owns the game. The `Arena` is one venue, and a relay to a player's browser is
 * the other.
 *
 * @module
 */
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import type { Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { Json } from "../../wire/json.ts";
import type { Format, WatchReason, You } from "../../wire/protocol/sim_events.ts";

/** Who is looking through a connection: a seat's holder, or a spectator and why. */
export type ViewerIdentity =
  & { readonly format: Format; readonly canHost?: boolean; readonly brief?: boolean }
  & ({ readonly you: You; readonly why?: undefined } | {
    readonly you: null;
    readonly why: WatchReason;
  });

/** A person with a seat, as the game knows them. */
export interface Person {
  readonly player: number;
  readonly name: string;
  readonly data: Json;
}

/** A connection's place in a venue. */
export interface Attachment {
  /** Whether the connection now carries the whole room, as a player host's does. */
  readonly hosting?: boolean;
  receive(message: ClientMessage | Uint8Array, nowMs: number): void;
  /** Called once, after which nothing more is received. */
  detach(): void;
}

/** What a room asks of whatever runs its game. No method throws for a fault in the game. */
export interface RoomBackend {
  readonly seats: number;
  readonly locked: boolean;
  readonly tick: number;
  /** The fingerprint of the game's schema, where it is known. */
  readonly fingerprint: string | undefined;
  /** When `advance` is next needed: `-Infinity` for at once, `Infinity` for never. */
  readonly wakeAtMs: number;
  /** A person takes a seat, from its bot if it has one. */
  seat(player: number, name: string, data: Json): void;
  /** The person in a seat is gone for good. */
  unseat(player: number): void;
  /** After a restore: seats and unseats until exactly these people hold seats. */
  reseat(people: readonly Person[]): void;
  /** Gives the game one of its commands. Throws if it cannot be taken. */
  command(name: string, data?: unknown): void;
  /** Starts sending to a connection, `hello` first. A seat has at most one at a time. */
  attach(connection: Connection, identity: ViewerIdentity): Attachment;
  /** Runs at most one tick, so that a room which has fallen behind takes turns with the others. */
  advance(nowMs: number): void;
  /** Ends the game from outside. The venue reports `ended` before this returns. */
  close(): void;
}

/** What a venue tells its room. */
export interface BackendListener {
  /** The game has emptied a person's seat. */
  kicked(player: number, reason: string): void;
  /** The game is over, by its own choice, the room's or a fault. Viewers are to be told `why`. */
  ended(why: Refusal): void;
}
