/**
 * An **occupant** is one person's or bot's stay in a seat, known by a serial that its room never
 * uses again. People are admitted outside the world and bots are added inside it, so each side
 * numbers its own: the roster has the odd serials, and the world the even ones. The world also
 * numbers people for whom a stored room has no serial.
 *
 * @module
 */
import type { Json } from "../../wire/json.ts";
import type { Person } from "../save/journal.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { ProfileState } from "./profile_state.ts";
import type { SavedSeat } from "../save/checkpoint.ts";

/** Serials that the roster skips for each new owner of a room: its last may have stored too few. */
const SKIPPED_PER_EPOCH = 1000;

/** A `Player` as the arena has it: writable. */
export interface SeatHolder {
  readonly id: number;
  occupant: number;
  name: string;
  bot: boolean;
  connected: boolean;
  data: Json;
  account: string | null;
  profile: Data;
  /** What is behind `profile`, in a game that has one. */
  profileState: ProfileState | undefined;
}

const NO_PROFILE = Object.freeze({});

/** The serial of a person who is seated after `admitted` others. */
export function rosterSerial(admitted: number, epoch: number): number {
  return 2 * (admitted + (epoch - 1) * SKIPPED_PER_EPOCH) + 1;
}

/** The serial that a world gives out after `issued` others. */
export function worldSerial(issued: number): number {
  return 2 * issued + 2;
}

export function isWorldSerial(occupant: number): boolean {
  return occupant % 2 === 0;
}

/**
 * Only the first five keys are enumerable. Games copy players into their state and views, where one
 * more would make their recordings diverge, or show everyone an account and its profile.
 */
export function createHolder(
  { id, name, bot, connected, data, occupant, account }: Omit<
    SavedSeat,
    "input" | "delayMs" | "profile"
  >,
  profileState: ProfileState | undefined,
): SeatHolder {
  const hidden = (value: unknown): PropertyDescriptor => ({ value, writable: true });
  return Object.defineProperties({ id, name, bot, connected, data } as SeatHolder, {
    occupant: hidden(occupant),
    account: hidden(account ?? null),
    profile: hidden(profileState?.handle ?? NO_PROFILE),
    profileState: hidden(profileState),
  });
}

/** Whether a claim on a seat is by its holder. One that has no occupant can only go by its name. */
export function isSamePerson(holder: Person, claimant: Person): boolean {
  if (holder.player !== claimant.player) return false;
  return claimant.occupant === undefined
    ? holder.name === claimant.name
    : holder.occupant === claimant.occupant;
}
