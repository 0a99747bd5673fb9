import { type GameSession, SessionError } from "tickwire/client";
import { type Child, el, fill } from "../dom.ts";
import { newNameField } from "./player_name.ts";

const TOAST_MS = 4_000;
const TOASTS_MAX = 3;

/** What to do about each reason for having no seat. Choosing to watch needs words only if there is nothing to see. */
const SEAT_ADVICE: Record<string, string | undefined> = {
  full: "You are watching, because this room is full, or its match has begun. " +
    "Try again when someone leaves or the match ends, or start a room of your own in the lobby.",
  watch:
    "You are watching, and this game shows a spectator nothing just now. Join to see its world.",
  address: "You are watching, because your network already has its share of this room's seats. " +
    "Close your other tab, join from another network, or pick another room in the lobby.",
  cookie: "You are watching, because a seat needs this site's session cookie. " +
    "Allow cookies for this site, then try again.",
};

/** A heading and what to do, by error code. Other errors show the server's own words. */
const FAILURES: Record<string, readonly [string, string] | undefined> = {
  socket_failed: ["Cannot reach the server", "Check your connection, and that it is running."],
  restarting: ["The server is restarting", "It should be back in a moment."],
  bad_token: ["Your seat is gone", "It was given up while you were away."],
  unknown_game: ["No such game", "This server does not run that game. The lobby lists its games."],
  no_such_room: [
    "No such room",
    "It has ended, it is private, or the code is wrong. Pick another in the lobby.",
  ],

  room_failed: ["This room crashed", "The game's code threw an error. The server's log has it."],
  replaced: ["You are playing somewhere else", "Carry on there, or join again from here."],
  bad_host_state: ["The saved game cannot be resumed", "It is damaged, or from another version."],
  schema_mismatch: ["The game has changed", "Reload the page to get its new version."],
};

/** Headings over the server's own words, which are the game's or the operator's reason. */
const HEADINGS: Record<string, string | undefined> = {
  kicked: "You were removed",
  banned: "You are banned",
  room_closed: "This room has ended",
};
/** What a visitor must still be able to read after the page has found them another session. */
const LASTING_CODES = ["bad_token", "room_closed", "room_failed"];

