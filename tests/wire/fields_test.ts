import * as fc from "fast-check";
import { t } from "tickwire";
import { BitReader, BitWriter } from "../../wire/bits.ts";
import { createCodec } from "../../wire/schema/codec.ts";
import { ValueError, WireError } from "../../wire/errors.ts";
import type { AnyField, Quat } from "../../wire/schema/fields.ts";
import { sameJson } from "../../wire/json.ts";
import { pack, unpack } from "../../wire/storage/pack.ts";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";

const RUNS = { seed: 1, numRuns: 300 };
const between = (min: number, max: number) =>
  fc.oneof(
    fc.double({ min, max, noNaN: true }),
    fc.nat(1e6).map((n) => min + (max - min) * n / 1e6),
  );
const text = fc.oneof(fc.string({ unit: "binary", maxLength: 8 }), fc.constant("\ufeffmark"));

function sent({ spec }: AnyField, value: unknown): unknown {
  const codec = createCodec(spec, "field");
  const accepted = codec.accept(value, "field");
  const out = new BitWriter();
  codec.write(out, accepted);
  const got = codec.read(new BitReader(out.view()));
  assertEquals(got, codec.round(accepted), "the two formats must agree");
  return got;
}

Deno.test("exact field types arrive as they were sent", async () => {
  const cases: [AnyField, fc.Arbitrary<unknown>][] = [
    [t.bool(), fc.boolean()],
    [t.u8(), fc.nat(255)],
    [t.u16(), fc.nat(65535)],
    [t.u32(), fc.integer({ min: 0, max: 2 ** 32 - 1 })],
    [t.i8(), fc.integer({ min: -128, max: 127 })],
    [t.i16(), fc.integer({ min: -32768, max: 32767 })],
    [t.i32(), fc.integer()],
    [t.int(-(2 ** 50), 2 ** 50), fc.integer({ min: -(2 ** 50), max: 2 ** 50 })],
    [t.f32(), fc.float({ noNaN: true, noDefaultInfinity: true }).map((x) => x + 0)],
    [t.f64(), between(-1e300, 1e300).map((x) => x + 0)],
    [t.enum("only"), fc.constant("only")],
    [t.enum("a", "b", "c"), fc.constantFrom("a", "b", "c")],
    [t.string(8), text],
    [t.entity(), fc.integer({ min: 0, max: 2 ** 50 })],
    [
      t.list(t.object({ on: t.bool(), note: t.optional(t.string(8)) }), 5),
      fc.array(fc.tuple(fc.boolean(), fc.option(text)).map(([on, note]) => ({ on, note })), {
        maxLength: 5,
      }),
    ],
  ];
  for (const [field, values] of cases) {
    await fc.assert(fc.property(values, (value) => assertEquals(sent(field, value), value)), RUNS);
  }
});

Deno.test("rounded field types arrive within half a step, and round only once", async () => {
  const cases: [AnyField, number, number, number][] = [
    [t.position().x, -1e6, 1e6, 0.01],
    [t.number(0.25), -1e9, 1e9, 0.25],
    [t.range(-0.37, 9.99, 0.1), -0.37, 9.99, 0.1],
    [t.axis(), -1, 1, 0.01],
    [t.angle(8), -3.12, Math.PI, 2 * Math.PI / 256],
  ];
  for (const [field, min, max, step] of cases) {
    await fc.assert(
      fc.property(between(min, max), (value) => {
        const got = sent(field, value) as number;
        assertAlmostEquals(got, value, step * 0.5001);
        assertEquals(sent(field, got), got);
      }),
      RUNS,
    );
  }
});

Deno.test("a rotation arrives within a tenth of a degree", async () => {
  const part = between(-1, 1);
  await fc.assert(
    fc.property(part, part, part, part, (x, y, z, w) => {
      const length = Math.hypot(x, y, z, w);
      fc.pre(length > 0.01);
      const got = sent(t.quat(), { x, y, z, w }) as Quat;
      const dot = Math.abs(got.x * x + got.y * y + got.z * z + got.w * w) / length;
      assert(2 * Math.acos(Math.min(1, dot)) < Math.PI / 1800);
    }),
    RUNS,
  );
});

Deno.test("numbers are clamped, unnamed keys dropped, and the wrong type refused", () => {
  assertEquals([300, -1, 2.9].map((value) => sent(t.u8(), value)), [255, 0, 2]);
  assertEquals(sent(t.object({ a: t.u8().default(4) }), { hidden: 1 }), { a: 4 });
  const wrong: [AnyField, unknown, string][] = [
    [t.number(), NaN, "a finite number, but is NaN"],
    [t.bool(), 1, "false or true"],
    [t.string(2), "abc", "at most 2 characters"],
    [t.list(t.u8(), 1), [1, 2], "at most 1"],
    [t.list(t.object({ a: t.u8() }), 1), [{}], "field[0].a"],
    [t.quat(), { x: 0, y: 0, z: 0, w: 0 }, "a rotation"],
  ];
  for (const [field, value, says] of wrong) {
    assertThrows(() => sent(field, value), ValueError, says);
  }
});

Deno.test("pack keeps every value exactly, and unpack refuses what is cut short", async () => {
  const odd = [-0, "\ud800", "\ufeff", 2 ** 53 - 1, Float64Array.of(1, 2).subarray(1)];
  const value = [odd, JSON.parse('{"__proto__": [1]}'), Uint8Array.of(7)];
  const bytes = pack(value);
  assertEquals(unpack(bytes), value);
  for (let n = 0; n < bytes.length; n++) assertThrows(() => unpack(bytes.slice(0, n)), WireError);
  await fc.assert(
    fc.property(fc.json(), (it) => assertEquals(unpack(pack(JSON.parse(it))), JSON.parse(it))),
    RUNS,
  );
});

Deno.test("a key named __proto__ is compared like any other", () => {
  assert(!sameJson(JSON.parse('{"__proto__": {}}'), {}));
});
