import { type Client, Room } from "@colyseus/core";
import { schema, StateView, t } from "@colyseus/schema";
import { firstHand, firstLog, LOG_MAX, playCard, publicPart } from "../games/card_table.ts";
import { record, ticked } from "../probe.ts";

const Line = schema({ turn: t.uint16(), seat: t.uint8(), card: t.uint8() }, "Line");
const Hand = schema({ cards: t.array("uint8") }, "Hand");
const Table = schema({
  turn: t.uint16(),
  log: t.array(Line),
  trick: t.array("uint8"),
  scores: t.array("uint16"),
  hands: t.map(Hand).view(),
}, "Table");

/** Patches go out at once after each play, and at no other time. */
export class CardRoom extends Room {
  override state = new Table();

  override onCreate({ room }: { room: number }): void {
    const { state } = this;
    state.turn = LOG_MAX;
    state.log.push(...firstLog().map((play) => new Line(play)));
    state.scores.push(0, 0, 0, 0);
    this.patchRate = null;
    this.onMessage(0, ({ userData: seat }: Client, place: number) => {
      playCard(state, state.hands.get(String(seat))!.cards, seat, place, (play) => new Line(play));
      if (ticked(room)) record(room, state.turn, publicPart(state));
      this.broadcastPatch();
    });
  }

  override onJoin(client: Client, { seat }: { seat: number }): void {
    const hand = new Hand();
    hand.cards.push(...firstHand(seat));
    this.state.hands.set(String(seat), hand);
    client.userData = seat;
    client.view = new StateView();
    client.view.add(hand);
  }
}
