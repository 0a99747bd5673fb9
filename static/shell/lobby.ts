import { watchRooms } from "../../client/mod.ts";
import { PARTY_GAME, partyBar } from "../party/bar.ts";
import type { GameListing, RoomListing } from "../../wire/protocol/api_types.ts";
import { el, fill, serverUrl, setText } from "../dom.ts";
import { RecordingList } from "../replay/recording_list.ts";
import { VIEWS } from "../views.ts";
import { fetchGames } from "./api.ts";
import { GameCard } from "./game_card.ts";
import { nameField } from "./player_name.ts";
import type { Destination } from "./route.ts";

const REFRESH_EVERY_MS = 2_000;
const REPLAYS_SHOWN_MAX = 6;

/** A dialog over the live game that lists the server's games and rooms, and starts new ones. */
export class LobbyDialog {
  readonly element: HTMLDialogElement;
  readonly #games = el("div", { className: "games" });
  readonly #recordings = new RecordingList(REPLAYS_SHOWN_MAX);
  readonly #problem = el("p", { className: "problem", role: "alert" });
  readonly #travel: (destination: Destination) => void;
  readonly #party: HTMLElement;
  #cards: GameCard[] = [];
  #rooms: readonly RoomListing[] = [];
  #stopWatching = (): void => {};
  /** The games on show, so that their cards keep what has been chosen in them. */
  #shown = "";
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(travel: (destination: Destination) => void) {
    const close = (): void => this.element.close();
    this.#travel = (destination) => {
      close();
      travel(destination);
    };
    this.#party = partyBar(this.#travel);
    this.#party.hidden = true;
    const header = el(
      "header",
      {},
      el("h1", {}, "Lobby"),
      el("label", {}, el("span", { className: "muted" }, "Your name"), nameField),
      el("button", { className: "button close", ariaLabel: "Close", onclick: close }, "×"),
    );
    const replays = el(
      "section",
      { className: "replays" },
      el("p", { className: "eyebrow" }, el("a", { href: "replay.html" }, "Replays")),
      this.#recordings.element,
    );
    this.element = el(
      "dialog",
      {
        id: "lobby",
        ariaLabel: "Lobby",
        onclose: () => this.#stop(),
        // The content covers the dialog, so only the backdrop has it as a target.
        onmousedown: (event) => void (event.target === this.element && close()),
      },
      el(
        "div",
        { tabIndex: -1, autofocus: true },
        header,
        this.#problem,
        this.#party,
        this.#games,
        replays,
      ),
    );
  }

  /** Shows the lobby, and keeps it current until it is closed. */
  open(): void {
    this.element.showModal();
    this.#stop();
    this.#stopWatching = watchRooms({ url: serverUrl() }, ({ rooms }) => {
      this.#rooms = rooms;
      for (const card of this.#cards) card.showRooms(rooms);
    });
    this.#timer = setInterval(() => this.#refresh(), REFRESH_EVERY_MS);
    this.#refresh();
  }

  #stop(): void {
    clearInterval(this.#timer);
    this.#stopWatching();
  }

  async #refresh(): Promise<void> {
    try {
      const games = await fetchGames();
      setText(this.#problem, "");
      this.#list(games);
      await this.#recordings.refresh();
    } catch (error) {
      setText(this.#problem, `${(error as Error).message}. Still trying to list the games.`);
      // A list that is already up may be right again in a moment, and offers offline play too.
      if (this.#cards.length === 0) this.#list(offlineGames());
    }
  }

  #list(games: readonly GameListing[]): void {
    const shown = JSON.stringify(games);
    if (shown !== this.#shown) {
      this.#shown = shown;
      this.#party.hidden = !games.some(({ name }) => name === PARTY_GAME);
      this.#cards = games.filter(({ name }) => name !== PARTY_GAME).map((game) =>
        new GameCard(game, this.#travel)
      );
      fill(this.#games, ...this.#cards.map((card) => card.element));
    }
    for (const card of this.#cards) card.showRooms(this.#rooms);
  }
}

/** The games that this page can run by itself. */
function offlineGames(): GameListing[] {
  return VIEWS.flatMap(({ game }) => game ?? []).map(({ schema: { name, tickRate }, seats }) => (
    { name, seats, tickRate, homes: [], standingRooms: [] }
  ));
}
