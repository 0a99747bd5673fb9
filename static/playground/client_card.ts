import type {
  ClientReport,
  ClientRequest,
  ClientSpec,
  GameForms,
} from "../../wire/protocol/playground_types.ts";
import { showRate } from "../charts/units.ts";
import { el, fill, setText } from "../dom.ts";
import { callForm, fieldControls } from "./field_controls.ts";
import { LogList } from "./log_list.ts";
import { type MapArea, WorldPanel } from "./world_panel.ts";

const LINK = {
  "round trip, ms": { type: "range", min: 0, max: 500, precision: 10 },
  "jitter, ms": { type: "range", min: 0, max: 100, precision: 5 },
  "kB/s, or 0 for any": { type: "range", min: 0, max: 100, precision: 1 },
} as const;

/** What a card asks of its page. */
export interface CardListener {
  send(request: ClientRequest): void;
  /** Its `spec` has changed. */
  changed(): void;
  /** Connects it anew, as its `spec` now is. */
  join(): void;
  remove(): void;
}

/** One client: what it sees, a control for all that it can send, what it has heard, and its link. */
export class ClientCard {
  readonly element: HTMLElement;
  transfer: ClientReport["transfer"];
  readonly #seat = el("span", { className: "muted" });
  readonly #problem = el("p", { className: "problem" });
  readonly #world = new WorldPanel();
  readonly #log: LogList;
  readonly #play = el("fieldset", { className: "play" });
  readonly #input;
  #why: string | undefined;

  constructor(public spec: ClientSpec, forms: GameForms, private readonly listener: CardListener) {
    const { name, role } = spec, { send } = listener;
    this.#log = new LogList(`What ${name} has heard`);
    this.#input = fieldControls(forms.input);
    const actions = Object.entries(forms.actions).map(([name, fields]) =>
      callForm(name, fields, (data) => send({ type: "act", name, data }))
    );
    fill(
      this.#play,
      Object.keys(forms.input).length > 0 && this.#inputForm(),
      actions.length > 0 && el("div", { className: "calls" }, ...actions),
    );
    this.element = el(
      "section",
      { className: "panel card", ariaLabel: name },
      el(
        "header",
        {},
        el("h2", {}, name),
        this.#seat,
        el(
          "button",
          { className: "button", ariaLabel: `Remove ${name}`, onclick: listener.remove },
          "✕",
        ),
      ),
      this.#problem,
      this.#world.element,
      role !== "spectator" && this.#play,
      this.#log.element,
      this.#linkForm(),
    );
  }

  show(report: ClientReport, area: MapArea): void {
    const { status, player, view, bytesPerSecond, token, guest = this.spec.guest } = report;
    const seat = player === null ? "watching" : `seat ${player}${guest ? ", guest" : ""}`;
    setText(this.#seat, status === "connected" ? `${seat} · ${showRate(bytesPerSecond)}` : status);
    this.#play.disabled = status !== "connected" || player === null;
    this.transfer = report.transfer;
    this.#log.add(report.log);
    if (view) this.#world.show(view, area, player);
    if (this.spec.wanders) this.#input.write(report.input);
    if (token && token !== this.spec.token) this.#change({ token, guest });
    // Its seat lapsed while the page was away.
    if (status === "closed" && !view && this.spec.token) return this.#joinAfresh();
    this.#explain(report);
  }

  #explain({ status, why, transfer }: ClientReport): void {
    if (why === this.#why) return;
    this.#why = why;
    const onclick = (): void => this.#joinAfresh();
    fill(
      this.#problem,
      why && (status === "closed" ? `${why} ` : `No seat: ${why} `),
      !!why && !transfer && el("button", { className: "button", onclick }, "Join again"),
    );
  }

  #joinAfresh(): void {
    this.#change({ token: undefined });
    this.listener.join();
  }

  #change(changes: Partial<ClientSpec>): void {
    this.spec = { ...this.spec, ...changes };
    this.listener.changed();
  }

  #inputForm(): HTMLElement {
    const { send } = this.listener, input = this.#input;
    const random = el("input", { type: "checkbox", checked: this.spec.wanders });
    const hold = (): void => {
      if (!form.checkValidity()) return;
      this.#change({ wanders: random.checked = false });
      send({ type: "input", input: input.read() });
    };
    random.onchange = () => {
      this.#change({ wanders: random.checked });
      input.write({});
      send({ type: "wander", on: random.checked });
    };
    input.element.oninput = hold;
    const onclick = (): void => (input.write({}), hold());
    const form = el(
      "form",
      {
        className: "input",
        ariaLabel: "Input",
        onsubmit: (event: Event) => event.preventDefault(),
      },
      input.element,
      el(
        "p",
        {},
        el("label", {}, random, "Random input"),
        el("button", { className: "button", type: "button", onclick }, "Let go"),
      ),
    );
    return form;
  }

  #linkForm(): HTMLElement {
    const { send } = this.listener, fields = fieldControls(LINK), summary = el("summary");
    const describe = (): void => setText(summary, `Link: ${this.spec.link.roundTripMs} ms`);
    const { roundTripMs, jitterMs, bytesPerSecond = 0 } = this.spec.link;
    const values = [roundTripMs, jitterMs, bytesPerSecond / 1000];
    fields.write(Object.fromEntries(Object.keys(LINK).map((name, at) => [name, values[at]])));
    fields.element.oninput = () => {
      const [roundTripMs, jitterMs, cap] = Object.values(fields.read()) as number[];
      const link = { roundTripMs, jitterMs, ...cap > 0 && { bytesPerSecond: 1000 * cap } };
      this.#change({ link });
      send({ type: "link", link });
      describe();
    };
    describe();
    const button = (caption: string, type: "stall" | "drop"): HTMLElement =>
      el("button", { className: "button", onclick: () => send({ type }) }, caption);
    return el(
      "details",
      { className: "link" },
      summary,
      fields.element,
      el("p", { className: "calls" }, button("Stall for 2 s", "stall"), button("Drop", "drop")),
    );
  }
}
