import type { Metrics, QueueMetrics } from "../../wire/protocol/api_types.ts";
import { el, setText } from "../dom.ts";
import { KeyedList } from "../keyed_list.ts";
import { showCount, showSpan } from "../charts/units.ts";

type Row = QueueMetrics & { readonly name: string };

const COLUMNS: Record<string, (row: Row) => string> = {
  "Queue": (row) => row.name,
  "Waiting": (row) => showCount(row.waiting),
  "Longest": (row) => row.waiting > 0 ? showSpan(row.oldestMs) : "–",
  "Matched": (row) => showCount(row.matched),
  "Mean wait": (row) => row.matched > 0 ? showSpan(row.waitedMs / row.matched) : "–",
  "Timed out": (row) => showCount(row.timeouts),
  "No-shows": (row) => showCount(row.noShows),
};

/** Each queue, as this node sees it. It is hidden if no game has one. */
export class QueueTable {
  readonly element: HTMLElement;
  readonly #rows: KeyedList<Row>;

  constructor() {
    const body = el("tbody"), columns = Object.entries(COLUMNS);
    const head = el("thead", {}, el("tr", {}, ...columns.map(([name]) => el("th", {}, name))));
    this.#rows = new KeyedList(body, ({ name }) => name, () => {
      const cells = columns.map(() => el("td"));
      return {
        element: el("tr", {}, ...cells),
        update: (row) => columns.forEach(([, show], at) => setText(cells[at], show(row))),
      };
    });
    this.element = el(
      "section",
      { className: "panel rooms queues", ariaLabel: "Queues", hidden: true },
      el("header", {}, el("h2", {}, "Queues")),
      el("div", { className: "scroll" }, el("table", {}, head, body)),
    );
  }

  show({ games }: Metrics): void {
    const rows = games.flatMap(({ game, queues }) =>
      queues.map((it) => ({ ...it, name: `${game} / ${it.queue}` }))
    );
    this.element.hidden = rows.length === 0;
    this.#rows.show(rows);
  }
}
