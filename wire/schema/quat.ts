import type { BitReader, BitWriter } from "../bits.ts";
import { show, ValueError } from "../errors.ts";
import type { Quat } from "./fields.ts";
import type { WholeCodec } from "./codec.ts";

const PART_BITS = 12;
const HALF = (1 << PART_BITS - 1) - 1;
/** No part but the largest can exceed 1/√2, so that is all the range the other three need. */
export const QUAT_PART_SCALE = HALF * Math.SQRT2;
/** How far rounding can take the largest part below another. */
const ROUNDING_SLACK = 3 / QUAT_PART_SCALE;
const IDENTITY: Quat = Object.freeze({ x: 0, y: 0, z: 0, w: 1 });

/** Which part is the largest, then the other three as codes. */
function pack({ x, y, z, w }: Quat): number[] {
  const parts = [x, y, z, w];
  const sizes = parts.map(Math.abs);
  const largest = sizes.indexOf(Math.max(...sizes));
  // q and -q are one rotation, so the dropped part can always be the positive root.
  const scale = Math.sign(parts[largest]) * QUAT_PART_SCALE /
    Math.sqrt(x * x + y * y + z * z + w * w);
  parts.splice(largest, 1);
  return [largest, ...parts.map((part) => Math.round(part * scale) + HALF)];
}

function unpack([largest, ...codes]: number[]): Quat {
  const parts = codes.map((code) => (code - HALF) / QUAT_PART_SCALE);
  const rest = parts.reduce((sum, part) => sum - part * part, 1);
  parts.splice(largest, 0, Math.sqrt(Math.max(0, rest)));
  return Object.freeze({ x: parts[0], y: parts[1], z: parts[2], w: parts[3] });
}

/** Quaternions, sent as their three smallest parts. */
export const quatCodec: WholeCodec = {
  initial: IDENTITY,
  accept(value, path) {
    const { x, y, z, w } = (value ?? {}) as Quat;
    const squared = [x, y, z, w].every(Number.isFinite) ? x * x + y * y + z * z + w * w : 0;
    if (squared > 1e-12 && squared < 1e12) return Object.freeze({ x, y, z, w });
    throw new ValueError(`${path} must be a rotation {x, y, z, w}, but is ${show(value)}`);
  },
  round: (value) => unpack(pack(value as Quat)),
  write(out: BitWriter, value) {
    pack(value as Quat).forEach((code, index) => out.bits(code, index === 0 ? 2 : PART_BITS));
  },
  read(from: BitReader) {
    const codes = [from.bits(2), from.bits(PART_BITS), from.bits(PART_BITS), from.bits(PART_BITS)];
    const quat = unpack(codes);
    // Codes that `pack` never gives can be longer than 1. They get what the plain format makes of them.
    const sizes = [quat.x, quat.y, quat.z, quat.w].map(Math.abs);
    return sizes[codes[0]] >= Math.max(...sizes) - ROUNDING_SLACK ? quat : unpack(pack(quat));
  },
};
