import type { Truth, WorldView } from "../../wire/protocol/playground_types.ts";
import { showCount } from "../charts/units.ts";
import { el, fill, setText } from "../dom.ts";
import { KeyedList, type ListRow } from "../keyed_list.ts";

const MAP_WIDTH = 560;
const MAP_HEIGHT = 240;
const GRID_KEY_MAX = 8;

/** The middle and size of what a map shows. Every map has the truth's, so that they can be compared. */
export interface MapArea {
  readonly x: number;
  readonly y: number;
  readonly scale: number;
}

export function areaOf({ kinds }: WorldView): MapArea {
  const dots = kinds.flatMap((it) => it.dots);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = dots.map((dot) => dot[axis]!);
    return [Math.min(...values), Math.max(...values)];
  });
  // By powers of two, so that it holds still while things move about.
  const fit = Math.min(MAP_WIDTH / (right - left + 4), MAP_HEIGHT / (bottom - top + 4));
  const scale = 2 ** Math.floor(Math.log2(0.8 * fit)), snap = MAP_HEIGHT / 8 / scale;
  const middle = (low: number, high: number): number => Math.round((low + high) / 2 / snap) * snap;
  return { x: middle(left, right), y: middle(top, bottom), scale };
}

/** JSON on one line, with numbers to three places, or to one digit if they are smaller. */
export function brief(value: unknown): string {
  const rounded = (_key: string, it: unknown): unknown =>
    typeof it === "number" ? Number(Math.abs(it) < 0.001 ? it.toPrecision(1) : it.toFixed(3)) : it;
  return JSON.stringify(value, rounded) ?? "";
}

/** One world: a map from above, the state by key, and each kind's first entities. */
export class WorldPanel {
  readonly #map = el("canvas", { width: MAP_WIDTH, height: MAP_HEIGHT, hidden: true });
  readonly #state = el("dl", { className: "state" });
  readonly #kinds = el("div");
  readonly #grids = el("div");
  readonly #people = el("dl", { className: "state" });
  readonly element: HTMLElement = el(
    "div",
    { className: "world" },
    Object.assign(this.#map, { role: "img", ariaLabel: "Entities from above" }),
    el(
      "div",
      { className: "scroll", tabIndex: 0 },
      this.#state,
      this.#grids,
      this.#kinds,
      this.#people,
    ),
  );
  readonly #rows = keyRows(this.#state);
  readonly #peopleRows = keyRows(this.#people);
  readonly #gridList = new KeyedList(this.#grids, ({ name }) => name, gridRow);
  readonly #kindList = new KeyedList<WorldView["kinds"][number] & { at: number }>(
    this.#kinds,
    ({ kind }) => kind,
    ({ at }) => {
      const [title, list] = [el("summary", { className: `series-${at % 5}` }), el("ul")];
      const element = el("details", { open: true }, title, list);
      return {
        element,
        update({ kind, count, first }) {
          setText(title, `${kind} × ${showCount(count)}`);
          if (!element.open) return;
          const lines = Array.isArray(first) ? first.map(describeEntity) : [String(first)];
          if (Array.isArray(first) && count > first.length) lines.push("…");
          const text = lines.join("\n");
          if (list.innerText !== text) fill(list, ...lines.map((line) => el("li", {}, line)));
        },
      };
    },
  );

  /** The entities of `player` are drawn larger. */
  show(view: WorldView | Truth, area: MapArea, player?: number | null): void {
    const { state, kinds } = view;
    const keys = typeof state === "object" ? Object.entries(state ?? {}) : [["state", state]];
    const people = "players" in view ? view.players : [];
    this.#rows.show(keys as [string, unknown][]);
    this.#peopleRows.show(people.map(({ player, account, data, profile, name, bot }) => [
      `player\u00a0${player}`,
      {
        name,
        bot: bot || undefined,
        profile,
        data: data ?? undefined,
        account: account ?? undefined,
      },
    ]));
    this.#gridList.show(view.grids);
    this.#kindList.show(kinds.map((it, at) => ({ ...it, at })));
    this.#map.hidden = !Number.isFinite(area.x);
    const context = this.#map.getContext("2d")!, style = getComputedStyle(this.#map);
    context.reset();
    kinds.forEach(({ dots }, at) => {
      context.fillStyle = style.getPropertyValue(`--series-${at % 5}`);
      for (const [x, y, owner] of dots) {
        const [across, down] = [(x - area.x) * area.scale, (y - area.y) * area.scale];
        const radius = owner !== null && owner === player ? 9 : dots.length > 50 ? 2 : 5;
        context.beginPath();
        context.arc(MAP_WIDTH / 2 + across, MAP_HEIGHT / 2 + down, radius, 0, 2 * Math.PI);
        context.fill();
      }
    });
  }
}

function describeEntity({ id, kind: _, owner, ...fields }: Record<string, unknown>): string {
  const values = Object.entries(fields).map(([name, value]) => `${name}\u00a0${brief(value)}`);
  return [`#${id}`, ...owner === null ? [] : [`owner\u00a0${owner}`], ...values].join("  ");
}

function keyRows(list: HTMLElement): KeyedList<[string, unknown]> {
  return new KeyedList<[string, unknown]>(list, ([key]) => key, ([key]) => {
    const value = el("dd");
    // A long value is cut short until it is clicked, so that it cannot push the others out of sight.
    const onclick = (): boolean => element.classList.toggle("whole");
    const element: HTMLElement = el("div", { onclick }, el("dt", {}, key), value);
    return { element, update: ([, now]) => setText(value, brief(now)) };
  });
}

/** A picture of a grid, with its key. Cells that are not known stay dark. */
function gridRow({ name }: WorldView["grids"][number]): ListRow<WorldView["grids"][number]> {
  const picture = el("canvas", { className: "grid", role: "img", ariaLabel: name }), key = el("p");
  return {
    element: el("details", { open: true }, el("summary", {}, name), picture, key),
    update({ width, values, cells }) {
      const colours = values.map(colourOf);
      Object.assign(picture, { width, height: cells.length / width });
      const context = picture.getContext("2d")!;
      cells.forEach((value, at) => {
        context.fillStyle = colours[value] ?? "#000";
        context.fillRect(at % width, Math.floor(at / width), 1, 1);
      });
      const entries = values.slice(0, GRID_KEY_MAX).map((value, at) => {
        const entry = el("span", {}, `■\u00a0${brief(value)} `);
        entry.style.color = colours[at];
        return entry;
      });
      fill(key, ...entries, values.length === 0 && "not seen");
    },
  };
}

/** By the value alone, so that every panel agrees. The golden angle keeps near values apart. */
function colourOf(value: unknown): string {
  const number = [...String(value)].reduce(
    (sum, it) => (31 * sum + it.codePointAt(0)!) % 65_521,
    0,
  );
  return `hsl(${number * 137.5 % 360} 55% 60%)`;
}
