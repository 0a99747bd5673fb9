/** What the server and the page both know: the data, and which cards may be played. */
import { defineSchema, shape, t } from "tickwire";

/** A card is a number from 0 to 51. */
export const suitOf = (card: number) => Math.floor(card / 13);

export type Play = { player: number; card: number };

/** A player must follow the suit that was led, if they can. */
export function playable(hand: readonly number[], trick: readonly Play[]): readonly number[] {
  const following = hand.filter((card) =>
    trick.length > 0 && suitOf(card) === suitOf(trick[0].card)
  );
  return following.length > 0 ? following : hand;
}

export const schema = defineSchema({
  name: "tricks",
  tickRate: 0,
  boards: { wins: "sum" },
  actions: { deal: {}, play: { card: t.int(0, 51) } },
  timers: { collect: {}, timeUp: {} },
  view: shape<{
    playing: boolean;
    /** Whose turn it is, if anyone's. */
    turn: number | null;
    trick: Play[];
    /** The viewer's own cards. */
    hand: number[];
    seats: { player: number; name: string; tricks: number }[];
  }>(),
});
