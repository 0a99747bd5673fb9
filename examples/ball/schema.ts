/** What the server and its clients share. Rapier is not here, so browsers never load it. */
import { defineSchema, exact, seededRandom, shape, t } from "tickwire";

/** The pitch reaches this far along x from its middle. Each end is a goal. */
export const HALF_LENGTH = 16;
/** How far it reaches along z, to a wall. */
export const HALF_WIDTH = 9;

const team = t.enum("west", "east");
/** Names a body in Rapier's world. It is a float's bit pattern, so it needs all 64 bits. */
const handle = t.f64().secret();

function within(limit: number, value: number): number {
  return Math.max(-limit, Math.min(limit, value));
}

/** Knock the ball past the posts and out of the other team's end. */
export const ball = defineSchema({
  name: "ball",
  tickRate: 30,
  entities: {
    striker: { ...t.position(), radius: t.number().default(0.8), team, handle },
    ball: { ...t.position(), radius: t.number().default(0.5), handle },
  },
  input: { moveX: t.axis(), moveZ: t.axis() },
  options: { goalsToWin: t.int(1, 10).default(3) },
  events: { goal: { team } },
  view: shape<{ west: number; east: number }>(),
  // Only the seed is sent: each client builds the same posts, as `session.level`.
  level(seed) {
    const random = seededRandom(seed);
    const half = Array.from({ length: 3 }, () => ({
      x: 3 + 9 * random(),
      z: 12 * random() - 6,
      radius: 0.4 + 0.6 * random(),
    }));
    return { posts: half.flatMap((post) => [post, { ...post, x: -post.x, z: -post.z }]) };
  },
  move: {
    // Plain arithmetic, so that it can be predicted. Rapier follows it, and never pushes back.
    striker(body, input, { dt }) {
      const stride = 8 * dt / Math.max(1, exact.hypot(input.moveX, input.moveZ));
      body.x = within(HALF_LENGTH, body.x + input.moveX * stride);
      body.z = within(HALF_WIDTH, body.z + input.moveZ * stride);
    },
  },
});
