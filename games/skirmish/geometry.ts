/**
 * Sight, shots and walking among walls. The rules, the bots and the page all ask here, so the fog
 * that a player sees is the very test that the server applies.
 *
 * @module
 */
import { exact } from "tickwire";
import { CELL_M, columnAt, COLUMNS, type Level, type Point, rowAt, ROWS } from "./level.ts";

/** A fighter's radius, against walls. */
export const BODY_M = 0.5;
/** A fighter's radius, against shots: a little generous, as players expect. */
export const TARGET_M = 0.6;
/** How far a fighter sees, and shoots. */
export const SIGHT_M = 15;

/** How far apart two points are. */
export const distance = (a: Point, b: Point): number => exact.hypot(b.x - a.x, b.z - a.z);
/** The aim that points from one place at another. */
export const bearing = (from: Point, to: Point): number =>
  exact.atan2(to.z - from.z, to.x - from.x);

const isWall = (level: Level, column: number, row: number): boolean =>
  level.solid[row * COLUMNS + column] !== false;
const westOf = (column: number): number => (column - COLUMNS / 2) * CELL_M;
const northOf = (row: number): number => (row - ROWS / 2) * CELL_M;

/** How far a ray with the unit direction (`dx`, `dz`) goes before a wall, up to `limitM`. */
export function reach(level: Level, from: Point, dx: number, dz: number, limitM: number): number {
  let column = columnAt(from.x);
  let row = rowAt(from.z);
  let toColumnM = dx === 0 ? Infinity : (westOf(dx > 0 ? column + 1 : column) - from.x) / dx;
  let toRowM = dz === 0 ? Infinity : (northOf(dz > 0 ? row + 1 : row) - from.z) / dz;
  let goneM = 0;
  while (goneM < limitM && !isWall(level, column, row)) {
    if (toColumnM < toRowM) {
      goneM = toColumnM;
      toColumnM += CELL_M / Math.abs(dx);
      column += Math.sign(dx);
    } else {
      goneM = toRowM;
      toRowM += CELL_M / Math.abs(dz);
      row += Math.sign(dz);
    }
  }
  return Math.min(goneM, limitM);
}

/** Whether two points are in sight of each other. It holds both ways, so nobody watches unseen. */
export function canSee(level: Level, from: Point, to: Point): boolean {
  const gapM = distance(from, to);
  if (gapM > SIGHT_M) return false;
  return reach(level, from, (to.x - from.x) / gapM, (to.z - from.z) / gapM, gapM) === gapM;
}

/** Follows a shot to the first of `targets` in its way, or else to a wall or the end of its range. */
export function trace<Target extends Point>(
  level: Level,
  from: Point,
  aim: number,
  targets: readonly Target[],
): { lengthM: number; target?: Target } {
  const [dx, dz] = [exact.cos(aim), exact.sin(aim)];
  let lengthM = reach(level, from, dx, dz, SIGHT_M);
  let target: Target | undefined;
  for (const other of targets) {
    const aheadM = (other.x - from.x) * dx + (other.z - from.z) * dz;
    const asideM = (other.x - from.x) * dz - (other.z - from.z) * dx;
    if (aheadM < 0 || Math.abs(asideM) > TARGET_M) continue;
    const entryM = Math.max(0, aheadM - Math.sqrt(TARGET_M * TARGET_M - asideM * asideM));
    if (entryM < lengthM) [lengthM, target] = [entryM, other];
  }
  return { lengthM, target };
}

/** Where a fighter ends up after a step shorter than its radius, sliding along any wall it meets. */
export function slide(level: Level, from: Point, dx: number, dz: number): Point {
  let [x, z] = [from.x + dx, from.z + dz];
  const [column, row] = [columnAt(x), rowAt(z)];
  const besideColumn = x - westOf(column) < CELL_M / 2 ? column - 1 : column + 1;
  const besideRow = z - northOf(row) < CELL_M / 2 ? row - 1 : row + 1;
  // The diagonal cell comes last, or the seam between two cells of one wall would act as a corner.
  for (const [c, r] of [[besideColumn, row], [column, besideRow], [besideColumn, besideRow]]) {
    if (!isWall(level, c, r)) continue;
    const outX = x - Math.min(Math.max(x, westOf(c)), westOf(c + 1));
    const outZ = z - Math.min(Math.max(z, northOf(r)), northOf(r + 1));
    const gapM = exact.hypot(outX, outZ);
    if (gapM >= BODY_M || gapM === 0) continue;
    x += outX * (BODY_M / gapM - 1);
    z += outZ * (BODY_M / gapM - 1);
  }
  // Being pushed round a corner can lengthen a step, which would beat the top speed.
  const stretch = distance(from, { x, z }) / exact.hypot(dx, dz);
  if (!(stretch > 1)) return { x, z };
  return { x: from.x + (x - from.x) / stretch, z: from.z + (z - from.z) / stretch };
}
