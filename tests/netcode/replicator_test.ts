import * as fc from "fast-check";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import { BitWriter } from "../../wire/bits.ts";
import { WireError } from "../../wire/errors.ts";
import { Replicator } from "../../wire/protocol/replicator.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";

type Action = { value: number; sender?: string };

const replicator = new Replicator<Action, string>({
  write: (out, { value }) => (out.bits(value, 8), 16),
  read: (type, from, sender) => type === 16 ? { value: from.bits(8), sender } : undefined,
}, 4);
const action = (value: number) => [16, 1, 0, 0, 0, value];
const defer = (...bytes: (number | number[])[]) =>
  replicator.defer(new Uint8Array(bytes.flat()), "Ada");

function packed(first: number, last: number, inScope?: (action: Action) => boolean) {
  const [log, out] = [new ActionLog<Action>(), new BitWriter()];
  for (const [frame, value] of [[300, 3], [5, 1], [5, 2], [301, 4]]) log.add(frame, { value });
  replicator.pack(out, log, first, last, inScope);
  return [...out.view()];
}

Deno.test("a range of frames is packed in order, through the scope", () => {
  assertEquals(packed(0, 300), [5, 2, action(1), action(2), 0xac, 2, 1, action(3)].flat());
  assertEquals(packed(0, 301, ({ value }) => value === 2), [5, 1, ...action(2)]);
  assertEquals([packed(0, 301, () => false), packed(6, 299)], [[], []]);
});

Deno.test("executing signals each frame once, after all of its actions", () => {
  const calls: unknown[] = [];
  replicator.execute(
    new Uint8Array([5, 1, action(1), 5, 1, action(2), 6, 1, action(3)].flat()),
    "Ada",
    ({ value, sender }) => calls.push(`${sender}${value}`),
    (frame) => calls.push(frame),
  );
  assertEquals(calls, ["Ada1", "Ada2", 5, "Ada3", 6]);
});

Deno.test("deferring gives the frames, and skips an unknown type by its length", () => {
  assertEquals(defer(7, 2, [99, 3, 0, 0, 0, 16, 16, 16], action(9)), [
    { frame: 7, actions: [{ value: 9, sender: "Ada" }] },
  ]);
});

Deno.test("no length, count or frame is trusted, and nothing of a bad message is applied", () => {
  for (
    const bad of [
      [5, 1, 16, 255, 255, 255, 255, 1],
      [5, 1, 16, 0, 0, 0, 128, 1],
      [5, 1, 16, 0, 0, 0, 0],
      [5, 1, 16, 0, 0, 0, 0, 6, 0],
      [5, 255, 255, 255, 255, 15],
      [255, 255, 255, 255, 255, 127, 0],
      [0, 0],
      [5],
      [5, 4, ...[1, 2, 3, 4].flatMap(action)],
      [5, 0, 5, 0, 5, 0, 5, 0],
    ]
  ) {
    const bytes = new Uint8Array([1, 1, ...action(1), ...bad]);
    assertThrows(() => replicator.execute(bytes, "Ada", () => assert(false)), WireError);
  }
});

Deno.test("any damage to a message gives frames or a WireError", async () => {
  const good = packed(0, 301);
  const damage = fc.array(fc.tuple(fc.nat(good.length - 1), fc.nat(255)), { maxLength: 3 });
  await fc.assert(
    fc.property(damage, fc.nat(good.length), (changes, length) => {
      const bytes = [...good];
      for (const [at, byte] of changes) bytes[at] = byte;
      try {
        return defer(bytes.slice(0, length)).flatMap((it) => it.actions).length <= 4;
      } catch (error) {
        return error instanceof WireError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

Deno.test("the log keeps what undoes a frame until the frame is forgotten", () => {
  const log = new ActionLog<Action, string>();
  for (const frame of [3, 1, 2]) log.at(frame).undo = `before ${frame}`;
  assertEquals(log.forget(2).map(({ undo }) => undo), ["before 1", "before 2"]);
  assertEquals(log.oldest, { frame: 3, actions: [], undo: "before 3" });
});
