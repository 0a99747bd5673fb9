/**
 * Plays or watches a room from a browser, Deno or Node 22.
 *
 * @module
 */
export { GameSession } from "./session.ts";
export { SessionError } from "./errors.ts";
export { travel } from "./travel.ts";
export type { SessionOf } from "./session.ts";
export { readBoard, unfinishedRooms, watchRooms } from "./lobby_queries.ts";
export type { ReadBoardOptions, WatchRoomsOptions } from "./lobby_queries.ts";
export type {
  BoardListing,
  RoomListing,
  RoomPage,
  UnfinishedRoom,
} from "../wire/protocol/api_types.ts";
export { webSocketDial } from "./platform.ts";
export { slowDial } from "./connection/slow_dial.ts";
export type { Latency } from "./connection/slow_dial.ts";
export type { FieldCorrections, Measurement } from "./measurement.ts";
export type {
  ActionResult,
  Bounds,
  ConnectOptions,
  Correction,
  Dial,
  Disconnection,
  FollowOptions,
  GridUpdate,
  Notice,
  ReplicatedAction,
  SessionStats,
  SessionStatus,
  Socket,
  SocketListener,
  TokenStorage,
  Update,
} from "./session_types.ts";
export type { Clock } from "../wire/clock.ts";
export type { SchemaDescription } from "../wire/schema/layout.ts";
export type {
  OwnedEntity,
  SeenEntities,
  SeenEntity,
  UntypedEntity,
} from "../wire/schema/schema_types.ts";
export type {
  Format,
  QueueStatus,
  RoomInfo,
  Transfer,
  WatchReason,
} from "../wire/protocol/sim_events.ts";
export { decodePositionFrame } from "../wire/protocol/frames.ts";
export type { PositionFrame } from "../wire/protocol/frames.ts";
export { WireError } from "../wire/errors.ts";
