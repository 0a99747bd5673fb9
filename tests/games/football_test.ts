import { simulate } from "tickwire/testing";
import game from "../../games/football/game.ts";
import { driver } from "../../games/football/shared.ts";
import { drive, scrum } from "../prediction/scrum.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

Deno.test("bots play football to a result, the same when replayed", () => {
  const match = simulate(game, { options: { seconds: 10 } });
  match.join({ watch: true });
  match.wait(8000);
  match.assertDeterministic();
  match.until(() => match.world.state.winner !== null, 240_000);
  const { score, winner } = match.world.state;
  assert(score[winner!] > score[1 - winner!]);
});

Deno.test("a lone driver is never corrected, and four are by little", () => {
  const [alone, four] = [1, 4].map((people) => scrum(game, "car", people, drive));
  assert(
    alone.worst === 0 && four.ownP95 < 0.4 && four.match.events.length > 5,
    `${alone.worst} ${four.ownP95}`,
  );
});

Deno.test("a car that lands on its roof rights itself, and jumps only from its wheels", async () => {
  const match = simulate(game, { rules: { bot() {} } }), session = match.join();
  match.wait(3000);
  const [car] = match.world.owned(0, "car");
  Object.assign(car, { y: 2, turn: { x: 1, y: 0, z: 0, w: 0 } });
  assertEquals(await match.resolve(session.act("jump")), { ok: false, code: "not_now" });
  match.wait(4000);
  assertEquals(await match.resolve(session.act("jump")), { ok: true });
});

testWith("permissions", "a ranked match moves ratings, and leaving one loses it", async () => {
  const { simulateServer } = await import("tickwire/testing/server");
  const rules: Loose = game["~rules"], { defineGame } = await import("tickwire");
  const step = (world: Loose) => {
    if (world.tick === 90) Object.assign(world.state, { score: [1, 0], endsAtTick: 0 });
    rules.step(world);
  };
  await using sim = await simulateServer({ games: [defineGame(game.schema, { ...rules, step })] });
  const sessions = await sim.resolve(
    Promise.all([0, 1, 2, 3].map(() => sim.connect(game.schema, { queue: "ranked", guest: true }))),
  );
  sessions.sort((a, b) => a.player! - b.player!)[2].disconnect();
  await sim.until(() => sessions[0].status === "closed");
  const profiles = await sim.resolve(
    Promise.all(sessions.map(({ account }) => sim.server.accounts.profile(account!, driver))),
  );
  assertEquals(profiles.map(({ rating }) => rating), [1016, 984, 984, 984]);
});
