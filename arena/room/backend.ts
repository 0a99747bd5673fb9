/**
 * The line between who is in a room and what runs in it. A `Room` owns tokens, addresses and wall
 * time; its backend owns the game. The `Arena` is one backend, and a relay to a player's browser is
 * the other.
 *
 * @module
 */
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { Format, WatchReason, You } from "../../wire/protocol/sim_events.ts";
import type { Checkpoint } from "../save/checkpoint.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { Person, ProfileEntry, TransferEntry } from "../save/journal.ts";
import type { JsonObject } from "../../wire/json.ts";

/** Who is looking through a connection: a seat's holder, or a spectator and why. */
export type ViewerIdentity =
  & {
    readonly format: Format;
    readonly canHost?: boolean;
    readonly brief?: boolean;
    readonly revision?: number;
  }
  & ({ readonly you: You; readonly why?: undefined } | {
    readonly you: null;
    readonly why: WatchReason;
  });

/** What a relay knows of its game, which is little. */
export interface RelayState {
  /** Tells this room from earlier and later ones with the same id. */
  readonly instance: string;
  readonly fingerprint: string | undefined;
  readonly hostPlayer: number;
  /** Rises each time that the room passes to another host. */
  readonly term: number;
  readonly tick: number;
  readonly locked: boolean;
  /** As its host last reported them. */
  readonly keptSeats?: readonly number[];
  /** The host's latest, in a game that migrates. The relay never opens it. */
  readonly checkpoint?: Uint8Array;
}

/**
 * What a room asks of whatever runs its game. Only `checkpoint` throws for a fault in the game.
 * `Client` is the backend's own record of one connection.
 */
export interface RoomBackend<Client = unknown> {
  /** Tells this room from earlier and later ones with its id. */
  readonly instance: string;
  readonly seats: number;
  /** The seats of bots that newcomers are not to replace. */
  readonly keptSeats: readonly number[];
  readonly locked: boolean;
  readonly tick: number;
  /** The fingerprint of the game's schema, where it is known. */
  readonly fingerprint: string | undefined;
  /** When `advance` is next needed: `-Infinity` for at once, `Infinity` for never. */
  readonly wakeAtMs: number;
  /** A person takes a seat, from its bot if it has one. */
  seat(person: Person): void;
  /** The person in a seat is gone for good. */
  unseat(player: number): void;
  /** After a restore: seats and unseats until exactly these people hold seats. */
  reseat(people: readonly Person[]): void;
  /** Gives the game one of its commands. Throws if it cannot be taken. Only a world that is here answers a `question`. */
  command(name: string, data?: unknown, question?: number): void;
  /** Only a backend whose world is here holds profiles. */
  changeProfile?(entry: ProfileEntry): void;
  /** Only a backend whose world is here has transfers. */
  endTransfer?(entry: TransferEntry): void;
  /** Starts sending to a connection, `hello` first. A seat has at most one at a time. */
  attach(connection: Connection, identity: ViewerIdentity): Client;
  receive(client: Client, message: ClientMessage | Uint8Array, nowMs: number): void;
  /** Called once for each client, after which nothing more is received from it. */
  detach(client: Client): void;
  /** Runs at most one tick, so that a room which has fallen behind takes turns with the others. */
  advance(nowMs: number): void;

  /** The world at its last final tick, if it is here. Throws if the game's part cannot be saved. */
  checkpoint(): Checkpoint | undefined;
  /** What must be stored with the seats if the world is elsewhere. A change replaces it. */
  readonly relayState?: RelayState;

  /** Makes every tick so far final, so that a checkpoint holds all that has happened. */
  settle(nowMs: number): void;
  /** Ends the game from outside. The backend reports `ended` before this returns. */
  close(): void;
  /** As `close`, for a fault: no rule runs. */
  fail(error: unknown): void;
  /** Releases what the game holds. No rule runs after it. */
  free(): void;

  /** The client whose program runs the game, if one's does. */
  readonly host?: Client;
  /** What the game has room lists show, if its world is here. Throws if the game's `listing` does. */
  listing?(): JsonObject | undefined;
  /** The world, to look at, if it is here. */
  readonly worldState?: WorldState;
  /** Totals since the backend was made. */
  readonly counts?: { readonly rollbacks: number; readonly resyncs: number };
}

/** What a backend tells its room. */
export interface BackendListener {
  /** The game has emptied a person's seat. */
  kicked(player: number, reason: string, transferred?: boolean): void;
  /** The game is over, by its own choice, the room's or a fault. Viewers are to be told `why`. */
  ended(why: Refusal): void;
}

/** What viewers are told of a fault. The error's own text may hold the game's secrets. */
export function roomFailed(): Refusal {
  return new Refusal("room_failed", "The game hit an error, and this room has ended");
}
