import { show } from "../../wire/errors.ts";
import type { PlaybackControl } from "../../wire/protocol/api_types.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { SEATS_MAX } from "../game/game.ts";

const SPEED_MIN = 0.125;
const SPEED_MAX = 8;

/** Checks the fields of a `playback` message. Throws a {@link Refusal} that names a wrong one. */
export function readControl(message: ClientMessage): PlaybackControl {
  const check = (key: string, wanted: string, ok: (value: unknown) => boolean): void => {
    const value = message[key];
    if (value === undefined || ok(value)) return;
    throw new Refusal("bad_message", `playback.${key} must be ${wanted}, but is ${show(value)}`);
  };
  const within = (min: number, max: number) => (it: unknown): boolean =>
    typeof it === "number" && it >= min && it <= max;
  const isSeat = (it: unknown): boolean => Number.isInteger(it) && within(0, SEATS_MAX - 1)(it);
  for (const key of ["paused", "inspect"]) check(key, "a boolean", (it) => typeof it === "boolean");
  for (const key of ["timeMs", "tick"]) check(key, "0 or more", within(0, Number.MAX_VALUE));
  check("speed", `from ${SPEED_MIN} to ${SPEED_MAX}`, within(SPEED_MIN, SPEED_MAX));
  check("eyes", "a player's id or null", (it) => it === null || isSeat(it));
  return message as PlaybackControl;
}
