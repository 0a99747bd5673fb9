/**
 * A party, as the server and the page both know it: friends who queue for skirmish together.
 *
 * @module
 */
import { defineSchema, shape } from "tickwire";

/** How a party stands. */
export type PartyState = {
  /** Why its last search ended with no match. */
  problem: string | null;
  /** The rounds that its last match ended with: its own team's, and the other's. */
  lastMatch: [ours: number, theirs: number] | null;
};

/** The schema. */
export const party = defineSchema({
  name: "party",
  tickRate: 0,
  actions: { search: {}, cancel: {} },
  view: shape<
    PartyState & {
      searching: boolean;
      members: { player: number; name: string; connected: boolean }[];
    }
  >(),
});

/** The schema's type, for `World` and `GameSession`. */
export type Party = typeof party;
