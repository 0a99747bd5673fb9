/**
 * The bits that correct a motion. docs/compact.md has both revisions in full.
 *
 * ```text
 *          revision 1                          revision 2
 * 0        nudge: 5 bits, -1 to 1 in base 3    nudge of one axis by one step: sign, axis
 * 10       nudge: 3 bits an axis               nudge: 2 bits an axis (4 for an angle)
 * 110      nothing                             nudge: 3 bits an axis (7 for an angle)
 * 111 00   nudge: triple                       the same
 * 111 10   steer: two triples                  the same
 * 111 01   place: triple, in grains            hop: triple, in steps from where it last was
 * 111 11   as place, after a teleport          the same
 *
 * triple: 4 bits of width (15: the width follows in 6 bits), then a zigzag of that width for each axis
 * ```
 *
 * In revision 2, a triple of three axes has a flag after its width, and if that is clear, no y.
 *
 * @module
 */
import { bitLength, type BitReader, type BitWriter, malformed, unzigzag, zigzag } from "../bits.ts";
import {
  ACCELERATION,
  type Channel,
  createMotions,
  CURVING,
  FRACTIONS,
  halt,
  hop,
  lengthOf,
  nudge,
  QUAT,
  QUAT_LENGTH,
  SINCE,
  steer,
  straighten,
  VELOCITY,
} from "./motion.ts";

/** What a broadcast has to say about one motion. */
export enum Move {
  None,
  Nudge,
  Steer,
  /** Stop there: `place` in revision 1, and `hop` in 2. */
  Stop,
  Jump,
}

const first = createMotions(3), second = createMotions(3);

/** Writes the start of any move but `None` and a short nudge. */
export function writeLongMove(out: BitWriter, move: Move): void {
  out.bits(0b111 | move - Move.Nudge << 3, 5);
}

export function writeNudge(out: BitWriter, channel: Channel, steps: readonly number[]): void {
  const x = zigzag(steps[0]), y = zigzag(steps[1]), z = zigzag(steps[2]), { axes } = channel;
  const largest = Math.max(x, y, z);
  if (channel.revision === 1) {
    if (largest <= 2) return out.bits(steps[0] + 3 * steps[1] + 9 * steps[2] + 13 << 1, 6);
    if (largest <= 6) return out.bits(0b01 | x << 2 | y << 5 | z << 8, 11);
  } else if (largest > 0 && largest <= 2 && x + y + z === largest) {
    // On the ground, y is the rarest of three.
    const axisBits = axes === 1 ? 0 : axes === 2 || x > 0 ? 1 : 2;
    return out.bits(
      largest - 1 << 1 | (x > 0 ? 0 : axes === 3 && y > 0 ? 3 : 1) << 2,
      2 + axisBits,
    );
  } else {
    for (let ones = 1; ones <= 2; ones++) {
      const width = nudgeWidth(axes, ones);
      if (largest >= 1 << width) continue;
      return out.bits(
        (1 << ones) - 1 | (x | y << width | z << 2 * width) << ones + 1,
        ones + 1 + axes * width,
      );
    }
  }
  writeLongMove(out, Move.Nudge);
  writeTriple(out, channel, steps, 0);
}

function nudgeWidth(axes: number, ones: number): number {
  return axes === 1 ? 1 + 3 * ones : 1 + ones;
}

/** Applies one record to a motion that has been advanced. Says whether it was a teleport. */
export function readMove(
  from: BitReader,
  motions: number[],
  at: number,
  channel: Channel,
): boolean {
  const { axes, revision } = channel;
  let ones = 0;
  while (ones < 3 && from.flag()) ones++;
  if (ones === 3) return readLongMove(from, motions, at, channel);
  first.fill(0);
  if (ones > 0) {
    if (revision === 1 && ones === 2) return false;
    for (let axis = 0; axis < axes; axis++) {
      first[axis] = unzigzag(from.bits(revision === 1 ? 3 : nudgeWidth(axes, ones)));
    }
  } else if (revision === 1) {
    for (let axis = 0, code = from.bits(5); axis < 3; axis++, code = Math.floor(code / 3)) {
      first[axis] = code % 3 - 1;
    }
  } else {
    const step = from.flag() ? 1 : -1;
    first[axes === 1 || !from.flag() ? 0 : axes === 2 || from.flag() ? 1 : 2] = step;
  }
  nudge(motions, at, channel, first);
  return false;
}

