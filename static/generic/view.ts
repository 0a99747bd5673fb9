import {
  DirectionalLight,
  Fog,
  Group,
  HemisphereLight,
  PlaneGeometry,
  Points,
  PointsMaterial,
  Vector3,
} from "three";
import type { Vec3 } from "tickwire";
import type { GameSession } from "tickwire/client";
import { el, setText, useStyles } from "../dom.ts";
import type { GameView, Shell } from "../game_view.ts";
import { Orbit } from "../orbit.ts";
import { Viewport } from "../viewport.ts";
import { addLayers } from "./layers.ts";
import { isFlat, isSteerable, steer } from "./steering.ts";

const COLOURS = ["#5cc8ff", "#ffb454", "#ff6b9d", "#62e6a8", "#b18cff", "#f5e663"];
const STATE_LENGTH_MAX = 2_000;
const UNLISTED_FIELDS = ["id", "kind", "owner", "x", "y", "z"];
const GRID_CELLS = 100;

/** The view of a game that has none of its own. It draws whatever the schema describes. */
export function genericView(game: string): GameView {
  return {
    title: game,
    summary: "Drawn from its schema alone: a ball for each entity, in a colour for each kind.",
    watchFirst: true,
    wantsSeat: isSteerable,

    mount(container, session, shell) {
      useStyles("/generic/generic.css");
      const mounted = new AbortController();
      container.append(inspector(session, shell, mounted.signal));
      const orbit = draw(container, session, mounted.signal);
      if (session.player !== null && isSteerable(session)) {
        steer(session, container, () => orbit?.controls.getAzimuthalAngle() ?? 0, mounted.signal);
      }
      return () => mounted.abort();
    },
  };
}

function colourOf(kindIndex: number): string {
  return COLOURS[kindIndex % COLOURS.length];
}

/** The fields of the visitor's oldest entity, less its identity and position. */
function ownFields(session: GameSession): string {
  const own = Object.keys(session.schema.entities).flatMap((kind) => session.owned(kind));
  const [oldest] = own.sort((a, b) => a.id - b.id);
  const rounded = (_key: string, value: unknown): unknown =>
    typeof value === "number" ? Number(value.toFixed(2)) : value;
  return Object.entries(oldest ?? {})
    .filter(([name]) => !UNLISTED_FIELDS.includes(name))
    .map(([name, value]) => `your ${name}: ${JSON.stringify(value, rounded)}`).join("\n");
}

/** A panel with the count of each kind, the visitor's own fields, the state, and their seat. */
function inspector(session: GameSession, shell: Shell, signal: AbortSignal): HTMLElement {
  const kinds = Object.keys(session.schema.entities);
  const counts = kinds.map(() => el("b"));
  const rows = kinds.map((kind, at) => {
    const row = el("li", {}, kind, counts[at]);
    row.style.setProperty("--kind", colourOf(at));
    return row;
  });
  const [own, state] = [el("pre", { className: "own" }), el("pre")];
  function show(): void {
    kinds.forEach((kind, at) => setText(counts[at], session.all(kind).length.toLocaleString("en")));
    setText(own, ownFields(session).slice(0, STATE_LENGTH_MAX));
    const text = JSON.stringify(session.state ?? {}, null, 2);
    setText(state, text === "{}" ? "" : text.slice(0, STATE_LENGTH_MAX));
  }
  show();
  signal.addEventListener("abort", session.on("update", show));

  const seated = session.player !== null;
  const onclick = (): void => seated ? shell.watch() : shell.play();
  return el(
    "section",
    { className: "panel inspector" },
    el("h1", {}, session.room.game),
    el("ul", {}, ...rows),
    own,
    state,
    seated && isSteerable(session) &&
      el(
        "p",
        { className: "muted" },
        "You are white. Move with ",
        el("kbd", {}, "WASD"),
        " or a thumb.",
      ),
    el("button", { className: "button", onclick }, seated ? "Just watch" : "Take a seat"),
  );
}

function draw(
  container: HTMLElement,
  session: GameSession,
  signal: AbortSignal,
): Orbit | undefined {
  const viewport = Viewport.open(container);
  if (!viewport) return undefined;
  const grid = new Points(
    new PlaneGeometry(GRID_CELLS, GRID_CELLS, GRID_CELLS, GRID_CELLS).rotateX(Math.PI / 2),
    new PointsMaterial({ color: "#38447d", size: 2, sizeAttenuation: false }),
  );
  const sun = new DirectionalLight("white", 1.6);
  sun.position.set(1, 3, 2);
  const fog = viewport.scene.fog = new Fog("#04050c");
  viewport.scene.background = fog.color;
  viewport.scene.add(grid, sun, new HemisphereLight("white", "#303860", 1.6));
  const flat = isFlat(session.schema), entities = new Group().rotateX(flat ? Math.PI / 2 : 0);
  viewport.scene.add(entities);
  const drawEntities = addLayers(session, entities, colourOf);
  const onGround = ({ x, y }: Vec3): Vec3 => ({ x, y: 0, z: y });
  const framing = { from: new Vector3(0, 1, 1.1), margin: 1.5, radiusMin: 8 };
  const orbit = new Orbit(viewport, session.room, framing);

  viewport.run((elapsedMs) => {
    const { bounds } = session;
    orbit.update(
      flat && bounds ? { min: onGround(bounds.min), max: onGround(bounds.max) } : bounds,
      elapsedMs,
    );
    // A schema says nothing of scale, so balls shrink as they crowd and cells go by powers of two.
    const radius = orbit.radius / Math.max(20, 2 * Math.sqrt(session.entities.size));
    const cell = 2 ** Math.round(Math.log2(orbit.radius / 7));
    const { x, z } = orbit.controls.target;
    fog.near = orbit.controls.getDistance();
    fog.far = fog.near + 4 * orbit.radius;
    grid.scale.setScalar(cell);
    grid.position.set(Math.round(x / cell) * cell, -radius, Math.round(z / cell) * cell);
    drawEntities(radius);
  });
  signal.addEventListener("abort", () => {
    orbit.dispose();
    viewport.dispose();
  });
  return orbit;
}
