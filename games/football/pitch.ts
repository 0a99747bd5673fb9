/**
 * The pitch's measurements, in metres. x runs from goal to goal.
 *
 * @module
 */

export const HALF_LENGTH = 30;
export const HALF_WIDTH = 20;
export const HEIGHT = 14;
export const GOAL = { halfWidth: 6, height: 5, depth: 4 };
export const BALL_RADIUS = 1.1;
/** Half of a car's size. It faces along its own x. */
export const CAR = { x: 1.2, y: 0.45, z: 0.75 };

/** A fixed box: its centre, half its size, and how far it is turned about y, as a quaternion's y and w. */
export interface Block {
  readonly at: readonly [x: number, y: number, z: number];
  readonly half: readonly [x: number, y: number, z: number];
  readonly turn?: readonly [y: number, w: number];
}

const THICKNESS = 2, SIDES = [-1, 1], END = HALF_LENGTH + THICKNESS;
const WING = (HALF_WIDTH - GOAL.halfWidth) / 2;

/** The floor, the roof, the walls around each goal, and corners that are cut off so that no ball sticks there. */
export const BLOCKS: readonly Block[] = SIDES.flatMap((side): Block[] => [
  {
    at: [0, side < 0 ? -THICKNESS : HEIGHT + THICKNESS, 0],
    half: [2 * HALF_LENGTH, THICKNESS, 2 * HALF_WIDTH],
  },
  { at: [0, 0, side * (HALF_WIDTH + THICKNESS)], half: [END, HEIGHT, THICKNESS] },
  { at: [side * (END + GOAL.depth), 0, 0], half: [THICKNESS, HEIGHT, HALF_WIDTH] },
  { at: [side * END, GOAL.height + HEIGHT, 0], half: [THICKNESS, HEIGHT, GOAL.halfWidth] },
  ...SIDES.flatMap((flank): Block[] => [
    { at: [side * END, 0, flank * (GOAL.halfWidth + WING)], half: [THICKNESS, HEIGHT, WING] },
    {
      at: [side * HALF_LENGTH, 0, flank * HALF_WIDTH],
      half: [3.5, HEIGHT, 3.5],
      turn: [0.3826834, 0.9238795],
    },
  ]),
]);
