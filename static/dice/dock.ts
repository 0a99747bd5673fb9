import { PLAYERS_MIN, REVEAL_MS, SEATS, TURN_MS, type View } from "../../games/dice/shared.ts";
import { el, setText } from "../dom.ts";
import { BidPicker } from "./bid_picker.ts";
import { isBetweenMatches, type Moves, nameIn, type Scene } from "./scene.ts";

const HURRY_MS = 8_000;

/** What there is to do outside a turn. Without `run`, it cannot be done yet. */
type DockAction = { caption: string; run?: () => void };

/** The panel under the table: whose move it is, the time left, and the viewer's controls. */
export class Dock {
  readonly element: HTMLElement;
  readonly #prompt = el("p", { ariaLive: "polite" });
  readonly #seconds = el("span", { role: "timer" });
  readonly #fuse = el("div", { className: "fuse" });
  readonly #offer = el("button", { className: "button primary offer" });
  readonly #picker: BidPicker;
  readonly #moves: Moves;

  constructor(moves: Moves) {
    this.#moves = moves;
    this.#picker = new BidPicker(moves);
    this.element = el(
      "div",
      { className: "dock panel" },
      el("header", {}, this.#prompt, this.#seconds),
      this.#fuse,
      el("div", { className: "controls" }, this.#picker.element, this.#offer),
    );
  }

  show(scene: Scene): void {
    const { state, me } = scene;
    const offer = offerIn(scene, this.#moves);
    setText(this.#prompt, promptIn(scene));
    this.element.classList.toggle("my-turn", me !== null && state.turn === me);
    this.#picker.element.hidden = state.phase !== "bidding" || state.hand.length === 0;
    this.#picker.show(scene);
    this.#offer.hidden = !offer;
    this.#offer.disabled = !offer?.run;
    this.#offer.onclick = offer?.run ?? null;
    setText(this.#offer, offer?.caption ?? "");
  }

  /** Counts down. The deadline is in room time, so it is right however late the page arrived. */
  showTime({ deadlineMs, reveal }: View, roomTimeMs: number): void {
    const spanMs = reveal ? REVEAL_MS : TURN_MS;
    const leftMs = Math.min(Math.max(0, (deadlineMs ?? 0) - roomTimeMs), spanMs);
    setText(this.#seconds, deadlineMs === null ? "" : `${Math.ceil(leftMs / 1000)} s`);
    this.#fuse.style.setProperty("--left", String(leftMs / spanMs));
    this.element.classList.toggle("hurry", deadlineMs !== null && !reveal && leftMs < HURRY_MS);
  }
}

function promptIn({ state, me }: Scene): string {
  if (state.reveal) return "The cups are up";
  if (state.turn !== null) {
    if (state.turn !== me) return `${nameIn(state, state.turn)} is thinking…`;
    return state.bids.length > 0
      ? "Your turn: raise the bid, or call it"
      : "Your turn: open the bidding";
  }
  if (me === null) return "You are watching";
  return state.seats.length < PLAYERS_MIN
    ? "Add a bot, or invite a friend"
    : "Bid on everyone's dice, seeing only your own";
}

function offerIn({ state, me }: Scene, moves: Moves): DockAction | undefined {
  const between = isBetweenMatches(state);
  if (me === null) {
    if (!between) return { caption: "Seats open when this match ends" };
    const free = state.seats.filter((seat) => !seat.bot).length < SEATS;
    return free ? { caption: "Take a seat", run: moves.sit } : { caption: "The table is full" };
  }
  if (between) {
    const run = state.seats.length >= PLAYERS_MIN ? moves.start : undefined;
    return { caption: state.phase === "over" ? "Rematch" : "Start the match", run };
  }
  if (!state.reveal) return state.hand.length > 0 ? undefined : { caption: "You have no dice" };
  return state.reveal.ready.includes(me)
    ? { caption: "Waiting for the others" }
    : { caption: "Continue", run: moves.ready };
}
