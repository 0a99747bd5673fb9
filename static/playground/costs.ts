import type { CorrectionRate, Rate, Report } from "../../wire/protocol/playground_types.ts";
import { Chart } from "../charts/chart.ts";
import { showBytes, showCount, showMs, showRate, showShare } from "../charts/units.ts";
import { el, fill, setText } from "../dom.ts";
import { brief } from "./world_panel.ts";

const CHARTED_MAX = 5;
/** The chart's lines are chosen no more often, so that they keep their colours. */
const RECHOOSE_MS = 3000;
/** Above these, a headline is shown as a warning. */
const BYTES_PER_SECOND_HIGH = 2000;
const CORRECTIONS_PER_SECOND_HIGH = 2;
const MS_PER_SECOND_HIGH = 100;

/** The largest cost of one sort, in words. */
class Headline {
  readonly element: HTMLElement;
  readonly #name = el("b");
  readonly #detail = el("p", { className: "muted" });

  constructor(title: string) {
    this.element = el(
      "section",
      { className: "panel headline", ariaLabel: title },
      el("h2", { className: "eyebrow" }, title),
      this.#name,
      this.#detail,
    );
  }

  show(name: string, detail: string, isHigh = false): void {
    setText(this.#name, name);
    setText(this.#detail, detail);
    this.#name.className = isHigh ? "warn" : "";
  }
}

/** Costs by name, each with a bar for its share. */
class RateTable<Row extends Rate> {
  readonly element: HTMLElement;
  readonly #body = el("tbody");

  constructor(title: string, columns: string[], private readonly cells: (row: Row) => string[]) {
    const head = el("thead", {}, el("tr", {}, ...columns.map((name) => el("th", {}, name))));
    this.element = el(
      "section",
      { className: "panel rates", ariaLabel: title },
      el("h2", { className: "eyebrow" }, title),
      el("div", { className: "scroll", tabIndex: 0 }, el("table", {}, head, this.#body)),
    );
  }

  show(rows: readonly Row[]): void {
    const measure = rows[0]?.perSecond > 0 ? "perSecond" : "total";
    fill(
      this.#body,
      ...rows.map((row) => {
        const name = el("td", {}, row.name);
        name.style.setProperty("--share", `${100 * row[measure] / rows[0][measure] || 0}%`);
        return el("tr", {}, name, ...this.cells(row).map((text) => el("td", {}, text)));
      }),
    );
  }
}

/** Where a room's bytes, time and corrections go: the largest of each in words, then all of them. */
export class Costs {
  readonly #headlines = ["Most bytes", "Most corrections", "Most time"].map((it) =>
    new Headline(it)
  );
  readonly #chart = new Chart({
    title: "Bytes a second to each client",
    series: [],
    floor: 100,
    show: showBytes,
  });
  readonly #bytes = new RateTable(
    "Bytes by source",
    ["Source", "Now", "In all"],
    ({ perSecond, total }) => [showRate(perSecond), showBytes(total)],
  );
  readonly #hooks = new RateTable<Report["hooks"][number]>(
    "Time by hook",
    ["Hook", "A second", "In all", "Longest"],
    (
      { perSecond, total, worstMs },
    ) => [showMs(perSecond), showMs(total), worstMs ? showMs(worstMs) : ""],
  );
  readonly #corrections = new RateTable<CorrectionRate>(
    "Corrections by field",
    ["Field", "A second", "Worst", "By entity"],
    (it) => [it.perSecond.toFixed(1), describeWorst(it), describeEntities(it)],
  );
  readonly summary: HTMLElement = el(
    "div",
    { className: "headlines" },
    ...this.#headlines.map(({ element }) => element),
  );
  readonly details: HTMLElement = el(
    "div",
    { className: "halves" },
    ...[this.#chart, this.#bytes, this.#corrections, this.#hooks].map(({ element }) => element),
  );
  #chosenAtMs = -Infinity;

  /** `predicts` says whether the game has anything to correct. */
  constructor(private readonly predicts: boolean) {}

  show({ bytes, hooks, corrections, paused, clients }: Report): void {
    this.#showHeadlines(bytes, corrections, hooks);
    if (this.predicts && clients.every(({ player }) => player === null)) {
      this.#headlines[1].show("Not measured", "Add a player: a spectator predicts nothing.");
    }
    this.#bytes.show(bytes);
    this.#hooks.show(hooks);
    this.#corrections.show(corrections);
    const nowMs = performance.now();
    if (paused || bytes.length === 0) return;
    if (nowMs - this.#chosenAtMs > (bytes.length < CHARTED_MAX ? 0 : RECHOOSE_MS)) {
      const largest = bytes.toSorted((a, b) => b.total - a.total).slice(0, CHARTED_MAX - 1);
      // Whatever has just jumped is there too, however little it has sent in all.
      this.#chart.setSeries([...new Set([...largest, bytes[0]].map(({ name }) => name))]);
      this.#chosenAtMs = nowMs;
    }
    this.#chart.add(nowMs, Object.fromEntries(bytes.map((it) => [it.name, it.perSecond])));
  }

  #showHeadlines(
    bytes: readonly Rate[],
    corrections: readonly CorrectionRate[],
    hooks: readonly Rate[],
  ): void {
    const [ofBytes, ofCorrections, ofTime] = this.#headlines;
    // The author can do nothing about the protocol or the engine, so one of the game's own is named.
    const source = bytes.find(({ name }) => name !== "protocol");
    const hook = hooks.find(({ name }) => !name.startsWith("("));
    // The rules teleport on purpose.
    const wrong = corrections.find(({ name }) => !name.endsWith(".teleported"));
    const all = bytes.reduce((sum, it) => sum + it.perSecond, 0);
    if (!source) ofBytes.show("Nothing yet", "No client has been sent a change.");
    else if (source.perSecond === 0) ofBytes.show(source.name, `${showBytes(source.total)} in all`);
    else {
      const detail = `${showRate(source.perSecond)} to each client, ${
        showShare(source.perSecond / all)
      } of all`;
      ofBytes.show(source.name, detail, source.perSecond > BYTES_PER_SECOND_HIGH);
    }
    if (wrong) {
      const detail = `${wrong.perSecond.toFixed(1)} a second for each player; ${
        describeWorst(wrong)
      }`;
      ofCorrections.show(wrong.name, detail, wrong.perSecond > CORRECTIONS_PER_SECOND_HIGH);
    } else {
      const why = this.predicts
        ? "No client of the playground has mispredicted."
        : "A turn-based game predicts nothing.";
      ofCorrections.show("None", why);
    }
    if (!hook) return ofTime.show("Nothing yet", "No rule has run.");
    const detail = `${showMs(hook.perSecond)} a second, ${showMs(hook.total)} in all`;
    ofTime.show(hook.name, detail, hook.perSecond > MS_PER_SECOND_HIGH);
  }
}

function describeEntities({ byEntity }: CorrectionRate): string {
  const counts = Object.entries(byEntity).sort(([, a], [, b]) => b - a);
  const first = counts.slice(0, 3).map(([id, count]) => `#${id}\u00a0×\u00a0${showCount(count)}`);
  return [...first, ...counts.length > 3 ? ["…"] : []].join(", ");
}

function describeWorst({ worst: { id, tick, predicted, actual } }: CorrectionRate): string {
  const [had, was] = [predicted, actual].map((it) => brief(it).slice(0, 60));
  return `#${id} predicted ${had}, was ${was}, on tick ${tick}`;
}
