// The schema: what the server and the page both know. The page may import this file.
import { defineSchema, exact, t } from "tickwire";

export const ARENA_RADIUS = 14;
export const GEMS_TO_WIN = 20;
export const RECHARGE_TICKS = 45;
const DASH_TICKS = 9;

export type Spot = { x: number; z: number };

export const schema = defineSchema({
  name: "gems",
  tickRate: 30,
  entities: {
    ship: {
      ...t.position(),
      vx: t.number().owner(), // Only its owner is sent an owner field.
      vz: t.number().owner(),
      heading: t.angle(),
      rechargeTicks: t.u8(),
      stunTicks: t.u8(),
      gems: t.u8(),
      name: t.string(16),
    },
    gem: t.position(),
  },
  input: { moveX: t.axis(), moveZ: t.axis(), dash: t.bool() },
  events: { won: { name: t.string(16) } },
  move: {
    // The server runs this, and so does the ship's owner, who therefore feels no lag.
    ship(ship, { moveX, moveZ, dash }, { dt }) {
      if (moveX || moveZ) ship.heading = exact.atan2(moveX, moveZ);
      if (ship.rechargeTicks > 0) ship.rechargeTicks--;
      else if (dash && ship.stunTicks === 0) ship.rechargeTicks = RECHARGE_TICKS;
      let speed = isDashing(ship) ? 30 : 9 * Math.min(1, exact.hypot(moveX, moveZ));
      if (ship.stunTicks > 0) [speed, ship.stunTicks] = [0, ship.stunTicks - 1];
      ship.vx += (exact.sin(ship.heading) * speed - ship.vx) * 6 * dt;
      ship.vz += (exact.cos(ship.heading) * speed - ship.vz) * 6 * dt;
      Object.assign(ship, inArena(ship.x + ship.vx * dt, ship.z + ship.vz * dt));
    },
  },
});

export function isDashing(ship: { rechargeTicks: number }): boolean {
  return ship.rechargeTicks > RECHARGE_TICKS - DASH_TICKS;
}

/** The nearest point that is inside the wall. */
export function inArena(x: number, z: number): Spot {
  const excess = Math.max(1, exact.hypot(x, z) / ARENA_RADIUS);
  return { x: x / excess, z: z / excess };
}
