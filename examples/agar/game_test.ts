import { deepEqual, equal, ok, rejects } from "node:assert/strict";
import { assertNoLeak, simulate } from "tickwire/testing";
import game from "./game.ts";

const BAD_LINK = { roundTripMs: 150, jitterMs: 30 };
/** No bots and no pellets, so that a test can set its own scene. */
const BARE = { bots: 0, create() {} };

Deno.test("a split shows before the server hears, needs no correction, and merges again", () => {
  const match = simulate(game, { link: BAD_LINK, rules: BARE });
  const ada = match.join();
  match.wait(3000);
  Object.assign(match.world.all("cell")[0], { x: 0, radius: 4 });
  match.wait(1000);
  const { reconciles } = ada.stats;

  ada.setInput({ moveX: 1, split: true });
  match.step();
  const [, half] = ada.sample().owned("cell");
  deepEqual([half.id < 0, match.world.all("cell").length], [true, 1]);
  ada.setInput({});
  match.wait(1000);
  equal(ada.sample().owned("cell")[1], half);
  deepEqual([half.id, ada.stats.reconciles], [match.world.all("cell")[1].id, reconciles]);

  match.wait(5000);
  deepEqual(ada.owned("cell").map(({ radius }) => radius.toFixed(3)), ["4.000"]);
  match.assertInSync();
});

Deno.test("the larger cell eats the smaller, whose player is told and starts again", () => {
  const match = simulate(game, { rules: BARE });
  const [ada, bob] = [match.join({ name: "Ada" }), match.join({ name: "Bob" })];
  const heard: string[] = [];
  for (const it of [ada, bob]) it.onEvent("eaten", ({ by }) => heard.push(`${by} ate ${it.name}`));
  match.step(2);
  const [small, large] = match.world.all("cell");
  Object.assign(large, { x: small.x, z: small.z, radius: 5 });
  match.step(5);
  deepEqual(heard, ["Bob ate Ada"]);
  deepEqual(ada.state.leaders, [{ name: "Bob", mass: 27 }, { name: "Ada", mass: 2 }]);
});

Deno.test("sight grows with size", () => {
  const match = simulate(game, { rules: { bots: 0 } });
  const ada = match.join();
  match.step(2);
  const seen = [1.5, 12].map((radius) => {
    Object.assign(match.world.all("cell")[0], { x: 0, z: 0, radius });
    match.step(5);
    return ada.all("pellet").length;
  });
  ok(seen[0] > 0 && seen[1] > 3 * seen[0] && seen[1] < 1000, `Saw ${seen} pellets`);
});

Deno.test("3,000 resting pellets add 3 bytes to a broadcast", () => {
  const [full, empty] = [{ bots: 0 }, BARE].map((rules) => {
    const match = simulate(game, { rules });
    const fan = match.join({ watch: true });
    match.step(20);
    const before = fan.stats.bytesReceived;
    match.step(100);
    return { pellets: fan.all("pellet").length, bytes: fan.stats.bytesReceived - before };
  });
  deepEqual(full, { pellets: 3000, bytes: empty.bytes + 3 * 100 });
});

Deno.test("bots stand in for those who leave, up to eight", () => {
  const match = simulate(game, { rules: { create() {} } });
  const crowd = Array.from({ length: 12 }, () => match.join());
  match.step(2);
  equal(match.world.players.length, 12);
  for (const session of crowd) session.disconnect();
  match.join({ watch: true }); // A room that nobody is in stands still.
  match.step(10);
  deepEqual(match.world.players.map(({ bot }) => bot), Array(8).fill(true));
});

Deno.test("bots grow, a client recovers from a drop, and the match replays exactly", () => {
  const match = simulate(game, { link: BAD_LINK });
  const ada = match.join();
  ada.setInput({ moveX: 1, split: true });
  match.wait(1000);
  match.link(ada).drop();
  match.wait(2000);
  ok(ada.status === "connected" && ada.state.leaders[0].mass > 3);
  match.assertInSync();
  match.assertDeterministic();
});

Deno.test("a rival in plain sight gives away its size, but not when it can merge", async () => {
  const check = (secret: { apartTicks?: number; radius?: number }) =>
    assertNoLeak(game, {
      viewer: 0,
      rules: BARE,
      play(match) {
        match.join();
        match.join();
        match.step(2);
        for (const cell of match.world.all("cell")) {
          match.world.teleport(cell, { x: 10 * cell.id, z: 0 });
        }
        match.step(20);
      },
      changeSecrets(world) {
        for (const cell of world.owned(1, "cell")) Object.assign(cell, secret);
      },
    });
  await check({ apartTicks: 50 });
  await rejects(check({ radius: 1.52 }), /A secret leaks to player 0/);
});
