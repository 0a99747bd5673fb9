import { show, ValueError } from "../../wire/errors.ts";
import { copyJson, isRecord, type JsonObject } from "../../wire/json.ts";
import type { Simulation } from "../sim/simulation.ts";

const LENGTH_MAX = 1024;

/** What a game has room lists show of a room. Throws if that is not a small JSON object. */
export function listingOf({ worldState, world }: Simulation): JsonObject | undefined {
  const { rules, state } = worldState;
  if (!rules.listing) return undefined;
  const listing: unknown = rules.listing(state, world);
  if (!isRecord(listing)) {
    throw new ValueError(`listing() must return an object, but gave ${show(listing)}`);
  }
  const copy = copyJson(listing, "listing") as JsonObject;
  const { length } = JSON.stringify(copy);
  if (length <= LENGTH_MAX) return copy;
  throw new ValueError(`listing() may give ${LENGTH_MAX} characters of JSON, but gave ${length}`);
}
