/**
 * The server's side of dead reckoning. A **track** is a motion (wire/encoding/motion.ts) with the truth
 * beside it, from which the cheapest record that mends it is chosen.
 *
 * @module
 */
import type { BitWriter } from "../../../wire/bits.ts";
import {
  advance,
  type Channel,
  createMotions,
  CURVING,
  GRAINS,
  halt,
  hop,
  lengthOf,
  multiply,
  nudge,
  QUAT,
  roundQuat,
  STEADY,
  steer,
  straighten,
  TRUE_QUAT,
  TRUE_VELOCITY,
  TRUTH,
  VELOCITY,
} from "../../../wire/encoding/motion.ts";
import {
  Move,
  writeLongMove,
  writeNudge,
  writeTriple,
} from "../../../wire/encoding/motion_records.ts";
import type { Quat } from "../../../wire/schema/fields.ts";
import type { Row } from "../../../wire/schema/row.ts";

/** Coordinates saturate here, so that every sum and difference stays exact. */
const GRAINS_MAX = 2 ** 48;
/** By revision: the most that a velocity may change, in grains, for a `steer` to outlast its cost. */
const STEADY_GRAINS = [NaN, 3, 1 / 32];
/** In revision 2, a smaller change after a steady stretch is more likely the start of a curve than a turn. */
const TURN_GRAINS = 128;

const first = createMotions(3), second = createMotions(3), turned = createMotions(4);
/** The true velocity for {@link judge}, which is too long to inline. As arguments, each number would be allocated. */
const velocity = new Float64Array(3);

/** The tracks of many entities in one array, so that a broadcast can stream through them. */
export class TrackPool {
  readonly numbers: number[] = [];
  /** By length. */
  readonly #free = new Map<number, number[]>();

  /** Gives where `length` numbers start. */
  take(length: number): number {
    const at = this.#free.get(length)?.pop() ?? this.numbers.length;
    while (this.numbers.length < at + length) this.numbers.push(NaN);
    return at;
  }

