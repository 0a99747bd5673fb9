import { assert, assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { growth, leftovers, soak } from "./soak.ts";

testWith("permissions", "churn leaves every gauge at zero, and a planted leak shows", async () => {
  const report = await soak({
    durationMs: 4000,
    clients: 50,
    seed: 1,
    stayMs: 300,
    tidy: true,
    samples: 4,
    limits: "joinMs=2000,silenceMs=3000",
    leak: true,
  });
  assertEquals(leftovers(report), []);
  const { leave, drop, resume, stall, vanish, noShow } = report.visits;
  assert(Math.min(leave, drop, resume, stall, vanish, noShow) > 0, JSON.stringify(report.visits));
  assert(report.samples.some((it) => it.connections > 0 && it.rooms > 0));
  // Most visits authenticate, and each of those leaks 0.08 MB.
  const visits = Object.values(report.visits).reduce((sum, count) => sum + count);
  assert(report.end.heapMb - report.start.heapMb > 0.05 * visits, JSON.stringify(report));

  const stuck = { ...report, metrics: { ...report.metrics, seats: 1 } };
  assertEquals(leftovers(stuck), ["seats is 1"]);
});

Deno.test("memory is flat if it only warms up or spikes, and not if it creeps", () => {
  const run = (heapMb: (at: number) => number) =>
    growth(Array.from({ length: 20 }, (_, atS) => (
      { atS, heapMb: heapMb(atS), rssMb: 100, connections: 0, rooms: 0 }
    )));
  assertEquals(run((at) => Math.min(at, 4) * 10 + (at === 18 ? 50 : 0)), []);
  assertEquals(run((at) => at / 4), ["heapMb grew from 1.75 to 4.25"]);
});
