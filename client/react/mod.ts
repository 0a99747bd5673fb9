/**
 * React hooks. They re-render for state, membership and status, and never for motion: draw that
 * from `session.sample()` in your renderer's own loop.
 *
 * @module
 */
export { useEntities, useGameState, useQueue } from "./session_hooks.ts";
export { useRooms } from "./use_rooms.ts";
export type { UseRoomsResult } from "./use_rooms.ts";
export { useSession } from "./use_session.ts";
export type { UseSessionResult } from "./use_session.ts";
