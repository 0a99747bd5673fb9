import type { Format, GameSession } from "tickwire/client";
import { el, setText } from "../dom.ts";
import type { SlowLink } from "./slow_link.ts";

import { HISTORY_LENGTH, type LinkStats, showRate, type Traffic } from "./traffic.ts";

const LATENCY_MAX_MS = 400;
const JITTER_MAX_MS = 100;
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
  readonly #graph = el("canvas", {
    width: 576,
    height: 112,
    role: "img",
    ariaLabel: "Bytes received and round trip, over the last 20 seconds",
  });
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

  constructor(link: SlowLink, setFormat: (format: Format) => void) {
    this.#switches = FORMATS.map((format, at) =>
      el(
        "button",
        { className: "button", onclick: () => setFormat(format) },
        format,
        this.#rates[at],
      )
    );
    this.#sliders = [
      slider("Latency", LATENCY_MAX_MS, (ms) => link.latencyMs = ms),
      slider("Jitter", JITTER_MAX_MS, (ms) => link.jitterMs = ms),
    ];
    const figures = Object.keys(FIGURES).map((caption, at) =>
      el("div", {}, el("dt", {}, caption), this.#figures[at])
    );
    this.element = el(
      "aside",
      { id: "network", className: "panel", hidden: true, ariaLabel: "Network" },
      el("h2", { className: "eyebrow" }, "Network"),
      this.#graph,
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

    const context = this.#graph.getContext("2d")!;
    context.reset();
    this.#plot(context, traffic.history.map((it) => it.bytesInPerSecond), 1, "--accent");
    this.#plot(context, traffic.history.map((it) => it.roundTripMs), 200, "--warn");
  }

  /** Draws one series against its own greatest value, or `ceiling` if that is more. */
  #plot(context: CanvasRenderingContext2D, values: number[], ceiling: number, token: string): void {
    const { width, height } = this.#graph;
    const top = 1.15 * Math.max(ceiling, ...values);
    const step = width / (HISTORY_LENGTH - 1);
    const left = width - (values.length - 1) * step;
    context.strokeStyle = context.fillStyle = getComputedStyle(this.element).getPropertyValue(
      token,
    );
    context.lineWidth = 3;
    context.lineJoin = "round";
    context.beginPath();
    values.forEach((value, at) =>
      context.lineTo(left + at * step, (height - 2) * (1 - value / top))
    );
    context.globalAlpha = 1;
    context.stroke();
    context.lineTo(width, height);
    context.lineTo(left, height);
    context.globalAlpha = 0.12;
    context.fill();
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
