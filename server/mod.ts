/**
 * Serves games over WebSockets, with an HTTP API and a page.
 *
 * @module
 */
export { serve } from "./serve.ts";
export type { RouteHandler, RouteInfo, Routes } from "./http/author_routes.ts";
export type { ServeOptions, Server } from "./server_types.ts";
export type { AuthRequest, Hooks, LastGoodState, RoomEvent } from "./hooks/hooks.ts";
export type { NatsOptions } from "./store/nats/jetstream/options.ts";
export type { Limits } from "./base/limits.ts";
export type { Certificate, TransportName } from "./net/transport.ts";
export type { LogEntry, LogOptions } from "./base/log.ts";
export type { RelayGame } from "./relay/open_relay.ts";
export { account, refuse } from "./hooks/verdicts.ts";
export type { AccountDetails, Verdict } from "./hooks/verdicts.ts";
export type { Accounts } from "./players/accounts.ts";
export type { BoardQuery } from "./players/boards.ts";
export type { AccountData, AccountInfo, Ban } from "../wire/protocol/api_types.ts";
export type { BoardEntry } from "./store/players/score_table.ts";
export type {
  CreateRoomOptions,
  Invitee,
  RoomHandle,
  SeatTicket,
} from "./matchmaking/server_rooms.ts";
export type { RoomListing, UnfinishedRoom } from "../wire/protocol/api_types.ts";
