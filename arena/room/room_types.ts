/**
 * What a `Room` is given and what it reports. Nothing here exists at run time.
 *
 * @module
 */
import type { Refusal } from "../../wire/protocol/connection.ts";
import type { Json } from "../../wire/json.ts";
import type { Format } from "../../wire/protocol/sim_events.ts";
import type { SavedSeatClaim, SeatClaim } from "./roster.ts";

/** A room's rules of entry, and its lines to the outside. */
export interface RoomOptions {
  /** Makes an unguessable token. */
  newToken(): string;
  /** How long a seat waits for a person who has dropped. 30 s by default. */
  graceMs?: number;
  /** How long a reservation waits for its first connection. 10 s by default. */
  reservationMs?: number;
  /** How long the room outlives its last seat and spectator. 30 s by default. */
  emptyMs?: number;
  seatsPerAddress?: number;
  requireCookie?: boolean;
  /** How many may watch at once. Any number by default. */
  spectatorsMax?: number;
  /** How deep a client's JSON may nest. */
  messageDepthMax?: number;
  /** The seats of a room that is being restored. Each starts its grace afresh. */
  claims?: readonly SavedSeatClaim[];
  /** Called whenever `saveClaims` may have something new to give, and more often than that. */
  onClaimsChanged?(): void;
  /** Called once, after every connection has been told and closed. */
  onEnded?(why: Refusal): void;
}

/** Someone who wants a seat, already authenticated. */
export interface SeatRequest {
  readonly name?: string;
  readonly data?: Json;
  /** The network that they count against, or `null` if they are exempt. */
  readonly address: string | null;
  /** Whether they showed a valid session cookie. */
  readonly cookie: boolean;
}

/** Someone at the door with a connection. */
export interface JoinRequest extends SeatRequest {
  readonly format: Format;
  readonly watch?: boolean;
  readonly token?: string;
  /** Whether they could run the game, should a player-hosted room need a new host. */
  readonly canHost?: boolean;
  /** Whether they can do without `hello.entities`, if their format is compact. */
  readonly brief?: boolean;
  /** The fingerprint of the schema that they expect. */
  readonly schema?: string;
}

/** What the owner of a connection calls when something happens on it. */
export interface Link {
  /** The seat that it was given, or `null` for a spectator. */
  readonly player: number | null;
  /** Whether the connection now carries the whole room, as a player host's does. */
  readonly hosting: boolean;
  receive(data: string | Uint8Array, nowMs: number): void;
  /** The connection has closed. Any call after the first does nothing. */
  closed(nowMs: number): void;
}

/** A person's hold on a seat, as an operator may see it. */
export interface SeatStatus
  extends Readonly<Pick<SeatClaim, "player" | "name" | "data" | "addresses">> {
  readonly status: "connected" | "away" | "reserved";
}
