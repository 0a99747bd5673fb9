import { el, fill, setText } from "../dom.ts";
import { viewOf } from "../views.ts";
import { fetchGames, fetchRooms, type GameListing, type RoomListing } from "./api.ts";
import type { Destination } from "./route.ts";

const REFRESH_EVERY_MS = 2_000;
const ROOMS_SHOWN_MAX = 20;
const NAME_LENGTH_MAX = 16;
const NAME_KEY = "tickwire:name";

const nameField = el("input", {
  className: "field",
  maxLength: NAME_LENGTH_MAX,
  placeholder: "Player",
  spellcheck: false,
});
try {
  nameField.value = localStorage.getItem(NAME_KEY) ?? "";
  nameField.oninput = () => localStorage.setItem(NAME_KEY, nameField.value);
} catch {
  // A browser that blocks cookies blocks storage too. The name then lasts as long as the page.
}

/** The name that the visitor has given, if any. */
export function playerName(): string | undefined {
  return nameField.value.trim() || undefined;
}

/** A dialog over the live game that lists the server's games and rooms, and starts new ones. */
export class Lobby {
  readonly element: HTMLDialogElement;
  readonly #games = el("div", { className: "games" });
  readonly #problem = el("p", { className: "problem", role: "alert" });
  readonly #travel: (destination: Destination) => void;
  /** What is on show, so that an unchanged list keeps its focus and scroll. */
  #shown = "";
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(travel: (destination: Destination) => void) {
    this.#travel = travel;
    const close = (): void => this.element.close();
    const header = el(
      "header",
      {},
      el("h1", {}, "Lobby"),
      el("label", {}, el("span", { className: "muted" }, "Your name"), nameField),
      el("button", { className: "button close", ariaLabel: "Close", onclick: close }, "×"),
    );
    this.element = el("dialog", {
      id: "lobby",
      ariaLabel: "Lobby",
      onclose: () => clearInterval(this.#timer),
      // The content covers the dialog, so only the backdrop has it as a target.
      onmousedown: (event) => void (event.target === this.element && close()),
    }, el("div", { tabIndex: -1, autofocus: true }, header, this.#problem, this.#games));
  }

  /** Shows the lobby, and keeps it current until it is closed. */
  open(): void {
    this.element.showModal();
    clearInterval(this.#timer);
    this.#timer = setInterval(() => this.#refresh(), REFRESH_EVERY_MS);
    this.#refresh();
  }

  async #refresh(): Promise<void> {
    try {
      const [games, rooms] = await Promise.all([fetchGames(), fetchRooms()]);
      setText(this.#problem, "");
      const listed = JSON.stringify([games, rooms], (key, it) => key === "tick" ? undefined : it);
      if (listed === this.#shown) return;
      this.#shown = listed;
      const roomsOf = (game: GameListing): RoomListing[] =>
        rooms.filter((room) => room.game === game.name).sort((a, b) => b.players - a.players);
      fill(this.#games, ...games.map((game) => this.#card(game, roomsOf(game))));
    } catch (error) {
      setText(this.#problem, `Cannot list the games: ${(error as Error).message}. Still trying.`);
    }
  }

  #card({ name: game, seats, tickRate }: GameListing, rooms: RoomListing[]): HTMLElement {
    const { title, summary } = viewOf(game);
    const pace = tickRate > 0 ? `${tickRate} Hz` : "turn-based";
    const unlisted = rooms.length - ROOMS_SHOWN_MAX;
    return el(
      "section",
      { className: "game", ariaLabel: title },
      el("p", { className: "eyebrow" }, `${seats} seats · ${pace}`),
      el("h2", {}, title),
      el("p", { className: "muted summary" }, summary),
      el(
        "div",
        { className: "starts" },
        this.#button("Quick match", { game }, "button primary"),
        this.#button("New room", { game, create: true }),
        this.#button("New private room", { game, create: true, private: true }),
      ),
      el(
        "ul",
        { className: "rooms" },
        ...rooms.slice(0, ROOMS_SHOWN_MAX).map((room) => this.#row(room, seats)),
        rooms.length === 0 && el("li", { className: "muted" }, "No public rooms yet."),
        unlisted > 0 && el("li", { className: "muted" }, `And ${unlisted} more.`),
      ),
    );
  }

  #row({ game, room, players, spectators }: RoomListing, seats: number): HTMLElement {
    const crowd = `${players} of ${seats} playing · ${spectators} watching`;
    return el(
      "li",
      {},
      el("div", {}, el("b", {}, room), el("small", { className: "muted" }, crowd)),
      this.#button("Watch", { game, room, watch: true }),
      this.#button("Join", { game, room, play: true }),
    );
  }

  #button(caption: string, destination: Destination, className = "button"): HTMLElement {
    const onclick = (): void => {
      this.element.close();
      this.#travel(destination);
    };
    return el("button", { className, onclick }, caption);
  }
}
