import { assert, assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { pawns, rig } from "./fixtures.ts";

/** Rooms of 50 Hz whose ticks take `work.ms` of the clock, except the one named `calm`. */
async function busy(slowRooms: number) {
  const work = { ms: 0 };
  const slow = pawns(
    { standingRooms: ["a", "b", "c"], step: () => it.clock.nowMs += work.ms },
    "slow",
  );
  const it: Awaited<ReturnType<typeof rig>> = await rig({ games: [pawns().game, slow.game] });
  await it.enter("calm");
  for (const id of ["a", "b", "c"].slice(0, slowRooms)) {
    const watcher = await it.open(`/watch/slow/${id}`);
    await it.tickUntil(() => watcher.messages[0]);
  }
  /** Each room's ticks a second, over some time in which a slow tick takes `ms`. */
  async function rates(ms: number, durationMs: number) {
    work.ms = ms;
    const [before, startMs] = [await it.rooms(), it.clock.now()];
    while (it.clock.now() < startMs + durationMs) it.clock.fire();
    const seconds = (it.clock.now() - startMs) / 1000;
    return (await it.rooms()).map(({ tick }, i) => (tick - before[i].tick) / seconds);
  }
  return Object.assign(it, { rates });
}

for (const count of [1, 3]) {
  testWith(
    "permissions",
    `${count} overrunning rooms are reported, and starve no other`,
    async () => {
      await using it = await busy(count);
      await it.rates(60, 6000);
      const [calm, slow] = await it.rates(60, 10_000);
      assert(calm > 49 && slow > 2, `${calm} and ${slow} ticks a second`);
      const reports = it.logs.filter(({ message }) => message.includes("overrunMs"));
      assertEquals(
        reports.map(({ fields }) => fields.room).sort(),
        ["a", "b", "c"].slice(0, count),
      );
      assertEquals(reports[0].fields.tookMs, 60);
      assert((await it.rates(0, 5000))[1] > 48, "it runs at full speed again");
    },
  );
}

testWith("permissions", "a busy room, or one long stall, is no overrun", async () => {
  await using it = await busy(1);
  assert((await it.rates(18, 5000)).slice(0, 2).every((rate) => rate > 49));
  await it.rates(5000, 100);
  await it.rates(0, 1000);
  assertEquals(it.logs, []);
});
