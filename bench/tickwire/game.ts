import { defineGame } from "tickwire";
import { record, ticked } from "../probe.ts";
import { createWalker, startOf, walk } from "../simulation.ts";
import { givenWorkload } from "../workloads.ts";
import { schema } from "./schema.ts";

const workload = givenWorkload();

export default defineGame(schema, {
  seats: workload.spectators ? 0 : workload.clients,
  // Long enough for abandoned rooms to outlast the measurement of what they cost.
  graceMs: 600_000,
  ...workload.sightM && { sight: { radius: workload.sightM } },
  create(world) {
    for (let who = 0; who < workload.others; who++) {
      world.spawn("other", createWalker(who, workload));
    }
  },
  join(world, player) {
    world.spawn("player", startOf(workload.others + player.id, workload), { owner: player });
  },
  step(world) {
    const { tick, variation: room } = world;
    const others = world.all("other");
    walk(others, 0, tick, workload);
    if (!ticked(room)) return;
    const bodies = [...others, ...world.all("player")];
    record(room, tick, Object.fromEntries(bodies.map(({ id, x, y, z }) => [id, [x, y, z]])));
  },
});
