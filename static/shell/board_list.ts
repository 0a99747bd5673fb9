import { el, fill } from "../dom.ts";
import { fetchBoard } from "./api.ts";

const REFRESH_MS = 5000;

/** The top of one leaderboard, in a game's card. */
export class BoardList {
  readonly element: HTMLElement;
  readonly #list = el("ol");
  #fetchedAtMs = -Infinity;

  constructor(private readonly game: string, private readonly board: string) {
    this.element = el(
      "section",
      { className: "board", ariaLabel: `Leaderboard: ${board}`, hidden: true },
      el("h3", { className: "eyebrow" }, `Leaderboard · ${board}`),
      this.#list,
    );
  }

  /** If the server does not answer, what is on show stays. */
  async refresh(): Promise<void> {
    if (performance.now() - this.#fetchedAtMs < REFRESH_MS) return;
    this.#fetchedAtMs = performance.now();
    const entries = await fetchBoard(this.game, this.board).catch(() => undefined);
    if (!entries) return;
    this.element.hidden = false;
    fill(
      this.#list,
      ...entries.map(({ rank, name, score }) =>
        el(
          "li",
          {},
          el("span", { className: "muted" }, String(rank)),
          el("bdi", {}, name),
          el("b", {}, score.toLocaleString()),
        )
      ),
      entries.length === 0 && el("li", { className: "muted" }, "Nobody is on it yet."),
    );
  }
}
