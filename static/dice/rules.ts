import { DICE_EACH, TURN_MS } from "../../games/dice/shared.ts";
import { el } from "../dom.ts";

/** A button, and the rules that it opens. */
export function howToPlay(wild: boolean): HTMLElement[] {
  const rules = [
    `Everyone starts with ${DICE_EACH} dice, and sees only their own.`,
    "A bid claims that all the dice on the table show a face at least that many times.",
    wild ? "Ones count as every face, so nobody can bid on them." : "Ones count only as ones.",
    "In your turn, bid more dice, or as many of a higher face. Or call the last bidder a liar.",
    "After a call the dice are shown, and whoever was wrong loses one. The last with any wins.",
    `You have ${TURN_MS / 1000} seconds. After that you call, or open with the lowest bid.`,
  ];
  const sheet = el(
    "div",
    { className: "panel rules", popover: "auto" },
    el("h2", {}, "How to play"),
    el("ol", {}, ...rules.map((rule) => el("li", {}, rule))),
  );
  return [el("button", { className: "help", popoverTargetElement: sheet }, "Rules"), sheet];
}