/** Everything that the shell says in words: failures, why there is no seat, invites and toasts. */
export class Messages {
  readonly element: HTMLElement;
  readonly #notice = el("div", { id: "notice", className: "panel notice", role: "alert" });
  readonly #why = el("div", { id: "why", className: "panel banner", role: "status", hidden: true });
  readonly #invite = el("div", { id: "invite", className: "panel banner", hidden: true });
  readonly #note = el("div", {
    id: "note",
    className: "panel banner",
    role: "status",
    hidden: true,
  });
  readonly #outage = el(
    "div",
    { id: "outage", className: "panel banner", role: "status", hidden: true },
    el("p", {}, "The connection is lost. This page keeps trying, and your seat waits for a while."),
  );
  readonly #toasts = el("div", { className: "toasts", role: "log" });
  readonly #on: { retry(): void; lobby(): void };
  #explained: { session?: GameSession; why?: string } = {};

  /** `banners` are others' messages, to be shown in the same column. */
  constructor(on: { retry(): void; lobby(): void }, banners: readonly HTMLElement[]) {
    this.#on = on;
    this.#notice.hidden = true;
    const column = el(
      "div",
      { className: "banners" },
      ...banners,
      this.#outage,
      this.#note,
      this.#why,
      this.#invite,
      this.#toasts,
    );
    this.element = el("div", {}, column, this.#notice);
  }

  /** Says that a room is on its way. */
  connecting(words = "Connecting…"): void {
    this.#invite.hidden = true;
    this.#say(el("div", { className: "spinner" }), el("p", {}, words));
  }

  /** Says why there is no session, and offers a way on. */
  fail(error: unknown, retrying: boolean): void {
    if (!(error instanceof SessionError)) console.error(error);
    const code = error instanceof SessionError ? error.code : "";
    const [heading, advice] = FAILURES[code] ??
      [
        HEADINGS[code] ?? "Disconnected",
        error instanceof SessionError
          ? error.message
          : "Something went wrong in this page. Its console has the details.",
      ];
    if (retrying && LASTING_CODES.includes(code)) this.note(`${heading}. ${advice}`);
    const retry = (): void => {
      this.connecting();
      this.#on.retry();
    };
    this.#say(
      el("h2", {}, heading),
      el("p", {}, advice),
      retrying ? el("p", {}, "This page keeps trying by itself.") : el(
        "div",
        { className: "choices" },
        el("button", { className: "button", onclick: retry }, "Try again"),
        el("button", { className: "button primary", onclick: this.#on.lobby }, "Open the lobby"),
      ),
    );
  }

  /** Shows words until they are dismissed, with a button if there is something to do about them. */
  note(words: string, action?: { caption: string; run(): void }): void {
    const onclick = (): void => {
      this.dismissNote();
      action?.run();
    };
    fill(
      this.#note,
      el("p", {}, words),
      action && el("button", { className: "button", onclick }, action.caption),
      closer(this.#note),
    );
    this.#note.hidden = false;
  }

  /** Takes down what {@link note} said. */
  dismissNote(): void {
    this.#note.hidden = true;
  }

  /** Asks who the visitor is. They may leave it empty. */
  askName(): Promise<string> {
    const field = Object.assign(newNameField(), { ariaLabel: "Name to play under" });
    return new Promise((resolve) => {
      const onsubmit = (event: Event): void => {
        event.preventDefault();
        resolve(field.value);
      };
      this.#say(
        el("h2", {}, "You are invited"),
        el("p", {}, "What should the others call you?"),
        el(
          "form",
          { className: "choices", onsubmit },
          field,
          el("button", { className: "button primary" }, "Join"),
        ),
      );
      field.focus();
    });
  }

  /** Takes down what {@link connecting} or {@link fail} said. */
  clear(): void {
    this.#notice.hidden = true;
  }

  /** Tells a visitor who was refused a seat what to do, once for each refusal, and tells of an outage. */
  explainSeat(session: GameSession | undefined, play: () => void): void {
    this.#outage.hidden = session?.status !== "reconnecting";
    const seesNothing = session?.status === "connected" && session.entities.size === 0 &&
      Object.keys(session.schema.entities).length > 0;
    const why = session?.why === "watch" && !seesNothing ? undefined : session?.why ?? undefined;
    if (session === this.#explained.session && why === this.#explained.why) return;
    this.#explained = { session, why };
    const advice = why && SEAT_ADVICE[why];
    this.#why.hidden = !advice;
    if (!advice) return;
    const again = el(
      "button",
      { className: "button", onclick: play },
      why === "watch" ? "Join" : "Try again",
    );
    fill(this.#why, el("p", {}, advice), again, closer(this.#why));
  }

  /** Shows a link to this room, and copies it where the browser allows. */
  invite(url: string): void {
    const field = el("input", { className: "field", value: url, readOnly: true });
    field.ariaLabel = "Invite link";
    const caption = el("span", {}, "Share this link");
    fill(this.#invite, caption, field, closer(this.#invite));
    this.#invite.hidden = false;
    field.select();
    // Plain HTTP has no clipboard, and a browser may refuse; the link is selected either way.
    navigator.clipboard?.writeText(url).then(() => fill(caption, "Link copied"), () => {});
  }

  /** Shows a short message for a few seconds. */
  toast(message: string): void {
    const toast = el("p", { className: "panel toast" }, message);
    this.#toasts.append(toast);
    if (this.#toasts.childElementCount > TOASTS_MAX) this.#toasts.firstElementChild?.remove();
    setTimeout(() => toast.remove(), TOAST_MS);
  }

  #say(...children: Child[]): void {
    fill(this.#notice, ...children);
    this.#notice.hidden = false;
  }
}

/** A button that hides a banner. */
export function closer(banner: HTMLElement): HTMLElement {
  const onclick = (): void => void (banner.hidden = true);
  return el("button", { className: "button close", ariaLabel: "Dismiss", onclick }, "×");
}
