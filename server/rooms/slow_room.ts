/**
 * A slow room's time is the date. With nobody connected it is kept only in the store, and the player
 * database says when to open it again.
 *
 * @module
 */
import type { JsonObject } from "../../wire/json.ts";
import type { Room } from "../../arena/room/room.ts";
import type { Runtime } from "../base/runtime.ts";
import type { SlowRoomSummary } from "../store/players/slow_room_table.ts";
import { graceOf } from "../../arena/game/game.ts";

/** A room is opened this long before it is due, so that a round of maintenance never leaves it late. */
export const WAKE_AHEAD_MS = 90_000;
/** One that is due sooner than this stays open. */
const STAY_MS = 150_000;

/** What ties a slow room that began at Unix time `startedAtMs` to the date. */
export function slowOptions(
  { clock, dateMs }: Runtime,
  startedAtMs: number,
): { dateOffsetMs: number; originMs: number } {
  const dateOffsetMs = dateMs() - clock.now();
  return { dateOffsetMs, originMs: startedAtMs - dateOffsetMs };
}

export function summaryOf(
  room: Room,
  startedAtMs: number,
  listing: JsonObject | undefined,
  { clock, dateMs }: Runtime,
): SlowRoomSummary {
  const { layout, rules, timers } = room.backend.worldState!;
  // Should the process die now, the grace of those who are connected has to start some time.
  const inMs = Math.max(0, Math.min(room.wakeAtMs - clock.now(), graceOf(layout, rules)!));
  return {
    wakeAtMs: Math.round(dateMs() + inMs),
    deadlineMs: timers.nextAtMs < Infinity ? Math.round(startedAtMs + timers.nextAtMs) : null,
    listing,
    seats: room.claims.flatMap(({ account, player }) =>
      account === undefined ? [] : { account, player }
    ),
  };
}

/** One that strangers could join stays open, since only an open room has a listing and counts against its maker. */
export function canUnload(room: Room, isPrivate: boolean, nowMs: number): boolean {
  return room.clients === 0 && (isPrivate || room.freeSeats === 0) &&
    room.wakeAtMs - nowMs > STAY_MS;
}
