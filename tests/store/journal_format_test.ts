import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { seededRandom } from "tickwire";
import type { Entry, Frame } from "../../arena/save/journal.ts";
import { decodeFrames, encodeFrames, JournalWriter } from "../../arena/save/journal_format.ts";
import { skirmish } from "../../games/skirmish/shared.ts";
import { FormatError, seal, unseal } from "../../wire/storage/envelope.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

const player = fc.nat(1023);
const number = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.constantFrom(0, -0, 1, Math.PI, -Math.PI),
  fc.integer({ min: -2047, max: 2048 }).map((code) => code / 4096 * 2 * Math.PI),
  fc.integer({ min: -32767, max: 32768 }).map((code) => code / 65536 * 2 * Math.PI),
  fc.integer({ min: -300, max: 300 }).map((code) => code / 100),
);
const record = (shape: Loose): Loose => fc.record(shape, { noNullPrototype: true });
const data = fc.oneof(
  { weight: 5, arbitrary: record({ aim: number, fire: fc.boolean(), at: fc.array(number) }) },
  { weight: 1, arbitrary: record({ text: fc.string() }) },
);
const entry = fc.oneof(
  {
    weight: 6,
    arbitrary: record({ type: fc.constant("input"), player, input: data, delayMs: fc.nat(300) }),
  },
  record({ type: fc.constant("action"), player, name: fc.string(), data }),
  record({ type: fc.constant("seat"), player, name: fc.string(), data }),
  record({ type: fc.constant("presence"), player, connected: fc.boolean() }),
  record({ type: fc.constant("command"), name: fc.string(), data }),
  record({ type: fc.constant("unseat"), player }),
  fc.constant({ type: "close" }),
);
const journals = fc.array(fc.tuple(fc.array(entry), fc.boolean(), fc.array(fc.nat())))
  .map((rows) =>
    rows.map(([entries, odd, ids], at): Frame => ({
      tick: 9 + at,
      timeMs: odd ? at * 1.1 : (9 + at) * 1000 / 30,
      entries: entries as Entry[],
      ...ids.length > 2 && { ids },
    }))
  );

Deno.test("frames come back exactly", async () => {
  const same = (frames: Frame[]) => assertEquals(decodeFrames(encodeFrames(frames, 30)), frames);
  await fc.assert(fc.property(journals, same), { seed: 1, numRuns: 200 });
});

Deno.test("a journal of each version gives the same frames", () => {
  const input = (player: number, aim: number, moveX: number): Entry => (
    { type: "input", player, input: { aim, moveX }, delayMs: 90 }
  );
  const frames: Frame[] = [
    {
      tick: 3,
      timeMs: 100,
      entries: [{ type: "unseat", player: 2 }, input(0, Math.PI / 2048, 0.5)],
    },
    { tick: 4, timeMs: 133, entries: [input(0, Math.PI / 32768, 0.5), input(1, 1, -1)], ids: [7] },
  ];
  const stored = [
    "VFdKTAEAAABgRIhECQYDAwMCAx4JAgYDYWltBgVtb3ZlWAkHCgIGBHR5cGUGBnVuc2VhdAYGcGxheWVy" +
    "AwIDWgUAAAAAAADgPwkBAwcFGC1EVPshGT8DAQQBCxPY0wGQBQAAAAAABQPqXgSVIkUE",
    "VFdKTAIAAAA1um/kCQYDAwMCAx4JAgYDYWltBgVtb3ZlWAkCCgIGBHR5cGUGBnVuc2VhdAYGcGxheWVy" +
    "AwIJAQMHCxjYi6EdAIkgAwAAAACAggGVFwMAVDG0WgU=",
    "VFdKTAMAAAA1um/kCQYDAwMCAx4JAgYDYWltBgVtb3ZlWAkCCgIGBHR5cGUGBnVuc2VhdAYGcGxheWVy" +
    "AwIJAQMHCxjYi6EdAIkgAwAAAACAggGVFwMAVDG0WgU=",
  ].map((text) => Uint8Array.fromBase64(text));
  assertEquals(stored.map((bytes) => bytes[4]), [1, 2, 3]);
  for (const bytes of stored) assertEquals(decodeFrames(bytes), frames);
  assertEquals(encodeFrames(frames, 30), stored.at(-1));
});

Deno.test("frames that cannot be sealed are kept, so that no gap follows them", () => {
  const writer = new JournalWriter(30);
  const data = { at: 1n };
  writer.add({ tick: 1, timeMs: 0, entries: [{ type: "command", name: "go", data }] });
  assertThrows(() => writer.seal(), Error, "Cannot pack");
  assertEquals(writer.count, 1);
});

Deno.test("damage is a FormatError, even under a good checksum", async () => {
  const format = { noun: "journal", magic: "TWJL", version: 3 };
  let refused = 0;
  const spoil = (frames: Frame[], at: number) => {
    const bytes = encodeFrames(frames, 30);
    const value: Loose = unseal(format, bytes).value;
    bytes[at % bytes.length] ^= 16;
    assertThrows(() => decodeFrames(bytes), FormatError);
    value[5][at % value[5].length] ^= 1 << at % 8;
    try {
      decodeFrames(seal(format, value));
    } catch (error) {
      assert(error instanceof FormatError, `${error}`);
      refused++;
    }
  };
  await fc.assert(fc.property(journals, fc.nat(), spoil), { seed: 2, numRuns: 200 });
  assert(refused > 20);
});

Deno.test("ten minutes of eight people aiming wildly on every tick is under 1 MB", () => {
  const { input: codec, tickRate } = skirmish["~layout"];
  const random = seededRandom(3);
  const held = Array.from({ length: 8 }, () => ({ moveX: 0, moveZ: 0, fire: false, delayMs: 90 }));
  const frames = Array.from({ length: 600 * tickRate }, (_, at): Frame => ({
    tick: at + 1,
    timeMs: (at + 1) * 1000 / tickRate,
    entries: held.map((keys, player) => {
      if (random() < 0.1) keys.moveX = Math.floor(random() * 3) - 1;
      if (random() < 0.1) keys.moveZ = Math.floor(random() * 3) - 1;
      if (random() < 0.1) keys.fire = !keys.fire;
      if (random() < 0.1) keys.delayMs = 80 + Math.floor(random() * 40);
      const input = codec.round(codec.accept({ ...keys, aim: random() * 7 }, "input"));
      return { type: "input", player, input, delayMs: keys.delayMs };
    }),
  }));
  const pieces = Array.from(
    { length: frames.length / 12 },
    (_, at) => encodeFrames(frames.slice(12 * at, 12 * at + 12), tickRate),
  );
  const { length } = gzipSync(Uint8Array.from(pieces.flatMap((it) => [...it])));
  assert(length < 1_000_000, `${length} bytes`);
});
