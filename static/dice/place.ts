import { counts, type Seat } from "../../games/dice/shared.ts";
import { type Child, el } from "../dom.ts";
import { bidBadge, die, HIDDEN } from "./die.ts";
import { Region } from "./region.ts";
import { isBetweenMatches, type Moves, type Scene } from "./scene.ts";

/** One seat at the table: who is in it, their dice, and what they last said. */
export class SeatCard {
  readonly element: HTMLElement;
  readonly #player: number;
  readonly #moves: Moves;
  readonly #who = new Region("who");
  readonly #hand = new Region("hand");
  readonly #speech = new Region("speech");

  constructor(player: number, moves: Moves) {
    this.#player = player;
    this.#moves = moves;
    const parts = [this.#who, this.#hand, this.#speech].map((region) => region.element);
    this.element = el("section", { className: "seat" }, ...parts);
    this.element.dataset.player = String(player);
  }

  /** `spot` names its area of the table's grid. Without one it is not shown. */
  show(scene: Scene, spot: string | undefined): void {
    const { state, me, full } = scene;
    const seat = state.seats.find(({ player }) => player === this.#player);
    const between = isBetweenMatches(state);
    const mayChange = between && me !== null;
    const inRound = Boolean(seat?.dice || state.reveal?.hands[this.#player].length);
    const { classList, dataset } = this.element;
    this.element.hidden = spot === undefined;
    dataset.spot = spot;
    classList.toggle("mine", this.#player === me);
    classList.toggle("vacant", !seat);
    classList.toggle("turn", state.turn === this.#player);
    classList.toggle("out", !between && !inRound);
    classList.toggle("loser", state.reveal?.loser === this.#player);
    classList.toggle("winner", state.winner?.player === this.#player && Boolean(seat?.wins));

    const note = seat && noteOn(seat, scene, between || inRound);
    this.#who.show([seat?.name, note, mayChange], full, () => {
      if (seat) return this.#drawWho(seat, note, mayChange);
      return [
        mayChange
          ? el("button", { className: "add", onclick: this.#moves.addBot }, "Add a bot")
          : el("span", { className: "add" }, "Free seat"),
      ];
    });
    this.#showHand(scene, seat);
    this.#showSpeech(scene);
  }

  #drawWho({ player, name, bot }: Seat, note: string | undefined, mayChange: boolean): Child[] {
    const onclick = (): void => this.#moves.removeBot(player);
    return [
      el(
        "span",
        { className: "avatar", ariaHidden: "true" },
        bot ? `B${player + 1}` : [...name][0],
      ),
      el("div", {}, el("b", {}, name), el("small", {}, note)),
      bot && mayChange &&
      el("button", { className: "remove", ariaLabel: `Remove ${name}`, onclick }, "×"),
    ];
  }

  #showHand({ state, me, wild, full }: Scene, seat: Seat | undefined): void {
    const { reveal, round } = state;
    const faces = reveal?.hands[this.#player] ??
      (this.#player === me ? state.hand : Array.from({ length: seat?.dice ?? 0 }, () => HIDDEN));
    this.#hand.element.classList.toggle("revealed", reveal !== null);
    this.#hand.show([round, faces, reveal?.bid], full, () =>
      faces.map((face, order) => {
        const element = die(face, order);
        if (reveal) element.classList.add(counts(face, reveal.bid.face, wild) ? "hit" : "miss");
        return element;
      }));
  }

  #showSpeech({ state: { bids, reveal }, full }: Scene): void {
    const challenged = reveal?.challenger === this.#player;
    const bid = bids.findLast(({ player, inherited }) => player === this.#player && !inherited);
    this.#speech.element.classList.toggle("stale", !challenged && bid !== bids.at(-1));
    this.#speech.show([challenged, bid], full, () => [
      challenged ? el("span", { className: "liar" }, "Liar!") : bid && bidBadge(bid),
    ]);
  }
}

function noteOn(seat: Seat, { state, me }: Scene, playing: boolean): string {
  const notes = [
    seat.player === me && "you",
    !seat.connected && "away",
    !playing && "out",
    state.reveal?.ready.includes(seat.player) && "ready",
    seat.wins > 0 && `${seat.wins} ${seat.wins === 1 ? "win" : "wins"}`,
  ];
  return notes.filter(Boolean).join(" · ");
}
