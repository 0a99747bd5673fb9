import type { Format, GameSession, Latency } from "tickwire/client";
import { el, setText } from "../dom.ts";
import { Plot } from "../charts/plot.ts";
import { showRate } from "../charts/units.ts";
import type { LinkStats, Traffic } from "./traffic.ts";

const GRAPH_SPAN_MS = 20_000;
const LATENCY_MAX_MS = 400;
const JITTER_MAX_MS = 50;
const FORMATS: readonly Format[] = ["compact", "plain"];

/** Each figure's caption, and how to read it. */
const FIGURES: Record<string, (stats: GameSession["stats"], now?: LinkStats) => string> = {
  "Received": (_, now) => showRate(now?.bytesInPerSecond),
  "Round trip": ({ roundTripMs }) => roundTripMs > 0 ? `${Math.round(roundTripMs)} ms` : "–",
  "Corrections": ({ reconciles }) => String(reconciles),
  "Sent": (_, now) => showRate(now?.bytesOutPerSecond),
  "Smoothing": ({ interpolationMs }) => `${Math.round(interpolationMs)} ms`,
  "Dilation": ({ dilation }) => `${dilation.toFixed(3)}×`,
};

/** The link's figures and graph, with controls that make it worse or change its format. */
export class NetworkPanel {
  readonly element: HTMLElement;
  readonly #graph = new Plot([{ colour: "--accent", floor: 1 }, { colour: "--warn", floor: 200 }]);
  readonly #figures = Object.keys(FIGURES).map(() => el("dd"));
  readonly #rates = FORMATS.map(() => el("small"));
  readonly #switches: HTMLButtonElement[];
  readonly #sliders: HTMLElement[];
  readonly #noLink = el(
    "p",
    { className: "muted", hidden: true },
    "The game runs in this tab, so there is no link to slow.",
  );
  readonly #verdict = el("p", { className: "muted verdict" });

  constructor(latency: Latency, setFormat: (format: Format) => void) {
    this.#switches = FORMATS.map((format, at) =>
      el(
        "button",
        { className: "button", onclick: () => setFormat(format) },
        format,
        this.#rates[at],
      )
    );
    this.#sliders = [
      slider("Latency", LATENCY_MAX_MS, (ms) => latency.roundTripMs = ms),
      slider("Jitter", JITTER_MAX_MS, (ms) => latency.jitterMs = ms),
    ];
    const figures = Object.keys(FIGURES).map((caption, at) =>
      el("div", {}, el("dt", {}, caption), this.#figures[at])
    );
    this.element = el(
      "aside",
      { id: "network", className: "panel", hidden: true, ariaLabel: "Network" },
      el("h2", { className: "eyebrow" }, "Network"),
      Object.assign(this.#graph.element, {
        role: "img",
        ariaLabel: "Bytes received and round trip, over the last 20 seconds",
      }),
      el("dl", {}, ...figures),
      el("h2", { className: "eyebrow" }, "Make it worse"),
      ...this.#sliders,
      this.#noLink,
      el("h2", { className: "eyebrow" }, "Wire format"),
      el("div", { className: "formats" }, ...this.#switches),
      this.#verdict,
    );
  }

  /** Shows or hides the panel, and says whether it is now shown. */
  toggle(): boolean {
    return !this.element.toggleAttribute("hidden");
  }

  /** Brings the figures up to date. */
  show(session: GameSession | undefined, format: Format, traffic: Traffic): void {
    if (this.element.hidden) return;
    this.#noLink.hidden = !session?.isHost;
    for (const it of this.#sliders) it.querySelector("input")!.disabled = !this.#noLink.hidden;
    Object.values(FIGURES).forEach((read, at) => {
      setText(this.#figures[at], session ? read(session.stats, traffic.history.at(-1)) : "–");
    });
    const rates = FORMATS.map((each) => traffic.byFormat.get(each));
    FORMATS.forEach((each, at) => {
      this.#switches[at].ariaPressed = String(each === format);
      setText(this.#rates[at], showRate(rates[at]));
    });
    const [compact, plain] = rates;
    setText(
      this.#verdict,
      compact && plain
        ? `Plain takes ${(plain / compact).toFixed(1)} times the bytes, and does not predict.`
        : "Try both to compare their bytes.",
    );

    const { history } = traffic;
    this.#graph.show(
      history.map((it) => it.atMs),
      [history.map((it) => it.bytesInPerSecond), history.map((it) => it.roundTripMs)],
      GRAPH_SPAN_MS,
    );
  }
}

function slider(caption: string, maxMs: number, set: (ms: number) => void): HTMLElement {
  const shown = el("span", { ariaHidden: "true" }, "+0 ms");
  const input = el("input", { type: "range", min: "0", max: `${maxMs}`, step: "5", value: "0" });
  input.oninput = () => {
    set(input.valueAsNumber);
    setText(shown, `+${input.value} ms`);
  };
  // Hands the keys back to the game.
  input.onpointerup = () => input.blur();
  return el("label", { className: "slider" }, caption, input, shown);
}
