/**
 * Positions in a compact snapshot, by dead reckoning.
 *
 * Both sides keep a position and a velocity for each entity, as whole numbers of **grains** (1/32
 * of the field's precision), and add one to the other on every broadcast. The server says something
 * only when that would be off by over half the precision. An entity at rest or on a straight line
 * therefore costs no bits at all.
 *
 * ```text
 * 0      small   5 bits: three residuals from -1 to 1, in base 3     \  in steps of the precision,
 * 10     medium  3 x 3 bits, zigzag                                   > added to position and
 * 111 00 large   triple                                              /  to velocity
 * 110    none    (the record is there for another field)
 * 111 10 steer   triple: grains added to both; triple: grains added to the velocity alone
 * 111 01 place   triple: the new position; the velocity becomes zero
 * 111 11 jump    as place, and the entity was teleported
 *
 * triple: 4 bits of width (15: the width follows in 6 bits), then three zigzags of that width
 * ```
 *
 * A curve needs a record on most broadcasts, so it gets the cheap coarse ones. A straight line
 * repays the longer `steer`, whose velocity is fine enough to hold for a second or two.
 *
 * @module
 */
import { bitLength, type BitReader, type BitWriter, unzigzag, zigzag } from "./bits.ts";

/** Grains to one step of a position's precision. */
export const GRAINS = 32;

/** What a broadcast has to say about one entity's position. */
export enum Move {
  None,
  Nudge,
  Steer,
  Place,
  Jump,
}

/**
 * The shared position (0 to 2) and velocity (3 to 5). The server also keeps the true position (6 to
 * 8) and velocity (9 to 11), and whether that velocity was steady (12).
 */
export type Motion = number[];

/** Coordinates saturate here, so that every sum and difference below stays exact. */
const GRAINS_MAX = 2 ** 48;
/** A change of velocity, in grains, that is small enough for a `steer` to outlast its cost. */
const STEADY_GRAINS = 3;
/** Scratch. It is the same kind of array as a motion, so that code for both sees one shape. */
const triple = createMotion();

/** A motion at rest at the origin. */
export function createMotion(): Motion {
  // The fraction makes the engine store unboxed doubles from the start.
  const motion = [0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1];
  motion[0] = 0;
  return motion;
}

/** Server: notes where an entity truly is, advances its reckoning, and says if that still holds. */
export function trackMotion(
  motion: Motion,
  cells: Float64Array,
  base: number,
  scale: number,
): Move {
  // Thresholds rather than maxima: they mostly come out the same way, so the processor guesses right.
  let holds = true;
  let steady = true;
  for (let axis = 0; axis < 3; axis++) {
    let position = cells[base + axis] * scale;
    if (Math.abs(position) > GRAINS_MAX) position = Math.sign(position) * GRAINS_MAX;
    const velocity = position - motion[6 + axis];
    if (Math.abs(velocity - motion[9 + axis]) >= STEADY_GRAINS) steady = false;
    motion[6 + axis] = position;
    motion[9 + axis] = velocity;
    if (Math.abs(position - (motion[axis] += motion[3 + axis])) > GRAINS / 2) holds = false;
  }
  // One sharp change after a steady stretch is most likely a turn onto another straight.
  const straight = steady || motion[12] === 1;
  motion[12] = steady ? 1 : 0;
  return holds ? Move.None : straight ? Move.Steer : Move.Nudge;
}

/** Server: puts the reckoning at rest where {@link trackMotion} last saw the entity. */
export function placeMotion(motion: Motion): void {
  for (let axis = 0; axis < 3; axis++) {
    motion[axis] = Math.round(motion[6 + axis]) + 0;
    motion[3 + axis] = motion[9 + axis] = 0;
  }
  motion[12] = 1;
}

/** Server: corrects the reckoning, and writes the record that does the same on a client. */
export function writeMove(out: BitWriter, motion: Motion, move: Move): void {
  if (move === Move.None) return out.bits(0b011, 3);
  if (move === Move.Nudge) return writeNudge(out, motion);
  out.bits(0b111 | move - Move.Nudge << 3, 5);
  if (move !== Move.Steer) {
    placeMotion(motion);
    return writeTriple(out, motion, 0);
  }
  for (let axis = 0; axis < 3; axis++) triple[axis] = Math.round(motion[6 + axis] - motion[axis]);
  writeTriple(out, triple, 0);
  correct(motion, 1);
  for (let axis = 0; axis < 3; axis++) {
    motion[3 + axis] += triple[axis] = Math.round(motion[9 + axis] - motion[3 + axis]);
  }
  writeTriple(out, triple, 0);
}

