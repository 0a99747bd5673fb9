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
import { bitLength, type BitReader, type BitWriter, unzigzag, zigzag } from "../bits.ts";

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

/** The shared position (0 to 2) and velocity (3 to 5). */
export type Motion = number[];

/**
 * A server keeps all of a room's motions in one array, each at the start of a **track**. After it
 * come the true position (6 to 8) and velocity (9 to 11), and whether that velocity was steady (12).
 */
export const TRACK_LENGTH = 13;

/** Coordinates saturate here, so that every sum and difference below stays exact. */
const GRAINS_MAX = 2 ** 48;
/** A change of velocity, in grains, that is small enough for a `steer` to outlast its cost. */
const STEADY_GRAINS = 3;
/** Scratch. It is the same kind of array as a motion, so that code for both sees one shape. */
const triple = createMotion();

/** A motion at rest at the origin. */
export function createMotion(): Motion {
  // The fraction makes the engine store unboxed doubles from the start.
  const motion = [0.5, 0, 0, 0, 0, 0];
  motion[0] = 0;
  return motion;
}

/** Server: starts a track, at rest where the entity is. */
export function startTrack(
  tracks: number[],
  at: number,
  cells: Float64Array,
  base: number,
  scale: number,
): void {
  for (let axis = 0; axis < 3; axis++) tracks[at + 6 + axis] = grainsOf(cells[base + axis], scale);
  place(tracks, at);
}

/** Server: notes where an entity truly is, advances its reckoning, and says if that still holds. */
export function trackMotion(
  tracks: number[],
  at: number,
  cells: Float64Array,
  base: number,
  scale: number,
): Move {
  const x = grainsOf(cells[base], scale), y = grainsOf(cells[base + 1], scale);
  return trackTo(tracks, at, x, y, grainsOf(cells[base + 2], scale));
}

/** As {@link trackMotion}, for a second track of an entity that `leader` has just followed. */
export function followTrack(
  tracks: number[],
  at: number,
  leader: readonly number[],
  from: number,
): Move {
  return trackTo(tracks, at, leader[from + 6], leader[from + 7], leader[from + 8]);
}

/** As {@link startTrack}, where `leader` has the entity now. */
export function forkTrack(
  tracks: number[],
  at: number,
  leader: readonly number[],
  from: number,
): void {
  put(tracks, at + 6, leader[from + 6], leader[from + 7], leader[from + 8]);
  place(tracks, at);
}

/** Whether two tracks will write the same records from here on. */
export function isSameTrack(
  tracks: readonly number[],
  at: number,
  others: readonly number[],
  from: number,
): boolean {
  for (let i = 0; i < TRACK_LENGTH; i++) if (tracks[at + i] !== others[from + i]) return false;
  return true;
}

function trackTo(tracks: number[], at: number, x: number, y: number, z: number): Move {
  // Spelled out by axis, with every load before any store: a quarter quicker than a loop.
  const vx = x - tracks[at + 6], vy = y - tracks[at + 7], vz = z - tracks[at + 8];
  const guessX = tracks[at] + tracks[at + 3];
  const guessY = tracks[at + 1] + tracks[at + 4];
  const guessZ = tracks[at + 2] + tracks[at + 5];
  const holds = isWithin(GRAINS / 2, x - guessX, y - guessY, z - guessZ);
  const steady = isWithin(
    STEADY_GRAINS,
    vx - tracks[at + 9],
    vy - tracks[at + 10],
    vz - tracks[at + 11],
  );
  // One sharp change after a steady stretch is most likely a turn onto another straight.
  const straight = steady || tracks[at + 12] === 1;
  put(tracks, at, guessX, guessY, guessZ);
  put(tracks, at + 6, x, y, z);
  put(tracks, at + 9, vx, vy, vz);
  tracks[at + 12] = steady ? 1 : 0;
  return holds ? Move.None : straight ? Move.Steer : Move.Nudge;
}

function grainsOf(coordinate: number, scale: number): number {
  const grains = coordinate * scale;
  return Math.abs(grains) > GRAINS_MAX ? Math.sign(grains) * GRAINS_MAX : grains;
}

function put(tracks: number[], at: number, x: number, y: number, z: number): void {
  tracks[at] = x;
  tracks[at + 1] = y;
  tracks[at + 2] = z;
}

/** Puts the reckoning at rest where the entity was last seen. */
function place(tracks: number[], at: number): void {
  for (let i = at; i < at + 3; i++) {
    tracks[i] = Math.round(tracks[i + 6]) + 0;
    tracks[i + 3] = tracks[i + 9] = 0;
  }
  tracks[at + 12] = 1;
}

/** Server: corrects the reckoning, and writes the record that does the same on a client. */
export function writeMove(out: BitWriter, tracks: number[], at: number, move: Move): void {
  if (move === Move.None) return out.bits(0b011, 3);
  if (move === Move.Nudge) return writeNudge(out, tracks, at);
  out.bits(0b111 | move - Move.Nudge << 3, 5);
  if (move !== Move.Steer) {
    place(tracks, at);
    return writeTriple(out, tracks, at);
  }
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    triple[axis] = Math.round(tracks[i + 6] - tracks[i]);
  }
  writeTriple(out, triple, 0);
  correct(tracks, at, 1);
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    tracks[i + 3] += triple[axis] = Math.round(tracks[i + 9] - tracks[i + 3]);
  }
  writeTriple(out, triple, 0);
}

function writeNudge(out: BitWriter, tracks: number[], at: number): void {
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    triple[axis] = Math.floor((tracks[i + 6] - tracks[i]) / GRAINS + 0.5);
  }
  correct(tracks, at, GRAINS);
  const x = triple[0], y = triple[1], z = triple[2];
  if (isWithin(1, x, y, z)) out.bits(x + 3 * y + 9 * z + 13 << 1, 6);
  else if (isWithin(3, x, y, z)) {
    out.bits(0b01 | zigzag(x) << 2 | zigzag(y) << 5 | zigzag(z) << 8, 11);
  } else {
    out.bits(0b111, 5);
    writeTriple(out, triple, 0);
  }
}

function isWithin(size: number, x: number, y: number, z: number): boolean {
  return Math.abs(x) <= size && Math.abs(y) <= size && Math.abs(z) <= size;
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
  correct(motion, 0, GRAINS);
  return false;
}

function readLongMove(from: BitReader, motion: Motion): boolean {
  const move: Move = Move.Nudge + from.bits(2);
  if (move >= Move.Place) {
    readTriple(from, motion.fill(0), 0);
    return move === Move.Jump;
  }
  readTriple(from, triple, 0);
  correct(motion, 0, move === Move.Nudge ? GRAINS : 1);
  if (move === Move.Steer) {
    readTriple(from, triple, 0);
    for (let axis = 0; axis < 3; axis++) motion[3 + axis] += triple[axis];
  }
  return false;
}

/** Writes the whole reckoning, for a viewer who has not been following it. */
export function writeMotion(out: BitWriter, tracks: readonly number[], at: number): void {
  writeTriple(out, tracks, at);
  writeTriple(out, tracks, at + 3);
}

/** Reads what {@link writeMotion} wrote. */
export function readMotion(from: BitReader, motion: Motion): void {
  readTriple(from, motion, 0);
  readTriple(from, motion, 3);
}

function correct(motions: number[], at: number, unit: number): void {
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    motions[i] += triple[axis] * unit;
    motions[i + 3] += triple[axis] * unit;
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
