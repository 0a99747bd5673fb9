import * as THREE from "three";
import { GameSession } from "tickwire/client";
import { bindScene } from "tickwire/three";
import { ARENA_RADIUS, GEMS_TO_WIN, isDashing, schema } from "../shared.ts";
import { camera, renderer, scene } from "./stage.ts";

const COLOURS = ["#5cc8ff", "#ff6b9d", "#62e6a8", "#b18cff", "#ff9454", "#ff5d5d", "#c6f25e"];
const news = document.querySelector("#news")!;
const query = new URLSearchParams(location.search);

const session = await GameSession.connect(schema, {
  url: new URL(".", location.href),
  rejoin: true,
  room: query.get("room") ?? "main",
  name: query.get("name") ?? "Pilot",
}).catch((error) => {
  news.textContent = error.message;
  reloadIfStale(error);
  throw error;
});

/** After a deploy that this page cannot play through, gets the new one. The seat waits meanwhile. */
function reloadIfStale({ code }: { code?: string } = {}): void {
  if (code !== "stale" && code !== "schema_mismatch") return;
  // A cache may give the old page again, and it must not reload for ever.
  if (Date.now() - Number(sessionStorage.getItem("reloadedAtMs")) < 60_000) return;
  sessionStorage.setItem("reloadedAtMs", String(Date.now()));
  location.reload();
}

/** Your own ship is white. */
function colourOf({ owner }: { owner: number | null }): string {
  return owner === session.player ? "white" : COLOURS[(owner ?? 0) % COLOURS.length];
}

// Drawing: one mesh for each kind of entity.
const binding = bindScene(THREE, session, scene, {
  ship: {
    geometry: new THREE.ConeGeometry(0.8, 2, 4).rotateX(Math.PI / 2).scale(1, 0.6, 1),
    material: new THREE.MeshLambertMaterial({ flatShading: true }),
    style(ship, look) {
      const size = 1 + 0.6 * ship.gems / GEMS_TO_WIN;
      look.position.y = 0.8;
      look.rotation.y = ship.stunTicks > 0 ? performance.now() / 50 : ship.heading;
      look.scale.set(size, size, isDashing(ship) ? 1.7 * size : size);
      look.color.set(colourOf(ship)).multiplyScalar(ship.rechargeTicks > 0 ? 0.6 : 1.2);
    },
  },
  gem: {
    geometry: new THREE.OctahedronGeometry(0.45).scale(1, 1.5, 1),
    material: new THREE.MeshPhongMaterial({ color: "#ffd24a", emissive: "#8a4d00" }),
    style(gem, look) {
      const phase = performance.now() / 400 + gem.id;
      look.position.y = 1 + 0.2 * Math.sin(phase);
      look.rotation.y = phase;
    },
  },
});
for (const mesh of Object.values(binding.meshes)) mesh.castShadow = true;

renderer.setAnimationLoop(() => {
  const [{ x, z } = { x: 0, z: 0 }] = binding.update().owned("ship");
  camera.position.set(x / 4, 2 * ARENA_RADIUS, z / 4 + 1.9 * ARENA_RADIUS);
  camera.lookAt(x / 4, 0, z / 4 + 3);
  renderer.render(scene, camera);
});

// Input: what is held down stands until the next call.
const held = new Set<string>();
const down = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
/** The first finger steers by how far it is from where it landed, and a second one rams. */
const fingers = new Map<number, { from: PointerEvent; to: PointerEvent }>();
const tilt = (axis: "x" | "y"): number => {
  const [first] = fingers.values();
  return first ? THREE.MathUtils.clamp((first.to[axis] - first.from[axis]) / 40, -1, 1) : 0;
};
function steer(event: Event): void {
  if (event instanceof PointerEvent) {
    const from = event.type === "pointerdown" ? event : fingers.get(event.pointerId)?.from;
    if (from && event.buttons) fingers.set(event.pointerId, { from, to: event });
    else fingers.delete(event.pointerId);
  } else if (!(event instanceof KeyboardEvent)) held.clear();
  else if (event.type === "keydown") held.add(event.code);
  else held.delete(event.code);
  session.setInput({
    moveX: down("KeyD", "ArrowRight") - down("KeyA", "ArrowLeft") || tilt("x"),
    moveZ: down("KeyS", "ArrowDown") - down("KeyW", "ArrowUp") || tilt("y"),
    dash: held.has("Space") || fingers.size > 1,
  });
}
for (
  const type of [
    "keydown",
    "keyup",
    "blur",
    "pointerdown",
    "pointermove",
    "pointerup",
    "pointercancel",
  ]
) addEventListener(type, steer);

// Scores and news. Names come from other players, so they go in as text and never as HTML.
document.querySelector("#goal")!.textContent = `First to ${GEMS_TO_WIN} gems`;
session.on("update", () => {
  const rows = session.all("ship").toSorted((a, b) => b.gems - a.gems).map((ship) => {
    const [row, score] = [document.createElement("li"), document.createElement("b")];
    score.textContent = String(ship.gems);
    row.append(ship.owner === session.player ? `${ship.name} (you)` : ship.name, score);
    row.style.color = colourOf(ship);
    return row;
  });
  document.querySelector("#scores")!.replaceChildren(...rows);
});

let newsTimer: ReturnType<typeof setTimeout> | undefined;
function announce(text: string, forMs?: number): void {
  news.textContent = text;
  clearTimeout(newsTimer);
  if (forMs) newsTimer = setTimeout(announce, forMs, "");
}
announce(session.player === null ? "The room is full, so you are watching" : "", 3000);
session.onEvent("won", ({ name }) => announce(`${name} wins the round!`, 3000));
session.on("status", ({ status }) => announce(status === "reconnecting" ? "Reconnecting…" : ""));
session.on("disconnected", ({ reason }) => announce(reason?.message ?? "The room has closed"));
session.on("disconnected", ({ reason }) => reloadIfStale(reason));
session.on("warning", reloadIfStale);
