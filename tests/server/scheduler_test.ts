import * as fc from "fast-check";
import { BEAT_MS, ScheduledTask, Scheduler } from "../../server/rooms/scheduler.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { ManualClock } from "./fixtures.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { Watchdog } from "../../server/base/watchdog.ts";

Deno.test("each alarm rings once, at its last setting, from at most one timer", async () => {
  const delay = fc.oneof(fc.nat(50).map((n) => 2 * n), fc.constant(Infinity));
  const steps = fc.array(fc.tuple(fc.nat(20), delay, fc.nat(2)), { maxLength: 200, size: "max" });
  const property = fc.property(steps, (steps) => {
    const clock = new ManualClock();
    const scheduler = new Scheduler(clock, new Watchdog(LIMITS.ruleMs));
    const due: number[] = Array(21).fill(Infinity);
    const alarms = due.map((_, i) =>
      new ScheduledTask((nowMs) => {
        assertEquals([nowMs, clock.now()], [due[i], due[i]]);
        due[i] = Infinity;
      })
    );
    for (const [i, delayMs, pause] of steps) {
      scheduler.set(alarms[i], due[i] = clock.now() + delayMs);
      clock.advance(2 * pause);
      assert(due.every((atMs) => atMs > clock.now()));
      assertEquals(clock.timers.size, due.some(Number.isFinite) ? 1 : 0);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

Deno.test("rooms of one rate share a wake-up, until passes are long", () => {
  const clock = new ManualClock();
  const scheduler = new Scheduler(clock, new Watchdog(LIMITS.ruleMs));
  const beats = () => [60, 30, 20, 10, 25, 0].map((it) => scheduler.beatMsFor(it) / BEAT_MS);
  const runPasses = (passMs: number) => {
    const task = new ScheduledTask(() => clock.nowMs += passMs);
    for (let pass = 0; pass < 200; pass++) {
      scheduler.set(task, -Infinity);
      clock.fire(Infinity);
    }
  };
  runPasses(5);
  assertEquals(beats(), [1, 2, 1, 2, 1, 1]);
  runPasses(12);
  assertEquals(beats(), [1, 1, 1, 1, 1, 1]);
});

Deno.test("timers that wake early cost no second sleep and no drift", () => {
  const clock = new ManualClock(0.9);
  const scheduler = new Scheduler(clock, new Watchdog(LIMITS.ruleMs));
  let ticks = 0;
  const task: ScheduledTask = new ScheduledTask((nowMs) => {
    assertEquals(nowMs, ++ticks * 1000 / 30);
    clock.nowMs += 10;
    scheduler.set(task, (ticks + 1) * 1000 / 30);
  });
  scheduler.set(task, 1000 / 30);
  let wakes = 0;
  while (clock.fire(60_000)) wakes++;
  assertEquals([ticks, wakes], [1800, 1800]);
});

Deno.test("an alarm that is always due takes one turn a pass", () => {
  const clock = new ManualClock();
  const scheduler = new Scheduler(clock, new Watchdog(LIMITS.ruleMs));
  const rung: string[] = [];
  const cancelled = new ScheduledTask(() => rung.push("cancelled"));
  const greedy: ScheduledTask = new ScheduledTask(() => {
    rung.push("greedy");
    scheduler.set(greedy, -Infinity);
    scheduler.set(cancelled, Infinity);
  });
  scheduler.set(greedy, -Infinity);
  scheduler.set(cancelled, 0);
  scheduler.set(new ScheduledTask(() => rung.push("patient")), 0);
  clock.fire();
  clock.fire();
  assertEquals(rung, ["greedy", "patient", "greedy"]);
});