  release(at: number, length: number): void {
    if (!this.#free.has(length)) this.#free.set(length, []);
    this.#free.get(length)!.push(at);
  }
}

/** Starts a track at rest where the entity is, with nothing in it of where that has been. */
export function startTrack(
  tracks: number[],
  at: number,
  channel: Channel,
  { cells, base, boxes }: Row,
): void {
  const { type, scale, column: { offset, scalar } } = channel;
  tracks.fill(0, at, at + channel.length);
  tracks[at + STEADY] = 1;
  if (type === "rotation") {
    putQuat(tracks, at + TRUE_QUAT, boxes[offset] as Quat);
    putQuat(tracks, at + QUAT, boxes[offset] as Quat);
    roundQuat(tracks, at + QUAT);
  } else if (type === "angle") {
    tracks[at] = scalar!.toCode(cells[base + offset]) * GRAINS;
    tracks[at + TRUTH] = tracks[at] +
      withinTurn(angleGrains(cells[base + offset], channel) - tracks[at], channel);
  } else {
    for (let axis = 0; axis < 3; axis++) {
      tracks[at + TRUTH + axis] = grainsOf(cells[base + axis], scale);
    }
    place(tracks, at);
  }
}

/** Advances a position's track, notes where the entity truly is, and says what the track needs. */
export function trackPosition(
  tracks: number[],
  at: number,
  channel: Channel,
  cells: Float64Array,
  base: number,
): Move {
  const { scale } = channel;
  setTruth(
    tracks,
    at,
    grainsOf(cells[base], scale),
    grainsOf(cells[base + 1], scale),
    grainsOf(cells[base + 2], scale),
  );
  advance(tracks, at, channel);
  return judge(tracks, at, channel);
}

/** As {@link trackPosition}, for a second track of an entity that the one at `from` in `leaders` has just followed. */
export function followPosition(
  tracks: number[],
  at: number,
  channel: Channel,
  leaders: readonly number[],
  from: number,
): Move {
  setTruth(tracks, at, leaders[from + TRUTH], leaders[from + TRUTH + 1], leaders[from + TRUTH + 2]);
  advance(tracks, at, channel);
  return judge(tracks, at, channel);
}

/** As {@link trackPosition}, for an angle or a rotation. */
export function trackField(
  tracks: number[],
  at: number,
  channel: Channel,
  { cells, base, boxes }: Row,
): Move {
  const moved = advance(tracks, at, channel);
  if (channel.type === "angle") {
    const grains = angleGrains(cells[base + channel.column.offset], channel);
    setVelocity(withinTurn(grains - tracks[at + TRUTH], channel), 0, 0);
    tracks[at + TRUTH] = grains;
    measureError(tracks, at, channel);
    return judge(tracks, at, channel);
  }
  const quat = boxes[channel.column.offset] as Quat, i = at + TRUE_QUAT;
  if (
    quat.x === tracks[i] && quat.y === tracks[i + 1] && quat.z === tracks[i + 2] &&
    quat.w === tracks[i + 3]
  ) {
    if (moved) measureError(tracks, at, channel);
    setVelocity(0, 0, 0);
    return judge(tracks, at, channel);
  }
  turnFrom(tracks, i, quat.x, quat.y, quat.z, quat.w, channel, second, 0);
  putQuat(tracks, i, quat);
  measureError(tracks, at, channel);
  setVelocity(second[0], second[1], second[2]);
  return judge(tracks, at, channel);
}

/** Whether two entities' tracks will write the same records from here on. */
export function areSameTracks(
  tracks: readonly number[],
  at: number,
  others: readonly number[],
  from: number,
  length: number,
): boolean {
  for (let i = 0; i < length; i++) if (tracks[at + i] !== others[from + i]) return false;
  return true;
}

/** Corrects a track, and writes the record that does the same on a client. */
export function writeMove(
  out: BitWriter,
  tracks: number[],
  at: number,
  channel: Channel,
  move: Move,
): void {
  if (move === Move.Nudge) {
    writeNudge(out, channel, stepsOff(tracks, at));
    nudge(tracks, at, channel, first);
  } else if (move === Move.Steer) {
    writeLongMove(out, move);
    straighten(tracks, at);
    for (let axis = 0, i = at; axis < 3; axis++, i++) {
      first[axis] = Math.round(tracks[i + TRUTH] - tracks[i]);
      second[axis] = Math.round(tracks[i + TRUE_VELOCITY] - (tracks[i + VELOCITY] + first[axis]));
    }
    writeTriple(out, channel, first, 0);
    writeTriple(out, channel, second, 0);
    steer(tracks, at, channel, first, second);
  } else if (move === Move.Stop && channel.revision > 1) {
    writeLongMove(out, move);
    halt(tracks, at, channel);
    measureError(tracks, at, channel);
    writeTriple(out, channel, stepsOff(tracks, at), 0);
    hop(tracks, at, channel, first);
  } else {
    writeLongMove(out, move);
    place(tracks, at);
    writeTriple(out, channel, tracks, at);
  }
  if (channel.type !== "position") measureError(tracks, at, channel);
}

/** Notes where a position truly is, and so its `velocity`. */
function setTruth(tracks: number[], at: number, x: number, y: number, z: number): void {
  // Spelled out by axis: a quarter quicker than a loop.
  const i = at + TRUTH;
  velocity[0] = x - tracks[i];
  velocity[1] = y - tracks[i + 1];
  velocity[2] = z - tracks[i + 2];
  tracks[i] = x;
  tracks[i + 1] = y;
  tracks[i + 2] = z;
}

function setVelocity(x: number, y: number, z: number): void {
  velocity[0] = x;
  velocity[1] = y;
  velocity[2] = z;
}

/** Takes the `velocity` of a track whose truth is up to date, and chooses its record. */
function judge(tracks: number[], at: number, channel: Channel): Move {
  const vx = velocity[0], vy = velocity[1], vz = velocity[2];
  const i = at + TRUE_VELOCITY;
  const ax = vx - tracks[i], ay = vy - tracks[i + 1], az = vz - tracks[i + 2];
  const x = tracks[at + TRUTH] - tracks[at],
    y = tracks[at + TRUTH + 1] - tracks[at + 1],
    z = tracks[at + TRUTH + 2] - tracks[at + 2];
  const steady = isWithin(STEADY_GRAINS[channel.revision], ax, ay, az),
    wasSteady = tracks[at + STEADY] === 1;
  put(tracks, i, vx, vy, vz);
  tracks[at + STEADY] = steady ? 1 : 0;
  if (isWithin(GRAINS / 2, x, y, z)) return Move.None;
  // One sharp change after a steady stretch is most likely a turn onto another straight.
  if (channel.revision === 1) return steady || wasSteady ? Move.Steer : Move.Nudge;
  if (vx === 0 && vy === 0 && vz === 0) return Move.Stop;
  if (steady) return Move.Steer;
  // What an angle or a rotation does at such a moment is to snap to another, and stay.
  if (wasSteady && !isWithin(TURN_GRAINS, ax, ay, az)) {
    return channel.type === "position" ? Move.Steer : Move.Stop;
  }
  // Jitter: standing still would have been a far better guess.
  const size = Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
  return size > 1.5 * GRAINS && isWithin(size / 2, vx, vy, vz) || size > GRAINS_MAX
    ? Move.Stop
    : Move.Nudge;
}

/** Sets the truth of an angle or a rotation so that, as for a position, it is the motion plus its error. */
function measureError(tracks: number[], at: number, channel: Channel): void {
  if (channel.type === "angle") {
    tracks[at + TRUTH] = tracks[at] + withinTurn(tracks[at + TRUTH] - tracks[at], channel);
  }
  if (channel.type !== "rotation") return;
  const i = at + TRUE_QUAT;
  turnFrom(
    tracks,
    at + QUAT,
    tracks[i],
    tracks[i + 1],
    tracks[i + 2],
    tracks[i + 3],
    channel,
    tracks,
    at + TRUTH,
  );
}

/** Puts in `into` the shortest turn, in grains, from the quaternion at `from` to another. */
function turnFrom(
  quats: readonly number[],
  from: number,
  x: number,
  y: number,
  z: number,
  w: number,
  { scale }: Channel,
  into: number[],
  at: number,
): void {
  put(turned, 0, -quats[from], -quats[from + 1], -quats[from + 2]);
  turned[3] = quats[from + 3];
  multiply(turned, 0, x, y, z, w);
  const factor = scale / (turned[3] + (turned[3] < 0 ? -1 : 1) * lengthOf(turned, 0));
  put(into, at, turned[0] * factor, turned[1] * factor, turned[2] * factor);
}

/** How many whole steps a track is off. It is in `first`. */
function stepsOff(tracks: readonly number[], at: number): number[] {
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    first[axis] = Math.floor((tracks[i + TRUTH] - tracks[i]) / GRAINS + 0.5);
  }
  return first;
}

