/**
 * What the HTTP API answers, and the two messages of a replay. The server and its pages both import
 * these, so that the compiler keeps them in step. Nothing here exists at run time.
 *
 * @module
 */
import type { Json, JsonObject } from "../json.ts";

/** Who runs a room's game. */
export type HostKind = "server" | "player";

/** An entry of `GET /api/games`. */
export interface GameListing {
  readonly name: string;
  readonly seats: number;
  readonly tickRate: number;
  readonly homes: readonly HostKind[];
  /** The names of its leaderboards, if it has any. */
  readonly boards?: readonly string[];
  readonly standingRooms: readonly string[];
  /** Its queues, if it has any. */
  readonly queues?: readonly {
    readonly name: string;
    readonly teams: number;
    readonly size: number;
  }[];
}

/** An entry of `GET /api/rooms`. */
export interface RoomListing {
  /** The game's name. */
  readonly game: string;
  /** The room's id. */
  readonly room: string;
  /** As its creator chose. */
  readonly variation: number;
  /** Whether the server or a player runs it. */
  readonly host: HostKind;
  /** People with a seat. */
  readonly players: number;
  /** Connections without one. */
  readonly spectators: number;
  /** Seats that a newcomer could have. */
  readonly freeSeats: number;
  /** How far the game has run. */
  readonly tick: number;
  /** Present while the game lets nobody new in. */
  readonly locked?: true;
  /** What the game's `listing` gave, while the room is open. */
  readonly listing?: JsonObject;
}

/** One page of the room list. */
export interface RoomPage {
  /** In the order of game and id. */
  readonly rooms: readonly RoomListing[];
  /** What to give as `after` for the next page, or `null` on the last. */
  readonly next: string | null;
}

/** A room of a slow game in which an account has a seat, or is invited to one. */
export interface UnfinishedRoom {
  /** The game's name. */
  readonly game: string;
  /** The room's id. */
  readonly room: string;
  /** The account's seat: its `player.id`. */
  readonly player: number;
  /** The Unix time at which the room was last stored. */
  readonly updatedAtMs: number;
  /** The Unix time of its next timer, or `null`. */
  readonly deadlineMs: number | null;
  /** What the game's `listing` gave, even if the room is private. */
  readonly listing?: JsonObject;
}

/** An entry of `GET /api/games/:game/boards/:board`. */
export interface BoardListing {
  /** From 1. Equal scores share one. */
  readonly rank: number;
  /** The name that the account scored under. */
  readonly name: string;
  /** What the board keeps. */
  readonly score: number;
  /** Marks the account that `around` named. */
  readonly you?: true;
}

/** An entry of `GET /api/recordings`. */
export interface RecordingListing {
  readonly id: string;
  readonly game: string;
  readonly room: string;
  /** The room's. A match can be finished in a room that is live. */
  readonly phase: "live" | "finished" | "set_aside";
  /** Unix time at which the room was made. */
  readonly startedAtMs: number;
  readonly ticks: number;
  /** Of room time, or for a whole turn-based room, of wall time. */
  readonly durationMs: number;
  /** Whether anyone may watch it. */
  readonly published: boolean;
}

/** How the store is doing. */
export interface StoreHealth {
  readonly ok: boolean;
  /** How long the oldest unwritten change has waited. */
  readonly lagMs: number;
  /** Writes that have failed since the server started. */
  readonly failures: number;
}

/** Whether ticks run on time. */
export interface TickHealth {
  readonly ok: boolean;
  /** In how many of the last ten seconds most ticks were late. */
  readonly lateSeconds: number;
}

/** How the `onEvent` hook keeps up. */
export interface EventHealth {
  readonly ok: boolean;
  /** Calls that have not finished, and the age of the oldest. */
  readonly pending: number;
  readonly oldestMs: number;
  /** Events that were waiting in the store when it was last looked at. */
  readonly stored: number;
  /** Since the server started: calls that missed their deadline, and events dropped past a bound. */
  readonly timeouts: number;
  readonly dropped: number;
}

/** How the player database is doing. */
export interface PlayersHealth {
  readonly ok: boolean;
  /** Profile writes and scores that are waiting for it. */
  readonly pending: number;
}

/** What clients have yet to read. */
export interface UnsentHealth {
  readonly ok: boolean;
  readonly bytes: number;
  /** Connections closed to keep within the bound, since the server started. */
  readonly shed: number;
}

/** The answer of `/healthz`. */
export interface Health {
  readonly status: "ok" | "overloaded" | "degraded" | "stopping";
  readonly rooms: number;
  readonly connections: number;
  readonly store: StoreHealth;
  readonly ticks: TickHealth;
  readonly events: EventHealth;
  readonly unsent: UnsentHealth;
  readonly players: PlayersHealth;
  /** Since the server started: rooms whose code had to be stopped, and rooms set aside. */
  readonly faults: { readonly runaways: number; readonly setAside: number };
}

/** Durations, as plain data. */
export interface Distribution {
  /** How many fell in each of `boundsMs` and no earlier one, then how many in none. */
  readonly counts: readonly number[];
  readonly sumMs: number;
}

