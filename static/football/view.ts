import { SessionError } from "tickwire/client";
import { useEngine } from "../../games/football/physics.ts";
import { rules } from "../../games/football/rules.ts";
import { type Football, football } from "../../games/football/shared.ts";
import { el, useStyles } from "../dom.ts";
import type { GameView } from "../game_view.ts";
import { Viewport } from "../viewport.ts";
import { takeControls } from "./controls.ts";
import { Hud } from "./hud.ts";
import { Stadium } from "./stadium.ts";

let hasEngine = false;
let attempts = 0;

/** Car football's part of the page. */
export const footballView: GameView<Football> = {
  schema: football,
  game: rules,
  title: "Car football",
  summary:
    "Two against two. Your browser predicts every car and the ball, so a touch is felt at once.",
  queue: { name: "ranked", caption: "Ranked match" },

  async prepare() {
    if (hasEngine) return;
    // A browser remembers an import that failed, so each attempt has its own address.
    const url = new URL(`football/engine.js${attempts++ ? `?${attempts}` : ""}`, location.href);
    const engine = await import(url.href).catch(() => {
      throw new SessionError("socket_failed", "Cannot load the physics engine");
    });
    await useEngine(engine.default);
    hasEngine = true;
  },

  mount(container, session) {
    useStyles("/football/football.css");
    const mounted = new AbortController(), { signal } = mounted;
    const root = el("div", { className: "football" });
    container.append(root);
    const viewport = Viewport.open(root), hud = new Hud(session, signal);
    root.append(hud.element);
    if (viewport) {
      const stadium = new Stadium(viewport, session, signal);
      if (session.player !== null) root.append(...takeControls(viewport.canvas, session, signal));
      viewport.run((elapsedMs) => stadium.update(elapsedMs));
    }
    return () => {
      mounted.abort();
      viewport?.dispose();
      root.remove();
    };
  },
};
