import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { defineGame, defineSchema, t } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { assert, assertEquals } from "../support/assert.ts";
import { count, range, wander } from "./range.ts";

await RAPIER.init();

Deno.test("a clean 40 ms link causes no rollbacks once the clock has settled", () => {
  const match = simulate(range({ rollbackMs: 200 }), { link: { roundTripMs: 40 } });
  const session = match.join();
  wander(match, session, 90);
  const { rollbacks } = match;
  assertEquals(wander(match, session, 900), 0);
  assertEquals(match.rollbacks, rollbacks);
});

Deno.test("late input lands on its own tick with rollback, and later without", () => {
  const endOf = (rollbackMs: number, stallMs: number) => {
    const match = simulate(range({ rollbackMs }), { link: { roundTripMs: 40 } });
    const session = match.join();
    match.wait(3000);
    match.link(session).stall(stallMs);
    wander(match, session, 8);
    session.setInput({});
    match.wait(1000);
    return match.world.all("runner")[0].x;
  };
  assertEquals(endOf(300, 200), endOf(300, 0));
  assert(endOf(0, 200) !== endOf(0, 0));
});

Deno.test("through rollbacks no event fires twice, no id is reused and the journal replays", () =>
  forSeeds(5, (seed) => {
    const link = { roundTripMs: 80, jitterMs: 20, stallsPerMinute: 120, stallMs: 300 };
    const match = simulate(range({ rollbackMs: 300 }), { seed, link });
    const players = [match.join(), match.join()];
    const watcher = match.join({ watch: true, link: {} });
    // Until the clocks settle, input can miss the window, and a wrong prediction would add a shot.
    match.wait(2000);
    const identities = new Map<number, unknown>();
    const heard = [0, 0, 0];
    [...players, watcher].forEach((it, index) => it.onEvent("shot", () => heard[index]++));
    watcher.on("update", ({ created }) => {
      for (const { id, kind, owner } of created) {
        assertEquals(identities.get(id) ?? [kind, owner], [kind, owner], `id ${id}`);
        identities.set(id, [kind, owner]);
      }
    });
    for (let turn = 0; turn < 60; turn++) {
      wander(match, players[turn % 2], 5, { fire: turn % 3 > 0, toss: turn % 5 > 1 });
    }
    for (const player of players) player.setInput({});
    match.heal();
    match.wait(3000);
    assert(match.rollbacks > 10 && identities.size > 30);
    assertEquals(heard, Array(3).fill(count(match, "shot")));
    const rolled = match.events.flatMap((it) => it.name === "rolled" ? [it.data.ball] : []);
    assertEquals(new Set(rolled).size, rolled.length);
    assertEquals(new Set(match.events.map(({ id }) => id)).size, match.events.length);
    match.assertInSync();
    match.assertDeterministic();
  }));

Deno.test("a Rapier world rides through rollback, and ends as if no input had been late", () => {
  let live = 0;
  const schema = defineSchema({
    name: "pile",
    tickRate: 30,
    entities: { ball: t.position() },
    input: { push: t.axis() },
    events: { kicked: {} },
  });
  const game = defineGame(schema, {
    seats: 1,
    rollbackMs: 300,
    resource: {
      create() {
        const physics = new RAPIER.World({ x: 0, y: -9.81 });
        physics.timestep = 1 / 30;
        physics.createCollider(RAPIER.ColliderDesc.cuboid(500, 0.5));
        for (let n = 0; n < 5; n++) {
          const body = RAPIER.RigidBodyDesc.dynamic().setTranslation(1.1 * n, 1 + n / 3);
          physics.createCollider(RAPIER.ColliderDesc.ball(0.5), physics.createRigidBody(body));
        }
        live++;
        return physics;
      },
      save: (physics) => physics.takeSnapshot(),
      load: (bytes) => (live++, RAPIER.World.restoreSnapshot(bytes)),
      free: (physics) => (live--, physics.free()),
    },
    step(world) {
      const bodies = world.resource.bodies.getAll();
      const { push } = world.input(0);
      if (push !== 0) {
        bodies[0].applyImpulse({ x: push, y: push / 4 }, true);
        world.emit("kicked");
      }
      world.resource.step();
      bodies.forEach((body, n) => {
        const { x, y } = body.translation();
        Object.assign(world.all("ball")[n] ?? world.spawn("ball"), { x, y });
      });
    },
  });
  const play = (stallMs: number) => {
    const match = simulate(game, { link: { roundTripMs: 40 } });
    const session = match.join();
    match.wait(2000);
    match.link(session).stall(stallMs);
    for (const push of [1, 0.5, 0, 0.8, 0]) {
      session.setInput({ push });
      match.step();
    }
    match.wait(2000);
    match.assertInSync();
    match.assertDeterministic();
    const balls = match.world.all("ball").map(({ x, y }) => [x, y]);
    return { rollbacks: match.rollbacks, end: { balls, kicks: count(match, "kicked") } };
  };
  const [prompt, late] = [play(0), play(200)];
  assert(late.rollbacks > prompt.rollbacks && late.end.balls[4][0] > 4.45, "it pushed them all");
  assertEquals(late.end, prompt.end);
  assertEquals([late.end.kicks, live], [3, 2]);
});
