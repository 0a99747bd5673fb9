/** Rules that throw or never return, on a virtual clock. */
import { t } from "tickwire";
import { assertRecording, forSeeds, simulate } from "tickwire/testing";
import { complete } from "../../arena/sim/work.ts";
import { describeFinding, verify } from "../../arena/replay/verify.ts";
import { CheckpointPolicy } from "../../server/persistence/checkpoint_policy.ts";
import { recover } from "../../server/persistence/recover.ts";
import { partsOf } from "../../server/replay/history.ts";
import { encodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { roomOf } from "../../testing/match.ts";
import { CrashingRig } from "../store/crashing_rig.ts";
import {
  assert,
  assertEquals,
  assertRejects,
  assertStringIncludes,
  assertThrows,
} from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { burn, faulty } from "./faulty.ts";

const PACES = [{}, { tickRate: 0 }, { rollbackMs: 200 }];

Deno.test("with actionFailed, an action that throws is undone and refused, and replays alike", () =>
  forSeeds(6, async (seed) => {
    const actionFailed = (world: Loose, _: Loose, action: string, error: Error) => {
      world.state.failed = `${action}: ${error.message}`;
      return seed > 3 ? "oops" : undefined;
    };
    const game = faulty({ ...PACES[seed % 3], actionFailed });
    const match: Loose = simulate(game, { seed, link: { roundTripMs: 60, jitterMs: 40 } });
    const [ann, bo] = [match.join(), match.join()];
    const acts = [
      ann.act("earn"),
      ann.act("fail", { how: "throw" }),
      ann.act("win"),
      bo.act("earn"),
    ];
    const codes = (await match.resolve(Promise.all(acts))).map((it: Loose) => it.code);
    assertEquals(codes, [undefined, seed > 3 ? "oops" : "action_failed", undefined, undefined]);
    match.step(20);
    const { state, players } = match.world;
    assertEquals([state.gold, state.failed, players.length], [
      2,
      "fail: past the end of the bag",
      2,
    ]);
    assertEquals([match.world.all("rock").length, match.events.length], [0, 1]);
    match.assertInSync();
    match.assertDeterministic();
    await assertRecording(game, await match.record());
  }));

Deno.test("a failed match's recording throws again, until the rules are mended", async () => {
  const actionFailed = (_: Loose, _player: Loose, _action: string, error: Error) => {
    throw error;
  };
  for (const pace of [...PACES, { actionFailed }]) {
    const match: Loose = simulate(faulty(pace));
    match.join().act("fail", { how: "throw" });
    assertThrows(() => match.step(20), Error, "past the end");
    const file = await match.record();
    await assertRejects(() => assertRecording(faulty(pace), file), Error, "past the end");
    await assertRecording(faulty({ ...pace, actionFailed() {} }), file);
  }
});

testWith(
  "permissions",
  "a failed room reports its last good state, and stores the failing tick",
  async () => {
    for (const pace of PACES) {
      const game = faulty({ ...pace, standingRooms: ["r"] });
      await using rig = new CrashingRig(game);
      await rig.restart({ authenticate: () => ({ account: "a-1" }) });
      const ann = await rig.join({ name: "Ann" });
      for (let count = 0; count < 3; count++) await rig.act(ann, "earn");
      await rig.act(ann, "fail", { how: "throw" });
      assertEquals((await rig.join()).session.state.gold, 0);
      await rig.run(1000);
      const [{ type, lastGood }] = rig.events as Loose;
      assertEquals([type, lastGood.state.gold, lastGood.entities], ["room_failed", 3, {
        rock: [],
      }]);
      assertEquals([lastGood.players[0].name, lastGood.players[0].data], ["Ann", {
        account: "a-1",
      }]);
      const [room] = await rig.store.list({ phase: "finished" });
      const { tick, hook, player, recording: id } = (rig.errors as Loose)[0].fields;
      assertEquals([tick, hook, player, id], [lastGood.tick + 1, "actions.fail", 0, room.instance]);
      const [recording] = complete(partsOf(game, room, await rig.store.history(room.instance)));
      assertStringIncludes(
        describeFinding(complete(verify(game, recording))!),
        `threw on tick ${lastGood.tick + 1}: past the end`,
      );
    }
  },
);

testWith("permissions", "a rule that never returns ends its own room, and is named", async () => {
  const faults: [Loose, (session: Loose) => void][] = [
    ...PACES.map((pace): Loose => [pace, (it: Loose) => it.act("fail", { how: "loop" })]),
    [{}, (it) => it.act("arm", { how: "loop", hook: "view", inTicks: 2 })],
    [{}, (it) => [it.act("arm", { how: "loop", hook: "leave", inTicks: 0 }), it.act("finish")]],
    [{}, (it) => it.act("arm", { how: "block", hook: "step", inTicks: 30 })],
  ];
  for (const [pace, provoke] of faults) {
    await using rig = new CrashingRig(faulty(pace));
    await rig.restart({ limits: { ruleMs: 150 } });
    const [culprit, neighbour] = [await rig.join(), await rig.join({ room: "next" })];
    await rig.act(culprit, "earn");
    provoke(culprit.session);
    await rig.run(6000);
    assertEquals([culprit.end?.reason.code, await rig.act(neighbour, "earn")], ["room_failed", {
      ok: true,
    }]);
    assertEquals(rig.errors.map(({ message, fields }: Loose) => [message, fields.room]), [[
      "A game's code did not return, which ends its room",
      "r",
    ]]);
    assertEquals(rig.events.map(({ type, lastGood }) => [type, lastGood?.state.gold]), [[
      "room_failed",
      1,
    ]]);
  }
});

testWith("permissions", "a loop in making or migrating a world costs that room alone", async () => {
  await using rig = new CrashingRig(faulty());
  const limits = { ruleMs: 100 };
  await rig.restart({ limits });
  const ann = await rig.join();
  await rig.act(ann, "win");
  await rig.run(1000);
  await rig.restart({ limits, games: [faulty({ version: 2, migrate: () => burn(Infinity) })] });
  await rig.run(4000);
  assertEquals([ann.end.reason.code, rig.events.at(-1)!.lastGood!.state.wins], ["bad_token", 1]);
  const resource = { create: () => burn(Infinity), save: () => new Uint8Array(), load() {} };
  await rig.restart({ limits, games: [faulty({ resource })] });
  await assertRejects(() => rig.join(), Error, "could not start");
  await rig.restart({
    limits,
    games: [faulty({ resource: { ...resource, create: () => 1, free: () => burn(Infinity) } })],
  });
  await rig.join();
  await rig.finish(rig.server.close());
  assertEquals((await rig.store.list({ phase: "live" })).length, 1);
});

testWith(
  "permissions",
  "no crash and new code rewind a room past an event for the server",
  async () => {
    await forSeeds(12, async (seed) => {
      const pace = { rollbackMs: seed % 2 * 200 };
      await using rig = new CrashingRig(faulty(pace));
      rig.writeMs = seed % 3 * 40;
      await rig.restart();
      const ann = await rig.join();
      for (let wins = 0; wins < 3; wins++) {
        await rig.act(ann, "win");
        await rig.run(70 * seed);
      }
      await rig.restart({ games: [faulty({ ...pace, graceMs: 20_000 })] });
      await rig.run(3000);
      assertEquals(ann.session.state.wins, new Set(rig.events.map(({ id }) => id)).size);
      assert(ann.session.state.wins > 0 || seed < 4);
    });
  },
);

Deno.test("a checkpoint is due once ticks have cost more than recovery may", () => {
  const match: Loose = simulate(faulty());
  const policy = new CheckpointPolicy("build", 20);
  policy.addCheckpoint(roomOf(match as never).backend.checkpoint());
  let tick = 0;
  while (!policy.wantsCheckpoint) {
    policy.addFrame({ tick: ++tick, timeMs: 50 * tick, entries: [] });
    policy.spend(14);
  }
  assertEquals(tick, 54);
});

testWith("permissions", "a large world is recovered in many steps", () => {
  const match: Loose = simulate(faulty(), { variation: 10 });
  match.join();
  const bytes = encodeCheckpoint(roomOf(match as never).backend.checkpoint());
  const steps = [
    ...recover(faulty({ fields: { mass: t.u8() } }), [{
      kind: "checkpoint",
      tick: 1,
      build: "other",
      bytes,
    }]),
  ];
  assert(steps.length > 30);
});
