import { deepStrictEqual as equal, ok } from "node:assert/strict";
import type { GameSession } from "tickwire/client";
import type { ServerSimulation } from "tickwire/testing/server";
import { dungeon, town } from "./schema.ts";

// A whole server reads the environment, so these run under `deno task test` or `deno test -A`.
const ignore = Deno.permissions.querySync({ name: "env" }).state !== "granted";

const test = (name: string, fn: () => Promise<void>) => Deno.test({ name, ignore, fn });

async function start() {
  const { simulateServer } = await import("tickwire/testing/server");
  const games = [(await import("./town.ts")).default, (await import("./dungeon.ts")).default];
  return await simulateServer({ games, link: { roundTripMs: 40 } });
}

async function walk(
  sim: ServerSimulation,
  session: GameSession<typeof town> | GameSession<typeof dungeon>,
  to: { x: number; z: number },
) {
  await sim.until(() => {
    // A hero is gone a moment before the session hears where to.
    const { x, z } = [...session.sample().entities.values()].find(({ owner }) =>
      owner === session.player
    ) ?? to;
    const [dx, dz] = [to.x - x, to.z - z], distance = Math.hypot(dx, dz);
    session.setInput(distance < 0.4 ? {} : { moveX: dx / distance, moveZ: dz / distance });
    return distance < 0.4 || session.status === "closed";
  });
}

async function fetchCoin(sim: ServerSimulation, session: GameSession<typeof dungeon>) {
  await walk(sim, session, session.all("coin")[0]);
  await walk(sim, session, session.all("stairs")[0]);
  return await sim.resolve(session.follow(town));
}

/** Two guests walk to one place in town, and go down. */
async function descend(sim: ServerSimulation, place: "gate" | "ring") {
  const heroes = [await sim.join(town, { guest: true }), await sim.join(town, { guest: true })];
  const below = heroes.map((it) => it.follow(dungeon));
  for (const it of heroes) await walk(sim, it, it.all(place)[0]);
  return await sim.resolve(Promise.all(below));
}

test("loot is carried home from a private dungeon, through a crash", async () => {
  await using sim = await start();
  const [ada] = await descend(sim, "gate");
  equal(await sim.resolve(sim.server.rooms("dungeon")), []);
  await sim.crash();
  await sim.wait(1000);
  equal((await fetchCoin(sim, ada)).state, { gold: 1, skill: 25 });
});

test("the first one up with a coin wins the race, and rating with it", async () => {
  await using sim = await start();
  const [ada, bo] = await descend(sim, "ring");
  equal(ada.room.id, bo.room.id);
  const [winner, loser] = [await fetchCoin(sim, ada), await fetchCoin(sim, bo)];
  ok(winner.state.skill > 27 && loser.state.skill < 23);
});
