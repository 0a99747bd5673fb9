/**
 * Dead reckoning: what both sides keep of a position, an angle or a rotation, and what each record does to it.
 *
 * Both advance a **motion** on every broadcast, in **grains** (1/32 of the field's precision). The server
 * says something only when that would be off by over half the precision. Rest, a straight line and a
 * steady spin therefore cost no bits at all.
 *
 * A curve is followed by **nudges** of whole steps. From revision 2, each also trains a velocity and an
 * acceleration, as in an alpha-beta-gamma filter whose gains fall with the time since that axis last needed
 * one. So a gentle curve is soon guessed for many broadcasts, and a sharp one adapts at once.
 *
 * Only `+ - * /` and square roots are used, which every engine rounds alike.
 *
 * @module
 */
import type { Column, KindLayout } from "../schema/layout.ts";
import { QUAT_PART_SCALE } from "../schema/quat.ts";
import type { Quat } from "../schema/fields.ts";

/** Grains to one step of a field's precision. */
export const GRAINS = 32;
/** A trained velocity or acceleration is a whole number of these parts of a grain. */
export const FRACTIONS = 256;
/** A rotation's quaternion is kept as whole numbers, to this length. */
export const QUAT_LENGTH = 2 ** 20;
/** An angle of fewer bits is a choice among a few directions, and is sent as it is. */
const RECKONED_ANGLE_BITS = 9;
/** A larger nudge is a bump rather than a curve. */
const CURVE_STEPS_MAX = 3;
const SINCE_MAX = 255;

/**
 * Where the parts of a motion are in its array, after its position, each with one number for each axis. The server's own are
 * among them, in the order that a broadcast reads them, since it waits on memory more than it computes.
 */
export const VELOCITY = 3;
export const TRUTH = 6;
export const TRUE_VELOCITY = 9;
export const STEADY = 12;
/** `CURVING` is 1 if any of the next six is not zero. `SINCE` counts from an axis's last nudge, or is 0. */
export const CURVING = 13;
export const ACCELERATION = 14;
export const SINCE = 17;
/** A rotation's position is a turn that has yet to be applied to its `QUAT`. */
export const QUAT = 20;
export const TRUE_QUAT = 24;

/** One reckoned value of a kind of entity. */
export interface Channel {
  readonly type: "position" | "angle" | "rotation";
  readonly revision: number;
  /** How many axes are sent. The rest stay zero. */
  readonly axes: number;
  /** Grains to one unit of the value. */
  readonly scale: number;
  /** For an angle: the grains in a turn. */
  readonly period: number;
  /** For a position, its x. */
  readonly column: Column;
  /** Where its motion starts among its entity's, and how many numbers that has. */
  readonly offset: number;
  readonly length: number;
}

/** How one revision of the compact format sends a kind's public fields. */
export interface KindEncoding {
  /** The position first, or none if the kind has no position. */
  readonly channels: readonly Channel[];
  /** The numbers in all their motions. */
  readonly length: number;
  /** The public fields that are not reckoned. */
  readonly columns: readonly Column[];
  /** Whether a record can leave some channel out. */
  readonly sparse: boolean;
}

export function encodingOf(kind: KindLayout, revision: number, tickRate: number): KindEncoding {
  const channels: Channel[] = [];
  let length = 0;
  const add = (
    type: Channel["type"],
    column: Column,
    axes: number,
    scale: number,
    period = 0,
  ): void => {
    channels.push({
      type,
      revision,
      axes,
      scale,
      period,
      column,
      offset: length,
      length: type === "rotation" ? TRUE_QUAT + 4 : QUAT,
    });
    length += channels.at(-1)!.length;
  };
  if (kind.placed) {
    add("position", kind.columns[0], revision > 1 ? kind.axes : 3, GRAINS / kind.precision);
  }
  for (const column of kind.placed && revision > 1 && tickRate > 0 ? kind.publicColumns : []) {
    const spec = column.scalar?.spec;
    // A small turn's parameters are half of its quaternion's parts.
    if (column.rotation) add("rotation", column, 3, 2 * GRAINS * QUAT_PART_SCALE);
    else if (spec?.type === "angle" && spec.bits >= RECKONED_ANGLE_BITS) {
      add("angle", column, 1, GRAINS * column.scalar!.scale, GRAINS << spec.bits);
    }
  }
  const columns = kind.publicColumns.filter((column) =>
    !channels.some((it) => it.column === column)
  );
  return { channels, length, columns, sparse: channels.length > 1 || columns.length > 0 };
}

/** Zeros, for motions at rest at the origin. */
export function createMotions(length: number): number[] {
  // The fraction makes the engine store unboxed doubles from the start.
  return Array.from({ length }, () => 0.5).fill(0);
}

/** Advances a motion by one broadcast. Says whether it moved. */
export function advance(motions: number[], at: number, channel: Channel): boolean {
  if (motions[at + CURVING] !== 0) accelerate(motions, at);
  const x = motions[at + VELOCITY], y = motions[at + VELOCITY + 1], z = motions[at + VELOCITY + 2];
  if (x === 0 && y === 0 && z === 0) return false;
  motions[at] += x;
  motions[at + 1] += y;
  motions[at + 2] += z;
  if (channel.type !== "position") normalise(motions, at, channel);
  return true;
}

