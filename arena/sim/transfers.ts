/**
 * A transfer is part of the world from `world.transfer` until an entry says how it ended. So a room
 * that is recovered meanwhile asks again, and a replay needs nothing but its journal.
 *
 * @module
 */
import type { Destination } from "../game/travel_types.ts";
import { copyJson, isRecord, type Json } from "../../wire/json.ts";
import { show, ValueError } from "../../wire/errors.ts";
import { ID_PATTERN } from "../../wire/schema/checks.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";

const DESTINATION_CHARACTERS_MAX = 4096;
const TEXT_KEYS = ["game", "room", "queue"] as const;

/** A transfer that has been asked for, and has not ended. */
export interface PendingTransfer {
  /** Unique in its room. */
  readonly id: number;
  readonly occupants: readonly number[];
  readonly to: Destination;
}

/** One world's transfers. A change makes a new one, so checkpoints and outcomes can share it. */
export interface Transfers {
  readonly issued: number;
  readonly pending: readonly PendingTransfer[];
  /** The rules have closed the room, which stands still until these have ended. */
  readonly closing?: { readonly result?: Json };
}

export const NO_TRANSFERS: Transfers = { issued: 0, pending: [] };

export function transferOf(
  { pending }: Transfers,
  occupant: number | undefined,
): PendingTransfer | undefined {
  return pending.find(({ occupants }) => occupants.includes(occupant!));
}

/** Throws a `ValueError` if `given` could not be a destination on any server. */
export function withTransfer(
  transfers: Transfers,
  occupants: readonly number[],
  given: Destination,
): Transfers {
  const id = transfers.issued + 1;
  return {
    ...transfers,
    issued: id,
    pending: [...transfers.pending, { id, occupants, to: checkDestination(given) }],
  };
}

export function withoutTransfer(transfers: Transfers, id: number): Transfers {
  return { ...transfers, pending: transfers.pending.filter((it) => it.id !== id) };
}

function checkDestination(given: Destination): Destination {
  const refuse = (why: string): never => {
    throw new ValueError(`Cannot transfer: ${why}`);
  };
  if (!isRecord(given as unknown)) {
    refuse(`the destination must be an object, but is ${show(given)}`);
  }
  refuseUnknownKeys(
    given,
    [...TEXT_KEYS, "private", "options", "variation", "data"],
    "a destination",
  );
  const to = copyJson(given, "the destination");
  for (const key of TEXT_KEYS) {
    const name = to[key];
    if (name === undefined || typeof name === "string" && ID_PATTERN.test(name)) continue;
    refuse(`${key} must be 1 to 64 letters, digits, _ or -, but is ${show(name)}`);
  }
  if (to.queue !== undefined && (to.room ?? to.private ?? to.variation) !== undefined) {
    refuse("a queue makes its own room, so give no room, private or variation with it");
  }
  if (JSON.stringify(to).length > DESTINATION_CHARACTERS_MAX) {
    refuse(
      `a destination may have ${DESTINATION_CHARACTERS_MAX} characters of JSON, data included`,
    );
  }
  return to;
}
