import * as THREE from "three";
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { bindScene } from "tickwire/three";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";

const schema = defineSchema({
  name: "field",
  tickRate: 20,
  entities: {
    runner: t.position(),
    coin: { ...t.position(), size: t.u8().default(1), turn: t.number(), odds: t.u8().secret() },
  },
  input: { moveX: t.axis() },
  move: { runner: (body, { moveX }, { dt }) => void (body.x += moveX * 10 * dt) },
});
const game = defineGame(schema, {
  seats: 1,
  join: (world, player) => void world.spawn("runner", {}, { owner: player }),
});

const parts = () => ({
  geometry: new THREE.BoxGeometry(),
  material: new THREE.MeshBasicMaterial(),
});

function rig() {
  const match = simulate(game, { seed: 1, link: { roundTripMs: 200 } });
  const session = match.join();
  const scene = new THREE.Scene();
  const binding = bindScene(THREE, session, scene, {
    runner: parts(),
    coin: {
      ...parts(),
      style(coin, look) {
        if (coin.size === 0) look.visible = false;
        if (coin.size <= 1) return;
        look.scale.setScalar(coin.size);
        look.rotation.y = coin.turn;
        look.color.set("red");
      },
    },
  });
  const settle = () => (match.wait(1000), binding.update());
  return { match, session, scene, binding, settle, ...binding.meshes };
}

function instance(mesh: THREE.InstancedMesh, index: number) {
  const [matrix, colour, it] = [new THREE.Matrix4(), new THREE.Color(), new THREE.Object3D()];
  mesh.getMatrixAt(index, matrix);
  mesh.getColorAt(index, colour);
  matrix.decompose(it.position, it.quaternion, it.scale);
  const round = (value: number) => Math.round(value * 100) / 100 + 0;
  const [x, size, turn] = [it.position.x, it.scale.x, it.rotation.y].map(round);
  return { x, size, turn, colour: colour.getHexString() };
}

Deno.test("instances come, move, take their own style and go with their entities", () => {
  const { match, scene, coin, settle } = rig();
  assertEquals([scene.children.map(({ name }) => name), coin.count], [["runner", "coin"], 0]);
  const big = match.world.spawn("coin", { x: 1, size: 3, turn: 0.5 });
  match.world.spawn("coin", { x: 9, size: 0 });
  const small = match.world.spawn("coin", { x: 2 });
  settle();
  assertEquals(coin.count, 2);
  assertEquals(instance(coin, 0), { x: 1, size: 3, turn: 0.5, colour: "ff0000" });
  assertEquals(instance(coin, 1), { x: 2, size: 1, turn: 0, colour: "ffffff" });

  const { version } = coin.instanceMatrix;
  match.world.remove(big);
  small.x = 5;
  settle();
  assertEquals([coin.count, instance(coin, 0)], [1, { x: 5, size: 1, turn: 0, colour: "ffffff" }]);
  assert(coin.instanceMatrix.version > version);
});

Deno.test("a player's own body is drawn where it is predicted", () => {
  const { session, runner, settle } = rig();
  session.setInput({ moveX: 1 });
  settle();
  const [drawn] = settle().owned("runner");
  assertAlmostEquals(instance(runner, 0).x, drawn.x, 0.01);
  assert(drawn.x > session.owned("runner")[0].x + 1);
});

Deno.test("a mesh grows in place, and disposing of the binding frees everything", () => {
  const { match, scene, binding, coin, settle } = rig();
  const freed: string[] = [];
  coin.addEventListener("dispose", () => freed.push("buffers"));
  coin.geometry.addEventListener("dispose", () => freed.push("geometry"));
  (coin.material as THREE.Material).addEventListener("dispose", () => freed.push("material"));
  for (let x = 0; x < 1000; x++) match.world.spawn("coin", { x, size: 2 });
  settle();
  assertEquals([coin.count, coin.parent === scene, freed], [1000, true, ["buffers"]]);
  assertEquals(instance(coin, 999), { x: 999, size: 2, turn: 0, colour: "ff0000" });

  binding.dispose();
  binding.dispose();
  settle();
  assertEquals([scene.children, freed], [[], ["buffers", "buffers", "geometry", "material"]]);
});

Deno.test("a mistake is caught by the compiler, and again at run time", () => {
  const { session } = rig();
  const scene = new THREE.Scene();
  const wrongKind = () =>
    // @ts-expect-error: the schema has no such kind.
    bindScene(THREE, session, scene, { coin: parts(), cion: parts() });
  assertThrows(wrongKind, TypeError, "kinds are runner, coin");
  // @ts-expect-error: it has no material.
  assertThrows(() => bindScene(THREE, session, scene, { coin: {} }), TypeError, "a material");
  assertThrows(() => bindScene(session as never, session, scene, {}), TypeError, "THREE");
  assertEquals(scene.children, []);
  // @ts-expect-error: a client is not sent a secret field.
  bindScene(THREE, session, scene, { coin: { ...parts(), style: (coin) => coin.odds } });
});
