import { forSeeds, simulate } from "tickwire/testing";
import game from "../../games/skirmish/game.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { count, FAR, wander } from "./range.ts";

const rules = { bot: () => {} };

Deno.test("skirmish needs no correction among its walls, with a clock 1% off", () =>
  forSeeds(2, (seed) => {
    const match = simulate(game, { seed, link: FAR, rules });
    const session = match.join({ clockRate: seed === 1 ? 0.99 : 1.01 });
    wander(match, session, 150);
    assertEquals(wander(match, session, 900, { moveX: 1, fire: true }), 0);
  }));

Deno.test("in skirmish, 98% of shots at a running enemy as drawn hit", () => {
  const match = simulate(game, { link: FAR, rules });
  const [shooter, runner] = [match.join(), match.join()];
  const [me, target] = match.world.all("fighter");
  match.world.teleport(me, { x: -18.5, z: 0 });
  match.world.teleport(target, { x: -23.5, z: 0 });
  match.wait(4000);
  for (let frame = 0; frame < 1800; frame++) {
    runner.setInput({ moveZ: Math.cos(frame / 15) > 0 ? 1 : -1 });
    const { x, z } = shooter.sample().entities.get(target.id)!;
    shooter.setInput({ aim: Math.atan2(z - me.z, x - me.x), fire: true });
    match.wait(1000 / 60);
    target.health = 100;
  }
  assertEquals(count(match, "shot"), 100);
  assert(count(match, "hit") >= 98, `${count(match, "hit")} hit`);
});
