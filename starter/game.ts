// The rules: they run on the server alone, and no browser is sent them.
import { defineGame, exact, type World } from "tickwire";
import { ARENA_RADIUS, GEMS_TO_WIN, inArena, isDashing, schema, type Spot } from "./shared.ts";

export default defineGame(schema, {
  seats: 8,
  bots: 4, // A person who joins takes over a bot's ship.
  join(world, player) {
    world.spawn("ship", { ...around(world, ARENA_RADIUS), name: player.name }, { owner: player });
  },
  takeover(world, player) {
    for (const ship of world.owned(player, "ship")) ship.name = player.name;
  },
  step(world) {
    if (world.all("gem").length < 10 && world.tick % 10 === 0) {
      world.spawn("gem", around(world, ARENA_RADIUS));
    }
    for (const ship of world.all("ship")) {
      if (ship.stunTicks > 0) continue;
      for (const gem of world.near("gem", ship, 1.3)) {
        world.remove(gem);
        ship.gems++;
      }
      for (const rival of isDashing(ship) ? world.near("ship", ship, 1.8) : []) {
        if (rival.id === ship.id || rival.stunTicks > 0) continue;
        const spilled = Math.ceil(rival.gems / 2);
        for (let i = 0; i < spilled; i++) world.spawn("gem", around(world, 5, rival));
        rival.gems -= spilled;
        rival.stunTicks = 30;
      }
      if (ship.gems < GEMS_TO_WIN) continue;
      world.emit("won", { name: ship.name });
      for (const each of world.all("ship")) each.gems = 0;
    }
  },
  // A bot sees what a person would. It makes for the nearest gem, or rams a rich rival.
  bot(view) {
    const [me] = view.owned("ship");
    const away = (it: Spot): number => exact.hypot(it.x - me.x, it.z - me.z);
    const prey = view.all("ship").find((it) => it.gems > me.gems + 4 && away(it) < 5);
    const gems = view.all("gem").filter((it) => (it.id + view.player) % 3); // So that bots spread.
    const goal = prey ?? gems.toSorted((a, b) => away(a) - away(b))[0] ?? me;
    const pace = 0.7 / Math.max(0.1, away(goal));
    const dash = prey !== undefined && view.random() < 0.1;
    return { moveX: (goal.x - me.x) * pace, moveZ: (goal.z - me.z) * pace, dash };
  },
});

/** A random spot near `centre`. Chance comes from `world.random`, so that a match can be replayed. */
function around(world: World<typeof schema>, radius: number, centre = { x: 0, z: 0 }): Spot {
  const [angle, reach] = [world.random() * 2 * Math.PI, radius * Math.sqrt(world.random())];
  return inArena(centre.x + reach * exact.sin(angle), centre.z + reach * exact.cos(angle));
}
