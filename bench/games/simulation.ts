/**
 * The one simulation that both servers run, and that steers the clients' input too. Its randomness
 * is a hash of who and when, so both sides move their entities along the very same paths.
 *
 * @module
 */
import type { Workload } from "../workloads.ts";

export const SPEED_M_PER_S = 6;
export const PRECISION_M = 0.01;
const HEIGHT_M = 20;

export interface Point {
  x: number;
  y: number;
  z: number;
}

/** Something that picks a new heading about once a second. */
export interface Walker extends Point {
  /** Its heading, as a unit vector. */
  dx: number;
  dy: number;
  dz: number;
  /** On a curve, what each tick adds to the heading. */
  bendX: number;
  bendY: number;
  bendZ: number;
  /** The tick of its next turn. */
  turnAt: number;
}

/** A player's stick: each axis from -1 to 1 in steps of 0.01. */
export interface Stick {
  readonly moveX: number;
  readonly moveY: number;
  readonly moveZ: number;
}

/** From -1 to 1, decided by the arguments alone. */
function noise(who: number, tick: number, draw: number): number {
  let hash = Math.imul(who + 1, 0x9e3779b1) ^ Math.imul(tick * 4 + draw + 1, 0x85ebca6b);
  hash = Math.imul(hash ^ hash >>> 16, 0x7feb352d);
  hash = Math.imul(hash ^ hash >>> 15, 0x846ca68b);
  return (hash ^ hash >>> 16) / 2 ** 31;
}

/** Where a room's entity starts. Players are numbered after the others. */
export function startOf(who: number, { sideM }: Workload): Point {
  const [x, y, z] = [0, 1, 2].map((draw) => noise(who, -1, draw) / 2);
  return { x: x * sideM, y: y * HEIGHT_M, z: z * sideM };
}

export function createWalker(who: number, workload: Workload): Walker {
  const { x, y, z } = startOf(who, workload);
  return { x, y, z, dx: 1, dy: 0, dz: 0, bendX: 0, bendY: 0, bendZ: 0, turnAt: 0 };
}

/** Moves walkers by one tick. They are numbered from `first`. */
export function walk(
  walkers: readonly Walker[],
  first: number,
  tick: number,
  workload: Workload,
): void {
  for (let i = 0; i < walkers.length; i++) {
    if (tick >= walkers[i].turnAt) turn(walkers[i], first + i, tick, workload);
  }
  if (workload.curved) bend(walkers);
  advance(walkers, SPEED_M_PER_S / workload.tickRate);
}

function bend(walkers: readonly Walker[]): void {
  for (let i = 0; i < walkers.length; i++) {
    const walker = walkers[i];
    const dx = walker.dx + walker.bendX;
    const dy = walker.dy + walker.bendY;
    const dz = walker.dz + walker.bendZ;
    const length = Math.sqrt(dx * dx + dy * dy + dz * dz);
    walker.dx = dx / length;
    walker.dy = dy / length;
    walker.dz = dz / length;
  }
}

function advance(walkers: readonly Walker[], stepM: number): void {
  for (let i = 0; i < walkers.length; i++) {
    const walker = walkers[i];
    walker.x += walker.dx * stepM;
    walker.y += walker.dy * stepM;
    walker.z += walker.dz * stepM;
  }
}

function turn(walker: Walker, who: number, tick: number, workload: Workload): void {
  const ticks = Math.round(workload.tickRate * (1 + noise(who, tick, 3) / 2));
  const dx = inwards(noise(who, tick, 0), walker.x, workload.sideM);
  const dy = inwards(noise(who, tick, 1), walker.y, HEIGHT_M);
  const dz = inwards(noise(who, tick, 2), walker.z, workload.sideM);
  const length = Math.sqrt(dx * dx + dy * dy + dz * dz);
  walker.turnAt = tick + ticks;
  if (workload.curved) {
    // Up to 2 radians a second: enough to come most of the way round to the new heading.
    const scale = 2 / workload.tickRate / length;
    walker.bendX = dx * scale;
    walker.bendY = dy * scale;
    walker.bendZ = dz * scale;
  } else {
    walker.dx = dx / length;
    walker.dy = dy / length;
    walker.dz = dz / length;
  }
}

/** A walker that has left its box turns back. */
function inwards(heading: number, position: number, sideM: number): number {
  return Math.abs(position) > sideM / 2 && heading * position > 0 ? -heading : heading;
}

/** Moves a player's body by one tick, at full speed in the stick's direction. */
export function drive(body: Point, { moveX, moveY, moveZ }: Stick, dt: number): void {
  const length = Math.sqrt(moveX * moveX + moveY * moveY + moveZ * moveZ);
  if (length === 0) return;
  const stepM = SPEED_M_PER_S * dt / length;
  body.x += moveX * stepM;
  body.y += moveY * stepM;
  body.z += moveZ * stepM;
}

/** A body's rotation. It spins about an axis of its own, at a speed that swells and fades. */
export function rotationOf(
  who: number,
  tick: number,
  { tickRate }: Workload,
): Point & { w: number } {
  const x = noise(who, -2, 0),
    y = noise(who, -2, 1),
    z = noise(who, -2, 2),
    seconds = tick / tickRate;
  const half = (seconds * (1.5 + noise(who, -2, 3)) + Math.sin(seconds + who)) / 2;
  const scale = Math.sin(half) / Math.sqrt(x * x + y * y + z * z);
  return { x: x * scale, y: y * scale, z: z * scale, w: Math.cos(half) };
}