function writeNudge(out: BitWriter, motion: Motion): void {
  for (let axis = 0; axis < 3; axis++) {
    triple[axis] = Math.floor((motion[6 + axis] - motion[axis]) / GRAINS + 0.5);
  }
  correct(motion, GRAINS);
  const x = triple[0], y = triple[1], z = triple[2];
  if (isWithin(1)) out.bits(x + 3 * y + 9 * z + 13 << 1, 6);
  else if (isWithin(3)) out.bits(0b01 | zigzag(x) << 2 | zigzag(y) << 5 | zigzag(z) << 8, 11);
  else {
    out.bits(0b111, 5);
    writeTriple(out, triple, 0);
  }
}

function isWithin(size: number): boolean {
  return Math.abs(triple[0]) <= size && Math.abs(triple[1]) <= size && Math.abs(triple[2]) <= size;
}

/** Client: advances the reckoning by one broadcast. Says whether the entity moved. */
export function advanceMotion(motion: Motion): boolean {
  motion[0] += motion[3];
  motion[1] += motion[4];
  motion[2] += motion[5];
  return motion[3] !== 0 || motion[4] !== 0 || motion[5] !== 0;
}

/** Client: applies one record to a reckoning that has been advanced. Says if it was a teleport. */
export function readMove(from: BitReader, motion: Motion): boolean {
  let ones = 0;
  while (ones < 3 && from.flag()) ones++;
  if (ones === 3) return readLongMove(from, motion);
  if (ones === 2) return false;
  if (ones === 1) {
    for (let axis = 0; axis < 3; axis++) triple[axis] = unzigzag(from.bits(3));
  } else {
    const code = from.bits(5);
    triple[0] = code % 3 - 1;
    triple[1] = Math.floor(code / 3) % 3 - 1;
    triple[2] = Math.floor(code / 9) - 1;
  }
  correct(motion, GRAINS);
  return false;
}

function readLongMove(from: BitReader, motion: Motion): boolean {
  const move: Move = Move.Nudge + from.bits(2);
  if (move >= Move.Place) {
    readTriple(from, motion.fill(0), 0);
    return move === Move.Jump;
  }
  readTriple(from, triple, 0);
  correct(motion, move === Move.Nudge ? GRAINS : 1);
  if (move === Move.Steer) {
    readTriple(from, triple, 0);
    for (let axis = 0; axis < 3; axis++) motion[3 + axis] += triple[axis];
  }
  return false;
}

/** Writes the whole reckoning, for a viewer who has not been following it. */
export function writeMotion(out: BitWriter, motion: Motion): void {
  writeTriple(out, motion, 0);
  writeTriple(out, motion, 3);
}

/** Reads what {@link writeMotion} wrote. */
export function readMotion(from: BitReader, motion: Motion): void {
  readTriple(from, motion, 0);
  readTriple(from, motion, 3);
}

function correct(motion: Motion, unit: number): void {
  for (let axis = 0; axis < 3; axis++) {
    motion[axis] += triple[axis] * unit;
    motion[3 + axis] += triple[axis] * unit;
  }
}

function writeTriple(out: BitWriter, values: readonly number[], at: number): void {
  const x = zigzag(values[at]), y = zigzag(values[at + 1]), z = zigzag(values[at + 2]);
  const width = bitLength(Math.max(x, y, z));
  if (width < 15) {
    out.bits(width | x << 4, 4 + width);
    return out.bits(y | z << width, 2 * width);
  }
  out.bits(15 | width << 4, 10);
  out.wide(x, width);
  out.wide(y, width);
  out.wide(z, width);
}

function readTriple(from: BitReader, values: number[], at: number): void {
  let width = from.bits(4);
  if (width === 15) width = from.bits(6);
  for (let axis = 0; axis < 3; axis++) values[at + axis] = unzigzag(from.wide(width));
}