function readLongMove(from: BitReader, motions: number[], at: number, channel: Channel): boolean {
  const move: Move = Move.Nudge + from.bits(2);
  readTriple(from, channel, first, 0);
  if (move === Move.Nudge) nudge(motions, at, channel, first);
  else if (move === Move.Steer) {
    readTriple(from, channel, second, 0);
    straighten(motions, at);
    steer(motions, at, channel, first, second);
  } else if (move === Move.Stop && channel.revision > 1) {
    halt(motions, at, channel);
    hop(motions, at, channel, first);
  } else if (channel.type === "position") {
    motions.fill(0, at, at + QUAT);
    for (let axis = 0; axis < 3; axis++) motions[at + axis] = first[axis];
  } else throw malformed("a teleport of something that is not a position");
  return move === Move.Jump;
}

/**
 * Writes a whole motion, for a viewer who has not been following it.
 *
 * ```text
 * triple position, or four parts of 22 bits for a rotation
 * in revision 2, a flag: moving? If not, that is all.
 * triple velocity
 * in revision 2, a flag: curving? Then for each axis, 8 bits each of the position's fraction,
 *   the velocity's fraction and the count since its last nudge, and a signed acceleration
 * ```
 */
export function writeMotion(
  out: BitWriter,
  motions: readonly number[],
  at: number,
  channel: Channel,
): void {
  const writeWhole = (from: number): void => {
    for (let axis = 0; axis < 3; axis++) first[axis] = Math.floor(motions[from + axis]);
    writeTriple(out, channel, first, 0);
  };
  if (channel.type !== "rotation") writeWhole(at);
  else for (let part = 0; part < 4; part++) out.bits(motions[at + QUAT + part] + QUAT_LENGTH, 22);
  const curving = motions[at + CURVING] !== 0;
  const moving = motions[at + VELOCITY] !== 0 || motions[at + VELOCITY + 1] !== 0 ||
    motions[at + VELOCITY + 2] !== 0;
  if (channel.revision > 1 && !out.flag(moving || curving)) return;
  writeWhole(at + VELOCITY);
  if (channel.revision === 1 || !out.flag(curving)) return;
  for (let i = at; i < at + channel.axes; i++) {
    for (const part of [i, i + VELOCITY]) {
      out.bits((motions[part] - Math.floor(motions[part])) * FRACTIONS, 8);
    }
    out.bits(motions[i + SINCE], 8);
    out.signed(motions[i + ACCELERATION] * FRACTIONS);
  }
}

export function readMotion(from: BitReader, motions: number[], at: number, channel: Channel): void {
  if (channel.type !== "rotation") readTriple(from, channel, motions, at);
  else {
    for (let part = 0; part < 4; part++) motions[at + QUAT + part] = from.bits(22) - QUAT_LENGTH;
    if (lengthOf(motions, at + QUAT) === 0) throw malformed("a rotation of no length");
  }
  if (channel.revision > 1 && !from.flag()) return;
  readTriple(from, channel, motions, at + VELOCITY);
  if (channel.revision === 1 || !from.flag()) return;
  motions[at + CURVING] = 1;
  for (let i = at; i < at + channel.axes; i++) {
    for (const part of [i, i + VELOCITY]) motions[part] += from.bits(8) / FRACTIONS;
    motions[i + SINCE] = from.bits(8);
    motions[i + ACCELERATION] = from.signed() / FRACTIONS;
  }
}

export function writeTriple(
  out: BitWriter,
  { axes, revision }: Channel,
  values: readonly number[],
  at: number,
): void {
  const x = zigzag(values[at]), y = zigzag(values[at + 1]), z = zigzag(values[at + 2]);
  const width = bitLength(Math.max(x, y, z));
  if (width < 15) out.bits(width, 4);
  else out.bits(15 | width << 4, 10);
  const hasY = axes === 2 || axes === 3 && (revision === 1 || out.flag(y !== 0));
  out.wide(x, width);
  if (hasY) out.wide(y, width);
  if (axes === 3) out.wide(z, width);
}

function readTriple(
  from: BitReader,
  { axes, revision }: Channel,
  values: number[],
  at: number,
): void {
  let width = from.bits(4);
  if (width === 15) width = from.bits(6);
  const hasY = axes === 2 || axes === 3 && (revision === 1 || from.flag());
  values[at] = unzigzag(from.wide(width));
  values[at + 1] = hasY ? unzigzag(from.wide(width)) : 0;
  values[at + 2] = axes === 3 ? unzigzag(from.wide(width)) : 0;
}
