import { type Party, party } from "../../games/party/shared.ts";
import { el, fill, setText, useStyles } from "../dom.ts";
import type { GameView } from "../game_view.ts";
import { BoardList } from "../shell/board_list.ts";
import { describeWait } from "./bar.ts";

/** A party's code, its members, and the button that queues them. */
export const partyView: GameView<Party> = {
  schema: party,
  title: "Party",
  guest: true,
  summary: "Friends who queue for skirmish together.",
  mount(container, session) {
    useStyles("/party/party.css");
    const members = el("ul", { ariaLabel: "Members" });
    const result = el("p", { className: "result" });
    const status = el("p", { className: "muted", role: "status" });
    const onclick = (): void => void session.act(session.state.searching ? "cancel" : "search");
    const button = el("button", {
      className: "button",
      onclick,
      disabled: session.player === null,
    });
    const board = new BoardList("skirmish", "wins");
    container.append(el(
      "section",
      { className: "panel party" },
      el("p", { className: "eyebrow" }, session.code ? "Party code" : "Party"),
      session.code && el("h1", {}, session.code),
      el(
        "p",
        { className: "muted" },
        `Friends ${session.code ? "type it in the lobby, or " : ""}open your invite link.`,
      ),
      members,
      result,
      button,
      status,
      board.element,
    ));

    function show(): void {
      const { searching, problem, lastMatch } = session.state;
      fill(
        members,
        ...session.state.members.map(({ player, name, connected }) =>
          el(
            "li",
            {},
            el("bdi", {}, name),
            el(
              "small",
              { className: "muted" },
              player === session.player ? "you" : connected ? "" : "away",
            ),
          )
        ),
      );
      setText(result, lastMatch ? describeResult(...lastMatch) : "");
      setText(button, searching ? "Cancel" : "Find a skirmish");
      button.classList.toggle("primary", !searching);
      if (!searching) {
        setText(status, problem ?? "You play on one team. Bots fill the match after 10\u00a0s.");
      }
    }
    const timer = setInterval(() => board.refresh(), 1000);
    const stops = [
      session.on("update", show),
      session.on("queue", (wait) => {
        const away = session.state.members.find(({ connected }) => !connected);
        if (session.state.searching) {
          setText(status, away ? `Waiting for ${away.name} to come back` : describeWait(wait));
        }
      }),
      () => clearInterval(timer),
    ];
    show();
    board.refresh();
    return () => stops.forEach((stop) => stop());
  },
};

function describeResult(ours: number, theirs: number): string {
  return `${ours > theirs ? "You won" : ours < theirs ? "You lost" : "A draw,"} ${ours}–${theirs}`;
}
