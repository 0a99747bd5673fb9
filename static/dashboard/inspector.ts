import type { Inspection, RoomRow, SeatRow } from "../../wire/protocol/api_types.ts";
import { el, fill, setText } from "../dom.ts";
import { type Api, Refused, replayUrl } from "./api.ts";
import { confirmed } from "./confirm.ts";
import { KeyedList, type ListRow } from "./keyed_list.ts";
import { tagsOf } from "./room_table.ts";
import { showCount } from "./units.ts";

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
  #ended = false;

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
    this.element = el(
      "section",
      { className: "panel inspector", ariaLabel: "Room" },
      el(
        "header",
        {},
        el("h2", {}, `${room.game} / ${room.room}`, ...tagsOf(room)),
        onServer && el("a", { className: "button", href }, "Recording"),
        this.#closeButton,
      ),
      this.#problem,
      this.#body,
    );
  }

  /** Rejects if the server cannot be asked. A room that has ended stays as it was last seen. */
  async refresh(): Promise<void> {
    if (this.#ended) return;
    const seen = await this.#api.inspect(this.#room).catch((error) => {
      if (!(error instanceof Refused && error.code === "no_such_room")) throw error;
    });
    if (seen?.instance !== this.#room.instance) return this.#end();
    this.#seats.show(seen.people);
    this.#folds.show(foldsOf(seen));
  }

  #end(): void {
    this.#ended = this.#body.disabled = this.#closeButton.disabled = true;
    setText(this.#problem, "This room has ended.");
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
    const hint = "Reason, which they are told";
    const reason = el("input", {
      className: "field",
      maxLength: 200,
      placeholder: hint,
      ariaLabel: hint,
    });
    const effect = seat.hosting
      ? "They run this room, which ends unless another player can take it over."
      : "They lose this seat. Nothing stops them from joining again.";
    if (!await confirmed("Kick", seat.name, effect, reason)) return;
    this.#report(this.#api.kick(this.#room, seat, reason.value.trim() || undefined));
  }

  async #close(): Promise<void> {
    const effect = "The match ends for everyone in it.";
    if (await confirmed("Close", this.#room.room, effect)) {
      this.#report(this.#api.close(this.#room));
    }
  }

  #report(work: Promise<unknown>): void {
    fill(this.#problem);
    work.then(this.#changed, (error) => setText(this.#problem, error.message));
  }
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
