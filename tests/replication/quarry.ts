/** A 2D game that changes everything that is sent as a change: state, lists, grids, spin and the rate. */
import { defineGame, defineSchema, t } from "tickwire";
import type { Loose } from "../support/server.ts";

export function quarry({ side = 80, stones = 20, ...rules }: Loose = {}): Loose {
  const schema = defineSchema({
    name: "quarry",
    tickRate: 30,
    entities: {
      digger: {
        ...t.position2d(),
        bag: t.list(t.u8(), 50),
        notes: t.list(t.string(8), 50).owner(),
      },
      stone: { ...t.position2d(), spin: t.angle(), turn: t.quat() },
    },
    grids: {
      tiles: t.grid(t.enum("rock", "air", "ore"), side, side),
      caves: t.grid(t.u16(), 10, 10, 10),
      veins: t.grid(t.bool().secret(), 8, 8),
    },
    input: { moveX: t.axis() },
    actions: { dig: { x: t.u8(), y: t.u8() } },
    move: { digger: (body, { moveX }, { dt }) => void (body.x += 20 * moveX * dt) },
  });
  return defineGame(schema as Loose, {
    seats: 4,
    state: () => ({ table: { log: [], scores: {} }, clock: 0 }),
    view: (state: Loose) => state,
    sendEvery: (world: Loose) => world.players.length > 2 ? 2 : 1,
    create(world: Loose) {
      for (let i = 0; i < stones; i++) {
        world.spawn("stone", { x: world.random() * side, y: world.random() * side });
      }
      world.grid("tiles").fill("ore", { x: 30, y: 0, width: 40, height: 3 });
    },
    join: (world: Loose, owner: Loose) => void world.spawn("digger", { x: 4 }, { owner }),
    actions: {
      dig(world: Loose, { id }: Loose, { x, y }: Loose) {
        const { log, scores } = world.state.table, [digger] = world.owned(id, "digger");
        world.grid("tiles").set(x, y, "air");
        world.grid("caves").set(x % 10, y % 10, id, world.tick);
        world.grid("veins").set(x % 8, y % 8, true);
        if (log.push({ by: id, at: [x, y] }) > 12) log.shift();
        scores[`p${id}`] = (scores[`p${id}`] ?? 0) + 1;
        digger.bag = [...digger.bag.slice(-20), x];
        digger.notes = [`at ${y}`, ...digger.notes.slice(0, 9)];
      },
    },
    step(world: Loose) {
      world.state.clock = Math.floor(world.timeMs / 1000);
      for (const stone of world.all("stone").slice(0, 20)) {
        const half = (stone.spin += 0.03 + world.random() * 0.01) / 2;
        stone.turn = { x: 0.6 * Math.sin(half), y: 0.8 * Math.sin(half), z: 0, w: Math.cos(half) };
        stone.x += Math.cos(stone.spin) / 5;
      }
    },
    ...rules,
  });
}

export const SIGHT = {
  radius: 30,
  spectators: ["stone", "tiles"],
  grids: {
    tiles: (world: Loose, { id }: Loose) =>
      world.owned(id, "digger").map(({ x, y }: Loose) => ({ x, y, radius: 6 })),
  },
};

/** The bytes that a session is sent for what `change` does. */
export function costOf(match: Loose, session: Loose, change: () => void): number {
  match.step(5);
  const before = session.stats.bytesReceived;
  change();
  match.step(5);
  match.assertInSync();
  return session.stats.bytesReceived - before;
}
