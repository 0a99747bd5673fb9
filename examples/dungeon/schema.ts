/** A town and its dungeon, which share one hero. */
import { defineProfile, defineSchema, exact, shape, t, withSharedPrediction } from "tickwire";

const SPEED = 6;
const LIFT_RADIUS = 1.5;

/** What an account keeps. `mu` and `sigma` are its skill as openskill has it. */
export const hero = defineProfile("hero", {
  gold: t.u32(),
  mu: t.number().default(25),
  sigma: t.number().default(25 / 3),
});

const walking = { moveX: t.axis(), moveZ: t.axis() };

function walk(
  body: { x: number; z: number },
  input: { moveX: number; moveZ: number },
  { dt }: { dt: number },
): void {
  body.x += input.moveX * SPEED * dt;
  body.z += input.moveZ * SPEED * dt;
}

/** Whoever stands at the gate goes down together. Whoever stands in the ring waits for a rival. */
export const town = defineSchema({
  name: "town",
  tickRate: 20,
  profile: hero,
  entities: { hero: t.position(), gate: t.position(), ring: t.position() },
  input: walking,
  move: { hero: walk },
  events: { cameHome: { name: t.string(16), loot: t.u32() }, turnedBack: { why: t.string(200) } },
  view: shape<{ gold: number; skill: number }>(),
});

const REACH = 2;

const cave = defineSchema({
  name: "dungeon",
  tickRate: 20,
  profile: hero,
  entities: {
    hero: { ...t.position(), loot: t.u32() },
    coin: t.position(),
    stairs: t.position(),
    lift: t.position(),
  },
  // A cell is a metre square, and the grid's y is the world's z.
  grids: { tiles: t.grid(t.enum("floor", "earth", "pit"), 32, 8) },
  input: walking,
  actions: { dig: { x: t.u8(), z: t.u8() } },
  // Whoever sees a hero hears of its digging as soon as the server does.
  replicated: ["dig"],
  boards: { gold: "sum" },
  move: {
    hero(body, input, { dt, grid, near }) {
      const to = { ...body };
      walk(to, input, { dt });
      const tile = grid("tiles").get(to.x, to.z);
      if (tile === "floor" || tile === "pit" && near("lift", to, LIFT_RADIUS).length > 0) {
        [body.x, body.z] = [to.x, to.z];
      }
    },
  },
});

/** Coins count only once they are carried up the stairs. In a race, the first one up with any wins. */
export const dungeon = withSharedPrediction(cave, {
  kinds: ["hero", "lift"],

  // The lift goes to and fro across the pit, with whoever stands on it.
  step(world) {
    const stride = (world.tick % 160 < 80 ? 2 : -2) * world.dt;
    for (const lift of world.all("lift")) {
      for (const body of [lift, ...world.near("hero", lift, LIFT_RADIUS)]) body.x += stride;
    }
  },

  actions: {
    dig(world, player, { x, z }) {
      const [body] = world.owned(player, "hero"), tiles = world.grid("tiles");
      if (exact.hypot(x + 0.5 - body.x, z + 0.5 - body.z) > REACH) return "too_far";
      if (tiles.get(x, z) !== "earth") return "no_earth";
      tiles.set(x, z, "floor");
    },
  },
});
