import { defineGame, defineSchema, t } from "tickwire";
import { assertRecording, simulate } from "tickwire/testing";
import { decodeRecording } from "../../arena/replay/file.ts";
import { describeFinding, verify } from "../../arena/replay/verify.ts";
import dice from "../../games/dice/game.ts";
import skirmish from "../../games/skirmish/game.ts";
import { FormatError, seal } from "../../wire/storage/envelope.ts";
import coins, { coinsGame } from "../fixtures/recording-v1/game.ts";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { playCoins } from "./fixtures.ts";
import { complete } from "../../arena/sim/work.ts";

testWith("permissions", "a version 1 recording still opens and verifies", async () => {
  const file = await Deno.readFile(
    new URL("../fixtures/recording-v1/match.twrec", import.meta.url),
  );
  const { head, keyframes, trace } = await decodeRecording(file);
  assert(head.lastTick >= 300 && keyframes.length > 2 && trace);
  assertEquals(keyframes.at(-1)!.load().state.said, ["héllo"]);
  await assertRecording(coins, file);
  await assertRejects(() => assertRecording(coinsGame(2), file), Error, "field purse");
});

Deno.test("a changed rule is traced to its first tick, entity and field", async () => {
  const { match } = playCoins();
  const file = await match.record();
  await assertRecording(coins, file);
  const [{ tick, data }] = match.events;
  const [runner] = match.world.owned(data.player, "runner");
  const { message } = await assertRejects(() => assertRecording(coinsGame(2), file));
  assertStringIncludes(message, `at tick ${tick}: runner ${runner.id}, field purse`);
  assertStringIncludes(message, "At tick 100, runner");

  const untraced = { ...await decodeRecording(file), trace: undefined };
  const finding = complete(verify(coinsGame(2), untraced))!;
  assertStringIncludes(describeFinding(finding), "in ticks 1 to 100: runner");
});

const crowd = defineSchema({
  name: "crowd",
  tickRate: 10,
  entities: { dot: { heat: t.u8() } },
  events: { rang: {} },
});

/** Forty dots, and one thing that happens on tick 30. */
function crowdGame(happen: (world: Loose) => void = () => {}) {
  return defineGame(crowd, {
    seats: 1,
    state: () => ({ count: 0 }),
    create: (world) => void Array.from({ length: 40 }, () => world.spawn("dot")),
    step(world) {
      if (world.tick === 30) happen(world);
      if (world.tick === 31) world.all("dot")[2].heat = 0;
    },
  });
}

Deno.test("each kind of divergence is found on its tick, even one that heals", async () => {
  const match = simulate(crowdGame());
  match.join();
  match.step(60);
  const file = await match.record();
  const cases: [(world: Loose) => void, string][] = [
    [(world) => world.all("dot")[36].heat = 9, "tick 30: dot 37, field heat"],
    [(world) => world.all("dot")[2].heat = 9, "tick 30: some dot, field heat"],
    [(world) => world.remove(5), "tick 30: some dot, field (exists)\nAt tick 61, dot 5"],
    [(world) => world.state.count++, "tick 30: state"],
    [(world) => world.random(), "tick 30: drawn"],
    [(world) => world.emit("rang"), "tick 30: events"],
    [(world) => world.spawn("ghost"), "The game threw on tick 30"],
  ];
  for (const [happen, expected] of cases) {
    await assertRejects(() => assertRecording(crowdGame(happen), file), Error, expected);
  }
  await assertRejects(() => assertRecording(coins, file), Error, "is of crowd, not of coins");
});

Deno.test("a match that does not repeat cannot be recorded", async () => {
  const match = simulate(crowdGame((world) => world.state.count = Math.random()));
  match.join();
  match.step(60);
  await assertRejects(() => match.record(), Error, "does not repeat");
});

Deno.test("a damaged or newer file is refused as such", async () => {
  const file = await playCoins().match.record();
  const format = { noun: "recording", magic: "TWRC", version: 1 };
  const head = { game: "coins", tickRate: 10 };
  const cases: [Uint8Array, string][] = [
    [file.with(500, file[500] ^ 1), "checksum"],
    [file.slice(0, -1), "checksum"],
    [file.with(4, 2), "has format 2"],
    [new Uint8Array(40), "not a recording"],
    [seal(format, null), "damaged"],
    [seal(format, { head, body: new Uint8Array(9) }), "damaged"],
  ];
  for (const [bytes, why] of cases) {
    await assertRejects(() => assertRecording(coins, bytes), FormatError, why);
  }
});

Deno.test("a turn-based match with bots is recorded, and no token goes with it", async () => {
  const match = simulate(dice);
  const ada = match.join();
  ada.act("addBot");
  ada.act("start");
  match.wait(120_000);
  const file = await match.record();
  await assertRecording(dice, file);
  const recording = await decodeRecording(file);
  const all = JSON.stringify([
    recording.keyframes.map((it) => it.load()),
    ...recording.framesAfter(0),
  ]);
  assert(all.includes('"bid"') && !all.includes(ada.token!));
});

Deno.test("ten minutes of skirmish verify, in under 1 MB", async () => {
  const match = simulate(skirmish, { link: { roundTripMs: 80, jitterMs: 10 } });
  const people = [match.join(), match.join()];
  for (let tick = 0; tick < 18_000; tick++) {
    people.forEach((session, at) =>
      session.setInput({
        moveX: Math.sign(Math.sin(tick / 23 + at)),
        moveZ: Math.sign(Math.cos(tick / 41 + at)),
        // A hand shakes, and that is what a compressor cannot squeeze out.
        aim: 3 * Math.sin(tick / 17 + at) + 0.05 * Math.sin(tick * tick),
        fire: tick % 40 < 20,
      })
    );
    match.step();
  }
  const file = await match.record();
  console.log(`The recording is ${file.length} bytes`);
  assert(file.length < 1_000_000, `${file.length} bytes`);
  assert((await decodeRecording(file)).head.lastTick >= 18_000);
  await assertRecording(skirmish, file);
});
