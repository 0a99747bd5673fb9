import { defineGame, defineSchema, type Game, seededRandom, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { decodePositionFrame } from "tickwire/client";
import { openRoom } from "../../arena/room/open_room.ts";
import { PositionFrameWriter } from "../../wire/protocol/frames.ts";
import { assert, assertAlmostEquals, assertEquals } from "../support/assert.ts";

const dots = (sendEvery = 1, failAt = 0) =>
  defineGame(
    defineSchema({ name: "dots", tickRate: 30, sendEvery, entities: { dot: t.position() } }),
    {
      seats: 1,
      step(world) {
        if (world.tick === failAt) throw new Error("the ace of spades");
        if (world.tick < 200) world.spawn("dot", { x: world.tick });
      },
    },
  );

/** A room that is woken by hand, as a server's scheduler would. */
function open(game: Game) {
  const faults: unknown[] = [];
  const room = openRoom(game, { id: "r", variation: 0 }, {
    entropy: (bytes) => new Uint8Array(bytes),
    emptyMs: Infinity,
    onFault: (error) => faults.push(error),
  }, 0);
  let nowMs = 0;
  const watch = () => {
    const events: { type: string; code?: string; entities?: unknown[] }[] = [];
    const counts: number[] = [];
    const connection = {
      backlog: 0,
      send(data: string | Uint8Array) {
        if (typeof data === "string") events.push(JSON.parse(data));
        else counts.push(decodePositionFrame(data).count);
      },
      close() {},
    };
    const admission = { format: "plain", watch: true, address: null, cookie: true } as const;
    const client = room.admit(connection, admission, nowMs);
    const of = (type: string) => events.filter((event) => event.type === type);
    return { connection, counts, of, leave: () => room.disconnect(client, nowMs) };
  };
  const runTo = (endMs: number, lateMs = () => 0) => {
    while (room.wakeAtMs <= endMs) room.advance(nowMs = Math.max(nowMs, room.wakeAtMs + lateMs()));
    nowMs = Math.max(nowMs, endMs);
  };
  return { room, faults, watch, runTo, stall: (ms: number) => nowMs += ms };
}

Deno.test("late wake-ups add up to no drift, and sendEvery thins the broadcasts", () => {
  const { room, watch, runTo } = open(dots(3));
  const { counts } = watch();
  const random = seededRandom(1);
  runTo(60_000, () => 10 + 20 * random());
  assertAlmostEquals(room.backend.tick, 1800, 1);
  assertAlmostEquals(counts.length, 600, 1);
});

Deno.test("after a stall, a quarter of a second is made up and the rest dropped", () => {
  const { room, watch, runTo, stall } = open(dots());
  watch();
  runTo(1000);
  const before = room.backend.tick;
  runTo(stall(10_000));
  assertEquals(room.backend.tick - before, 8);
});

Deno.test("an idle room asks for no wake-up, and carries on from where it stood", () => {
  const { room, watch, runTo } = open(dots());
  assertEquals(room.wakeAtMs, Infinity);
  const first = watch();
  runTo(1000);
  first.leave();
  runTo(500_000);
  assertEquals([room.backend.tick, room.wakeAtMs], [31, Infinity]);
  watch();
  runTo(501_000);
  assertAlmostEquals(room.backend.tick, 62, 1);
});

Deno.test("one frame is encoded for all watchers", () => {
  const { room, watch, runTo } = open(dots());
  const watchers = Array.from({ length: 5 }, watch);
  const { begin } = PositionFrameWriter.prototype;
  let encoded = 0;
  PositionFrameWriter.prototype.begin = function (...given) {
    encoded++;
    return begin.apply(this, given);
  };
  try {
    runTo(1000);
  } finally {
    PositionFrameWriter.prototype.begin = begin;
  }
  assertEquals(encoded, room.backend.tick);
  for (const { counts } of watchers) assertEquals(counts.length, encoded);
});

Deno.test("a lagging watcher is skipped, then resynchronised, or dismissed if it stays stuck", () => {
  const { room, watch, runTo } = open(dots());
  const [slow, stuck, quick] = [watch(), watch(), watch()];
  runTo(1000);
  slow.connection.backlog = stuck.connection.backlog = 2 << 20;
  runTo(3000);
  assertEquals(slow.counts.length, 31);
  slow.connection.backlog = 0;
  runTo(40_000);
  assertEquals(slow.of("hello").map(({ entities }) => entities?.length), [1, 92]);
  assertEquals(slow.of("entity_created").length, 30 + 199 - 92);
  assertEquals(stuck.of("error").map(({ code }) => code), ["too_slow"]);
  assertEquals([quick.counts.length, quick.of("hello").length], [room.backend.tick, 1]);
});

Deno.test("a throw ends the room, and its text stays on the server", () => {
  const { room, faults, watch, runTo } = open(dots(1, 5));
  const { of } = watch();
  runTo(1000);
  assertEquals([room.ended, faults.length, of("error")[0].code], [true, 1, "room_failed"]);
  assert(!JSON.stringify(of("error")).includes("spades"));
});

Deno.test("a spectator who comes to a turn-based room between ticks is told its true time", () => {
  const match = simulate(defineGame(defineSchema({ name: "slow", tickRate: 0 }), { seats: 1 }));
  match.join();
  match.wait(7000);
  const spectator = match.join({ watch: true });
  assertEquals([match.world.timeMs, Math.round(spectator.timeMs / 100)], [0, 70]);
});
