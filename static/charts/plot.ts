import uPlot from "uplot";
import { el } from "../dom.ts";

/** One line of a {@link Plot}. */
export interface Line {
  /** The CSS variable that has its colour. */
  readonly colour: string;
  /** Lines with one `floor` share a scale, which never ends below it, so that noise looks small. */
  readonly floor: number;
}

/** Lines against time, with no axes, filling their element. The first has its area shaded. */
export class Plot {
  readonly element: HTMLElement = el("div", { className: "plot" });
  #plot: uPlot | undefined;
  #spanMs = 0;

  /** `onPoint` is told the index that the pointer is at, or `null` when it leaves. */
  constructor(lines: readonly Line[], private readonly onPoint?: (index: number | null) => void) {
    this.setLines(lines);
    new ResizeObserver(([{ contentRect }]) => this.#plot!.setSize(contentRect))
      .observe(this.element);
  }

  setLines(lines: readonly Line[]): void {
    const style = getComputedStyle(document.documentElement);
    const scaleOf = (floor: number): uPlot.Scale => ({
      range: (_plot, _min, max) => [0, 1.1 * Math.max(floor, max ?? 0)],
    });
    const series = lines.map(({ colour, floor }, at): uPlot.Series => {
      const stroke = style.getPropertyValue(colour);
      const fill = at === 0 ? `${stroke}1c` : undefined;
      return { stroke, fill, width: 1.75, scale: `y${floor}`, points: { show: false } };
    });
    this.#plot?.destroy();
    this.#plot = new uPlot(
      {
        width: this.element.clientWidth,
        height: this.element.clientHeight,
        padding: [2, 0, 2, 0],
        axes: [{ show: false }, { show: false }],
        legend: { show: false },
        cursor: { show: !!this.onPoint, y: false, drag: { x: false }, points: { show: false } },
        scales: {
          x: { time: false, range: ({ data: [times] }) => this.#rangeTo(times.at(-1) ?? 0) },
          ...Object.fromEntries(lines.map(({ floor }) => [`y${floor}`, scaleOf(floor)])),
        },
        series: [{}, ...series],
        hooks: { setCursor: [({ cursor }) => this.onPoint?.(cursor.idx ?? null)] },
      },
      [[], ...lines.map(() => [])],
      this.element,
    );
  }

  /** Shows the `spanMs` up to the last time. Each line has a value for each time, or `null` for a gap. */
  show(timesMs: number[], lines: (number | null)[][], spanMs: number): void {
    this.#spanMs = spanMs;
    this.#plot!.setData([timesMs, ...lines]);
  }

  #rangeTo(lastMs: number): [number, number] {
    return [lastMs - Math.max(1, this.#spanMs), lastMs];
  }
}
