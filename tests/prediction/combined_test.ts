import { t } from "tickwire";
import { assertNoLeak, assertRecording, forSeeds, simulate } from "tickwire/testing";
import type { Loose } from "../support/server.ts";
import { relayTest } from "../hosting/rig.ts";
import { Dice } from "../fuzz/dice.ts";
import { assert, assertEquals, assertNotEquals, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { rink } from "./rink.ts";
import { FAR } from "./scrum.ts";

const FEATURES = {
  "alone": {},
  "with sight and rollback": { sight: { radius: 6 }, rollbackMs: 200 },
  "with a lower rate and lag compensation": { sendEvery: () => 3, lagCompensation: true },
};

for (const [name, rules] of Object.entries(FEATURES)) {
  Deno.test(`after bad links heal, every predicted world is the server's, ${name}`, () =>
    forSeeds(4, async (seed) => {
      const game = rink(rules), dice = new Dice(seed), warnings: Loose[] = [];
      const match: Loose = simulate(game, {
        seed,
        link: { ...FAR, stallsPerMinute: 15, dropsPerMinute: 6 },
      });
      const sessions = [
        match.join(),
        match.join(),
        match.join(),
        match.join({ format: "plain" }),
        match.join({ watch: true }),
      ];
      for (const session of sessions) session.on("warning", (it: Loose) => warnings.push(it));
      for (let round = 0; round < 150; round++, match.wait(60)) {
        const session = dice.pick(sessions.slice(0, 4));
        if (dice.oneIn(20)) session.sharedPrediction = !session.sharedPrediction;
        if (dice.oneIn(4)) session.act(...dice.pick([["dig", { x: dice.below(3) }], ["drop"]]));
        session.setInput({ moveX: dice.below(3) - 1, moveZ: dice.below(3) - 1 });
        for (const it of sessions) it.sample();
      }
      match.heal();
      for (const session of sessions) session.sharedPrediction = true, session.setInput({});
      for (let frame = 0; frame < 200; frame++, match.wait(100)) {
        for (const it of sessions) it.sample();
      }
      match.assertInSync();
      assertEquals(warnings, []);
      for (const session of sessions) {
        assertEquals(new Set(session.sample().entities.keys()), new Set(session.entities.keys()));
        for (const { id, x, z, digs } of session.sample().entities.values()) {
          const truth = match.world.get(id);
          assert(Math.hypot(x - truth.x, z - truth.z) < 0.02 && digs === truth.digs, `${id}`);
        }
        for (const x of [0, 1, 2]) {
          assertEquals(session.predictedGrid("tiles").get(x, 0), session.grid("tiles").get(x, 0));
        }
      }
      if (seed === 1) await assertRecording(game, await match.record());
    }));
}

Deno.test("a player's input and actions reach only those who see their body", () => {
  const bytesWith = (radius: number, moveZ: number) => {
    const match: Loose = simulate(
        rink({ sight: { radius }, shared: { actions: { dig() {}, drop() {} }, step() {} } }),
      ),
      viewer = match.join();
    const other = match.join({ link: { roundTripMs: 200, jitterMs: 90 } });
    match.wait(3000);
    other.setInput({ moveZ });
    other.act("dig", { x: 2 + moveZ });
    match.wait(1000);
    return match.link(viewer).received;
  };
  assertEquals(bytesWith(10, 1), bytesWith(10, -1));
  assertNotEquals(bytesWith(20, 1), bytesWith(20, -1));
});

Deno.test("the leak check covers what shared prediction sends", async () => {
  const check = (change: Loose) =>
    assertNoLeak(rink({ sight: { radius: 10 } }), {
      viewer: 0,
      play: (match) => (match.join(), match.join(), match.step(20)),
      changeSecrets: change,
    });
  await check((world: Loose) =>
    world.owned(1, "skater").forEach((it: Loose) => Object.assign(it, { z: 5, plan: 3 }))
  );
  // Too small a change for the snapshot's own rounding to show.
  await assertRejects(() => check((world: Loose) => world.all("ball")[0].spin = 0.0001), Error);
});

relayTest(
  "a player host's guests predict the shared world, before and after it migrates",
  rink({ playerHosting: { migration: true } }),
  async (rig) => {
    const [host, , { session }] = await rig.party();
    for (const moveZ of [-0.1, 0.1]) {
      await rig.run(3000);
      session.setInput({ moveZ });
      const { reconciles } = session.stats;
      await rig.run(1500);
      assertEquals([
        Math.sign(session.sample().owned("skater")[0].z - session.owned("skater")[0].z),
        session.stats.reconciles,
      ], [Math.sign(moveZ), reconciles]);
      host.session.disconnect();
      await rig.run(12_000);
    }
  },
);

testWith(
  "permissions",
  "a page predicts on through a deploy that adds a field to a shared kind",
  async () => {
    const { simulateServer } = await import("tickwire/testing/server");
    await using sim = await simulateServer({
      games: [rink({ fields: { stamina: t.number().default(0.123) } })],
      link: FAR,
    });
    const session: Loose = await sim.join(rink().schema);
    await sim.wait(4000);
    const { reconciles } = session.stats;
    session.setInput({ moveX: 1 });
    await sim.wait(2000);
    assertEquals([session.stats.reconciles, session.all("ball")[0].x !== 0], [reconciles, true]);
  },
);
