import { simulate } from "tickwire/testing";
import { type ClientRequest, requestReplicator } from "../../wire/protocol/action_codecs.ts";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import { BitWriter } from "../../wire/bits.ts";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";
import { count, FAR, range, schema, shooting, SPEED } from "./range.ts";

/** Fires for 30 s at the drawn centre of a target 1 m wide that strafes 10 m away. */
function duel(
  seed: number,
  maxMs?: number,
  sendEvery?: () => number,
): { hits: number; shots: number } {
  const match = simulate(range({ ...shooting(maxMs), sendEvery }), { seed, link: FAR });
  const [shooter, runner] = [match.join(), match.join()];
  match.world.teleport(match.world.all("runner")[1], { x: 10 });
  match.wait(4000);
  for (let frame = 0; frame < 1800; frame++) {
    runner.setInput({ moveZ: Math.cos(frame / 40) > 0 ? 1 : -1 });
    const { x, z } = shooter.sample().all("runner")[1];
    shooter.setInput({ aim: Math.atan2(z, x), fire: true });
    match.wait(1000 / 60);
  }
  return { hits: count(match, "hit"), shots: count(match, "shot") };
}

Deno.test("98% of shots at a target as drawn hit, and most miss with compensation off", () => {
  for (let seed = 1; seed <= 4; seed++) {
    const [on, off] = [duel(seed), duel(seed, 0)];
    assertEquals([on.shots, off.shots], [100, 100]);
    assert(on.hits >= 98 && off.hits < 20, `seed ${seed}: ${on.hits} and ${off.hits} hit`);
  }
});

Deno.test("lag compensation follows a rate that the game lowers", () => {
  const { hits, shots } = duel(1, 400, () => 3);
  assert(hits >= 0.97 * shots, `${hits} of ${shots} hit`);
});

Deno.test("the rewind is what the client claims, up to the cap, however old its stamp", () => {
  const layout = schema["~layout"];
  for (const [claimMs, age, rewoundMs] of [[120, 0, 120], [2 ** 31, 0, 250], [200, 20, 250]]) {
    let furthestMs = 0;
    const match = simulate(range({
      lagCompensation: true,
      step(world) {
        const prop = world.all("prop")[0] ?? world.spawn("prop");
        prop.x += SPEED * world.dt;
        const [seen] = world.seenBy(0).all("prop");
        if (seen) furthestMs = Math.max(furthestMs, 1000 * (prop.x - seen.x) / SPEED);
      },
    }));
    const session = match.join();
    match.link(session).suspend(60_000);
    match.wait(2000);
    furthestMs = 0;
    const [log, out] = [new ActionLog<ClientRequest>(), new BitWriter()];
    const input = { ...layout.input.initial, fire: true };
    log.add(match.world.tick + 1 - age, { type: "input", input, delayMs: claimMs });
    requestReplicator(layout).pack(out, log, 0, Infinity);
    match.link(session).inject(out.view());
    match.step(10);
    assertAlmostEquals(furthestMs, rewoundMs, 0.001);
  }
});

Deno.test("lagCompensation: false plays as if it were left out", () => {
  const match = simulate(range({ lagCompensation: false }));
  match.join();
  match.step(10);
  match.assertInSync();
  assertThrows(() => match.world.seenBy(0), Error, "needs lagCompensation");
});
