import { el, fill, setText } from "../dom.ts";
import { Plot } from "./plot.ts";

/** How much of the past a chart shows. It starts at the shorter, so that a new page is not bare. */
const SPAN_MIN_MS = 20_000;
const SPAN_MAX_MS = 300_000;
/** A longer wait between two points is drawn as a gap: the tab was hidden, or the server away. */
const GAP_MS = 5000;

export interface ChartSpec {
  readonly title: string;
  /** The first is the headline. There are colours for five. */
  readonly series: readonly string[];
  /** The scale never ends below this. */
  readonly floor: number;
  show(value: number): string;
}

/** By series. A point with none is a gap. */
type Point = { readonly atMs: number; readonly values?: Readonly<Record<string, number>> };

/** A card with a few lines against time. Pointing at it shows the values of that moment. */
export class Chart {
  readonly element: HTMLElement;
  readonly #spec: ChartSpec;
  readonly #caption = el("small");
  readonly #legend = el("p", { className: "legend" });
  readonly #plot = new Plot([], (index) => this.#describe(this.#pointed = index));
  readonly #points: Point[] = [];
  #series: { name: string; value: HTMLElement }[] = [];
  #pointed: number | null = null;

  constructor(spec: ChartSpec) {
    this.#spec = spec;
    this.element = el(
      "section",
      { className: "panel chart", ariaLabel: spec.title },
      el("header", {}, el("h2", { className: "eyebrow" }, spec.title), this.#caption),
      this.#legend,
      this.#plot.element,
    );
    this.setSeries(spec.series);
  }

  /** Chooses which of the points' values are drawn, from the next point on. */
  setSeries(names: readonly string[]): void {
    if (names.join() === this.#series.map(({ name }) => name).join()) return;
    this.#series = names.map((name) => ({ name, value: el("b", {}, "–") }));
    fill(
      this.#legend,
      ...this.#series.map(({ name, value }, at) =>
        el("span", { className: `series-${at}` }, value, el("small", {}, name))
      ),
    );
    const { floor } = this.#spec;
    this.#plot.setLines(names.map((_, at) => ({ colour: `--series-${at}`, floor })));
  }

  add(atMs: number, values: Readonly<Record<string, number>>): void {
    const points = this.#points, lastMs = points.at(-1)?.atMs ?? atMs;
    if (atMs - lastMs > GAP_MS) points.push({ atMs: (lastMs + atMs) / 2 });
    points.push({ atMs, values });
    while (points[0].atMs < atMs - SPAN_MAX_MS) points.shift();
    this.#plot.show(
      points.map((it) => it.atMs),
      this.#series.map(({ name }) => points.map(({ values }) => values ? values[name] ?? 0 : null)),
      Math.max(SPAN_MIN_MS, atMs - points[0].atMs),
    );
    this.#describe(this.#pointed);
  }

  #describe(index: number | null): void {
    const points = this.#points, last = points.at(-1);
    if (!last) return;
    const { show } = this.#spec, { atMs, values } = points[index ?? -1] ?? last;
    for (const { name, value } of this.#series) {
      setText(value, values ? show(values[name] ?? 0) : "–");
    }
    const peak = this.#series.reduce(
      (most, { name }) => Math.max(most, ...points.map((it) => it.values?.[name] ?? 0)),
      0,
    );
    const agoMs = last.atMs - atMs;
    setText(this.#caption, agoMs ? `${Math.round(agoMs / 1000)} s ago` : `peak ${show(peak)}`);
  }
}
