/**
 * What a `GameSession` is given and what it reports. Nothing here exists at run time.
 *
 * @module
 */
import type { Clock } from "../wire/clock.ts";
import type { Vec3 } from "../wire/schema/fields.ts";
import type { Json } from "../wire/json.ts";
import type {
  DataOf,
  GameEvent,
  GridName,
  NameIn,
  Options,
  Schema,
  SeenEntity,
} from "../wire/schema/schema_types.ts";
import type { Format, QueueStatus, Transfer } from "../wire/protocol/sim_events.ts";
import type { SessionError } from "./errors.ts";
import type { GridBox } from "../wire/schema/grid_types.ts";

/** What a {@link Dial} reports to. It never does so before it has returned. */
export interface SocketListener {
  /** The socket is ready to send. */
  open(): void;
  /** A message arrived. The listener may keep it. */
  message(data: string | Uint8Array): void;
  /** The socket closed, or never opened. */
  close(): void;
}

/** The sending half of a client's socket. */
export interface Socket {
  /** Sends one message. The socket may keep it. */
  send(data: string | Uint8Array): void;
  /** Closes the socket after what was sent. */
  close(): void;
}

/** Opens a socket to a URL. `cookie` is given outside browsers, which send their own. */
export type Dial = (url: string, listener: SocketListener, cookie?: string) => Socket;

/** Where a session keeps its token: the part of `sessionStorage` that it needs. */
export interface TokenStorage {
  /** The text kept under `key`, or `null`. */
  getItem(key: string): string | null;
  /** Keeps `value` under `key`. */
  setItem(key: string, value: string): void;
  /** Forgets `key`. */
  removeItem(key: string): void;
}

/** What `GameSession.connect` takes. */
export interface ConnectOptions<S extends Schema = Schema> {
  /** The server, as `http(s)://` or `ws(s)://`. */
  url: string | URL;
  /**
   * The room's id. Without one the server finds a match, or, for `role: "create"` or a private
   * room, an unguessable id is made up: read it from `session.room.id`.
   */
  room?: string;
  /** `"auto"`, the default, joins the room and creates it if it is absent. */
  role?: "auto" | "create" | "join" | "watch";
  /** `true` makes a private room with a short code, `session.code`. A code, as it was typed, joins its room. */
  code?: boolean | string | null;
  /** Waits in one of the game's `queues`, in place of naming a room. `connect` resolves when the match starts. */
  queue?: string;
  /** Is told about once a second how a wait in a queue is going, until the session is connected. */
  onQueue?(status: QueueStatus): void;
  /** `false` is refused with `full`, `locked` or `address` where it would otherwise watch. */
  spectate?: boolean;
  /** The name to play under. The server may shorten it or add a number. */
  name?: string;
  /** Whatever the server's `authenticate` hook reads. */
  auth?: Json;
  /**
   * Who is signed in, where `auth` does not say, as with a cookie. If this, or else `auth`, has changed
   * since a token was stored, the token works only if `authenticate` names the same person again.
   */
  identity?: string;
  /**
   * `true` plays as a guest whom the server mints, and whom a page keeps from one visit to the next. That
   * is the default in a page, if the schema has a profile or a board. Or give a credential: `session.guest`.
   */
  guest?: boolean | string;
  /** For a new room: a number from 0 to 65535 that the game may read. */
  variation?: number;
  /** For a new room, or a match in a game with `matchBy`: the game's options. */
  options?: Partial<Options<S>>;
  /** For a new room: keep it out of lists and matches, so that its id is an invite code. */
  private?: boolean;
  /** Resumes this seat, instead of any that `storage` remembers. */
  token?: string;
  /** `"compact"` by default. A plain session does not predict. */
  format?: Format;
  /** How long to keep trying after a drop. 60,000 by default; 0 for not at all. */
  reconnectMs?: number;
  /** `true` takes a new seat, as the first was taken, if the old one lapses while the link is down. */
  rejoin?: boolean;
  /** `true` dials only through `url`, as Discord requires. Another node is then reached by its path under that. */
  proxied?: boolean;
  /** Keeps the token across a reload. In a page, `sessionStorage` by default; `null` for none. */
  storage?: TokenStorage | null;
  /** How long `connect` waits for a large world to arrive before play starts in a part of it. 1,000 by default. */
  loadWaitMs?: number;
  /** Is told the share of a large world that has arrived, from its first part to 1. */
  onProgress?(share: number): void;
  /** How far a predicted number may be off without a rewind. 0.001 by default. */
  tolerance?: number;
  /** Is asked of each field that is further off than `tolerance`. If it says so of them all, there is no rewind. */
  closeEnough?(correction: Correction): boolean;
  /** `false` starts with a schema's shared prediction turned off. */
  sharedPrediction?: boolean;
  /** Gives up on connecting, and leaves any queue, when aborted. It has no effect once connected. */
  signal?: AbortSignal;
  /** Stands in for `WebSocket`. */
  dial?: Dial;
  /** Stands in for `fetch`. */
  fetch?: typeof fetch;
  /** Stands in for `performance.now` and `setTimeout`. */
  clock?: Clock;
}

/** What `session.follow` takes. The rest is as the first session had it. */
export type FollowOptions = Pick<
  ConnectOptions,
  | "onQueue"
  | "onProgress"
  | "loadWaitMs"
  | "signal"
  | "format"
  | "reconnectMs"
  | "tolerance"
  | "closeEnough"
  | "sharedPrediction"
