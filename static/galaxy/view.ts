import { Color, Vector3 } from "three";
import type { GameSession } from "tickwire/client";
import { galaxy, TOPICS } from "../../games/galaxy/shared.ts";
import { el, setText, useStyles } from "../dom.ts";
import type { GameView } from "../game_view.ts";
import { Orbit } from "../orbit.ts";
import { Viewport } from "../viewport.ts";
import { composer } from "./composer.ts";
import { EngramLabels } from "./labels.ts";
import { tinted } from "./palette.ts";
import { Starfield } from "./starfield.ts";

type Session = GameSession<typeof galaxy>;

/** Perspective swells the near side of the disc, so its centre sits this share of the window up. */
const LIFT = 0.09;

/** The galaxy sample's part of the page. */
export const galaxyView: GameView<typeof galaxy> = {
  schema: galaxy,
  title: "Galaxy",
  summary: "Thousands of drifting memories, the same for everyone who looks. Add one of your own.",
  watchFirst: true,

  mount(container, session, shell) {
    useStyles("/galaxy/galaxy.css");
    const count = el("b");
    const showCount = (): void => setText(count, session.all("engram").length.toLocaleString("en"));
    showCount();
    container.append(caption(count), composer(session, shell));
    container.querySelector<HTMLElement>(".composer .field")?.focus();
    const undo = [
      draw(container, session),
      session.on("update", showCount),
      session.onEvent("remembered", ({ engram, by }) => {
        const added = session.entities.get(engram);
        if (added?.kind === "engram") shell.toast(`${by} remembered “${added.label}”`);
      }),
    ];
    return () => undo.forEach((each) => each?.());
  },
};

function caption(count: HTMLElement): HTMLElement {
  return el(
    "section",
    { className: "caption" },
    el("h1", {}, count, " engrams"),
    el("p", { className: "muted" }, "Each one is moved by the server, 20 times a second."),
    el("p", { className: "muted hint" }, "Open a second tab and you will see the same sky."),
    el("ul", {}, ...TOPICS.map((topic) => tinted(el("li", {}, topic), topic))),
  );
}

function draw(container: HTMLElement, session: Session): (() => void) | undefined {
  const viewport = Viewport.open(container);
  if (!viewport) return undefined;
  const starfield = new Starfield();
  const labels = new EngramLabels();
  viewport.canvas.after(labels.element);
  viewport.scene.background = new Color("#04050c");
  viewport.scene.add(starfield);
  viewport.camera.fov = 40;
  // A tall window is filled better by a disc seen from above, a wide one by a disc seen aslant.
  const tall = viewport.height > viewport.width;
  const orbit = new Orbit(viewport, session.room, {
    from: new Vector3(0, tall ? 1.7 : 0.62, 1),
    margin: tall ? 0.85 : 0.76,
    radiusMin: 20,
  });

  viewport.run((elapsedMs) => {
    const seen = session.sample();
    const { width, height } = viewport;
    viewport.camera.setViewOffset(width, height, 0, LIFT * height, width, height);
    orbit.update(session.bounds, elapsedMs);
    starfield.update(seen.all("engram"), seen.all("synapse"), viewport, elapsedMs);
    labels.update(seen.all("engram"), viewport);
  });
  return () => {
    orbit.dispose();
    viewport.dispose();
  };
}
