import { el, setText } from "../dom.ts";

/** How much of the past a chart shows. It starts at the shorter, so that a new page is not bare. */
const SPAN_MIN_MS = 20_000;
const SPAN_MAX_MS = 300_000;
/** A longer wait between two points is drawn as a gap: the tab was hidden, or the server away. */
const GAP_MS = 5000;
/** The drawing's own size. It is stretched to its card. */
const SIZE = 1000;

export interface ChartSpec {
  readonly title: string;
  /** The first is the headline. */
  readonly series: readonly string[];
  /** The scale never ends below this, so that noise does not look like drama. */
  readonly floor: number;
  show(value: number): string;
}

interface Point {
  readonly atMs: number;
  readonly values: readonly number[];
}

/** A card with a few lines against time. Pointing at it shows the values of that moment. */
export class Chart {
  readonly element: HTMLElement;
  readonly #spec: ChartSpec;
  readonly #scale = el("small", { className: "scale" });
  readonly #area = svg("path", { class: "area series-0" });
  readonly #cursor = svg("path", { class: "cursor" });
  readonly #lines: SVGElement[];
  readonly #values: HTMLElement[];
  readonly #points: Point[] = [];
  /** How far across the pointer is, from 0 to 1. */
  #pointer: number | undefined;

  constructor(spec: ChartSpec) {
    const { title, series } = this.#spec = spec;
    this.#lines = series.map((_, at) => svg("path", { class: `line series-${at}` }));
    this.#values = series.map(() => el("b", {}, "–"));
    const plot = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" });
    plot.ariaHidden = "true";
    plot.append(this.#area, ...this.#lines.toReversed(), this.#cursor);
    plot.onpointermove = plot.onpointerleave = ({ type, clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      this.#pointer = type === "pointermove" ? (clientX - left) / width : undefined;
      this.#draw();
    };
    const legend = series.map((name, at) =>
      el("span", { className: `series-${at}` }, this.#values[at], el("small", {}, name))
    );
    this.element = el(
      "section",
      { className: "panel chart", ariaLabel: title },
      el("header", {}, el("h2", { className: "eyebrow" }, title), this.#scale),
      el("p", { className: "legend" }, ...legend),
      plot,
    );
  }

  add(atMs: number, values: readonly number[]): void {
    this.#points.push({ atMs, values });
    while (this.#points[0].atMs < atMs - SPAN_MAX_MS) this.#points.shift();
    this.#draw();
  }

  #draw(): void {
    const points = this.#points;
    const last = points.at(-1);
    if (!last) return;
    const { show, floor } = this.#spec;
    const spanMs = Math.max(SPAN_MIN_MS, last.atMs - points[0].atMs);
    const top = roundUp(Math.max(floor, ...points.flatMap(({ values }) => values)));
    const x = ({ atMs }: Point): number => SIZE * (1 - (last.atMs - atMs) / spanMs);
    const runs: Point[][] = [];
    points.forEach((point, at) => {
      if (at === 0 || point.atMs - points[at - 1].atMs > GAP_MS) runs.push([]);
      runs.at(-1)!.push(point);
    });
    const trace = (run: Point[], series: number): string =>
      run.map((it) => `${x(it).toFixed()},${(SIZE * (1 - it.values[series] / top)).toFixed()}`)
        .join(" ");
    const draw = (path: SVGElement, shape: (run: Point[]) => string): void =>
      path.setAttribute("d", runs.map(shape).join(""));
    this.#lines.forEach((line, series) => draw(line, (run) => `M${trace(run, series)}`));
    draw(this.#area, (run) => `M${x(run[0])},${SIZE} ${trace(run, 0)}V${SIZE}Z`);

    const pointer = this.#pointer;
    const pointed = pointer === undefined
      ? undefined
      : points.find((it) => x(it) >= SIZE * pointer);
    this.#cursor.setAttribute("d", pointed ? `M${x(pointed)},0V${SIZE}` : "");
    this.#values.forEach((value, series) => setText(value, show((pointed ?? last).values[series])));
    const agoMs = pointed && last.atMs - pointed.atMs;
    setText(this.#scale, agoMs ? `${Math.round(agoMs / 1000)} s ago` : `0 – ${show(top)}`);
  }
}

/** The least of 1, 2 or 5 times a power of ten that is at least `value`. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

function svg(tag: "svg" | "path", attributes: Record<string, string>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
