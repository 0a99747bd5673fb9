import { deepEqual, equal, notDeepEqual, ok } from "node:assert/strict";
import { forSeeds, simulate } from "tickwire/testing";
import game from "./game.ts";

Deno.test("each room has its own posts, and its clients build the same ones", () => {
  const [one, other] = [1, 2].map((seed) => simulate(game, { seed }));
  deepEqual(one.join().level, one.world.level);
  notDeepEqual(one.world.level, other.world.level);
});

Deno.test("bots play to a result, which viewers are told", () =>
  forSeeds(3, (seed) => {
    const match = simulate(game, { seed, options: { goalsToWin: 2 } });
    const fan = match.join({ watch: true });
    let told: unknown;
    fan.on("disconnected", ({ result }) => told = result);
    match.until(() => fan.status === "closed", 180_000);

    const goals = match.events.flatMap((event) => event.name === "goal" ? event.data.team : []);
    const [west, east] = ["west", "east"].map((team) => goals.filter((it) => it === team).length);
    equal(Math.max(west, east), 2);
    deepEqual(told, { winner: goals.at(-1), score: { west, east } });
  }));

Deno.test("over a bad link, a striker kicks the ball and is never corrected", () => {
  const match = simulate(game, { link: { roundTripMs: 150, jitterMs: 30 }, rules: { bot() {} } });
  const ada = match.join();
  match.wait(3000);
  const { reconciles } = ada.stats;
  for (let tick = 0; tick < 60; tick++) {
    ada.setInput({ moveX: 1, moveZ: tick % 2 ? 0.2 : -0.2 });
    match.step();
  }
  ok(match.world.all("ball")[0].x > 1);
  equal(ada.stats.reconciles, reconciles);
  match.assertInSync();
});

Deno.test("at 150 ms, the ball leaves as the drawn striker touches it", () => {
  const match = simulate(game, { link: { roundTripMs: 150, jitterMs: 10 }, rules: { bot() {} } });
  const ada = match.join();
  match.wait(3000);
  ada.setInput({ moveX: 1 });
  let nearest = Infinity, kicks = 0;
  ada.onEvent("kicked", () => kicks++);
  match.until(() => {
    const [[me], [ball]] = [ada.sample().owned("striker"), ada.sample().all("ball")];
    nearest = Math.min(nearest, ball.x - me.x - me.radius - ball.radius);
    return ball.x > 0.02;
  });
  ok(nearest > -0.1 && nearest < 0.3, `${nearest}`);
  deepEqual([kicks, match.world.all("ball")[0].x], [1, 0]);
});

Deno.test("strikers who push one another to the goal line are never drawn 10 cm inside", () =>
  forSeeds(3, (seed) => {
    const match = simulate(game, {
      seed,
      link: { roundTripMs: 150, jitterMs: 10 },
      rules: { bot() {} },
    });
    const [ada] = [match.join(), match.join()];
    match.wait(3000);
    ada.setInput({ moveX: 1 });
    for (let frame = 0; frame < 800; frame++, match.wait(10)) {
      const [a, b] = ada.sample().all("striker");
      ok(Math.hypot(a.x - b.x, a.z - b.z) > a.radius + b.radius - 0.1);
    }
  }));

Deno.test("the physics repeats exactly, even when saved and loaded before every tick", () => {
  const match = simulate(game);
  match.join({ watch: true });
  match.until(() => match.events.some(({ name }) => name === "goal"));
  match.step(30);
  match.assertDeterministic();
});
