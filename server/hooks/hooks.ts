import type { Json, JsonObject } from "../../wire/json.ts";
import type { Game } from "../../arena/game/game.ts";
import type { GameEvent } from "../../wire/schema/schema_types.ts";
import type { Player } from "../../arena/game/game_types.ts";
import type { SavedWorld } from "../../arena/save/migration.ts";

/** Someone who asks for a new seat, or to watch. */
export interface AuthRequest {
  /** The game's name. */
  readonly game: string;
  /** The room's id, or `null` for a match, whose room is not yet chosen. */
  readonly room: string | null;
  /** Whatever the client sent as `auth`. */
  readonly auth: Json | undefined;
  /** The name that it asked for. */
  readonly name: string | undefined;
  /** What it asked to do: `"match"`, or its `join.role`. */
  readonly role: "auto" | "create" | "join" | "watch" | "match";
  /** The options that it would make a room with, not yet checked. */
  readonly options: JsonObject | undefined;
  /** Whether that room would be private. */
  readonly private: boolean;
  /** The guest account whose credential it showed, if it showed one. */
  readonly guest: string | undefined;
  /** The headers of its request. */
  readonly headers: Headers;
  /** Its address, as seen through any trusted proxies. */
  readonly address: string;
}

/**
 * Something that happened in a room: an event that its game emitted, or its end. As
 * `RoomEvent<typeof game>`, it is a union on `name`, with typed `data`.
 */
export type RoomEvent<G extends Game = never> =
  & {
    /** Unique across rooms, so that the event can be recorded once. */
    readonly id: string;
    /** The game's name. */
    readonly game: string;
    /** The room's id. */
    readonly room: string;
    /** Who ran the game. A player host can make up any event or result, so do not pay out on one. */
    readonly host: "server" | "player";
    /** The tick that it happened on. */
    readonly tick: number;
  }
  & (
    | ([G] extends [never] ? { readonly name: string; readonly data: JsonObject }
      : G extends Game<infer S> ? GameEvent<S> & { readonly data: JsonObject }
      : never)
      & {
        readonly type: "game_event";
        readonly result?: undefined;
        readonly lastGood?: undefined;
      }
    | {
      readonly type: "room_closed" | "room_failed";
      readonly name?: undefined;
      readonly data?: undefined;
      /** What the game gave to `world.close`, or `null`. */
      readonly result: Json;
      /** For a room that failed on this server, where no `leave` ran: its world before the fault. */
      readonly lastGood?: LastGoodState;
    }
  );

/** A failed room's world at the end of its last good tick. */
export interface LastGoodState {
  /** That tick. */
  readonly tick: number;
  /** The game's state. */
  readonly state: JsonObject;
  /** Whoever had a seat. */
  readonly players: readonly Player[];
  /** By kind, as `migrate` has them. Absent if there are over 10,000. */
  readonly entities?: SavedWorld["entities"];
}

/** Whether an event is the end of a room that this server ran, which a player cannot make up. */
export function isResult({ type, host }: RoomEvent): boolean {
  return type !== "game_event" && host === "server";
}

/** Where a server meets your accounts and records. A game module may export these too. */
export interface Hooks {
  /**
   * Decides who may come in. Return `account(...)` to name them, or JSON to become `player.data`. To
   * refuse, return `refuse(...)` or `false`, or throw. It has `limits.authenticateMs`, 5 s by default, and is not asked again
   * when a token resumes a seat.
   */
  authenticate?(request: AuthRequest): unknown;
  /**
   * Hears each event and each room's end, in order, once it is stored. After a crash it may hear
   * one again, with the same `id`. If it throws or takes over `limits.eventMs`, it is given a game's event up to four more times,
   * and the end of a room that this server ran until it takes it.
   */
  onEvent?(event: RoomEvent): unknown;
}
