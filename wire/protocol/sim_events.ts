/**
 * The text frames that a server sends: one JSON SimEvent each. See docs/protocol.md.
 *
 * @module
 */
import type { Json, JsonObject } from "../json.ts";
import type { SchemaDescription } from "../schema/layout.ts";
import type { RoomPage } from "./api_types.ts";
import type { Vec3 } from "../schema/fields.ts";

/** The only version of the protocol so far. */
export const PROTOCOL = 1;

/** The newest revision of the protocol's encodings. A client that names none in `join` gets the first. */
export const REVISION = 2;

/** The answer to a `ping`. */
export const PONG = '{"type":"pong"}';

/** JSON events with position frames, or bit-packed snapshots. */
export type Format = "plain" | "compact";

/** Why a viewer has no seat. */
export type WatchReason = "address" | "cookie" | "full" | "watch";

/** Why a request was refused or a connection ended. Later releases may add codes. */
export type ErrorCode =
  | "unknown_game"
  | "no_such_room"
  | "room_exists"
  | "full"
  | "locked"
  | "bad_token"
  | "bad_message"
  | "schema_mismatch"
  | "unauthorized"
  | "banned"
  | "account_required"
  | "bad_guest"
  | "profile_unavailable"
  | "rate_limited"
  | "too_large"
  | "too_slow"
  | "replaced"
  | "kicked"
  | "transferred"
  | "unknown_queue"
  | "queue_timeout"
  | "room_closed"
  | "room_failed"
  | "restarting"
  | "moved"
  | "bad_origin"
  | "bad_host_state"
  | "address"
  | "cookie"
  | "no_seat"
  | "internal"
  | (string & Record<never, never>);

/** What a viewer is told of its room. */
export interface RoomInfo {
  /** The game's name. */
  readonly game: string;
  /** The room's id. */
  readonly id: string;
  /** The variation that its creator chose, from 0 to 65535. */
  readonly variation: number;
  /** Ticks a second, or 0 for a turn-based game. */
  readonly tickRate: number;
  /** Who runs the game. */
  readonly host: "server" | "player";
  /** The id of the player who runs it, if one does. */
  readonly hostPlayer?: number;
  /** The options that its creator chose, with defaults filled in. */
  readonly options: JsonObject;
  /** What to give the schema's `level`. */
  readonly levelSeed: number;
}

/** A viewer's seat. */
export interface You {
  readonly player: number;
  readonly name: string;
  readonly token: string;
  readonly account?: string;
}

/** An entity in `hello` or `entity_created`. `index` comes with a position. */
export interface WireEntity extends JsonObject {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | null;
  readonly index?: number;
}

/** Replaces all that the client knew. */
export interface HelloEvent {
  readonly type: "hello";
  readonly protocol: number;
  readonly room: RoomInfo;
  readonly schema: SchemaDescription;
  readonly tick: number;
  /** The room's time, which a frame's `t_ms` is the low 32 bits of. */
  readonly timeMs: number;
  readonly entities: readonly WireEntity[];
  readonly state: JsonObject;
  readonly you: You | null;
  readonly why?: WatchReason;
  /** Absent for 1. */
  readonly revision?: number;
  /** For a plain viewer. */
  readonly chunks?: readonly WireChunk[];
}

/** A chunk of a grid, by its first cell. Each run is the cells to skip, how many follow, and their value. */
export interface WireChunk extends Vec3 {
  readonly grid: string;
  readonly runs: readonly Json[];
}

/** What the server's `move` makes of a player's entities in one tick, for a client that doubts its own. */
export interface MoveSampleEvent {
  readonly type: "move_sample";
  readonly tick: number;
  readonly input: JsonObject;
  readonly before: readonly JsonObject[];
  readonly after: readonly JsonObject[];
}

export interface StateChangedEvent {
  readonly type: "state_changed";
  readonly state: JsonObject;
  readonly removed: readonly string[];
}

