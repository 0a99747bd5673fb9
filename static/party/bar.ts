import type { QueueStatus } from "../../client/mod.ts";
import { el } from "../dom.ts";
import type { Destination } from "../shell/route.ts";

/** The game whose rooms are parties. The lobby offers it here, and not as a card. */
export const PARTY_GAME = "party";

/** The lobby's way to start a party, or to join one by its code. */
export function partyBar(travel: (destination: Destination) => void): HTMLElement {
  const code = el("input", {
    className: "field",
    ariaLabel: "Party code",
    placeholder: "Code",
    required: true,
    spellcheck: false,
    autocapitalize: "characters",
    autocomplete: "off",
  });
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    travel({ game: PARTY_GAME, code: code.value, private: true });
  };
  const start = (): void => travel({ game: PARTY_GAME, code: true, private: true });
  return el(
    "form",
    { className: "friends", ariaLabel: "Play with friends", onsubmit },
    el(
      "p",
      {},
      el("b", {}, "With friends"),
      el("span", { className: "muted" }, " Queue for skirmish as one team."),
    ),
    el("button", { className: "button primary", type: "button", onclick: start }, "Start a party"),
    el("div", {}, code, el("button", { className: "button" }, "Join a party")),
  );
}

/** A wait in a queue, in words. */
export function describeWait({ phase, waitedMs, waiting }: QueueStatus): string {
  if (phase === "found") return `Match found. Waiting for ${waiting} more to arrive…`;
  return `Searching for ${Math.floor(waitedMs / 1000)} s · ${waiting} in the queue`;
}
