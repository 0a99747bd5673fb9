import type { GameSession } from "tickwire/client";
import { closeRoom } from "tickwire/host";
import { el, setText } from "../dom.ts";
import { viewOf } from "../views.ts";
import { closer } from "./messages.ts";
import type { Home } from "./route.ts";

const ADVICE = {
  offline: "This game runs in this tab alone. It survives a reload.",
  host: "This tab runs the room, so you could see and change everything in it. " +
    "A reload keeps the game. If you leave, a guest takes over.",
  guest: "A player's browser runs this room. The host can see and change everything in it.",
};

/** Says who runs the room, unless the server does, and when the room is waiting for them. */
export class HostNotice {
  /** For the bar. It opens the details. */
  readonly chip: HTMLButtonElement = el("button", {
    id: "host",
    className: "button",
    hidden: true,
  });
  readonly banners: readonly HTMLElement[];
  readonly #caption = el("span");
  readonly #advice = el("p");
  readonly #end = el("button", { className: "button" }, "End the room");
  readonly #details = el("div", { id: "hosting", className: "panel banner", hidden: true });
  readonly #waiting = el(
    "div",
    { id: "waiting", className: "panel banner", role: "status", hidden: true },
    el("div", { className: "spinner" }),
    el(
      "p",
      {},
      "Waiting for the host. The game is paused until they return or a guest takes over.",
    ),
  );
  /** The session whose host is away. */
  #stranded: GameSession | undefined;

  constructor() {
    this.#details.append(this.#advice, this.#end, closer(this.#details));
    this.chip.append(this.#caption);
    this.chip.onclick = () => this.#details.toggleAttribute("hidden");
    this.banners = [this.#waiting, this.#details];
  }

  /** Follows a new session's changes of host. */
  follow(session: GameSession, toast: (message: string) => void): void {
    let hosting = session.isHost;
    this.#end.onclick = () => closeRoom(session);
    session.on("host", ({ host }) => {
      this.#stranded = host === null ? session : undefined;
      if (session.isHost && !hosting) toast("You are now the host");
      hosting = session.isHost;
    });
    // A session that reconnects meanwhile is told nothing but the game.
    session.on("update", () => this.#stranded = undefined);
  }

  /** Brings the chip and banners up to date. */
  show(session: GameSession | undefined, home: Home | undefined): void {
    const hosted = session?.room.host === "player" && session.status !== "closed";
    this.chip.hidden = !hosted;
    this.#waiting.hidden = !hosted || this.#stranded !== session;
    if (!hosted) return void (this.#details.hidden = true);

    const role = home === "offline" ? home : session.isHost ? "host" : "guest";
    const { game, hostPlayer } = session.room;
    const name = hostPlayer === undefined ? undefined : viewOf(game).nameOf?.(session, hostPlayer);
    const guestCaption = this.#waiting.hidden ? `Host: ${name ?? "a player"}` : "Host away";
    setText(this.#caption, { offline: "Offline", host: "You host", guest: guestCaption }[role]);
    setText(this.#advice, ADVICE[role]);
    this.#end.hidden = role !== "host" || session.status !== "connected";
  }
}