export interface GameEventMessage {
  readonly type: "game_event";
  readonly name: string;
  readonly data: JsonObject;
  readonly tick: number;
  /** Set for the player whose `move` emitted it, who may have fired it already. */
  readonly predicted?: true;
}

export interface ActionResultEvent {
  readonly type: "action_result";
  readonly id: number | string;
  readonly ok: boolean;
  readonly code?: string;
}

/** A player's accepted action, of a type that the game replicates. */
export interface ActionEvent {
  readonly type: "action";
  readonly name: string;
  readonly data: JsonObject;
  readonly player: number;
  readonly tick: number;
}

export interface ErrorEvent {
  readonly type: "error";
  readonly code: ErrorCode;
  readonly message: string;
  /** A close follows. */
  readonly fatal: boolean;
  /** Resuming may work. */
  readonly retry: boolean;
  /** With `schema_mismatch`, where the server knows it: the room's. */
  readonly schema?: SchemaDescription;
  /** With `moved`: where the room is now. */
  readonly url?: string;
  /** With `room_closed`, `transferred`, or the `bad_token` of a room that has just closed: what the game gave to `world.close`. */
  readonly result?: Json;
}

/** Sent by a node of a cluster, after its first message and whenever the list changes. */
export interface NodesEvent {
  readonly type: "nodes";
  /** Some other nodes, as WebSocket URLs that `/play/GAME/ROOM` can follow. */
  readonly urls: readonly string[];
}

/** Where a player has been sent. A seat waits for them there. */
export interface Transfer {
  /** The game's name. */
  readonly game: string;
  /** The room's id. */
  readonly room: string;
  /** The room's WebSocket URL. */
  readonly url: string;
  /** The seat's secret. */
  readonly token: string;
}

/** How a wait in a queue is going. */
export interface QueueStatus {
  /** The game's name. */
  readonly game: string;
  /** The queue's name. */
  readonly queue: string;
  /** With `"found"`, the match waits for its last player to arrive. It may go back to `"searching"`. */
  readonly phase: "searching" | "found";
  /** Since the party entered the queue. */
  readonly waitedMs: number;
  /** How many people are in the queue, or with `"found"`, how many have yet to arrive. */
  readonly waiting: number;
  /** How far apart the ratings of a match may be by now, or `null` for any distance. */
  readonly window: number | null;
}

/** With a `token`: after a drop, that gives back the place in the queue. */
export type QueueEvent = { readonly type: "queue"; readonly token?: string } & QueueStatus;

/** Every text frame from a server. */
export type SimEvent =
  | HelloEvent
  | { readonly type: "entity_created"; readonly entity: WireEntity }
  | {
    readonly type: "entity_removed";
    readonly id: number;
    readonly reason: "destroyed" | "hidden";
  }
  | {
    readonly type: "entities_changed";
    readonly changes: readonly (JsonObject & { readonly id: number; readonly teleported?: true })[];
  }
  | {
    readonly type: "bbox_updated";
    readonly min: readonly number[];
    readonly max: readonly number[];
  }
  | { readonly type: "chunks_changed"; readonly chunks: readonly WireChunk[] }
  | { readonly type: "rate"; readonly sendEvery: number }
  | { readonly type: "incoming"; readonly bytes: number }
  | MoveSampleEvent
  | StateChangedEvent
  | GameEventMessage
  | ActionResultEvent
  | ActionEvent
  | { readonly type: "hosting"; readonly player: number; readonly token: string }
  | { readonly type: "host_changed"; readonly host: number | null }
  | { readonly type: "pong" }
  | ({ readonly type: "transfer" } & Transfer)
  | ({ readonly type: "rooms" } & RoomPage)
  | QueueEvent
  | NodesEvent
  | ErrorEvent;

/** Reads a server's text frame. Gives `undefined` unless it is a JSON object with a `type`. */
export function parseEvent(text: string): SimEvent | undefined {
  try {
    const event = JSON.parse(text);
    return typeof event.type === "string" ? event : undefined;
  } catch {
    return undefined;
  }
}
