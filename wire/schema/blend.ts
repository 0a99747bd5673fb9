import { atan2, sine } from "../exact_math.ts";
import type { Quat } from "./fields.ts";
import type { Column } from "./layout.ts";
import type { Scalar } from "./scalar.ts";

const TAU = 2 * Math.PI;

/** `to - from` for a field, which for an angle is the short way round. */
export function difference(scalar: Scalar, from: number, to: number): number {
  const change = to - from;
  return scalar.circular ? change - TAU * Math.round(change / TAU) : change;
}

/** A cell part of the way from one value to the next, or beyond it for a `fraction` over 1. */
export function blendCell(scalar: Scalar, from: number, to: number, fraction: number): number {
  if (scalar.discrete) return fraction < 1 ? from : to;
  const cell = from + difference(scalar, from, to) * fraction;
  if (scalar.circular) return difference(scalar, 0, cell);
  return cell < scalar.min ? scalar.min : cell > scalar.max ? scalar.max : cell;
}

/** As {@link blendCell}, for the value of any field. */
export function blendValue(column: Column, from: unknown, to: unknown, fraction: number): unknown {
  if (column.scalar && !column.scalar.discrete) {
    return blendCell(column.scalar, from as number, to as number, fraction);
  }
  if (column.rotation) return slerp(from as Quat, to as Quat, fraction);
  return fraction < 1 ? from : to;
}

/** Turns at a steady rate from one rotation to another, the short way. */
export function slerp(a: Quat, b: Quat, fraction: number): Quat {
  if (a === b) return a;
  const dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  const sin = Math.sqrt(Math.max(0, 1 - dot * dot));
  const angle = atan2(sin, Math.abs(dot));
  const weight = (share: number): number => sin < 1e-6 ? share : sine(share * angle, 0) / sin;
  const p = weight(1 - fraction);
  const q = dot < 0 ? -weight(fraction) : weight(fraction);
  return { x: p * a.x + q * b.x, y: p * a.y + q * b.y, z: p * a.z + q * b.z, w: p * a.w + q * b.w };
}

/** `b` turned by another rotation, in the world's frame. */
export function turned(b: Quat, { x, y, z, w }: Quat): Quat {
  return {
    x: w * b.x + x * b.w + y * b.z - z * b.y,
    y: w * b.y + y * b.w + z * b.x - x * b.z,
    z: w * b.z + z * b.w + x * b.y - y * b.x,
    w: w * b.w - x * b.x - y * b.y - z * b.z,
  };
}