>;

/** Whether a session has its link, is trying to get it back, or has ended for good. */
export type SessionStatus = "connected" | "reconnecting" | "closed";

/** What became of an action. `"disconnected"` means that no answer came: it may have been taken. */
export type ActionResult = { readonly ok: true } | { readonly ok: false; readonly code: string };

/** A box around entities. */
export interface Bounds {
  /** The corner with the least x, y and z. */
  readonly min: Vec3;
  /** The corner with the greatest. */
  readonly max: Vec3;
}

/** A player's action that the game replicates, as a union on `name`. */
export type ReplicatedAction<S extends Schema> = {
  [Name in NameIn<S, "actions">]: {
    /** Its name in the schema. */
    readonly name: Name;
    /** Its fields. */
    readonly data: Readonly<DataOf<S, "actions", Name>>;
    /** Who took it. */
    readonly player: number;
    /** The tick on which it was applied. */
    readonly tick: number;
  };
}[NameIn<S, "actions">];

/** What is new in one grid. */
export interface GridUpdate<Name extends string = string> {
  /** Its name in the schema. */
  readonly name: Name;
  /** Boxes whose cells have arrived for the first time: all that are known, in a full update. */
  readonly loaded: readonly GridBox[];
  /** Known cells that changed. In a 2D grid, `z` is 0. */
  readonly cells: readonly Vec3[];
}

/** One field that was predicted wrongly, as of the tick that the server has just told of. */
export interface Correction {
  /** The entity's id. */
  readonly id: number;
  /** Its kind. */
  readonly kind: string;
  /** The field's name, or `"exists"` or `"teleported"`. */
  readonly field: string;
  /** What the client had. */
  readonly predicted: unknown;
  /** What the server had. */
  readonly actual: unknown;
  /** How far apart they are: in radians for a rotation, and `Infinity` for values that are not numbers. */
  readonly error: number;
}

/** How far a rewind moved an entity's predicted position, which then fades on screen. */
export interface Shift {
  /** The entity's id. */
  readonly id: number;
  /** In the world's units. */
  readonly distance: number;
}

/** The mirror has changed. */
export interface Update<S extends Schema> {
  /** Tells it from the session's other notices. */
  readonly type: "update";
  /** True if the mirror was replaced, so snap to it; false for a step, which can be animated. */
  readonly full: boolean;
  /** The tick that the mirror now shows. */
  readonly tick: number;
  /** The state as of this update. Later updates leave this object as it is. */
  readonly state: S["~types"]["view"];
  /** The top-level keys of the state that changed or went. */
  readonly changedKeys: readonly string[];
  /** Entities that appeared: all of them, in a full update. */
  readonly created: readonly SeenEntity<S>[];
  /** Entities that went. Empty in a full update, which replaces everything. */
  readonly removed: readonly {
    readonly entity: SeenEntity<S>;
    readonly reason: "destroyed" | "hidden";
  }[];
  /** Grids in which something arrived or changed. */
  readonly grids: readonly GridUpdate<GridName<S>>[];
}

/** The session has ended. */
export interface Disconnection {
  /** Tells it from the session's other notices. */
  readonly type: "disconnected";
  /** True after `disconnect()`, after a transfer, or when the room closed in the ordinary way. */
  readonly clean: boolean;
  /** Why it ended, unless by `disconnect()`. */
  readonly reason?: SessionError;
  /** What the game gave to `world.close`. */
  readonly result?: Json;
}

/** Everything that a session reports, as a union on `type`. Later releases may add types. */
export type Notice<S extends Schema = Schema> =
  | Update<S>
  | ({ readonly type: "event" } & GameEvent<S>)
  | ({ readonly type: "action" } & ReplicatedAction<S>)
  | { readonly type: "status"; readonly status: SessionStatus; readonly reason?: SessionError }
  | { readonly type: "rewind"; readonly tick: number; readonly corrections: readonly Correction[] }
  | {
    readonly type: "reconciled";
    readonly tick: number;
    readonly replayedFrames: number;
    readonly corrections: readonly Correction[];
    readonly shifts: readonly Shift[];
  }
  | { readonly type: "predicted_cells"; readonly grids: readonly GridUpdate<GridName<S>>[] }
  | { readonly type: "host"; readonly host: number | null }
  | ({ readonly type: "queue" } & QueueStatus)
  | ({ readonly type: "transfer" } & Transfer)
  | { readonly type: "warning"; readonly code: string; readonly message: string }
  | Disconnection;

/** How a session's link and prediction are doing. Counts are totals since it connected. */
export interface SessionStats {
  /** Payload bytes from the server. */
  readonly bytesReceived: number;
  /** Payload bytes to the server. */
  readonly bytesSent: number;
  /** The smoothed round trip. 0 until measured, and in a plain or turn-based session. */
  readonly roundTripMs: number;
  /** How much the arrival of broadcasts varies. */
  readonly jitterMs: number;
  /** How far behind the newest broadcast other entities are drawn. */
  readonly interpolationMs: number;
  /** How early input last reached the server; negative if it was late. */
  readonly inputLeadMs: number;
  /** The speed of the client's ticks, from 0.95 to 1.05. */
  readonly dilation: number;
  /** Times that a prediction was wrong and was rewound. */
  readonly reconciles: number;
  /** Ticks run again in those rewinds. */
  readonly replayedFrames: number;
  /** Full updates after the first. */
  readonly resyncs: number;
}
