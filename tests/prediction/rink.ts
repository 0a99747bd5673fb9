/** Air hockey in plain arithmetic, with tiles to dig, coins to collect and a ball that spins. */
import { defineGame, defineSchema, exact, t, withSharedPrediction } from "tickwire";
import type { Loose } from "../support/server.ts";

export const RADIUS: Loose = { skater: 0.8, ball: 0.5 };
const SUBSTEPS = 6;

function collide(a: Loose, b: Loose, emit: () => void): void {
  const dx = b.x - a.x,
    dz = b.z - a.z,
    distance = exact.hypot(dx, dz),
    depth = RADIUS[a.kind] + RADIUS[b.kind] - distance;
  if (depth <= 0 || distance === 0) return;
  const [nx, nz, share] = [dx / distance, dz / distance, b.kind === "ball" ? 0.9 : 0.5];
  const closing = Math.max(0, (a.vx - b.vx) * nx + (a.vz - b.vz) * nz) * 1.5;
  for (const [it, part] of [[a, share - 1], [b, share]]) {
    Object.assign(it, {
      x: it.x + nx * depth * part,
      z: it.z + nz * depth * part,
      vx: it.vx + nx * closing * part,
      vz: it.vz + nz * closing * part,
    });
  }
  if (closing > 3) emit();
}

export function rink({ shared, fields, replicated = ["dig"], ...rules }: Loose = {}): Loose {
  const moving = { ...t.position(), vx: t.number(), vz: t.number() };
  const schema = withSharedPrediction(
    defineSchema({
      name: "rink",
      tickRate: 30,
      entities: {
        skater: { ...moving, digs: t.u8(), plan: t.u8().owner(), ...fields },
        ball: { ...moving, turn: t.quat(), spin: t.number() },
        coin: t.position(),
      },
      grids: { tiles: t.grid(t.u8(), 16, 16) },
      input: { moveX: t.axis(), moveZ: t.axis() },
      actions: { dig: { x: t.u8() }, drop: {} },
      replicated,
      events: { bump: {}, dug: { by: t.u8() } },
      move: {
        skater(body: Loose, { moveX, moveZ }) {
          body.vx += (10 * moveX - body.vx) / 4;
          body.vz += (10 * moveZ - body.vz) / 4;
        },
      },
    }) as Loose,
    {
      kinds: ["skater", "ball", "coin"],
      step(world: Loose) {
        const bodies = [...world.all("skater"), ...world.all("ball")];
        for (let substep = 0; substep < SUBSTEPS; substep++) {
          for (const [at, it] of bodies.entries()) {
            for (const [axis, speed] of [["x", "vx"], ["z", "vz"]]) {
              it[axis] += it[speed] * world.dt / SUBSTEPS;
              if (Math.abs(it[axis]) > 9 && it[axis] * it[speed] > 0) it[speed] *= -0.8;
            }
            for (const other of bodies.slice(0, at)) collide(other, it, () => world.emit("bump"));
          }
        }
        for (const ball of world.all("ball")) {
          const { y, w } = ball.turn,
            [sin, cos] = [exact.sin(ball.spin / 60), exact.cos(ball.spin / 60)];
          Object.assign(ball, {
            vx: ball.vx * 0.98,
            vz: ball.vz * 0.98,
            turn: { x: 0, y: y * cos + w * sin, z: 0, w: w * cos - y * sin },
          });
        }
        for (const skater of world.all("skater")) {
          for (
            const coin of world.near("coin", skater, 1)
          ) world.remove(coin);
        }
      },
      actions: {
        dig(world: Loose, player: number, { x }: Loose) {
          world.grid("tiles").set(x, 0, world.grid("tiles").get(x, 0) + 1);
          world.owned(player, "skater")[0].digs++;
          world.emit("dug", { by: player });
        },
        drop: (world: Loose, player: number) =>
          void world.spawn("coin", { x: world.owned(player, "skater")[0].x + 3 }),
      },
      ...shared,
    },
  );
  return defineGame(schema as Loose, {
    seats: 4,
    create: (world: Loose) => void world.spawn("ball"),
    join: (world: Loose, owner: Loose) =>
      void world.spawn("skater", { x: owner.id % 2 ? 7 : -7, z: owner.id < 2 ? 0 : 4 }, { owner }),
    ...rules,
  });
}
