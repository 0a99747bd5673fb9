import type { GameSession } from "tickwire/client";
import { CHAT_LENGTH_MAX, type Skirmish } from "../../games/skirmish/shared.ts";
import { el } from "../dom.ts";
import type { Shell } from "../game_view.ts";
import { nameTag, post } from "./feed.ts";

/** What people have said, and for a player a field that Enter opens. */
export function chatBox(
  session: GameSession<Skirmish>,
  shell: Shell,
  signal: AbortSignal,
): HTMLElement {
  const log = el("div", { className: "feed", role: "log" });
  const stop = session.onEvent("said", ({ player, name, text }) => {
    post(log, nameTag(player, name), " ", el("bdi", {}, text));
  });
  signal.addEventListener("abort", stop);
  if (session.player === null) return el("div", { className: "chat" }, log);

  const field = el("input", {
    className: "field",
    placeholder: "Chat",
    ariaLabel: "Chat",
    maxLength: CHAT_LENGTH_MAX,
    enterKeyHint: "send",
    onkeydown: ({ key }) => key !== "Escape" || field.blur(),
  });
  const say = async (event: Event): Promise<void> => {
    event.preventDefault();
    const text = field.value.trim();
    field.value = "";
    field.blur();
    if (text === "") return;
    const result = await session.act("chat", { text });
    if (result.ok || signal.aborted) return;
    field.value ||= text;
    shell.toast(result.code === "too_fast" ? "Wait a moment to say more." : "That was not sent.");
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target !== document.body) return;
    event.preventDefault();
    field.focus();
  }, { signal });
  return el("form", { className: "chat", onsubmit: say }, log, field);
}
