/** A client's WebSocket frames, sound and unsound, which must mean the same to both transports. */
import { Buffer } from "node:buffer";
import { PolledConnection } from "../../../server/net/polled/polled_connection.ts";
import { assertEquals } from "../../support/assert.ts";
import { playPolled, wsPlayer } from "../../transport/differential.ts";
import type { Dice } from "../dice.ts";
import type { Target } from "../target.ts";

const TEXTS = ["", "bye", "é€😀", "\ufeffa", "\ufffd", "\u{10ffff}", "\0"];
/** Cut short, overlong, a surrogate, past the last code point, and bytes that never occur. */
const NOT_UTF8 = ["e282", "c0af", "eda080", "f4908080", "80", "ff", "e08080", "f0808080"];
const STATUS_CODES = [
  0,
  999,
  1000,
  1003,
  1004,
  1005,
  1006,
  1007,
  1014,
  1015,
  2999,
  3000,
  4999,
  5000,
];
/** Around each change in how a length is written, and around the receiver's limit. */
const LENGTHS = [124, 125, 126, 127, 300];
const LONG_LENGTHS = [8192, 8193, 65_535, 65_536, 70_000, 70_001];
/**
 * An unfinished message is cut off somewhere from 100 to 230 KB, depending on the split, even on `ws`
 * alone. So a stream has one long message at most, and one of this length is a single frame.
 */
const ENDLESS_LENGTH = 250_000;

function frame(dice: Dice, flags: number, payload: Uint8Array) {
  const { length } = payload;
  const least = length < 126 ? 0 : length < 65_536 ? 2 : 8;
  const extra = dice.oneIn(30) ? Math.max(least, dice.pick([2, 8])) : least;
  const bytes = Buffer.alloc(6 + extra + length);
  bytes[0] = flags;
  bytes[1] = 128 | (extra === 0 ? length : extra === 2 ? 126 : 127);
  if (extra === 2) bytes.writeUInt16BE(length, 2);
  if (extra === 8) bytes.writeBigUInt64BE(BigInt(length), 2);
  if (extra === 8 && length < 1000 && dice.oneIn(4)) {
    bytes.writeUInt32BE(dice.pick([1, 2 ** 21 - 1, 2 ** 21, 2 ** 31]), 2);
  }
  if (!dice.oneIn(8)) bytes.writeUInt32BE(dice.below(2 ** 32), 2 + extra);
  for (let i = 0; i < length; i++) bytes[6 + extra + i] = payload[i] ^ bytes[2 + extra + i % 4];
  if (dice.oneIn(60)) bytes[dice.below(2)] ^= 1 << dice.below(8);
  return bytes;
}

function text(dice: Dice) {
  const sound = Buffer.from(dice.oneIn(3) ? dice.pick(TEXTS) : dice.text());
  return dice.oneIn(15) ? Buffer.concat([sound, Buffer.from(dice.pick(NOT_UTF8), "hex")]) : sound;
}

function control(dice: Dice) {
  const long = dice.oneIn(20) ? Buffer.alloc(dice.pick(LENGTHS), 97) : undefined;
  if (!dice.oneIn(4)) return frame(dice, dice.pick([0x89, 0x8a]), long ?? dice.bytes(8));
  const code = dice.oneIn(4) ? dice.below(65_536) : dice.pick(STATUS_CODES);
  const payload = Buffer.concat([Uint8Array.of(code >> 8, code), long ?? text(dice)]);
  return frame(dice, 0x88, dice.oneIn(4) ? payload.subarray(0, dice.below(3)) : payload);
}

/** In fragments, which may split a character and have control frames between them. */
function message(dice: Dice, long = false) {
  const opcode = dice.pick([1, 2]), lengths = long ? LONG_LENGTHS : LENGTHS;
  if (long && dice.oneIn(7)) return [frame(dice, 128 | opcode, Buffer.alloc(ENDLESS_LENGTH))];
  let rest = long || dice.oneIn(8)
    ? Buffer.alloc(dice.pick(lengths), "abcdefg")
    : opcode === 1
    ? text(dice)
    : dice.bytes();
  const frames: Uint8Array[] = [];
  for (let last = false; !last;) {
    last = !dice.oneIn(3);
    const piece = rest.subarray(0, last ? rest.length : dice.below(rest.length + 1));
    frames.push(frame(dice, (last ? 128 : 0) | (frames.length === 0 ? opcode : 0), piece));
    rest = rest.subarray(piece.length);
    if (dice.oneIn(5)) frames.push(control(dice));
  }
  return frames;
}

function streamOf(dice: Dice) {
  if (dice.oneIn(50)) return dice.bytes();
  const groups = dice.list(6, () => dice.oneIn(6) ? [control(dice)] : message(dice));
  if (dice.oneIn(80)) groups.splice(dice.below(groups.length + 1), 0, message(dice, true));
  const frames = groups.flat();
  if (dice.oneIn(10)) frames.splice(dice.below(frames.length + 1), 1);
  const bytes = new Uint8Array(Buffer.concat(frames));
  return bytes.length < 1000 && dice.oneIn(8) ? dice.damageBytes(bytes) : bytes;
}

function split(dice: Dice, bytes: Uint8Array) {
  const most = bytes.length > 5000 ? 65_536 : dice.pick([1, 3, 20, 200, 5000]);
  const chunks: Uint8Array[] = [];
  for (let at = 0; at < bytes.length;) chunks.push(bytes.subarray(at, at += 1 + dice.below(most)));
  return chunks;
}

/** A case is accepted if the server never closed. Each transport has the stream split its own way. */
export function against(Connection: typeof PolledConnection): Target {
  return {
    share: 12_000,
    allocationMb: 32,
    async prepare() {
      const playWs = await wsPlayer();
      return async (dice) => {
        const bytes = streamOf(dice);
        const expected = await playWs(split(dice, bytes));
        const actual = await playPolled(split(dice, bytes), dice, Connection);
        // Past the slack, each stops reading at a point that depends on the split, and so may miss the peer's close.
        if (bytes.length > 32 << 10) actual.ended = expected.ended;
        assertEquals(actual, expected);
        return !expected.ended;
      };
    },
  };
}

export const websocket = against(PolledConnection);
