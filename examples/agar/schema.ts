/** What the server and its clients share: the data, and how a cell moves and splits. */
import { defineSchema, exact, shape, t } from "tickwire";

/** The dish is a square that reaches this far from its middle. */
export const HALF_WIDTH = 150;
/** The radius of a new cell. */
export const START_RADIUS = 1.5;
const CELLS_MAX = 8;
/** How long the halves of a split stay apart, and how soon they may split again. */
const APART_TICKS = 100;
const RESPLIT_TICKS = 10;

function inDish(coordinate: number): number {
  return Math.max(-HALF_WIDTH, Math.min(HALF_WIDTH, coordinate));
}

/** Eat what is smaller, and split to catch it. */
export const agar = defineSchema({
  name: "agar",
  tickRate: 20,
  entities: {
    cell: {
      ...t.position(),
      radius: t.range(0, 20).default(START_RADIUS),
      // The owner needs these to predict. A rival is not told when the halves can merge.
      dash: t.number().owner(),
      apartTicks: t.u8().owner(),
    },
    pellet: { ...t.position(), radius: t.number().default(0.4) },
  },
  // Splitting is a button rather than an action, so that `move` predicts it.
  input: { moveX: t.axis(), moveZ: t.axis(), split: t.bool() },
  events: { eaten: { by: t.string(16) } },
  view: shape<{ leaders: { name: string; mass: number }[] }>(),
  move: {
    // Runs once a tick for each of a player's cells, all with the same input.
    cell(body, input, { dt, owned, spawn }) {
      const speed = 16 / Math.sqrt(body.radius) + body.dash;
      const stride = speed * dt / Math.max(1, exact.hypot(input.moveX, input.moveZ));
      body.x = inDish(body.x + input.moveX * stride);
      body.z = inDish(body.z + input.moveZ * stride);
      body.dash = Math.max(0, body.dash - 80 * dt);
      if (body.radius > 4 * START_RADIUS) body.radius *= 1 - 0.01 * dt;
      if (body.apartTicks > 0) body.apartTicks--;

      if (!input.split || body.apartTicks > APART_TICKS - RESPLIT_TICKS) return;
      if (body.radius < Math.SQRT2 * START_RADIUS || owned("cell").length >= CELLS_MAX) return;
      body.radius /= Math.SQRT2;
      body.apartTicks = APART_TICKS;
      // The player sees this half fly off before the server has heard of it.
      spawn("cell", { ...body, dash: 40 });
    },
  },
});
