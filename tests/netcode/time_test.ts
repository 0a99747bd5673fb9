import { defineGame, defineSchema, t } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { TimeSync } from "../../client/netcode/time_sync.ts";
import { assert, assertAlmostEquals, assertEquals } from "../support/assert.ts";
import { FAR, range, wander } from "./range.ts";

for (const clockRate of [0.99, 1, 1.01]) {
  Deno.test(`free movement has no corrections once settled, with a clock at ${clockRate}`, () =>
    forSeeds(4, (seed) => {
      const match = simulate(range(), { seed, link: FAR });
      const session = match.join({ clockRate });
      wander(match, session, 150);
      let [dilation, roundTripMs] = [0, 0];
      for (let second = 0; second < 60; second++) {
        assertEquals(wander(match, session, 30), 0);
        assert(Math.abs(session.stats.dilation - 1) <= 0.05 + 1e-9);
        dilation += session.stats.dilation / 60;
        roundTripMs += session.stats.roundTripMs / 60;
      }
      assertAlmostEquals(dilation, 1 / clockRate, 0.005);
      assertAlmostEquals(roundTripMs, 150, 12);
    }));
}

Deno.test("at 60 ticks and 20 broadcasts a second there are no corrections either", () => {
  const schema = defineSchema({
    name: "brisk",
    tickRate: 60,
    sendEvery: 3,
    entities: { dot: t.position() },
    input: { moveX: t.axis(), moveZ: t.axis() },
    move: { dot: (body, { moveX }, { dt }) => void (body.x += moveX * dt) },
  });
  const match = simulate(
    defineGame(schema, { seats: 1, join: (world, owner) => world.spawn("dot", {}, { owner }) }),
    { link: FAR },
  );
  const session = match.join();
  wander(match, session, 300);
  assertEquals(wander(match, session, 1800), 0);
  match.assertInSync();
});

Deno.test("the clock follows steps of latency, and sheds the lead that it no longer needs", () => {
  const match = simulate(range());
  const session = match.join();
  for (const roundTripMs of [0, 300, 0, 100, 0]) {
    match.link(session).set({ roundTripMs });
    wander(match, session, 75);
    assertEquals(wander(match, session, 150), 0, `at ${roundTripMs} ms`);
    assertAlmostEquals(session.stats.roundTripMs, roundTripMs, 3);
    assert(session.stats.inputLeadMs < 33, `${session.stats.inputLeadMs} ms early`);
  }
});

const OUTAGES = [["suspend", 5000], ["hideTab", 90_000], ["stall", 5000]] as const;

for (const [fault, durationMs] of OUTAGES) {
  Deno.test(`control returns within a second of ${fault}(${durationMs}), with no flood`, () =>
    forSeeds(4, (seed) => {
      const match = simulate(range(), { seed, link: FAR });
      const session = match.join();
      const { token } = session;
      const [body] = match.world.all("runner");
      session.setInput({ moveX: 1 });
      match.wait(3000);
      match.link(session)[fault](durationMs);
      match.wait(durationMs);
      const [{ x }, { bytesSent }] = [body, session.stats];
      session.setInput({ moveZ: 1 });
      match.until(() => body.z > 0 && session.sample().owned("runner")[0].z > 0, 1000);
      assert(body.x - x < 1.5, `stale input ran on for ${body.x - x} m`);
      assert(session.stats.bytesSent - bytesSent < 300);
      assertEquals([session.token, match.world.player(0)?.connected], [token, true]);
      match.wait(2500);
      assertEquals(wander(match, session, 60), 0);
      match.assertInSync();
    }));
}

Deno.test("a correction older than the history resynchronises, and actions are answered", async () => {
  const match = simulate(range(), { link: FAR });
  const session = match.join();
  match.wait(3000);
  const answer = session.act("paint", { target: 99 });
  match.wait(50);
  match.world.all("runner")[0].x = 7;
  match.link(session).suspend(4000);
  match.wait(4000);
  match.until(() => session.stats.resyncs > 0, 500);
  assertEquals(await match.resolve(answer, 1000), { ok: false, code: "gone" });
  assertAlmostEquals(session.sample().owned("runner")[0].x, 7);
});

Deno.test("a first report of a packet that sat out a freeze does not set the lead", () => {
  const sync = new TimeSync(range().schema["~layout"]);
  sync.restart(20);
  sync.noteBroadcast(0, 0);
  sync.noteSent(1, 0);
  sync.noteTiming({ frame: 1, leadMs: -3100, holdMs: 0 }, 3200);
  // Further ahead than prediction remembers, every broadcast would ask for a resynchronisation.
  assertAlmostEquals(sync.tickingAt(3200).timeMs, 3200, 100);
});

Deno.test("after an unreadable snapshot, input still flows and no action hangs", async () => {
  const match = simulate(range(), { link: FAR });
  const session = match.join();
  match.wait(200);
  const lost = session.act("paint", { target: 99 });
  match.link(session).injectToClient(new Uint8Array([2, 0, 0, 0, 1]));
  assertEquals(await match.resolve(lost, 300), { ok: false, code: "disconnected" });
  const later = session.act("paint", { target: 99 });
  session.setInput({ moveX: 1 });
  match.until(() => match.world.all("runner")[0].x > 0, 400);
  assertEquals(session.stats.resyncs, 0);
  assertEquals(await match.resolve(later, 2000), { ok: false, code: "gone" });
  assertEquals(session.stats.resyncs, 1);
  match.assertInSync();
});
