import type { Json, JsonObject } from "../../wire/json.ts";
import type { Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { Format } from "../../wire/protocol/sim_events.ts";
import type { SavedRoster, SeatClaim } from "./roster.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { Arrival } from "../game/travel_types.ts";

/** A room's rules of entry, and its callbacks. */
export interface RoomOptions {
  /** Makes an unguessable token. */
  newToken(): string;
  /** How long a seat waits for a person who has dropped. 30 s by default. */
  graceMs?: number;
  /** How long a reservation waits for its first connection. 10 s by default. */
  reservationMs?: number;
  /** How long the room outlives its last seat and spectator. 30 s by default. */
  emptyMs?: number;
  /** How long a room that nobody has entered or reserved in waits. Not at all, by default. */
  unvisitedMs?: number;
  seatsPerAddress?: number;
  requireCookie?: boolean;
  /** Whether a bot carries on for a leaver, whose account can then take the seat back despite a lock. */
  botsHoldSeats?: boolean;
  /** How many may watch at once. Any number by default. */
  spectatorsMax?: number;
  /** How deep a client's JSON may nest. */
  messageDepthMax?: number;
  /** The seats of a room that is being restored. Each starts its grace afresh. */
  roster?: SavedRoster;
  /**
   * For a slow game: what to add to the room's `nowMs` for the Unix time. A seat's grace then runs on while
   * the room is stored, and `leave` does not end it.
   */
  dateOffsetMs?: number;
  /** Counts the owners that the room has had, so that no two give out one occupant. 1 by default. */
  epoch?: number;
  /** Called whenever `saveRoster` may have something new to give, and more often than that. */
  onClaimsChanged?(): void;
  /** A transfer has taken a seat's holder. Their connection, if they had one, is left open for this to tell. */
  onTransferred?(claim: SeatClaim, connection: Connection | undefined): void;
  /** Called once, after every connection has been told and closed. */
  onEnded?(why: Refusal): void;
}

/** Someone who wants a seat, already authenticated. */
export interface SeatRequest {
  readonly name?: string;
  /** Whether the server chose the name, so that the client cannot change it on arriving. */
  readonly nameFixed?: boolean;
  readonly data?: Json;
  /** The network that they count against, or `null` if they are exempt. */
  readonly address: string | null;
  /** Whether they showed a valid session cookie. */
  readonly cookie: boolean;
  /** The id in that cookie. */
  readonly session?: string;
  readonly account?: string;
  /** A guest account that this game has no use for, kept for their next transfer. */
  readonly guest?: string;
  /** The seat that a queue has picked, in a room that it has just made. */
  readonly player?: number;
  readonly arrival?: Arrival;
  /** What a queue needs to take them back, should their match not start. The room only keeps it. */
  readonly queued?: JsonObject;
}

/** A request from someone who has a connection, for a seat or to watch. */
export interface JoinRequest extends SeatRequest {
  readonly format: Format;
  readonly watch?: boolean;
  /** With `false`, whoever cannot have a seat is refused, rather than left to watch. */
  readonly spectate?: boolean;
  readonly token?: string;
  /** Whether the client came with no token, even if the server has since reserved it one. */
  readonly withoutToken?: boolean;
  /** Their account's profile, if they are to be given a seat that they do not yet have. */
  readonly profile?: HeldProfile;
  /** Whether they could run the game, should a player-hosted room need a new host. */
  readonly canHost?: boolean;
  /** Whether they can do without `hello.entities`, if their format is compact. */
  readonly brief?: boolean;
  readonly revision?: number;
  /** The fingerprint of the schema that they expect. */
  readonly schema?: string;
}

/** A person's hold on a seat, as an operator may see it. */
export interface SeatStatus
  extends
    Readonly<Pick<SeatClaim, "player" | "occupant" | "account" | "name" | "data" | "addresses">> {
  readonly status: "connected" | "away" | "reserved";
}