/** Puts a position's motion at rest where the entity was last seen. */
function place(tracks: number[], at: number): void {
  for (let i = at; i < at + 3; i++) {
    tracks[i] = Math.round(tracks[i + TRUTH]) + 0;
    tracks[i + VELOCITY] = tracks[i + TRUE_VELOCITY] = 0;
  }
  tracks[at + STEADY] = 1;
  tracks.fill(0, at + CURVING, at + QUAT);
}

function grainsOf(coordinate: number, scale: number): number {
  const grains = coordinate * scale;
  return Math.abs(grains) > GRAINS_MAX ? Math.sign(grains) * GRAINS_MAX : grains;
}

function angleGrains(radians: number, { scale }: Channel): number {
  // A remainder of doubles is slow, and most angles need none.
  return (Math.abs(radians) < 2 * Math.PI ? radians : radians % (2 * Math.PI)) * scale;
}

function withinTurn(grains: number, { period }: Channel): number {
  return grains - Math.round(grains / period) * period;
}

function isWithin(size: number, x: number, y: number, z: number): boolean {
  return Math.abs(x) <= size && Math.abs(y) <= size && Math.abs(z) <= size;
}

function put(numbers: number[], at: number, x: number, y: number, z: number): void {
  numbers[at] = x;
  numbers[at + 1] = y;
  numbers[at + 2] = z;
}

function putQuat(numbers: number[], at: number, { x, y, z, w }: Quat): void {
  put(numbers, at, x, y, z);
  numbers[at + 3] = w;
}
