import * as fc from "fast-check";
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { openRoom } from "../../arena/room/open_room.ts";
import { BitReader, BitWriter } from "../../wire/bits.ts";
import { assert, assertEquals } from "../support/assert.ts";

const schema = defineSchema({
  name: "dots",
  tickRate: 10,
  entities: { dot: { ...t.position(1), lit: t.bool() } },
});

Deno.test("the example in docs/compact.md is what the server sends", () => {
  const game = defineGame(schema, {
    seats: 0,
    step(world) {
      (world.all("dot")[0] ?? world.spawn("dot")).x += 1;
    },
  });
  const room = openRoom(game, { id: "a", variation: 0 }, { entropy: (n) => new Uint8Array(n) }, 0);
  const sent: string[] = [];
  const send = (data: string | Uint8Array) => typeof data === "string" || sent.push(data.toHex());
  const admission = { watch: true, format: "compact", address: null, cookie: true } as const;
  room.admit({ send, close() {}, backlog: 0 }, admission, 0);
  for (const nowMs of [0, 100, 200]) room.advance(nowMs);
  assertEquals(sent, [
    "02000000" + "64000000" + "01000000" + "2f3d2000000a",
    "02000000" + "c8000000" + "01000000" + "be03020020",
    "02000000" + "2c010000" + "01000000" + "04",
  ]);
});

/** The bits that each of 500 entities adds to a snapshot, when `place` puts it at a time. */
function bitsEach(place: (id: number, seconds: number) => { x: number; z: number }): number {
  const entities = { dot: t.position() };
  const match = simulate(defineGame(defineSchema({ name: "dots", tickRate: 30, entities }), {
    seats: 0,
    create(world) {
      for (let i = 0; i < 500; i++) world.spawn("dot");
    },
    step(world) {
      for (const dot of world.all("dot")) Object.assign(dot, place(dot.id, world.timeMs / 1000));
    },
  }));
  const session = match.join({ watch: true });
  match.step(10);
  const before = session.stats.bytesReceived;
  match.step(90);
  match.assertInSync();
  return (session.stats.bytesReceived - before) * 8 / 90 / 500;
}

Deno.test("an entity costs nothing at rest, under a bit on a line, and about a byte on a curve", () => {
  const rest = bitsEach((id) => ({ x: id, z: 0 }));
  const line = bitsEach((id, s) => ({ x: 6 * s * Math.cos(id), z: 6 * s * Math.sin(id) }));
  const curve = bitsEach((id, s) => ({ x: 6 * Math.cos(id + s), z: 6 * Math.sin(id + s) }));
  // At rest, only the header is left.
  assert(rest < 0.3 && line - rest < 1 && curve < 8, `${rest}, ${line} and ${curve} bits`);
});

Deno.test("every code reads back, at any offset and after a splice into a used writer", () => {
  const code = fc.oneof(
    fc.tuple(fc.constant("gamma" as const), fc.oneof(fc.nat(70_000), fc.nat(2 ** 30))),
    fc.tuple(fc.constantFrom("unsigned" as const, "varint" as const), fc.maxSafeNat()),
    fc.tuple(fc.constant("signed" as const), fc.maxSafeInteger().map((n) => (n - n % 2) / 2 + 0)),
    fc.tuple(fc.constant("float64" as const), fc.double({ noNaN: true })),
  );
  const [source, copy] = [new BitWriter(), new BitWriter()];
  const property = fc.property(fc.array(code), fc.nat(32), fc.nat(32), (codes, from, to) => {
    source.reset().bits(2 ** from - 1, from);
    for (const [name, value] of codes) source[name](value);
    copy.reset().bits(0, to);
    copy.splice(source, from, source.length - from);
    const reader = new BitReader(copy.view());
    assertEquals(reader.bits(to), 0);
    assertEquals(codes.map(([name]) => reader[name]()), codes.map(([, value]) => value));
    assertEquals(reader.bits(reader.remaining), 0);
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});
