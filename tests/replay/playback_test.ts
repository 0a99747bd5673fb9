/** An ordinary session watches a playback, on a virtual clock. */
import type { Clock } from "tickwire/client";
import { simulate } from "tickwire/testing";
import dice from "../../games/dice/game.ts";
import { BackgroundRunner } from "../../server/base/background.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import coins, { coinsGame } from "../fixtures/recording-v1/game.ts";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { playCoins, watch } from "./fixtures.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { REPLAY_DUTY } from "../../server/replay/replays.ts";
import { Watchdog } from "../../server/base/watchdog.ts";

Deno.test("a replay plays at its speed, pauses, and stops at the end with the last world", async () => {
  const { match } = playCoins();
  const it = await watch(coins, await match.record());
  const events: number[] = [];
  it.session.onEvent("took", (_data: unknown, tick: number) => events.push(tick));
  it.wait(2000);
  assertAlmostEquals(it.session.tick, 21, 1);
  it.control({ paused: true });
  const { tick } = it.session;
  it.wait(20_000);
  assertEquals([it.session.tick, it.session.status], [tick, "connected"]);
  it.control({ paused: false, speed: 4 });
  it.wait(1900);
  assertAlmostEquals(it.session.tick, tick + 80, 1);
  it.wait(10_000);
  assertEquals([it.status.ended, it.status.paused, it.status.diverged], [true, true, false]);
  assertEquals(it.session.state, match.world.state);
  assertEquals(events, match.events.map((event) => event.tick));
});

Deno.test("a seek in either direction shows what playing through showed", async () => {
  const it = await watch(coins, await playCoins().match.record());
  const look = () =>
    JSON.stringify([it.session.state, it.session.all("runner"), it.session.all("coin")]);
  const seen = new Map();
  const stop = it.session.on("update", ({ tick }: Loose) => seen.set(tick, look()));
  it.wait(40_000);
  stop();
  for (const tick of [170, 33, 34, 200, 299, 100, 2]) {
    it.control({ tick });
    assertEquals([it.session.tick, look()], [tick, seen.get(tick)]);
  }
  it.control({ timeMs: 12_345 });
  assertEquals([it.session.tick, it.status.timeMs], [123, 12_345]);
  it.control({ timeMs: 1e15 });
  assertEquals(it.session.tick, it.recording.head.lastTick);
});

Deno.test("a player's eyes see what that player was sent, and all-seeing sees all", async () => {
  const it = await watch(coins, await playCoins().match.record());
  it.control({ paused: true, tick: 42 });
  assertEquals(it.session.all("runner").map(({ purse }: Loose) => purse), [undefined, undefined]);
  it.control({ eyes: 0 });
  assertEquals([it.session.player, it.session.name, it.session.tick], [0, "Ada", 42]);
  const [own, ...others] = it.session.all("runner");
  assert(own.purse > 0 && others.length === 0);
  it.control({ eyes: null });
  assertEquals(it.session.all("runner").length, 2);
});

Deno.test("nothing that a viewer sends changes the match, and a bad control is named", async () => {
  const { match } = playCoins();
  const it = await watch(coins, await match.record());
  it.control({ eyes: 0, speed: 8 });
  it.session.setInput({ moveX: 1 });
  it.session.act("say", { text: "forged" });
  it.wait(10_000);
  assertEquals([it.session.state, it.status.diverged], [match.world.state, false]);
  for (const bad of [{ speed: 9 }, { tick: -1 }, { eyes: 0.5 }, { paused: 1 }, { timeMs: "1" }]) {
    assertThrows(() => it.control(bad), Refusal, `playback.${Object.keys(bad)}`);
  }
});

Deno.test("under changed rules a replay says so, and rejoins the recording", async () => {
  const { match } = playCoins();
  const it = await watch(coinsGame(2), await match.record());
  it.control({ eyes: 0, speed: 8 });
  it.wait(10_000);
  assert(it.status.diverged);
  assertEquals(it.session.owned("runner")[0].purse, match.world.owned(0, "runner")[0].purse);
});

Deno.test("a turn-based replay keeps its pace, and shows each hand to its own eyes", async () => {
  const match = simulate(dice);
  const ada = match.join();
  match.wait(5000);
  ada.act("addBot");
  ada.act("start");
  match.wait(1000);
  const it = await watch(dice, await match.record());
  it.wait(4000);
  assertEquals(it.session.state.seats.length, 1);
  it.wait(2000);
  assertEquals([it.session.state.seats.length, it.session.state.hand], [2, []]);
  assertEquals(it.status.state, undefined);
  it.control({ eyes: 0, inspect: true });
  assertEquals(it.session.state.hand.length, 5);
  assertEquals(it.session.state, ada.state);
  assertEquals(it.status.state, match.world.state);
});

Deno.test("long work shares short slices, and other timers run between them", async () => {
  const virtual = new VirtualClock();
  let spentMs = 0;
  const clock: Clock = {
    now: () => virtual.now() + spentMs,
    after: (ms, then) => virtual.after(ms, then),
  };
  const background = new BackgroundRunner(clock, new Watchdog(LIMITS.ruleMs), REPLAY_DUTY);
  const steps: string[] = [];
  function* work(name: string) {
    for (let step = 0; step < 100; step++) {
      spentMs += 0.5;
      yield void steps.push(name);
    }
    return name;
  }
  const done = Promise.all(["a", "b"].map((name) => background.run(work(name))));
  virtual.after(1, () => steps.push("live"));
  virtual.run(1000, () => false);
  assertEquals(await done, ["a", "b"]);
  assertEquals(steps.slice(0, 5), ["a", "b", "a", "b", "live"]);
});
