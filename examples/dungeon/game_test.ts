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

test("at 150 ms, a hero digs through a wall and rides the lift with no correction", async () => {
  const { simulate } = await import("tickwire/testing");
  const match = simulate((await import("./dungeon.ts")).default, {
    link: { roundTripMs: 150, jitterMs: 10 },
  });
  const ada = match.join(),
    me = () => ada.sample().owned("hero")[0],
    lift = () => ada.sample().all("lift")[0];
  const shifts: number[] = [],
    walkUntil = (done: () => boolean) => {
      ada.setInput({ moveX: 1 });
      match.until(done);
      ada.setInput({});
      match.wait(150);
    };
  match.wait(3000);
  ada.on("reconciled", (it) => shifts.push(...it.shifts.map(({ distance }) => distance)));
  for (const x of [13, 14]) {
    walkUntil(() => me().x > x - 0.35);
    ok(me().x < x);
    ada.act("dig", { x, z: 4 });
    match.step(2);
    equal([ada.predictedGrid("tiles").get(x, 4), ada.grid("tiles").get(x, 4)], [
      "floor",
      "earth",
    ]);
  }
  walkUntil(() => me().x > 17);
  match.until(() => lift().x < 20.2);
  walkUntil(() => me().x > lift().x - 0.5);
  const offset = me().x - lift().x;
  let slide = 0;
  match.until(() => (slide = Math.max(slide, Math.abs(me().x - lift().x - offset)), me().x > 27));
  ok(slide < 0.001, `${slide}`);
  equal(shifts, []);
});
