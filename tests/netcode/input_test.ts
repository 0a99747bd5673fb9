import { simulate } from "tickwire/testing";
import { InputBuffer, LATE_INPUTS_MAX } from "../../arena/tick/input_buffer.ts";
import type { InputEntry } from "../../arena/save/journal.ts";
import type { RollbackBuffer } from "../../arena/tick/rollback_buffer.ts";
import { SendQueue } from "../../client/connection/send_queue.ts";
import { assert, assertAlmostEquals, assertEquals } from "../support/assert.ts";
import {
  count,
  FAR,
  range,
  type RangeMatch,
  schema,
  type Session,
  SPEED,
  TICK_MS,
} from "./range.ts";

const layout = schema["~layout"];
const say = (match: RangeMatch, session: Session, input: object) =>
  match.link(session).inject(JSON.stringify({ type: "input", input }));

/** Gives an inbox stamped inputs after `tick`, and lists what the next ticks apply. */
function applied(tick: number, inputs: { stamp: number; delayMs?: number; fire?: boolean }[]) {
  const rollback = { finalTick: tick } as RollbackBuffer;
  const buffer = new InputBuffer({ player: 0, name: "", data: null }, layout, 0);
  for (const { stamp, delayMs = 0, ...input } of inputs) {
    buffer.pushInput(layout.input.accept(input, "input"), delayMs, stamp, tick, rollback);
  }
  const entries: InputEntry[] = [];
  for (let next = tick + 1; next <= tick + 20; next++) buffer.drain(next, entries);
  return entries;
}

Deno.test("no rate or burst of input beats the top speed", () => {
  for (const [everyTicks, burst] of [[2, 1], [1, 1], [0.1, 1], [10, 100]]) {
    const match = simulate(range(), { link: FAR });
    const session = match.join({ format: "plain" });
    const [body] = match.world.all("runner");
    const start = match.world.tick;
    for (let n = 0; match.world.tick < start + 90;) {
      for (let i = 0; i < burst; i++) say(match, session, { moveX: 1, fire: n++ % 2 === 0 });
      const [{ x }, { tick }] = [body, match.world];
      match.step(everyTicks);
      assert(body.x - x <= (match.world.tick - tick) * SPEED / 30 + 1e-9);
    }
    assert(body.x > 10, `${body.x} m`);
  }
});

Deno.test("a non-number is refused and a number out of range is clamped", () => {
  const match = simulate(range());
  const session = match.join({ format: "plain" });
  const codes: string[] = [];
  session.on("warning", ({ code }) => codes.push(code));
  match.step(2);
  for (const moveX of ["1", [], {}, true]) say(match, session, { moveX });
  match.link(session).inject('{"type":"input","input":{"moveX":1e999}}');
  say(match, session, { moveZ: 1e300 });
  match.step(2);
  const { x, z } = match.world.all("runner")[0];
  assertEquals([x, codes], [0, Array(5).fill("bad_message")]);
  assertAlmostEquals(z, 2 * SPEED / 30);
});

Deno.test("a tap survives a stall, even among a sweep of the aim", () => {
  const match = simulate(range(), { link: FAR });
  const session = match.join();
  match.wait(3000);
  match.link(session).stall(600);
  for (let tick = 0; tick < 40; tick++) {
    session.setInput({ aim: tick / 20, fire: tick === 1 });
    match.step();
  }
  assertEquals(count(match, "shot"), 1);
});

Deno.test("overdue input is cut to its taps and its newest, within a bound", () => {
  const sweep = [1, 2, 3, 4].map((stamp) => ({ stamp, moveX: stamp / 4 }));
  assertEquals(applied(10, sweep).map(({ input }) => input.moveX), [1]);
  const taps = Array.from({ length: 20 }, (_, n) => ({ stamp: n + 1, fire: n % 2 === 0 }));
  const fired = applied(25, taps).map(({ input }) => input.fire);
  assertEquals([fired.length, fired.at(-1)], [LATE_INPUTS_MAX, false]);
});

Deno.test("a late input looks further back for its first tick only", () => {
  const delays = applied(10, [{ stamp: 8, fire: true, delayMs: 100 }]).map((it) => it.delayMs);
  assertEquals(delays, [100 + Math.round(3 * TICK_MS), 100]);
});

Deno.test("a player's acknowledgements ride with its input, and cost no message", () => {
  const outbox = new SendQueue(layout, "compact", () => {});
  const sentAtMs = [];
  for (let tick = 0; tick < 12; tick++) {
    outbox.offerInput(layout.input.accept({ fire: tick > 0 }, "input"), 0, tick * 100);
    outbox.offerAck(tick, tick * 100 + (tick === 4 ? 60 : 0));
    if (outbox.flush(tick)) sentAtMs.push(tick * 100);
  }
  assertEquals(sentAtMs, [0, 100, 500, 900]);
});

Deno.test("input is let go after a second of silence", () => {
  const match = simulate(range());
  const session = match.join();
  session.setInput({ moveX: 1 });
  match.wait(3000);
  assertEquals(match.world.input(0).moveX, 1);
  match.link(session).halfOpen();
  match.until(() => match.world.input(0).moveX === 0, 1100);
});
