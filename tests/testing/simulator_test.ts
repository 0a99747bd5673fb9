import { forSeeds, simulate } from "tickwire/testing";
import { FAR, range, type RangeWorld, wander } from "../netcode/range.ts";
import {
  assert,
  assertAlmostEquals,
  assertEquals,
  assertNotEquals,
  assertRejects,
  assertThrows,
} from "../support/assert.ts";

Deno.test("a seed repeats a match byte for byte, and another seed does not", () => {
  const play = (seed: number) => {
    const link = { ...FAR, stallsPerMinute: 20, dropsPerMinute: 10, halfOpensPerMinute: 3 };
    const match = simulate(range(), { seed, link });
    const sessions = [match.join(), match.join({ format: "plain" })];
    wander(match, sessions[0], 600, { toss: true });
    return sessions.map((session) => [match.link(session).received, session.stats]);
  };
  assertEquals(play(7), play(7));
  assertNotEquals(play(7), play(8));
});

Deno.test("a link delays by its latency, within its jitter, and keeps order", () => {
  const match = simulate(range(), { link: FAR });
  const session = match.join();
  const [delays, ticks]: number[][] = [[], []];
  match.until(() => match.world.tick === 30);
  const originMs = match.nowMs - 1000;
  session.on("update", ({ tick }) => {
    ticks.push(tick);
    delays.push(match.nowMs - originMs - tick * 1000 / 30);
  });
  match.wait(30_000);
  assertAlmostEquals(Math.min(...delays), 46, 1.001);
  assertAlmostEquals(Math.max(...delays), 104, 1.001);
  assertEquals(ticks, ticks.map((_, index) => ticks[0] + index));
});

Deno.test("a bandwidth cap holds, until the link is healed", () => {
  const match = simulate(range());
  const session = match.join();
  const { bytesReceived } = session.stats;
  match.link(session).set({ bytesPerSecond: 100 });
  match.wait(2000);
  assertAlmostEquals(session.stats.bytesReceived - bytesReceived, 180, 20);
  match.heal();
  match.wait(200);
  assertEquals(session.tick, match.world.tick);
});

Deno.test("a drop is noticed at once and a half-open socket by its silence; both resume", () => {
  for (const [fault, noticedMs] of [["drop", 100], ["halfOpen", 9000]] as const) {
    const match = simulate(range(), { link: { roundTripMs: 100 } });
    const session = match.join();
    match.link(session)[fault]();
    match.wait(noticedMs / 3);
    assertEquals(session.status, "connected");
    match.until(() => session.status === "reconnecting", noticedMs);
    match.until(() => session.status === "connected", 1000);
    assertEquals([session.player, match.world.players.length], [0, 1]);
  }
});

Deno.test("a failure names its seed and cause", async () => {
  const step = (world: RangeWorld) => assert(world.tick < 9, "boom");
  const match = simulate(range({ step }), { seed: 41 });
  match.join();
  assertThrows(() => match.until(() => false, 10), Error, "(seed 41)");
  assert(/tick 9.*boom.*seed 41/.test(assertThrows(() => match.step(20)).message));
  await assertRejects(() => forSeeds(5, (seed) => assert(seed !== 3)), Error, "with seed 3");
});

Deno.test("impossible links and waits are refused by name", () => {
  const match = simulate(range());
  assertThrows(() => match.join({ link: { latency: 5 } as never }), Error, "latency");
  assertThrows(() => match.join({ link: { jitterMs: -1 } }), RangeError, "jitterMs of -1");
  assertThrows(() => match.join({ link: { bytesPerSecond: 0 } }), RangeError, "bytesPerSecond");
  assertThrows(() => match.join({ clockRate: 0 }), RangeError, "clockRate");
  assertThrows(() => match.wait(NaN), RangeError, "NaN");
});
