/**
 * The replay page: the recording that `?game=G&id=ID` names, in that game's own view, or a list.
 *
 * @module
 */
import type { GameSession } from "tickwire/client";
import type { PlaybackStatus } from "../../wire/protocol/api_types.ts";
import { el, fill, serverUrl, setText } from "../dom.ts";
import type { Shell } from "../game_view.ts";
import { viewOf } from "../views.ts";
import { adminToken, download, keepAdminToken } from "./api.ts";
import { ReplayControls } from "./controls.ts";
import { RecordingList } from "./recording_list.ts";
import { ReplayClient } from "./replay_client.ts";

const TOAST_MS = 6000;
const STATE_LENGTH_MAX = 20_000;

const container = document.getElementById("view")!;
const place = el("span", { className: "place" });
const caution = el("p", { className: "panel caution", role: "status", hidden: true });
const toasts = el("div", { className: "toasts", role: "status" });
const bar = el(
  "header",
  { className: "bar" },
  el(
    "a",
    { className: "brand", href: "./", ariaLabel: "Tickwire" },
    el("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
    el("b", {}, "tickwire"),
  ),
  place,
);

function toast(message: string): void {
  const element = toasts.appendChild(el("p", { className: "panel toast" }, message));
  setTimeout(() => element.remove(), TOAST_MS);
}

function cautionOf({ otherCode, diverged }: PlaybackStatus): string {
  if (diverged) {
    return "This does not play as it was recorded, so it jumps back into line at times.";
  }
  return otherCode ? "The game's code has changed since this was recorded." : "";
}

/** Indented JSON, with each list of numbers on one line. */
function showState(state: unknown): string {
  return (JSON.stringify(state, null, 2) ?? "").slice(0, STATE_LENGTH_MAX)
    .replace(/\[\n[-\d\s.,e+]+\]/g, (list) => list.replace(/\s+/g, " "));
}

async function watch(game: string, id: string): Promise<void> {
  const view = viewOf(game);
  const state = el("pre", { className: "panel state", ariaLabel: "Whole state", hidden: true });
  const replay = new ReplayClient((status) => {
    controls.show(status);
    setText(caution, cautionOf(status));
    caution.hidden = caution.textContent === "";
    setText(state, showState(status.state));
  });
  const controls = new ReplayControls(replay);
  const session: GameSession = await replay.connect(view, game, id, adminToken());

  const inspect = el("button", { className: "button", ariaPressed: "false" }, "State");
  inspect.onclick = () => {
    state.hidden = !state.hidden;
    inspect.ariaPressed = String(!state.hidden);
    replay.send({ inspect: !state.hidden });
  };
  const save = (): unknown => download(game, id).catch((error) => toast(error.message));
  bar.append(
    inspect,
    el("button", { className: "button", onclick: save }, "Download"),
    el("a", { className: "button", href: "replay.html" }, "Replays"),
  );
  document.body.append(controls.element, state);
  document.title = `${view.title} replay · Tickwire`;
  setText(place, `${game} / ${session.room.id} · replay`);

  const readOnly = (): void => toast("This is a replay: it cannot be played.");
  const shell: Shell = { toast, play: readOnly, watch: () => replay.send({ eyes: null }) };
  let unmount: (() => void) | undefined;
  let eyes: number | null | undefined;
  const mount = (): void => {
    if (session.player === eyes) return;
    eyes = session.player;
    unmount?.();
    container.replaceChildren();
    // A game's own view offers a player its buttons and fields, and none would do anything.
    container.inert = eyes !== null && view.schema !== undefined;
    unmount = view.mount(container, session, shell);
  };
  mount();
  session.on("update", mount);
  session.on("disconnected", ({ reason }) => {
    controls.element.inert = true;
    fail(reason);
  });
  // For the browser's console, and for tests.
  Object.assign(globalThis, { tickwire: { session, replay } });
}

function tokenField(): HTMLInputElement {
  return el("input", {
    className: "field",
    type: "password",
    autocomplete: "off",
    placeholder: "Admin token",
    ariaLabel: "Admin token",
    value: adminToken() ?? "",
  });
}

function fail(error: unknown): void {
  // To anyone but the operator, a recording that is not published is as one that does not exist.
  const mayNeedToken = ["no_such_room", "not_found", "unauthorized"].includes(
    (error as { code?: string } | undefined)?.code ?? "",
  );
  const field = tokenField();
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    keepAdminToken(field.value.trim());
    location.reload();
  };
  document.body.append(el(
    "div",
    { id: "notice", className: "panel notice", role: "alert" },
    el("h2", {}, "Cannot play this replay"),
    el("p", {}, (error as Error | undefined)?.message ?? "The connection has ended."),
    mayNeedToken &&
      el(
        "form",
        { className: "choices", onsubmit },
        field,
        el("button", { className: "button" }, "Unlock"),
      ),
    el(
      "div",
      { className: "choices" },
      el("button", { className: "button primary", onclick: () => location.reload() }, "Try again"),
      el("a", { className: "button", href: "replay.html" }, "All replays"),
    ),
  ));
}

function browse(): void {
  const recordings = new RecordingList(Infinity);
  const problem = el("p", { className: "problem", role: "alert" });
  const field = tokenField();
  const refresh = async (event?: Event): Promise<void> => {
    event?.preventDefault();
    const token = field.value.trim();
    try {
      await recordings.refresh(token);
      if (event) keepAdminToken(token);
      setText(problem, "");
    } catch (error) {
      setText(problem, (error as Error).message);
    }
  };
  const unlock = el("button", { className: "button" }, "Show all");
  const header = el("form", { onsubmit: refresh }, el("h1", {}, "Replays"), field, unlock);
  bar.append(el("a", { className: "button", href: serverUrl().href }, "Play"));
  fill(container, el("section", { className: "library" }, header, problem, recordings.element));
  refresh();
}

document.body.append(bar, el("div", { className: "banners" }, caution, toasts));
const query = new URLSearchParams(location.search);
const [game, id] = [query.get("game"), query.get("id")];
if (game && id) watch(game, id).catch(fail);
else browse();
