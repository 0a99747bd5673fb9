import type { GameSession } from "tickwire/client";
import {
  type galaxy,
  LABEL_LENGTH_MAX,
  type Refusal,
  type Topic,
  TOPICS,
} from "../../games/galaxy/shared.ts";
import { el } from "../dom.ts";
import type { Shell } from "../game_view.ts";
import { tinted } from "./palette.ts";

const REFUSALS: Record<string, string | undefined> = {
  empty_label: "Write a few words first.",
  too_soon: "One at a time: wait a few seconds, then add it again.",
  disconnected: "The connection dropped, so your engram may not have been added.",
} satisfies Record<Refusal | "disconnected", string>;

/** For a spectator, a button that asks for a seat. For a player, the form that adds an engram. */
export function composer(session: GameSession<typeof galaxy>, shell: Shell): HTMLElement {
  if (session.player === null) {
    const className = "button primary composer";
    return el("button", { className, onclick: () => shell.play() }, "Add an engram");
  }

  let topic: Topic = "ideas";
  const choices = TOPICS.map((each) => {
    const onchange = (): void => void (topic = each);
    const radio = el("input", { type: "radio", name: "topic", checked: each === topic, onchange });
    return tinted(el("label", {}, radio, each), each);
  });
  const field = el("input", {
    className: "field",
    maxLength: LABEL_LENGTH_MAX,
    placeholder: "Something to remember",
    ariaLabel: "Label",
    autocomplete: "off",
  });
  const add = el("button", { className: "button primary" }, "Add");

  async function onsubmit(event: Event): Promise<void> {
    event.preventDefault();
    add.disabled = true;
    const result = await session.act("remember", { label: field.value, topic })
      .finally(() => add.disabled = false);
    if (result.ok) field.value = "";
    else shell.toast(REFUSALS[result.code] ?? `The engram was refused: ${result.code}.`);
  }

  return el(
    "form",
    { className: "panel composer", onsubmit },
    el("div", { className: "topics", role: "radiogroup", ariaLabel: "Topic" }, ...choices),
    field,
    add,
    el("button", { type: "button", className: "button", onclick: () => shell.watch() }, "Done"),
  );
}
