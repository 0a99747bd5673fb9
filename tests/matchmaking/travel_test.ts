import { readBoard, travel } from "tickwire/client";
import { defineGame, defineSchema, t } from "tickwire";
import { assertEquals, assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { gather, go, hall, race, simTest } from "./games.ts";

const [town, cave, mine] = [hall("town", 0), hall("cave", 20), hall("mine", 20)];
const games = [town, cave, mine];

/** One tab, whose storage outlasts each load of its page. */
function tab(sim: Loose) {
  const items = new Map<string, string>();
  const storage = {
    getItem: (key: string) => items.get(key) ?? null,
    setItem: (key: string, value: string) => void items.set(key, value),
    removeItem: (key: string) => void items.delete(key),
  };
  return async (auth = "ada") => {
    const page = { visits: [] as Loose[], ended: false };
    (async () => {
      const options = { ...sim.clientOptions(), room: "main", auth, storage };
      for await (const it of travel([town.schema, cave.schema], options)) page.visits.push(it);
      page.ended = true;
    })();
    await sim.until(() => page.visits.length > 0);
    return page;
  };
}

const places = ({ visits }: Loose) => visits.map((it: Loose) => it.room.game);

simTest("travel follows transfers through reloads and a crash, and ends at a game that it lacks", {
  games,
}, async (sim) => {
  const load = tab(sim);
  let page = await load();
  go(page.visits[0], { game: "cave", private: true });
  await sim.until(() => page.visits.length === 2);
  const [, { room: { id }, token }] = page.visits;
  assertEquals([page.visits[1].is(cave.schema), page.visits[1].is(town.schema)], [true, false]);

  page.visits[1].disconnect({ keepSeat: true });
  await sim.wait(2000);
  await sim.crash();
  page = await load();
  assertEquals([page.visits[0].room.id, page.visits[0].token], [id, token]);
  go(page.visits[0], { game: "town", room: "main" });
  await sim.until(() => page.visits.length === 2);
  go(page.visits[1], { game: "mine" });
  await sim.until(() => page.ended);
  assertEquals(places(page), ["cave", "town"]);
  assertEquals(places(await load()), ["town"]);
});

simTest("a page that was away goes where it was sent, unless that seat has gone or is another's", {
  games,
}, async (sim) => {
  const load = tab(sim);
  (await load()).visits[0].disconnect({ keepSeat: true });
  const [bo] = await gather(sim, "town", "main", "bo");
  go(bo, { game: "cave", private: true });
  const { room } = await sim.resolve(bo.follow("cave"));
  const { visits: [back] } = await load();
  assertEquals([back.room.id, back.state.people], [room.id, 2]);

  back.disconnect({ keepSeat: true });
  await sim.wait(40_000);
  const page = await load();
  assertEquals(places(page), ["town"]);
  go(page.visits[0], { game: "cave" });
  await sim.until(() => page.visits.length === 2);
  page.visits[1].disconnect({ keepSeat: true });
  assertEquals(places(await load("cy")), ["town"]);
});

const finishing = race({
  commands: { ...race()["~rules"].commands, finish: (world: Loose) => world.close({ winner: 0 }) },
});

simTest("whoever was cut off as a room closed still gets its result, and a reload starts afresh", {
  games: [finishing],
}, async (sim) => {
  const sessions = await gather(sim, "race", "r", "ada", "bo"), ends: Loose[] = [];
  for (const it of sessions) {
    it.on("disconnected", (end: Loose) => ends.push([end.clean, end.result]));
  }
  sim.link(sessions[0]).halfOpen();
  await sim.resolve(sim.server.command("race", "r", "finish"));
  await sim.until(() => ends.length === 2);
  assertEquals(ends, [[true, { winner: 0 }], [true, { winner: 0 }]]);
  const refusal = (token: string) =>
    sim.join("race", { room: "r", token }).catch(({ code, message }: Loose) => [code, message]);
  assertEquals(await refusal(sessions[0].token), ["bad_token", "The room has closed"]);
  const unknown = await refusal("x".repeat(24));
  await sim.wait(301_000);
  assertEquals(await refusal(sessions[0].token), unknown);
});

const ladder = defineSchema({
  name: "ladder",
  tickRate: 0,
  boards: { rating: "latest" },
  actions: { rate: { to: t.u16() } },
});
const rated = defineGame(ladder, {
  seats: 8,
  actions: { rate: (world, player, { to }) => world.score("rating", player, to) },
});

simTest(
  "a page reads a board, and its own place in it, with no room",
  { games: [rated] },
  async (sim) => {
    const sessions = await gather(sim, "ladder", "r", "ada", "bo", "cy", "di");
    for (const [at, it] of sessions.entries()) {
      await sim.resolve(
        it.act("rate", { to: 400 - 100 * at }),
      );
    }
    await sim.wait(2000);
    const read = async (options: Loose, board: Loose = "rating") =>
      (await sim.resolve(readBoard(ladder, board, { ...sim.clientOptions(), ...options })))
        .map(({ name, you }: Loose) => you ? `${name}!` : name);
    assertEquals(await read({ auth: "bo", limit: 3 }), ["ada", "bo!", "cy"]);
    assertEquals(await read({ auth: "di", aroundMe: true, limit: 1 }), ["di!"]);
    assertEquals([await read({ aroundMe: true }), await read({ offset: 3 })], [[], ["di"]]);
    assertEquals(await read({ guest: "forged", limit: 1 }), ["ada"]);
    await assertRejects(() => read({ guest: "forged", aroundMe: true }), Error, "guest");
    await assertRejects(() => read({}, "wins"), Error, "no board");
  },
);
