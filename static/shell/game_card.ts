import type { GameListing, RoomListing } from "../../wire/protocol/api_types.ts";
import { BoardList } from "./board_list.ts";
import { el, fill, setText } from "../dom.ts";
import { KeyedList, type ListRow } from "../keyed_list.ts";
import { viewOf } from "../views.ts";
import type { Destination, Home } from "./route.ts";

const ROOMS_SHOWN_MAX = 20;

type Start = Pick<Destination, "create" | "private" | "queue">;

/** How each home is offered: its name, what it means, and the ways to start there. */
const HOMES: Record<Home, { caption: string; meaning: string; starts: Record<string, Start> }> = {
  server: {
    caption: "Dedicated",
    meaning: "The server runs the game, and sends each player only what they may see.",
    starts: {
      "Quick match": {},
      "New room": { create: true },
      "New private room": { create: true, private: true },
    },
  },
  player: {
    caption: "Player-hosted",
    meaning: "Your browser runs the game. A player host can see and change everything.",
    starts: {
      "Host a room": { create: true },
      "Host a private room": { create: true, private: true },
    },
  },
  offline: {
    caption: "Offline",
    meaning: "You and the bots, in this tab. It needs no server.",
    starts: { "Play offline": {} },
  },
};

/** One game in the lobby: where and how to start it, and its public rooms. */
export class GameCard {
  readonly element: HTMLElement;
  readonly #game: GameListing;
  readonly #travel: (destination: Destination) => void;
  readonly #homes = new Map<Home, HTMLButtonElement>();
  readonly #meaning = el("p", { className: "muted meaning" });
  readonly #variation = el("select", { className: "field", ariaLabel: "Variation" });
  readonly #starts = el("div", { className: "starts" });
  readonly #rooms = el("ul", { className: "rooms" });
  readonly #boards: BoardList[];
  #order: string[] = [];
  /** Rooms, and remarks on the list. */
  readonly #rows = new KeyedList<RoomListing | string>(
    this.#rooms,
    (it) => typeof it === "string" ? it : `${it.host}/${it.room}`,
    (it) =>
      typeof it === "string" ? { element: el("li", { className: "muted" }, it) } : this.#row(it),
  );

  constructor(game: GameListing, travel: (destination: Destination) => void) {
    this.#game = game;
    this.#travel = travel;
    this.#boards = (game.boards ?? []).map((board) => new BoardList(game.name, board));
    const { title, summary, variations = [], game: rules } = viewOf(game.name);
    // Only a page that has a game's rules can run it.
    const homes: Home[] = rules
      ? [...game.homes, "offline"]
      : game.homes.filter((home) => home === "server");
    for (const home of homes) {
      this.#homes.set(
        home,
        el("button", { onclick: () => this.#choose(home) }, HOMES[home].caption),
      );
    }
    this.#variation.append(...variations.map((name) => el("option", {}, name)));
    this.#variation.hidden = variations.length === 0;
    const pace = game.tickRate > 0 ? `${game.tickRate} Hz` : "turn-based";
    this.element = el(
      "section",
      { className: "game", ariaLabel: title },
      el("p", { className: "eyebrow" }, `${game.seats} seats · ${pace}`),
      el("h2", {}, title),
      el("p", { className: "muted summary" }, summary),
      el(
        "div",
        { className: "setup" },
        el(
          "div",
          { className: "homes", role: "group", ariaLabel: "Home" },
          ...this.#homes.values(),
        ),
        this.#meaning,
        this.#variation,
      ),
      this.#starts,
      // One child, since every card has the same six rows.
      el("div", {}, this.#rooms, ...this.#boards.map((board) => board.element)),
    );
    if (homes.length > 0) this.#choose(homes[0]);
    else setText(this.#meaning, "Players host this game from its own page.");
  }

  /** Lists this game's rooms, out of all the server's, and keeps its boards fresh. */
  showRooms(all: readonly RoomListing[]): void {
    for (const board of this.#boards) board.refresh();
    const rooms = all.filter(({ game }) => game === this.#game.name);
    // Moving a row would take the keyboard from it.
    const order = this.#rooms.contains(document.activeElement) ? this.#order : [];
    const rank = ({ room }: RoomListing): number =>
      order.includes(room) ? order.indexOf(room) : order.length;
    const shown = rooms.sort((a, b) => rank(a) - rank(b) || b.players - a.players).slice(
      0,
      ROOMS_SHOWN_MAX,
    );
    this.#order = shown.map(({ room }) => room);
    const unlisted = rooms.length - shown.length;
    this.#rows.show([
      ...shown,
      ...rooms.length === 0 ? ["No public rooms yet."] : [],
      ...unlisted > 0 ? [`And ${unlisted} more.`] : [],
    ]);
  }

  #choose(home: Home): void {
    const { meaning } = HOMES[home], { queue } = viewOf(this.#game.name);
    const starts = {
      ...HOMES[home].starts,
      ...queue && home === "server" && { [queue.caption]: { queue: queue.name, private: true } },
    };
    for (const [each, button] of this.#homes) button.ariaPressed = String(each === home);
    setText(this.#meaning, meaning);
    this.#meaning.dataset.home = home;
    const buttons = Object.entries(starts).map(([caption, start], at) => {
      const onclick = (): void => {
        const variation = this.#variation.hidden ? undefined : this.#variation.selectedIndex;
        this.#travel({ game: this.#game.name, home, variation, ...start });
      };
      return el("button", { className: at === 0 ? "button primary" : "button", onclick }, caption);
    });
    fill(this.#starts, ...buttons);
  }

  #row({ game, room, host }: RoomListing): ListRow<RoomListing> {
    const crowd = el("small", { className: "muted" });
    const button = (caption: string, seat: Pick<Destination, "watch" | "play">): HTMLElement => {
      const onclick = (): void => this.#travel({ game, room, home: host, ...seat });
      return el("button", { className: "button", onclick }, caption);
    };
    const element = el(
      "li",
      {},
      el(
        "div",
        {},
        el("b", {}, room),
        crowd,
        host === "player" &&
          el("small", { className: "caution" }, "Player-hosted"),
      ),
      button("Watch", { watch: true }),
      button("Join", { play: true }),
    );
    return {
      element,
      update: ({ players, spectators }) =>
        setText(crowd, `${players} of ${this.#game.seats} playing · ${spectators}\u00a0watching`),
    };
  }
}
