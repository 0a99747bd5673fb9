import * as fc from "fast-check";
import { defineSchema, t } from "tickwire";
import { BitReader, BitWriter } from "../../wire/bits.ts";
import {
  chunksFromJson,
  chunksToJson,
  readChunks,
  writeChunks,
} from "../../wire/encoding/grid_chunks.ts";
import { readPatch, writePatch } from "../../wire/encoding/json_patch.ts";
import { SingleFloats } from "../../wire/encoding/shared_section.ts";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

function reread<T>(write: (out: BitWriter) => void, read: (from: BitReader) => T): T {
  const out = new BitWriter();
  write(out);
  const from = new BitReader(out.view()), value = read(from);
  assert(from.remaining < 8, "all that was written is read");
  return value;
}

const json = fc.jsonValue({ maxDepth: 4, stringUnit: "binary" }).map((it) =>
  JSON.parse(JSON.stringify(it))
);
const small = fc.array(
  fc.oneof(
    fc.nat(3),
    fc.record({ a: fc.nat(2), b: fc.array(fc.nat(2)) }, { noNullPrototype: true }),
  ),
  { maxLength: 30 },
);

Deno.test("a patch turns any JSON into any other, keys in order", () =>
  fc.assert(
    fc.property(fc.oneof(fc.tuple(json, json), fc.tuple(small, small)), ([before, after]) => {
      const text = JSON.stringify(before);
      const read = reread(
        (out) => writePatch(out, after, before),
        (from) => readPatch(from, before),
      );
      assertEquals([JSON.stringify(read), JSON.stringify(before)], [JSON.stringify(after), text]);
    }),
    { seed: 1, numRuns: 3000 },
  ));

Deno.test("a patch keeps half of a surrogate pair, and a key named __proto__", () => {
  const [before, after] = ['{"a":"abc🙂"}', '{"a":"abc🙃","b":"\\ud83d","__proto__":{"x":1}}'].map((
    it,
  ) => JSON.parse(it));
  assertEquals(
    JSON.stringify(
      reread((out) => writePatch(out, after, before), (from) => readPatch(from, before)),
    ),
    JSON.stringify(after),
  );
});

Deno.test("chunks turn any cells into any others, in bits and in JSON", () => {
  const { sentGrids: grids } = defineSchema({
    name: "g",
    tickRate: 0,
    grids: { a: t.grid(t.bool(), 40, 20), b: t.grid(t.u32().default(7), 9, 9, 9) },
  })["~layout"];
  const runs = fc.array(fc.tuple(fc.nat(255), fc.nat(200), fc.nat(2 ** 31 - 1)), { maxLength: 40 });
  return fc.assert(
    fc.property(
      fc.constantFrom(...grids),
      fc.nat(5),
      fc.option(runs),
      runs,
      (grid, index, old, fresh) => {
        const chunk = (runs: number[][]) => {
          const cells = grid.blank.slice();
          for (const [from, length, code] of runs) {
            for (
              let at = from;
              at < Math.min(256, from + length);
              at++
            ) grid.setCode(cells, at, code % 2 ** grid.cell.width);
          }
          return cells;
        };
        const change = { grid, index, before: old ? chunk(old) : undefined, after: chunk(fresh) };
        const [binary] = reread(
          (out) => writeChunks(out, grids, [change]),
          (from) => readChunks(from, grids, () => change.before),
        );
        const [plain] = chunksFromJson(
          JSON.parse(JSON.stringify(chunksToJson([change]))) as Loose,
          grids,
          () => change.before,
        );
        assertEquals([binary.index, binary.after, plain.index, plain.after], [
          index,
          change.after,
          index,
          change.after,
        ]);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("single floats arrive bit for bit, whatever came before", () =>
  fc.assert(
    fc.property(
      fc.array(
        fc.array(fc.float({ noNaN: true, noDefaultInfinity: true }), {
          minLength: 3,
          maxLength: 3,
        }),
      ),
      (steps) => {
        const [sender, reader] = [new SingleFloats(3), new SingleFloats(3)];
        for (const values of steps) {
          reread(
            (out) => sender.write(out, Float32Array.from(values)),
            (from) => reader.read(from),
          );
          assertEquals([...reader.last], values);
        }
      },
    ),
    { seed: 1, numRuns: 500 },
  ));
