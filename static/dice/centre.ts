import { diceInPlay, type Reveal } from "../../games/dice/shared.ts";
import { type Child, el } from "../dom.ts";
import { bidBadge, bidWords, die } from "./die.ts";
import { Region } from "./region.ts";
import { clause, type Scene } from "./scene.ts";

const CONFETTI = 28;

/** The middle of the table: the bid to beat, how a challenge came out, or who won. */
export class Centre {
  readonly #region = new Region("centre");
  readonly element: HTMLElement = this.#region.element;

  constructor() {
    this.element.role = "status";
  }

  show(scene: Scene): void {
    const { phase, round, bids } = scene.state;
    this.#region.show(
      [phase, round, bids.length, bids.at(-1)?.inherited],
      scene.full,
      () => draw(scene),
    );
  }

  /** Throws confetti, which the next change clears away. */
  celebrate(): void {
    const pieces = Array.from({ length: CONFETTI }, (_, order) => {
      const piece = el("i");
      piece.style.setProperty("--turn", String(order / CONFETTI));
      piece.style.setProperty("--reach", String(Math.random()));
      return piece;
    });
    this.element.append(el("span", { className: "confetti" }, ...pieces));
  }
}

function draw(scene: Scene): Child[] {
  const { state: { phase, round, bids, reveal, winner, seats }, me, wild } = scene;
  const ones = wild ? "ones are wild" : "no wild ones";
  if (reveal) return drawReveal(scene, reveal);
  if (winner) {
    return [
      eyebrow(`After ${round} ${round === 1 ? "round" : "rounds"}`),
      el(
        "h2",
        { className: "gold" },
        me !== null && winner.player === me ? "You win" : `${winner.name} wins`,
      ),
    ];
  }
  if (phase === "lobby") {
    return [
      el("div", { className: "emblem", ariaHidden: "true" }, die(5), die(1, 1), die(3, 2)),
      el("h2", {}, "Liar's Dice"),
      eyebrow(`2 to 6 players · ${ones}`),
    ];
  }
  const last = bids.at(-1);
  return [
    eyebrow(`Round ${round} · ${diceInPlay(seats)} dice · ${ones}`),
    last ? bidBadge(last) : el("h2", {}, "No bid yet"),
    last &&
    el(
      "p",
      {},
      `${last.inherited ? "An earlier player bid" : clause(scene, last.player, "bid")} at least ${
        bidWords(last)
      }`,
    ),
  ];
}

function drawReveal(scene: Scene, { bid, found, loser, hands }: Reveal): Child[] {
  const honest = found >= bid.count;
  const loss = hands[loser].length === 1 ? "the last die" : "a die";
  return [
    eyebrow(`Bid ${bidWords(bid)} · found ${found}`),
    el("h2", { className: honest ? "true" : "false" }, honest ? "The bid stands" : "It was a lie"),
    el("p", {}, `${clause(scene, loser, "lose")} ${loss}`),
  ];
}

function eyebrow(text: string): HTMLElement {
  return el("p", { className: "eyebrow" }, text);
}
