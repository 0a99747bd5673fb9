import { defineGame } from "tickwire";
import { firstHand, firstLog, LOG_MAX, playCard, publicPart, SEATS } from "../games/card_table.ts";
import { record, ticked } from "../probe.ts";
import { cardSchema } from "./schema.ts";

export default defineGame(cardSchema, {
  seats: SEATS,
  state: () => ({
    turn: LOG_MAX,
    log: firstLog(),
    trick: [] as number[],
    scores: [0, 0, 0, 0],
    hands: [0, 1, 2, 3].map(firstHand),
  }),
  view: ({ turn, log, trick, scores, hands }, viewer) => ({
    turn,
    log,
    trick,
    scores,
    hand: viewer ? hands[viewer.id] : [],
  }),
  actions: {
    play({ state, variation: room }, { id }, { place }) {
      playCard(state, state.hands[id], id, place, (play) => play);
      if (ticked(room)) record(room, state.turn, publicPart(state));
    },
  },
});
