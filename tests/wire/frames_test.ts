import { decodePositionFrame, WireError } from "tickwire/client";
import { PositionFrameWriter } from "../../wire/protocol/frames.ts";
import { assertEquals, assertStrictEquals, assertThrows } from "../support/assert.ts";

const FRAME = Uint8Array.fromHex("01000000" + "04030201" + "01000000" + "0000803f000000c00000003f");

Deno.test("a position frame is written byte for byte, and its time wraps", () => {
  const { bytes, positions } = new PositionFrameWriter().begin(2 ** 32 + 0x01020304, 1);
  positions.set([1, -2, 0.5]);
  assertEquals(bytes, FRAME);
});

Deno.test("decoding gives a view of the frame, and copies only a misaligned one", () => {
  const { positions, ...header } = decodePositionFrame(FRAME.buffer);
  assertEquals(header, { tag: 1, timeMs: 0x01020304, count: 1 });
  assertStrictEquals(positions.buffer, FRAME.buffer);
  const misaligned = Uint8Array.of(0, ...FRAME).subarray(1);
  assertEquals([...decodePositionFrame(misaligned).positions], [1, -2, 0.5]);
});

Deno.test("a short, long or unknown frame is refused by name", () => {
  const fault = (bytes: Uint8Array) =>
    assertThrows(() => decodePositionFrame(bytes), WireError).fault;
  for (let size = 0; size < FRAME.length; size++) {
    assertEquals(fault(FRAME.slice(0, size)), "short");
  }
  assertEquals(fault(Uint8Array.of(...FRAME, 0)), "long");
  assertEquals(fault(FRAME.with(0, 9)), "unknown_tag");
  assertEquals(fault(FRAME.with(11, 255)), "short");
});