/** A game's counts since the server started. */
export type GameTotals = Record<
  | "overruns"
  | "resyncs"
  | "rollbacks"
  | "roomsOpened"
  | "roomsFailed"
  | "roomsSetAside"
  | "runaways"
  | "actionsFailed"
  | "transfers"
  | "transfersFailed",
  number
>;

/** One queue's counts on one node, since it started. `waitedMs` adds up the waits of those `matched`. */
export type QueueTotals = Record<"matched" | "waitedMs" | "timeouts" | "noShows", number>;

export interface QueueMetrics extends Readonly<QueueTotals> {
  readonly queue: string;
  /** People who are connected to this node, and the longest of their waits. */
  readonly waiting: number;
  readonly oldestMs: number;
}

export interface GameMetrics extends Readonly<GameTotals> {
  readonly game: string;
  /** Open rooms, by who runs them. */
  readonly rooms: { readonly server: number; readonly player: number };
  readonly seats: number;
  readonly spectators: number;
  readonly tickTime: Distribution;
  readonly tickDelay: Distribution;
  readonly queues: readonly QueueMetrics[];
}

/** Everything that is measured, at one moment. `/metrics` and the dashboard both show this. */
export interface Metrics {
  /** Unix time at which the server started. */
  readonly startedAtMs: number;
  /** On a steady clock, for working out rates. */
  readonly uptimeMs: number;
  readonly health: Health;
  readonly boundsMs: readonly number[];
  readonly games: readonly GameMetrics[];
  readonly traffic: Readonly<Record<`${"bytes" | "messages"}${"Sent" | "Received"}`, number>>;
  readonly refusals: Readonly<Record<string, number>>;
  readonly process: {
    readonly cpuMs: number;
    readonly rssBytes: number;
    readonly heapBytes: number;
  };
}

export interface RoomRow {
  readonly game: string;
  readonly room: string;
  /** Tells it from other rooms that had its id, and is the id of its recording. */
  readonly instance: string;
  readonly host: HostKind;
  readonly private: boolean;
  readonly players: number;
  readonly spectators: number;
  readonly seats: number;
  readonly tick: number;
  readonly busyMs: number;
  readonly overruns: number;
  /** Since it was opened on this server. */
  readonly bytesSent: number;
}

export interface SeatRow {
  readonly player: number;
  readonly account?: string;
  /** Tells this person from the seat's other holders. A reservation has none. */
  readonly occupant?: number;
  readonly name: string;
  readonly status: "connected" | "away" | "reserved" | "bot";
  /** Whether the room runs in this player's program. */
  readonly hosting: boolean;
  /** The networks that the seat counts against. */
  readonly addresses: readonly string[];
  /** What `authenticate` gave. */
  readonly data: Json;
}

export interface Inspection extends RoomRow {
  readonly variation: number;
  readonly people: readonly SeatRow[];
  /** `null` for a player-hosted room, whose world the server does not have. */
  readonly world: {
    readonly options: unknown;
    readonly state: unknown;
    readonly entities: readonly { kind: string; count: number; first: unknown }[];
  } | null;
}

/** What a viewer asks of a replay. What is left out stays as it is. */
export interface PlaybackControl {
  readonly paused?: boolean;
  readonly speed?: number;
  /** The room time to go to. */
  readonly timeMs?: number;
  /** The tick to go to, in place of a time. */
  readonly tick?: number;
  /** The seat to look from, or `null` to see everything. */
  readonly eyes?: number | null;
  /** Whether statuses should carry the whole state, as the rules have it. */
  readonly inspect?: boolean;
}

/** The server's `playback` message: where a replay is. */
export interface PlaybackStatus {
  readonly tick: number;
  readonly timeMs: number;
  readonly startMs: number;
  readonly endMs: number;
  readonly paused: boolean;
  readonly ended: boolean;
  readonly speed: number;
  readonly eyes: number | null;
  readonly otherCode: boolean;
  readonly diverged: boolean;
  readonly players: readonly { player: number; name: string; bot: boolean }[];
  readonly state?: unknown;
}

/** Why an account is kept out, and for how long. */
export interface Ban {
  /** What the player is told. */
  readonly reason: string;
  /** Unix time at which it ends, or `null` for never. */
  readonly untilMs: number | null;
}

/** What is known of an account besides its profiles and scores. */
export interface AccountInfo {
  /** Its id. */
  readonly id: string;
  /** The name under which it last took a profile into a room, or scored. */
  readonly name: string | null;
  /** For a guest: the account that it has become. */
  readonly linkedTo: string | null;
  /** The ban that is in force, if one is. */
  readonly ban: Ban | null;
}

/** All that is stored about an account. */
export interface AccountData extends AccountInfo {
  /** Guests that were linked to it, with whatever they did not bring along. */
  readonly guests?: readonly AccountData[];
  /** Its seats in slow games, if it has any. */
  readonly rooms?: readonly UnfinishedRoom[];
  /** By name, each as it is stored. */
  readonly profiles: Readonly<Record<string, JsonObject>>;
  /** By game, board and any season, with `/` between them. */
  readonly scores: Readonly<Record<string, number>>;
}
