import type { GameSession } from "tickwire/client";
import { type Football, FUEL_MAX, teamOf, TICK_RATE } from "../../games/football/shared.ts";
import { el, setText } from "../dom.ts";
import { TEAMS } from "./stadium.ts";

/** The score, the clock, the fuel, and the switch for shared prediction. */
export class Hud {
  readonly element: HTMLElement;
  readonly #scores = TEAMS.map(() => el("b"));
  readonly #names = TEAMS.map(() => el("small"));
  readonly #clock = el("time");
  readonly #banner = el("p", { className: "call", role: "status" });
  readonly #fuel = el("meter", { max: FUEL_MAX, ariaLabel: "Fuel" });
  readonly #switch = el("input", { type: "checkbox", role: "switch" });
  #scorer: number | undefined;

  constructor(private readonly session: GameSession<Football>, signal: AbortSignal) {
    const [first, second] = TEAMS.map(({ colour }, team) => {
      const side = el("div", {}, this.#scores[team], this.#names[team]);
      side.style.color = colour;
      return side;
    });
    this.#switch.onchange = () => session.sharedPrediction = this.#switch.checked;
    // After a click, the keys must go back to the car.
    this.#switch.onclick = ({ detail }) => detail > 0 && this.#switch.blur();
    const options = el(
      "div",
      { className: "panel options" },
      this.#fuel,
      el("label", {}, this.#switch, "Shared prediction"),
      el("small", { className: "muted" }, "Add latency in the network panel to feel it."),
    );
    this.element = el(
      "div",
      { className: "hud" },
      el("div", { className: "panel score" }, first, this.#clock, second),
      this.#banner,
      session.player !== null && options,
    );
    signal.addEventListener("abort", session.on("update", () => this.#show()));
    signal.addEventListener("abort", session.onEvent("goal", ({ team }) => this.#scorer = team));
    this.#show();
  }

  #show(): void {
    const { session, session: { state: { score, drivers, endsAtTick, winner, ranked } } } = this;
    for (const team of TEAMS.keys()) {
      setText(this.#scores[team], String(score[team]));
      const names = drivers.filter(({ player }) => teamOf(player) === team).map((
        { name, rating },
      ) => ranked && rating !== null ? `${name} ${rating}` : name);
      setText(this.#names[team], names.join(" · "));
    }
    const seconds = Math.min(
      session.room.options.seconds as number,
      Math.ceil((endsAtTick - session.tick) / TICK_RATE),
    );
    setText(
      this.#clock,
      winner !== null
        ? "Full time"
        : seconds > 0
        ? `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`
        : "Next goal wins",
    );
    const waitTicks = session.all("ball")[0]?.waitTicks ?? 0;
    if (waitTicks === 0) this.#scorer = undefined;
    const pause = this.#scorer === undefined ? "Ready" : `${TEAMS[this.#scorer].name} scores`;
    setText(
      this.#banner,
      winner !== null ? `${TEAMS[winner].name} wins` : waitTicks > 0 ? pause : "",
    );
    this.#fuel.value = session.owned("car")[0]?.fuel ?? 0;
    this.#switch.checked = session.sharedPrediction;
  }
}
