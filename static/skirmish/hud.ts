import type { GameSession } from "tickwire/client";
import { HEALTH_MAX, leaderOf, type Skirmish, TICK_RATE } from "../../games/skirmish/shared.ts";
import { el, fill, setText } from "../dom.ts";
import { nameTag, post } from "./feed.ts";
import { teamTables } from "./scoreboard.ts";
import { TEAMS } from "./teams.ts";

/** All that the page says in words: score, clock, health, kills and the scoreboard. */
export class Hud {
  readonly element: HTMLElement;
  readonly #session: GameSession<Skirmish>;
  readonly #scores = TEAMS.map(({ className }) => el("b", { className }));
  readonly #clock = el("time");
  readonly #round = el("small");
  readonly #kills = el("div", { className: "feed kills" });
  readonly #headline = el("h2", { role: "status" });
  readonly #tables = el("div", { className: "panel scoreboard" });
  readonly #healthBar = el("i");
  readonly #healthText = el("b");
  readonly #health = el("div", { className: "health" }, this.#healthBar, this.#healthText);
  readonly #wound = el("div", { className: "wound" });
  #boardWanted = false;
  #killer: string | undefined;

  constructor(session: GameSession<Skirmish>, signal: AbortSignal) {
    this.#session = session;
    const score = el(
      "button",
      { className: "score", title: "Scoreboard" },
      this.#scores[0],
      el("span", {}, this.#clock, this.#round),
      this.#scores[1],
    );
    score.onclick = ({ detail }) => {
      this.#want(!this.#boardWanted);
      // After a click, Space should fire the gun rather than press this again.
      if (detail > 0) score.blur();
    };
    const middle = el("div", { className: "middle" }, this.#headline, this.#tables);
    this.element = el("div", {}, this.#wound, score, this.#kills, this.#health, middle);
    if (session.player !== null) this.element.append(hints());

    const stops = [
      session.on("update", ({ full, changedKeys }) => {
        if (full || changedKeys.includes("standings")) this.#drawTables();
        this.#draw();
      }),
      session.onEvent("killed", ({ killer, victim }) => this.#killed(killer, victim)),
      session.onEvent("hit", ({ target }) => {
        if (session.entities.get(target)?.owner !== session.player) return;
        this.#wound.animate({ opacity: [1, 0] }, 450);
      }),
    ];
    for (const stop of stops) signal.addEventListener("abort", stop);
    addEventListener("keydown", (event) => {
      // Shift+Tab still reaches the page's buttons.
      if (event.key !== "Tab" || event.shiftKey || event.target !== document.body) return;
      if (session.player === null) return;
      event.preventDefault();
      this.#want(true);
    }, { signal });
    addEventListener("keyup", ({ key }) => key === "Tab" && this.#want(false), { signal });
    this.#drawTables();
    this.#draw();
  }

  /** The name of whoever holds a seat. */
  nameOf(player: number | null): string {
    return this.#session.state.standings.find((it) => it.player === player)?.name ?? "";
  }

  #want(board: boolean): void {
    this.#boardWanted = board;
    this.#draw();
  }

  #killed(killer: number, victim: number): void {
    const [by, of] = [killer, victim].map((player) => nameTag(player, this.nameOf(player)));
    post(this.#kills, by, el("span", { className: "muted" }, " downed "), of);
    if (victim === this.#session.player) this.#killer = this.nameOf(killer);
  }

  #drawTables(): void {
    fill(this.#tables, ...teamTables(this.#session.state.standings, this.#session.player));
  }

  #draw(): void {
    const session = this.#session;
    const { phase, round, score, wins, endsAtTick } = session.state;
    const seconds = Math.max(0, Math.ceil((endsAtTick - session.tick) / TICK_RATE));
    this.#scores.forEach((element, team) => setText(element, String(score[team])));
    setText(this.#clock, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
    setText(this.#round, `Round ${round} · ${wins.join("–")}`);

    const health: number | undefined = session.owned("fighter")[0]?.health;
    this.#health.hidden = health === undefined;
    this.#health.classList.toggle("low", (health ?? 0) <= HEALTH_MAX / 4);
    this.#healthBar.style.scale = `${(health ?? 0) / HEALTH_MAX} 1`;
    setText(this.#healthText, String(health ?? ""));

    const winner = leaderOf(phase === "matchOver" ? wins : score);
    const prize = phase === "matchOver" ? "match" : "round";
    const verdict = winner === null
      ? `The ${prize} is a draw`
      : `${TEAMS[winner].name} wins the ${prize}`;
    const fall = this.#killer ? `Downed by ${this.#killer}` : "Downed";
    setText(this.#headline, phase !== "fighting" ? verdict : health === 0 ? fall : "");
    const blind = session.entities.size === 0;
    this.#tables.hidden = !(this.#boardWanted || blind || phase !== "fighting");
  }
}

function hints(): HTMLElement {
  const keys = [["WASD", "move"], ["Mouse", "aim and fire"], ["Tab", "scores"], ["Enter", "chat"]]
    .map(([key, use]) => el("span", { className: "keys" }, el("kbd", {}, key), ` ${use}`));
  const thumbs = ["Left thumb moves", "Right thumb aims and fires"]
    .map((hint) => el("span", { className: "thumbs" }, hint));
  return el("p", { className: "hints muted" }, ...keys, ...thumbs);
}
