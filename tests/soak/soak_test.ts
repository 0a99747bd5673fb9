import { assert, assertEquals, assertMatch } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { growth, leftovers, soak } from "./soak.ts";

testWith("permissions", "churn leaves nothing behind, and a planted leak shows", async () => {
  const limits = "joinMs=2000,silenceMs=3000";
  const options = { durationMs: 4000, clients: 50, seed: 1, stayMs: 300, tidy: true, samples: 4 };
  const [report, leaky] = await Promise.all(
    [{}, { leak: true, transport: "ws" }].map((it) => soak({ ...options, limits, ...it })),
  );
  assertEquals(leftovers(report), []);
  const { leave, drop, resume, stall, vanish, noShow } = report.visits;
  assert(Math.min(leave, drop, resume, stall, vanish, noShow) > 0, JSON.stringify(report.visits));
  assert(report.samples.some((it) => it.connections > 0 && it.rooms > 0));

  assertMatch(leftovers(leaky).join(), /^[\d.]+ MB was never freed$/);
  const stuck = { ...report, metrics: { ...report.metrics, seats: 1 } };
  assertEquals(leftovers(stuck), ["seats is 1"]);
});

Deno.test("memory is flat if it only warms up or spikes, and not if it creeps", () => {
  const run = (heapMb: (at: number) => number) =>
    growth(Array.from({ length: 20 }, (_, atS) => (
      { atS, heapMb: heapMb(atS), buffersMb: 0, rssMb: 100, connections: 0, rooms: 0 }
    )));
  assertEquals(run((at) => Math.min(at, 4) * 10 + (at === 18 ? 50 : 0)), []);
  assertEquals(run((at) => at / 4), ["heapMb grew from 1.75 to 4.25"]);
});