function accelerate(motions: number[], at: number): void {
  for (let i = at; i < at + 3; i++) {
    motions[i + VELOCITY] += motions[i + ACCELERATION];
    if (motions[i + SINCE] > 0 && motions[i + SINCE] < SINCE_MAX) motions[i + SINCE]++;
  }
}

/** Corrects a motion by whole `steps`. */
export function nudge(
  motions: number[],
  at: number,
  channel: Channel,
  steps: readonly number[],
): void {
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    if (steps[axis] === 0) continue;
    const error = steps[axis] * GRAINS;
    motions[i] += error;
    if (channel.revision === 1) {
      motions[i + VELOCITY] += error;
      continue;
    }
    const since = motions[i + SINCE] || 2, acceleration = motions[i + ACCELERATION];
    const isBump = Math.abs(steps[axis]) > CURVE_STEPS_MAX;
    motions[i + VELOCITY] += isBump ? error : toFraction(error / since);
    motions[i + ACCELERATION] = toFraction(
      isBump ? acceleration / 4 : acceleration * 0.875 + error / (since * since),
    );
    motions[i + SINCE] = motions[at + CURVING] = 1;
  }
  if (channel.type !== "position") normalise(motions, at, channel);
}

/** Leaves a motion in whole grains, and on a straight line. */
export function straighten(motions: number[], at: number): void {
  if (motions[at + CURVING] === 0) return;
  for (let i = at; i < at + TRUTH; i++) motions[i] = Math.round(motions[i]) + 0;
  motions.fill(0, at + CURVING, at + QUAT);
}

/** After {@link straighten}: adds `both` to position and velocity, and `turn` to the velocity. */
export function steer(
  motions: number[],
  at: number,
  channel: Channel,
  both: readonly number[],
  turn: readonly number[],
): void {
  for (let axis = 0, i = at; axis < 3; axis++, i++) {
    motions[i] += both[axis];
    motions[i + VELOCITY] += both[axis] + turn[axis];
  }
  normalise(motions, at, channel);
}

/** Takes back the last advance, and stops at the nearest whole step. */
export function halt(motions: number[], at: number, channel: Channel): void {
  for (let i = at; i < at + 3; i++) {
    const before = motions[i] - motions[i + VELOCITY];
    motions[i] = channel.type === "rotation" ? before : Math.round(before / GRAINS) * GRAINS + 0;
    motions[i + VELOCITY] = 0;
  }
  motions.fill(0, at + CURVING, at + QUAT);
  normalise(motions, at, channel);
}

/** After {@link halt}: moves by whole `steps`. */
export function hop(
  motions: number[],
  at: number,
  channel: Channel,
  steps: readonly number[],
): void {
  for (let axis = 0; axis < 3; axis++) motions[at + axis] += steps[axis] * GRAINS;
  normalise(motions, at, channel);
}

/**
 * Brings an angle back within one turn, or applies a rotation's turn. A turn is given by its modified Rodrigues
 * parameters, the axis times tan(angle / 4), because those become a quaternion with no sine or cosine.
 */
function normalise(motions: number[], at: number, { type, period, scale }: Channel): void {
  if (type === "angle") motions[at] -= Math.floor(motions[at] / period) * period;
  if (type !== "rotation") return;
  const x = motions[at] / scale, y = motions[at + 1] / scale, z = motions[at + 2] / scale;
  motions[at] = motions[at + 1] = motions[at + 2] = 0;
  if (x === 0 && y === 0 && z === 0) return;
  multiply(motions, at + QUAT, 2 * x, 2 * y, 2 * z, 1 - (x * x + y * y + z * z));
  roundQuat(motions, at + QUAT);
}

/** Turns the quaternion at `at` by another, in the world's frame. */
export function multiply(
  quats: number[],
  at: number,
  x: number,
  y: number,
  z: number,
  w: number,
): void {
  const a = quats[at], b = quats[at + 1], c = quats[at + 2], d = quats[at + 3];
  quats[at] = w * a + x * d + y * c - z * b;
  quats[at + 1] = w * b + y * d + z * a - x * c;
  quats[at + 2] = w * c + z * d + x * b - y * a;
  quats[at + 3] = w * d - x * a - y * b - z * c;
}

export function lengthOf(quats: readonly number[], at: number): number {
  const a = quats[at], b = quats[at + 1], c = quats[at + 2], d = quats[at + 3];
  return Math.sqrt(a * a + b * b + c * c + d * d);
}

export function roundQuat(quats: number[], at: number): void {
  const scale = QUAT_LENGTH / lengthOf(quats, at);
  for (let i = at; i < at + 4; i++) quats[i] = Math.round(quats[i] * scale) + 0;
}

/** A rotation's motion as a field's value. Its largest part is positive, as in the other encodings. */
export function quatOf(motions: readonly number[], at: number): Quat {
  const i = at + QUAT;
  let largest = 0;
  for (let part = i; part < i + 4; part++) {
    if (Math.abs(motions[part]) > Math.abs(largest)) largest = motions[part];
  }
  const length = Math.sign(largest) * lengthOf(motions, i);
  return Object.freeze({
    x: motions[i] / length + 0,
    y: motions[i + 1] / length + 0,
    z: motions[i + 2] / length + 0,
    w: motions[i + 3] / length + 0,
  });
}

function toFraction(grains: number): number {
  return Math.round(grains * FRACTIONS) / FRACTIONS + 0;
}
