/** The rules, which only the server runs: who eats whom, who sees what, and the bots. */
import { defineGame, exact } from "tickwire";
import type { Entity, Player, ReadonlyWorld, Vec3, World } from "tickwire";
import { agar, HALF_WIDTH } from "./schema.ts";

type Agar = typeof agar;
type Cell = Entity<Agar, "cell">;

const PELLETS = 3000;
const BOTS = 8;

function anywhere(world: World<Agar>): { x: number; z: number } {
  return { x: (2 * world.random() - 1) * HALF_WIDTH, z: (2 * world.random() - 1) * HALF_WIDTH };
}

/** `view` and `sight` only look, so a helper that they call takes a `ReadonlyWorld`. */
function massOf(world: ReadonlyWorld<Agar>, player: Player): number {
  return world.owned(player, "cell").reduce((sum, { radius }) => sum + radius * radius, 0);
}

function canSwallow(cell: Cell, other: Cell): boolean {
  if (cell.owner !== other.owner) return cell.radius > 1.1 * other.radius;
  return cell !== other && cell.apartTicks === 0 && other.apartTicks === 0;
}

function feed(world: World<Agar>, cell: Cell, eater: Player): void {
  for (const pellet of world.near("pellet", cell, cell.radius)) {
    cell.radius = exact.hypot(cell.radius, pellet.radius);
    world.teleport(pellet, anywhere(world));
  }
  for (const other of world.near("cell", cell, cell.radius)) {
    if (!canSwallow(cell, other)) continue;
    cell.radius = exact.hypot(cell.radius, other.radius);
    world.remove(other);
    if (other.owner !== cell.owner) world.emit("eaten", { by: eater.name }, { to: other.owner });
  }
}

export default defineGame(agar, {
  seats: 32,
  bots: BOTS,
  view: (_state, _viewer, world) => ({
    leaders: world.players
      .map((player) => ({ name: player.name, mass: Math.round(massOf(world, player)) }))
      .sort((a, b) => b.mass - a.mass)
      .slice(0, 5),
  }),
  sight: {
    // Measured from each of the player's cells.
    radius: (world, viewer) => 20 + 3 * Math.sqrt(massOf(world, viewer)),
    spectators: "everything",
  },
  create(world) {
    for (let count = 0; count < PELLETS; count++) world.spawn("pellet", anywhere(world));
  },
  takeover(world, player) {
    // Nobody inherits a cell: `step` gives them a new one.
    for (const cell of world.owned(player, "cell")) world.remove(cell);
  },
  step(world) {
    // A bot takes the seat of whoever goes, but is wanted only while the dish is quiet.
    const spare = world.players.length > BOTS && world.players.find(({ bot }) => bot);
    if (spare) world.kick(spare);
    for (const player of world.players) {
      const cells = world.owned(player, "cell");
      if (cells.length === 0) world.spawn("cell", anywhere(world), { owner: player });
      // The list still holds a cell that an earlier one has just merged with.
      for (const cell of cells) if (world.get(cell.id)) feed(world, cell, player);
    }
  },
  bot(view) {
    const [me] = view.owned("cell");
    if (!me) return;
    const away = (to: Vec3): number => exact.hypot(to.x - me.x, to.z - me.z);
    const prey = view.all("cell").find((it) => it.owner !== me.owner && 2 * it.radius < me.radius);
    const food = prey ?? view.all("pellet").toSorted((a, b) => away(a) - away(b)).at(0);
    if (!food) return;
    const distance = Math.max(1, away(food));
    return {
      moveX: (food.x - me.x) / distance,
      moveZ: (food.z - me.z) / distance,
      split: food === prey && distance < 12,
    };
  },
});
