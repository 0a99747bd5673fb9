/** Slots, indexes and places go to other entities, and entities to other rows. */
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { Replicas } from "../../arena/replication/entities/replicas.ts";
import { createSettings } from "../../arena/room/open_room.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import { assert, assertEquals } from "../support/assert.ts";

const schema = defineSchema({
  name: "reuse",
  tickRate: 30,
  input: { spare: t.bool() },
  entities: { dot: { ...t.position(), hp: t.u8(), label: t.string(600) } },
});

Deno.test("an entity that a rollback puts in another row is still followed", () => {
  const game = defineGame(schema, {
    seats: 1,
    rollbackMs: 400,
    step(world) {
      // Run a second time, these take each other's cells.
      if (world.tick === 100) { for (const x of [0, 100]) world.spawn("dot", { x }); }
      for (const dot of world.all("dot")) [dot.x, dot.hp] = [dot.x + dot.id, world.tick % 200];
    },
  });
  const match = simulate(game, { link: { roundTripMs: 40 } });
  const session = match.join();
  const watchers = (["compact", "plain"] as const).map((format) =>
    match.join({ watch: true, format })
  );
  match.step(95 - match.world.tick);
  match.link(session).stall(250);
  session.setInput({ spare: true });
  match.step(30);
  assert(match.rollbacks > 0);
  assertEquals(watchers.map((it) => it.entities.size), [2, 2]);
  match.assertInSync();
});

/** A world and its replicas, with no viewers. */
function replicated() {
  const game = defineGame(schema, { seats: 0 });
  const settings = createSettings(game, { id: "a", variation: 0 }, (n) => new Uint8Array(n));
  const { worldState, world } = new Simulation(game, settings);
  return { entities: worldState.entities, world, replicas: new Replicas(worldState, 2) };
}

Deno.test("what an entity leaves is used again, and holds nothing of it meanwhile", () => {
  const { entities, world, replicas } = replicated();
  for (let round = 0; round < 5; round++) {
    const dot = world.spawn("dot", { x: round, label: `dot ${round}` });
    replicas.update();
    const { index, place, row } = replicas.get(dot.id)!;
    assertEquals([index, place, row.slot, replicas.hasUpdate(index)], [0, 0, 0, false]);
    world.teleport(dot as never, { x: 50 });
    replicas.update();
    world.remove(dot);
    replicas.update();
    replicas.update();
    assertEquals([entities.at(row.slot), replicas.at(index)], [undefined, undefined]);
  }
});

Deno.test("a world larger than the backlog limit is sent once, and not in hello", () => {
  const game = defineGame(schema, {
    seats: 1,
    create(world) {
      for (let x = 0; x < 3000; x++) world.spawn("dot", { x, label: "x".repeat(500) });
    },
  });
  const match = simulate(game, { link: { roundTripMs: 40, bytesPerSecond: 5_000_000 } });
  const session = match.join();
  match.wait(3000);
  const texts = match.link(session).received.filter((it) => typeof it === "string");
  assertEquals(
    texts.map((it) => JSON.parse(it)).filter(({ type }) => type === "hello").map(({ entities }) =>
      entities
    ),
    [[]],
  );
  assertEquals(session.entities.size, 3000);
});
