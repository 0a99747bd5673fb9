import type { GameSession } from "tickwire/client";
import game from "../../games/skirmish/game.ts";
import { bearing } from "../../games/skirmish/geometry.ts";
import { startOf } from "../../games/skirmish/level.ts";
import { type Skirmish, skirmish } from "../../games/skirmish/shared.ts";
import { el } from "../dom.ts";
import type { GameView } from "../game_view.ts";
import { Viewport } from "../viewport.ts";
import { Battlefield } from "./battlefield.ts";
import { chatBox } from "./chat.ts";
import { FighterControls } from "./controls.ts";
import { Hud } from "./hud.ts";

/** Skirmish's part of the page. */
export const skirmishView: GameView<Skirmish> = {
  schema: skirmish,
  game,
  title: "Skirmish",
  summary: "Four against four among walls. The server never sends an enemy whom you cannot see.",
  nameOf: ({ state }, player) => state.standings.find((it) => it.player === player)?.name,

  mount(container, session, shell) {
    const mounted = new AbortController();
    const { signal } = mounted;
    const root = el("div", { className: "skirmish" });
    root.classList.toggle("watching", session.player === null);
    container.append(root);

    const hud = new Hud(session, signal);
    const viewport = Viewport.open(root);
    if (viewport) {
      const field = new Battlefield(viewport, session, signal);
      root.append(field.overlay);
      const steer = session.player === null ? null : takeControls(viewport, field, session, signal);
      viewport.run((elapsedMs) => {
        field.update(elapsedMs, (player) => hud.nameOf(player));
        steer?.();
      });
    }
    root.append(hud.element, chatBox(session, shell, signal));

    return () => {
      mounted.abort();
      viewport?.dispose();
      root.remove();
    };
  },
};

/** Sends input as it changes. Call the result on each frame too: walking turns the mouse's aim. */
function takeControls(
  { canvas }: Viewport,
  field: Battlefield,
  session: GameSession<Skirmish>,
  signal: AbortSignal,
): () => void {
  const steer = (): void => {
    const target = controls.mouse && field.camera.placeAt(controls.mouse);
    session.setInput(controls.read(field.me && target ? bearing(field.me, target) : undefined));
  };
  const aim = session.owned("fighter")[0]?.aim ?? startOf(session.player ?? 0).aim;
  const controls = new FighterControls(canvas, aim, steer, signal);
  field.overlay.append(...controls.elements);
  canvas.classList.add("aiming");
  return steer;
}
