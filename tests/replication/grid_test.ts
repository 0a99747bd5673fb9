import { defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { simulateServer } from "tickwire/testing/server";
import { defineGame } from "../../arena/game/game.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { costOf, quarry, SIGHT } from "./quarry.ts";

Deno.test("a cell costs a few bytes, and the page is told which one changed", () => {
  const match: Loose = simulate(quarry({ stones: 0, side: 256, step() {} })),
    session = match.join(),
    updates: Loose[] = [];
  match.step(5);
  session.on("update", ({ grids }: Loose) => updates.push(...grids));
  const cost = costOf(match, session, () => match.world.grid("tiles").set(200.7, 31, "ore")) -
    costOf(match, session, () => {});
  assert(cost < 16, `${cost}`);
  assertEquals(updates, [{ name: "tiles", loaded: [], cells: [{ x: 200, y: 31, z: 0 }] }]);
  assertEquals([
    session.grid("tiles").get(200, 31),
    session.grid("tiles").get(256, 0),
    session.grid("veins").get(0, 0),
  ], ["ore", undefined, undefined]);
});

Deno.test("sight limits chunks, and one that is out of sight stays as it was last seen", () => {
  const match: Loose = simulate(quarry({ sight: SIGHT })),
    session = match.join(),
    tiles = session.grid("tiles");
  const goTo = (
    x: number,
  ) => (match.world.teleport(match.world.all("digger")[0], { x }), match.step(5));
  assertEquals([tiles.get(4, 1), tiles.get(60, 1)], ["rock", undefined]);
  goTo(60);
  match.world.grid("tiles").set(4, 1, "air");
  match.step(5);
  assertEquals([tiles.get(4, 1), tiles.get(60, 1)], ["rock", "ore"]);
  goTo(4);
  assertEquals(tiles.get(4, 1), "air");
});

Deno.test("a mistake with a grid names its cause", () => {
  const { world }: Loose = simulate(quarry());
  assertThrows(() => world.grid("tiles").set(80, 0, "air"), Error, "which is 80 by 80");
  assertThrows(() => world.grid("tiles").set(0, 0, "lava"), Error, "a cell of tiles");
  assertThrows(() => world.grid("walls"), Error, "it has tiles, caves, veins");
  assertThrows(
    () =>
      defineSchema({ name: "a", tickRate: 0, grids: { a: t.grid(t.string(3) as Loose, 4, 4) } }),
    Error,
    "A cell of grids.a",
  );
  assertThrows(
    () => simulate(quarry({ sight: { grids: { tiles: () => undefined } } })).join(),
    Error,
    "must return a list",
  );
});

testWith("permissions", "a grid outlasts a crash, and a deploy that enlarges it", async () => {
  const game = quarry();
  await using sim = await simulateServer({ games: [game] });
  const session: Loose = await sim.join(game.schema, { room: "r" });
  await sim.resolve(session.act("dig", { x: 79, y: 3 }));
  await sim.wait(3000);
  await sim.crash();
  await sim.wait(3000);
  await sim.deploy({ games: [quarry({ side: 100 })] });
  await sim.wait(3000);
  const tiles = session.grid("tiles");
  assertEquals(
    [session.status, tiles.width, tiles.get(79, 3), tiles.get(31, 1), tiles.get(99, 99)],
    ["connected", 100, "air", "ore", "rock"],
  );
});

Deno.test("a 2D entity has no z, and is found near a point that has none", () => {
  const match: Loose = simulate(quarry({ stones: 0 })), session = match.join();
  assertEquals(Object.keys(session.owned("digger")[0]), [
    "id",
    "kind",
    "owner",
    "x",
    "y",
    "bag",
    "notes",
  ]);
  assertEquals([1, 3].map((radius) => match.world.near("digger", { x: 4, y: 2 }, radius).length), [
    0,
    1,
  ]);
});

testWith("permissions", "migrate converts a grid to a new type of cell", async () => {
  const build = (cell: Loose, rules: Loose) =>
    defineGame(
      defineSchema({ name: "g", tickRate: 0, grids: { tiles: t.grid(cell, 20, 20) } }) as Loose,
      { seats: 1, ...rules },
    );
  await using sim = await simulateServer({
    games: [build(t.bool(), { create: (world: Loose) => world.grid("tiles").set(3, 3, true) })],
  });
  const session: Loose = await sim.join("g", { room: "r" });
  await sim.deploy({
    games: [build(t.u8(), {
      version: 2,
      migrate: (_: Loose, __: Loose, convertGrid: Loose) =>
        convertGrid("tiles", (old: boolean) => old ? 9 : 1),
    })],
  });
  await sim.wait(3000);
  assertEquals([3, 19].map((x) => session.grid("tiles").get(x, 3)), [9, 1]);
});
