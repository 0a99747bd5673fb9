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
}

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
 * `occupant` is not enumerable. Games copy players into their state and views, and one more key
 * there would make their recordings diverge.
 */
export function createHolder({ id, name, bot, connected, data, occupant }: SeatHolder): SeatHolder {
  const holder = { id, name, bot, connected, data } as SeatHolder;
  return Object.defineProperty(holder, "occupant", { value: occupant, writable: true });
}

/** Whether a claim on a seat is by its holder. One that has no occupant can only go by its name. */
export function isSamePerson(holder: Person, claimant: Person): boolean {
  if (holder.player !== claimant.player) return false;
  return claimant.occupant === undefined
    ? holder.name === claimant.name
    : holder.occupant === claimant.occupant;
}
