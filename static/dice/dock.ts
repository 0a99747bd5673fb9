import { PLAYERS_MIN, REVEAL_MS, SEATS, TURN_MS, type View } from "../../games/dice/shared.ts";
import { el, setText } from "../dom.ts";
import { BidPicker } from "./bid_picker.ts";
import { howToPlay } from "./rules.ts";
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
  #byKeyboard = false;

  constructor(moves: Moves, wild: boolean) {
    this.#moves = moves;
    this.#picker = new BidPicker(moves, (reason) => setText(this.#prompt, reason));
    this.element = el(
      "div",
      { className: "dock panel" },
      el("header", {}, this.#prompt, this.#seconds, ...howToPlay(wild)),
      this.#fuse,
      el("div", { className: "controls" }, this.#picker.element, this.#offer),
    );
    this.element.onclick = ({ detail }) => void (this.#byKeyboard = detail === 0);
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
    // A control that is hidden or disabled loses the keyboard, which goes to the next move instead.
    const { activeElement } = document;
    if (
      this.#byKeyboard &&
      (activeElement === document.body ||
        activeElement?.matches(".controls :is(:disabled, [hidden], [hidden] *)"))
    ) {
      this.element.querySelector<HTMLElement>(
        ".picker:not([hidden]) .raise:enabled, .offer:enabled:not([hidden])",
      )?.focus();
    }
  }

  /** Counts down. The deadline is in room time, so it is right however late the page arrived. Without that time it shows none. */
  showTime({ deadlineMs: dueMs, reveal }: View, roomTimeMs: number | null): void {
    const deadlineMs = roomTimeMs === null ? null : dueMs;
    const spanMs = reveal ? REVEAL_MS : TURN_MS;
    const leftMs = Math.min(Math.max(0, (deadlineMs ?? 0) - (roomTimeMs ?? 0)), spanMs);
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
