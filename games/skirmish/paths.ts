import { BODY_M, distance, reach } from "./geometry.ts";
import { cellAt, centreOf, COLUMNS, type Level, type Point } from "./level.ts";

const STRIDES = [1, -1, COLUMNS, -COLUMNS];

/** The farthest point on the shortest way to `goal` that a fighter can walk straight to. */
export function nextWaypoint(level: Level, from: Point, goal: Point): Point {
  const onward = waysTo(level, cellAt(goal));
  let cell = cellAt(from);
  while (onward[cell] >= 0 && onward[cell] !== cell) {
    if (!canWalk(level, from, centreOf(onward[cell]))) break;
    cell = onward[cell];
  }
  return centreOf(cell);
}

/** Whether a fighter fits all along a straight line. */
export function canWalk(level: Level, from: Point, to: Point): boolean {
  const gapM = distance(from, to);
  const [dx, dz] = [(to.x - from.x) / gapM, (to.z - from.z) / gapM];
  // Every wall is wider than a body, so none fits between the rays from its two shoulders.
  return [-0.9 * BODY_M, 0.9 * BODY_M].every((asideM) =>
    reach(level, { x: from.x - dz * asideM, z: from.z + dx * asideM }, dx, dz, gapM) === gapM
  );
}

/** For each cell, its neighbour that is one step nearer to `goal`, or -1. Breadth first. */
function waysTo(level: Level, goal: number): Int16Array {
  const onward = new Int16Array(level.solid.length).fill(-1);
  onward[goal] = goal;
  const queue = [goal];
  for (const cell of queue) {
    for (const stride of STRIDES) {
      const next = cell + stride;
      if (level.solid[next] !== false || onward[next] >= 0) continue;
      onward[next] = cell;
      queue.push(next);
    }
  }
  return onward;
}
