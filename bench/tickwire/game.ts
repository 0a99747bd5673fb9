import { defineGame } from "tickwire";
import { bodiesOf } from "../agreement.ts";
import { record, ticked } from "../probe.ts";
import { createWalker, rotationOf, startOf, walk } from "../games/simulation.ts";
import { givenWorkload } from "../workloads.ts";
import cards from "./cards.ts";
import { schema } from "./schema.ts";

const workload = givenWorkload();

const bodies = defineGame(schema, {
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
    if (workload.tumbling) {
      others.forEach((other, who) => other.turn = rotationOf(who, tick, workload));
    }
    if (!ticked(room)) return;
    record(room, tick, bodiesOf([...others, ...world.all("player")].map((it) => [it.id, it])));
  },
});

export default workload.cards ? cards : bodies;
