import { assertNoLeak, assertRecording, forSeeds, simulate } from "tickwire/testing";
import type { Loose } from "../support/server.ts";
import { relayTest } from "../hosting/rig.ts";
import { watch } from "../replay/fixtures.ts";
import { Dice } from "../fuzz/dice.ts";
import { assertEquals, assertRejects } from "../support/assert.ts";
import { quarry, SIGHT } from "./quarry.ts";

const FEATURES = {
  "alone": {},
  "with sight and rollback": { sight: SIGHT, rollbackMs: 300 },
  "in a large world": { side: 400, stones: 2500 },
};

for (const [name, rules] of Object.entries(FEATURES)) {
  Deno.test(`every kind of change reaches every viewer over bad links, ${name}`, () =>
    forSeeds("side" in rules ? 1 : 4, (seed) => {
      const match = simulate(quarry(rules), {
        seed,
        link: { roundTripMs: 120, jitterMs: 40, stallsPerMinute: 20, dropsPerMinute: 4 },
      });
      const dice = new Dice(seed),
        players: Loose[] = [match.join(), match.join({ format: "plain" })];
      match.join({ watch: true });
      for (let round = 0; round < 60; round++) {
        if (round === 20) players.push(match.join()), match.join({ watch: true });
        if (round === 45) players.pop().disconnect();
        dice.pick(players).setInput({ moveX: dice.pick([1, 1, 0, -1]) });
        dice.pick(players).act("dig", { x: dice.below(80), y: dice.below(12) });
        match.step(4);
      }
      match.heal();
      match.wait(8000);
      match.assertInSync();
      if (!("side" in rules)) match.assertDeterministic();
      assertEquals(players[0].state.table.log.length, 12);
    }));
}

relayTest(
  "grids and patches reach a player host's guests, and outlast the host",
  quarry({ playerHosting: { migration: true } }),
  async (rig) => {
    const [host, next, guest] = await rig.party();
    await rig.act(guest, "dig", { x: 70, y: 9 });
    await rig.run(6000);
    host.session.disconnect();
    await rig.run(15_000);
    await rig.act(guest, "dig", { x: 1, y: 1 });
    const tiles = guest.session.grid("tiles");
    assertEquals([
      next.session.isHost,
      tiles.get(70, 9),
      tiles.get(1, 1),
      tiles.get(2, 1),
      guest.session.state.table.log.length,
    ], [true, "air", "air", "rock", 2]);
  },
);

Deno.test("a replay shows a grid as it was at each tick", async () => {
  const game = quarry(), match = simulate(game), session: Loose = match.join();
  match.step(60);
  session.act("dig", { x: 5, y: 5 });
  match.step(60);
  const file = await match.record();
  await assertRecording(game, file);
  const replay = await watch(game, file);
  const cells = [110, 20].map((
    tick,
  ) => (replay.control({ paused: true, tick }),
    replay.wait(1500),
    replay.session.grid("tiles").get(5, 5))
  );
  assertEquals(cells, ["air", "rock"]);
});

for (const format of ["compact", "plain"] as const) {
  Deno.test(`the leak check covers grids, in the ${format} format`, async () => {
    const check = (sight: Loose) =>
      assertNoLeak(quarry({ sight }), {
        viewer: 0,
        play: (match) => (match.join({ format }), match.step(20)),
        changeSecrets(world: Loose) {
          world.grid("tiles").set(70, 70, "ore");
          world.grid("veins").fill(true);
        },
      });
    await check(SIGHT);
    await assertRejects(() => check({ radius: 30 }), Error, "grid tiles");
  });
}
