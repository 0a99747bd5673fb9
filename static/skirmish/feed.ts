import { teamOf } from "../../games/skirmish/shared.ts";
import { type Child, el } from "../dom.ts";
import { TEAMS } from "./teams.ts";

const LINES_MAX = 5;

/** A name in its team's colour. `bdi` keeps right-to-left text from reordering what follows it. */
export function nameTag(player: number, name: string): HTMLElement {
  return el("bdi", { className: `name ${TEAMS[teamOf(player)].className}` }, name);
}

/** Adds a line to a feed, and drops the oldest. The style sheet fades lines as they age. */
export function post(feed: HTMLElement, ...line: Child[]): void {
  feed.append(el("p", {}, ...line));
  if (feed.childElementCount > LINES_MAX) feed.firstElementChild?.remove();
}
