import type { RoomRow } from "../../wire/protocol/api_types.ts";
import { el, setText } from "../dom.ts";
import { KeyedList, type ListRow } from "../keyed_list.ts";
import { showCount, showRate, showShare } from "../charts/units.ts";

const COLUMNS = ["Room", "People", "Out", "Load", "Watching", "Tick", "Overruns"];

/** The open rooms, fullest first. */
export class RoomTable {
  readonly element: HTMLElement;
  readonly #search = el("input", {
    className: "field",
    type: "search",
    placeholder: "Find a game or room",
    ariaLabel: "Find a game or room",
  });
  readonly #note = el("p", { className: "muted note" });
  readonly #rows: KeyedList<RoomRow>;
  readonly #choose: (room: RoomRow) => void;
  #chosen: string | undefined;

  constructor(choose: (room: RoomRow) => void, searched: () => void) {
    const body = el("tbody");
    const head = el("thead", {}, el("tr", {}, ...COLUMNS.map((name) => el("th", {}, name))));
    this.#choose = choose;
    this.#search.oninput = searched;
    this.#rows = new KeyedList(body, ({ instance }) => instance, (room) => this.#row(room));
    this.element = el(
      "section",
      { className: "panel rooms", ariaLabel: "Open rooms" },
      el("header", {}, el("h2", {}, "Open rooms"), this.#search),
      el("div", { className: "scroll" }, el("table", {}, head, body)),
      this.#note,
    );
  }

  get search(): string {
    return this.#search.value.trim();
  }

  show({ total, rooms }: { total: number; rooms: readonly RoomRow[] }): void {
    this.#rows.show(rooms);
    const none = this.search ? "No open room matches." : "No room is open.";
    const more = `The fullest ${rooms.length} of ${showCount(total)}. Search to find another.`;
    setText(this.#note, total === 0 ? none : total > rooms.length ? more : "");
  }

  #row(room: RoomRow): ListRow<RoomRow> {
    const cells = COLUMNS.slice(1).map(() => el("td"));
    const name = el("button", {}, el("span", { className: "muted" }, `${room.game} / `), room.room);
    const onclick = (): void => {
      this.#chosen = room.instance;
      for (const row of element.parentElement!.children) row.ariaCurrent = String(row === element);
      this.#choose(room);
    };
    const element = el("tr", { onclick }, el("td", {}, name, ...tagsOf(room)), ...cells);
    element.ariaCurrent = String(room.instance === this.#chosen);
    let last = { room, atMs: performance.now() }, rates = ["–", "–"];
    return {
      element,
      update(now) {
        const { players, seats, spectators, tick, overruns, host } = now, atMs = performance.now();
        if (atMs - last.atMs > 500) {
          const perMs = (total: "busyMs" | "bytesSent"): number =>
            Math.max(0, now[total] - last.room[total]) / (atMs - last.atMs);
          rates = [
            showRate(1000 * perMs("bytesSent")),
            host === "server" ? showShare(perMs("busyMs")) : "–",
          ];
          last = { room: now, atMs };
        }
        [
          `${players} of ${seats}`,
          ...rates,
          showCount(spectators),
          showCount(tick),
          showCount(overruns),
        ]
          .forEach((text, at) => setText(cells[at], text));
      },
    };
  }
}

export function tagsOf(room: RoomRow): HTMLElement[] {
  return [...room.private ? ["private"] : [], ...room.host === "player" ? ["player-hosted"] : []]
    .map((text) => el("span", { className: "tag" }, text));
}
