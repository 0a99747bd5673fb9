import type { Inspection, RoomRow, SeatRow } from "../../wire/protocol/api_types.ts";
import { el, fill, setText } from "../dom.ts";
import { Refused } from "../request.ts";
import { type Api, replayUrl } from "./api.ts";
import { confirmed } from "./confirm.ts";
import { KeyedList, type ListRow } from "../keyed_list.ts";
import { tagsOf } from "./room_table.ts";
import { showCount } from "../charts/units.ts";

/** A part of a world that can be unfolded. */
interface Fold {
  readonly key: string;
  readonly title: string;
  readonly value: unknown;
}

/** One room's seats and world, and what the operator can do to it. */
export class Inspector {
  readonly element: HTMLElement;
  readonly #api: Api;
  readonly #room: RoomRow;
  readonly #changed: () => void;
  readonly #problem = el("p", { className: "problem", role: "alert" });
  readonly #body: HTMLFieldSetElement;
  readonly #closeButton = el("button", { className: "button danger" }, "Close room");
  readonly #seats: KeyedList<SeatRow>;
  readonly #folds: KeyedList<Fold>;
  #absent = false;

  constructor(api: Api, room: RoomRow, changed: () => void) {
    this.#api = api;
    this.#room = room;
    this.#changed = changed;
    const [seats, folds] = [el("ul", { className: "seats", ariaLabel: "Seats" }), el("div")];
    this.#seats = new KeyedList(seats, (it) => JSON.stringify(it), (seat) => this.#seat(seat));
    this.#folds = new KeyedList(folds, ({ key }) => key, fold);
    this.#closeButton.onclick = () => this.#close();
    const onServer = room.host === "server";
    const away = "This room runs in a player's program, so its world is not on the server.";
    this.#body = el(
      "fieldset",
      {},
      seats,
      onServer ? folds : el("p", { className: "muted" }, away),
    );
    const href = replayUrl(room.game, room.instance);
    const playground = `../playground/?${new URLSearchParams({
      game: room.game,
      room: room.room,
    })}`;
    this.element = el(
      "section",
      { className: "panel inspector", ariaLabel: "Room" },
      el(
        "header",
        {},
        el("h2", {}, `${room.game} / ${room.room}`, ...tagsOf(room)),
        onServer && el("a", { className: "button", href }, "Recording"),
        onServer && el("a", { className: "button", href: playground }, "Playground"),
        this.#closeButton,
      ),
      this.#problem,
      this.#body,
    );
  }

  /** Rejects if the server cannot be asked. A room that is absent stays as it was last seen, and may return. */
  async refresh(): Promise<void> {
    const seen = await this.#api.inspect(this.#room).catch((error) => {
      if (!(error instanceof Refused && error.code === "no_such_room")) throw error;
    });
    this.#showAbsent(seen?.instance !== this.#room.instance);
    if (!seen || this.#absent) return;
    this.#seats.show(seen.people);
    this.#folds.show(foldsOf(seen));
  }

  #showAbsent(absent: boolean): void {
    if (absent === this.#absent) return;
    this.#absent = this.#body.disabled = this.#closeButton.disabled = absent;
    setText(
      this.#problem,
      absent ? "This room is not running. It has ended, or is stored until a player returns." : "",
    );
  }

  #seat(seat: SeatRow): ListRow<SeatRow> {
    const { player, name, account, status, hosting, addresses, data } = seat;
    const details = [status, ...hosting ? ["host"] : [], ...addresses].join(" · ");
    const kick = {
      className: "button",
      ariaLabel: `Kick ${name}`,
      onclick: () => this.#kick(seat),
    };
    return {
      element: el(
        "li",
        { className: status, title: data === null ? "" : JSON.stringify(data) },
        el("span", { className: "muted" }, String(player)),
        el("bdi", {}, name),
        account !== undefined && el("code", { className: "muted account" }, account),
        el("small", { className: "muted" }, details),
        status !== "bot" && el("button", kick, "Kick"),
      ),
    };
  }

  async #kick(seat: SeatRow): Promise<void> {
    const reason = reasonField();
    const effect = seat.hosting
      ? "They run this room, which ends unless another player can take it over."
      : "They lose this seat. Nothing stops them from joining again.";
    if (!await confirmed("Kick", seat.name, effect, reason)) return;
    this.#report(this.#api.kick(this.#room, seat, reason.value.trim() || undefined));
  }

  async #close(): Promise<void> {
    const effect = "The match ends for everyone in it.";
    const { game, room } = this.#room, reason = reasonField();
    if (await confirmed("Close", `${game} / ${room}`, effect, reason)) {
      this.#report(this.#api.close(this.#room, reason.value.trim() || undefined));
    }
  }

  #report(work: Promise<unknown>): void {
    fill(this.#problem);
    work.then(this.#changed, (error) => setText(this.#problem, error.message));
  }
}

function reasonField(): HTMLInputElement {
  const hint = "Reason, which they are told";
  return el("input", { className: "field", maxLength: 200, placeholder: hint, ariaLabel: hint });
}

function foldsOf({ world }: Inspection): Fold[] {
  if (!world) return [];
  return [
    { key: "state", title: "State", value: world.state },
    { key: "options", title: "Options", value: world.options },
    ...world.entities.map(({ kind, count, first }) => {
      const some = Array.isArray(first) && first.length < count
        ? `, the first ${first.length}`
        : "";
      return { key: `kind ${kind}`, title: `${kind} × ${showCount(count)}${some}`, value: first };
    }),
  ];
}

function fold({ key }: Fold): ListRow<Fold> {
  const [summary, text] = [el("summary"), el("pre", { tabIndex: 0 })];
  return {
    element: el("details", { open: key === "state" }, summary, text),
    update({ title, value }) {
      setText(summary, title);
      // New text would take away what the operator is about to copy.
      const selection = getSelection();
      if (selection?.type === "Range" && text.contains(selection.anchorNode)) return;
      setText(text, typeof value === "string" ? value : outline(value));
    },
  };
}

/** JSON with a line for each key or item of the outermost value, and for each item of its lists. */
function outline(value: unknown, indent = ""): string {
  const flat = JSON.stringify(value) ?? "null";
  if (typeof value !== "object" || value === null || flat.length < 3) return flat;
  if (indent !== "" && (flat.length < 60 || !Array.isArray(value))) return flat;
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(([key, item]) =>
    `${inner}${Array.isArray(value) ? "" : `${JSON.stringify(key)}: `}${outline(item, inner)}`
  );
  return `${flat[0]}\n${lines.join(",\n")}\n${indent}${flat.at(-1)}`;
}
