import { type Bid, diceInPlay, FACES, lowestRaises } from "../../games/dice/shared.ts";
import { el, setText } from "../dom.ts";
import { bidWords, die } from "./die.ts";
import type { Moves, Scene } from "./scene.ts";

/** The controls of a turn. They offer only legal bids, though the rules have the last word. */
export class BidPicker {
  readonly element: HTMLFieldSetElement;
  readonly #count = el("output", { ariaLabel: "Count" });
  readonly #fewer = this.#stepper("Fewer", "−", -1);
  readonly #more = this.#stepper("More", "+", 1);
  readonly #faces = FACES.map((face) =>
    el("button", { onclick: () => this.#chooseFace(face) }, die(face))
  );
  readonly #bid: HTMLButtonElement;
  readonly #challenge: HTMLButtonElement;
  #choice: Bid = { count: 1, face: 2 };
  #raises: Bid[] = [];
  #total = 0;
  #moment = "";

  /** `explain` is told why a choice could not be taken as it was made. */
  constructor(moves: Moves, private readonly explain: (reason: string) => void) {
    const bid = (): void => moves.bid(this.#choice);
    this.#bid = el("button", { className: "button primary raise", onclick: bid });
    this.#challenge = el("button", { className: "button call", onclick: moves.challenge }, "Liar!");
    this.element = el(
      "fieldset",
      { className: "picker", ariaLabel: "Your move" },
      el("div", { className: "stepper" }, this.#fewer, this.#count, this.#more),
      el("div", { className: "faces" }, ...this.#faces),
      this.#bid,
      this.#challenge,
    );
  }

  show({ state, me, wild }: Scene): void {
    this.element.disabled = state.turn !== me;
    // Someone's dropping out is no reason to undo a choice that is half made.
    const moment = `${state.phase} ${state.round} ${state.bids.length}`;
    if (moment === this.#moment) return;
    this.#moment = moment;

    const last = state.bids.at(-1);
    this.#total = diceInPlay(state.seats);
    this.#raises = lowestRaises(last, this.#total, wild);
    this.#challenge.disabled = !last;
    this.#faces[0].hidden = wild;
    this.#choose(this.#raises.toSorted((a, b) => a.count - b.count)[0] ?? last ?? this.#choice);
  }

  #chooseFace(face: number): void {
    const { count } = this.#choice;
    this.#choose({ count, face });
    if (this.#choice.count > count) {
      this.explain(
        `${bidWords({ count, face })} is no raise: the least is ${bidWords(this.#choice)}`,
      );
    }
  }

  /** Takes the legal bid on that face that is nearest to the one wanted. */
  #choose({ count, face }: Bid): void {
    const least = this.#raises.find((raise) => raise.face === face)?.count;
    this.#choice = { count: Math.min(Math.max(count, least ?? count), this.#total), face };
    setText(this.#count, String(this.#choice.count));
    setText(this.#bid, least ? `Bid ${bidWords(this.#choice)}` : "No higher bid");
    this.#bid.disabled = !least;
    this.#fewer.disabled = !least || this.#choice.count === least;
    this.#more.disabled = this.#choice.count === this.#total;
    FACES.forEach((each, at) => {
      this.#faces[at].ariaPressed = String(each === face);
      this.#faces[at].disabled = !this.#raises.some((raise) => raise.face === each);
    });
  }

  #stepper(ariaLabel: string, sign: string, step: number): HTMLButtonElement {
    const onclick = (): void => this.#choose({ ...this.#choice, count: this.#choice.count + step });
    return el("button", { className: "button", ariaLabel, onclick }, sign);
  }
}
