import type { GameSession } from "tickwire/client";
import { el, setText } from "../dom.ts";
import type { Destination } from "./route.ts";
import { showRate } from "../charts/units.ts";
import type { Traffic } from "../network/traffic.ts";

const STATUS_WORDS = {
  connecting: "Connecting",
  connected: "Live",
  reconnecting: "Reconnecting",
  closed: "Disconnected",
};

/** The strip along the top: where the visitor is, how the link is, and the way to the rest. */
export class Bar {
  readonly element: HTMLElement;
  readonly #place = el("span", { className: "place" });
  readonly #state = el("span", { className: "state", role: "status" });
  readonly #entities = el("span", { className: "entities" });
  readonly #rate = el("span", { className: "rate" });
  readonly #status: HTMLButtonElement;
  readonly #invite: HTMLButtonElement;

  /** `network` shows or hides the network panel, and says whether it is now shown. */
  constructor(on: { lobby(): void; invite(): void; network(): boolean }, hostChip: HTMLElement) {
    this.#invite = el("button", { className: "button", onclick: on.invite }, "Invite");
    this.#status = el(
      "button",
      {
        id: "status",
        className: "button",
        title: "Network details",
        ariaExpanded: "false",
        onclick: () => this.#status.ariaExpanded = String(on.network()),
      },
      this.#state,
      this.#entities,
      this.#rate,
    );
    const logo = el("img", { src: "icon.svg", alt: "", width: 28, height: 28 });
    this.element = el(
      "header",
      { className: "bar" },
      el(
        "a",
        { className: "brand", href: "./", ariaLabel: "Tickwire" },
        logo,
        el("b", {}, "tickwire"),
      ),
      this.#place,
      hostChip,
      this.#status,
      this.#invite,
      el("button", { className: "button", onclick: on.lobby }, "Lobby"),
    );
    // A button that kept the focus after a click would take the game's Space and Enter.
    this.element.onmousedown = (event) => event.preventDefault();
  }

  /** Brings the figures up to date. */
  show(session: GameSession | undefined, place: Destination | undefined, traffic: Traffic): void {
    const status = session?.status ?? "connecting";
    const live = session?.status === "connected";
    const count = session?.entities.size ?? 0;
    this.#status.dataset.status = status;
    setText(this.#state, STATUS_WORDS[status]);
    setText(this.#entities, live && count > 0 ? `${count.toLocaleString("en")} entities` : "");
    setText(this.#rate, live ? showRate(traffic.history.at(-1)?.bytesInPerSecond) : "");
    const offline = this.#invite.hidden = place?.home === "offline";
    const room = offline ? "offline" : place?.private ? "private room" : place?.room ?? "…";
    setText(this.#place, place ? `${place.game} / ${room}` : "");
  }
}
