import type { Bid } from "../../games/dice/shared.ts";
import { el } from "../dom.ts";

/** Each face's pips, as cells of a three by three grid. */
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
const FACE_NAMES = ["", "one", "two", "three", "four", "five", "six"];

/** The face of a die that is under a cup. */
export const HIDDEN = 0;

/** One die. Its `order` in a row staggers its animation. */
export function die(face: number, order = 0): HTMLElement {
  const pips = PIPS[face].map((cell) => {
    const pip = el("i");
    pip.style.gridArea = `${1 + Math.floor(cell / 3)} / ${1 + cell % 3}`;
    return pip;
  });
  const ariaLabel = face === HIDDEN ? "hidden die" : FACE_NAMES[face];
  const element = el("span", { className: "die", role: "img", ariaLabel }, ...pips);
  element.dataset.face = String(face);
  element.style.setProperty("--order", String(order));
  return element;
}

/** A bid as a picture: a number and a die. */
export function bidBadge({ count, face }: Bid): HTMLElement {
  return el("span", { className: "bid" }, el("b", {}, `${count}`), el("small", {}, "×"), die(face));
}

/** A bid in words, such as "3 sixes". */
export function bidWords({ count, face }: Bid): string {
  return `${count} ${FACE_NAMES[face]}${count === 1 ? "" : face === 6 ? "es" : "s"}`;
}
