import type { RoomRow } from "../../wire/protocol/api_types.ts";
import type { Catalog, GameForms } from "../../wire/protocol/playground_types.ts";
import { showCount } from "../charts/units.ts";
import { el } from "../dom.ts";
import { KeyedList } from "../keyed_list.ts";
import { callForm } from "./field_controls.ts";
import type { Send } from "./room_page.ts";

const VARIATION = { type: "int", min: 0, max: 65535 } as const;

/** The games, each with a form for a new room; the rooms that are open; and those that have ended. */
export class RoomPicker {
  readonly element: HTMLElement;
  readonly #open: KeyedList<RoomRow>;
  readonly #ended: KeyedList<Catalog["ended"][number]>;

  constructor(catalog: Catalog, send: Send) {
    const [open, ended] = [el("ul", { className: "rooms" }), el("ul", { className: "rooms" })];
    const row = (query: Record<string, string>, name: string, note: HTMLElement): HTMLElement =>
      el("li", {}, el("a", { href: `?${new URLSearchParams(query)}` }, name), note);
    this.#open = new KeyedList(open, ({ instance }) => instance, ({ game, room }) => {
      const note = el("span", { className: "muted" });
      return {
        element: row({ game, room }, `${game} / ${room}`, note),
        update: ({ players, seats }) => note.textContent = `${players} of ${seats}`,
      };
    });
    this.#ended = new KeyedList(ended, (it) => it.recording, (it) => ({
      element: row(
        { recording: it.recording },
        `${it.game} / ${it.room}`,
        it.failed
          ? el("b", { className: "bad" }, "failed")
          : el("span", { className: "muted" }, `${showCount(it.ticks)} ticks`),
      ),
    }));
    const panel = (title: string, list: Node): HTMLElement =>
      el("section", { className: "panel", ariaLabel: title }, el("h2", {}, title), list);
    this.element = el(
      "div",
      { className: "sections" },
      el("div", { className: "cards" }, ...catalog.games.map((game) => gameCard(game, send))),
      el("div", { className: "halves" }, panel("Open rooms", open), panel("Ended rooms", ended)),
    );
    this.update(catalog);
  }

  update({ rooms, ended }: Catalog): void {
    this.#open.show(rooms);
    this.#ended.show(ended.toSorted((a, b) => Number(b.failed) - Number(a.failed)));
  }
}

function gameCard({ name, seats, tickRate, options }: GameForms, send: Send): HTMLElement {
  const pace = tickRate > 0 ? `${tickRate} ticks a second` : "turn-based";
  const fields = {
    variation: VARIATION,
    ...Object.keys(options).length > 0 && { options: { type: "object", fields: options } as const },
  };
  return el(
    "section",
    { className: "panel card", ariaLabel: name },
    el(
      "header",
      {},
      el("h2", {}, name),
      el("span", { className: "muted" }, `${seats} seats, ${pace}`),
    ),
    callForm(
      "New room",
      fields,
      ({ variation, options = {} }) =>
        send({ type: "create", game: name, variation, options } as Parameters<Send>[0]),
    ),
  );
}
