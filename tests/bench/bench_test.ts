import { disagreement } from "../../bench/agreement.ts";
import { chartOf } from "../../bench/report/chart.ts";
import { measure } from "../../bench/measure.ts";
import { withSection } from "../../bench/report/publish.ts";
import { jsonOf, ratiosTable } from "../../bench/report/report.ts";
import {
  COLYSEUS,
  COLYSEUS_BUN,
  FLOORS,
  TICKWIRE,
  TICKWIRE_PUBLIC,
  VARIANTS,
} from "../../bench/servers.ts";
import { createWalker, walk } from "../../bench/games/simulation.ts";
import { medians } from "../../bench/report/statistics.ts";
import { CARDS, CONTESTS, CROWD, ROOMS, TUMBLING } from "../../bench/workloads.ts";
import {
  assert,
  assertAlmostEquals,
  assertEquals,
  assertStringIncludes,
  assertThrows,
} from "../support/assert.ts";
import { testWith } from "../support/needs.ts";

Deno.test("the benchmark's check notices each way that a view can be wrong", () => {
  const truth = { me: [0, 0, 0], near: [3, 0, 0], far: [0, 60, 0] } as const;
  const { me, near, far } = truth;
  const check = (bodies: Parameters<typeof disagreement>[0]) =>
    disagreement(truth, { room: 0, self: "me", bodies }, 50);
  assertEquals(check({ me, near: [3.005, 0, 0] }), undefined);
  assertStringIncludes(check({ me, near: [3.006, 0, 0] })!, "has near at");
  assertStringIncludes(check({ me, near: [NaN, 0, 0] })!, "has near at");
  assertStringIncludes(check({ me })!, "lacks near");
  assertStringIncludes(check({ me, near, far })!, "out of sight");
  assertStringIncludes(check({ me, near, ghost: me })!, "does not exist");
});

Deno.test("walkers move at 6 m/s, and turn about once a second or all the time", () => {
  for (const [curved, least, most] of [[false, 90, 110], [true, 2900, 3000]] as const) {
    const workload = { ...CROWD, curved };
    const walker = createWalker(7, workload);
    let turns = 0;
    for (let tick = 1; tick <= 3000; tick++) {
      const { x, y, z, dx } = walker;
      walk([walker], 7, tick, workload);
      assertAlmostEquals(Math.hypot(walker.x - x, walker.y - y, walker.z - z), 6 / 30);
      turns += Number(walker.dx !== dx);
    }
    assert(turns >= least && turns <= most, `${turns} turns in 100 s`);
  }
});

Deno.test("results become medians, ratios that own up to a miss, JSON and a chart", () => {
  const result = (variant: typeof TICKWIRE, cpu: number[], bytesPerClientSecond: number) => ({
    contest: CONTESTS[0],
    variant,
    ...medians(cpu.map((cpuUsPerClientTick) => ({ cpuUsPerClientTick, tickHz: 30, rssMb: 90 }))),
    bytesPerClientSecond,
    cores: 0.5,
    tickP99Ms: 1,
    messagesUpPerClientSecond: 3,
    roundTripMs: 0,
    allocatedBytes: 0,
  });
  const results = [
    result(COLYSEUS, [40], 5000),
    result(COLYSEUS_BUN, [24, 900, 23], 5000),
    result(TICKWIRE, [20], 500),
    result(TICKWIRE_PUBLIC, [10], 500),
  ];
  assertStringIncludes(ratiosTable(results), "| 1.2 (1.4, missed) | 10 (4) ");
  assertStringIncludes(ratiosTable(results), "| 2.4 (1.4) ");
  const common = { workload: "rooms", tickHz: 30, rssMb: 90 };
  assertEquals(jsonOf(results), [
    { ...common, server: "colyseus", cpuUsPerClientTick: 40, bytesPerClientSecond: 5000 },
    { ...common, server: "colyseus-bun", cpuUsPerClientTick: 24, bytesPerClientSecond: 5000 },
    { ...common, server: "tickwire", cpuUsPerClientTick: 20, bytesPerClientSecond: 500 },
    { ...common, server: "tickwire-public", cpuUsPerClientTick: 10, bytesPerClientSecond: 500 },
  ]);
  assertStringIncludes(chartOf(results), 'width="135"');
  const page = withSection("a <!-- x -->old<!-- /x --> b", "x", "new");
  assertEquals(page, "a <!-- x -->\n\nnew\n\n<!-- /x --> b");
  assertThrows(() => withSection(page, "y", ""), Error, "<!-- y -->");
});

testWith("permissions", "Tickwire is measured with the engine flags of the start task", () => {
  const { tasks } = JSON.parse(Deno.readTextFileSync(new URL("../../deno.json", import.meta.url)));
  const engine = (args: readonly string[]) => args.filter((it) => it.startsWith("--v8-flags"));
  assertEquals(engine(TICKWIRE.args), engine(tasks.start.split(" ")));
  assertEquals(engine(COLYSEUS.args), []);
});

for (const floor of FLOORS) {
  testWith("permissions", `${floor.label} sends each client 20 bytes a tick`, async () => {
    const workload = { ...ROOMS, rooms: 2, clients: 2 };
    const figures = await measure(floor, workload, { warmUpSeconds: 0, seconds: 0.5 });
    assertAlmostEquals(figures.bytesPerClientSecond / figures.tickHz, 20, 10);
    assert(figures.messagesUpPerClientSecond > 0);
  });
}

for (const variant of [COLYSEUS, TICKWIRE]) {
  for (const workload of [{ ...TUMBLING, clients: 2, others: 9 }, { ...CARDS, rooms: 2 }]) {
    testWith("permissions", `${workload.name} runs on ${variant.label}, and decodes`, async () => {
      assert(
        (await measure(variant, workload, { warmUpSeconds: 0, seconds: 0.7 }))
          .bytesPerClientSecond > 0,
      );
    });
  }
}

testWith("permissions", "light clients take seats, and are sent what real ones are", async () => {
  const workload = { ...CROWD, clients: 6, others: 100, sideM: 50, light: true };
  const figures = await measure(TICKWIRE_PUBLIC, workload, { warmUpSeconds: 0.6, seconds: 1.5 });
  // The two real clients alone would make a third of what 100 entities cost each.
  assert(figures.bytesPerClientSecond > 600, `${figures.bytesPerClientSecond} bytes a second`);
});

for (const variant of VARIANTS) {
  testWith("permissions", `a small crowd runs on ${variant.label}, and decodes`, async () => {
    const workload = { ...CROWD, rooms: 2, clients: 3, others: 60, sideM: 150 };
    const figures = await measure(variant, workload, { warmUpSeconds: 0, seconds: 0.7 });
    assert(figures.tickHz > 0 && figures.bytesPerClientSecond > 0 && figures.tickP99Ms > 0);
  });
}
