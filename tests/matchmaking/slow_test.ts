import { defineGame, defineSchema } from "tickwire";
import { unfinishedRooms } from "tickwire/client";
import { account } from "tickwire/server";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { codeOf, gather, hall, simTest, skill } from "./games.ts";

const HOUR_MS = 3600_000;

/** Each player has a day for their move, and loses if it passes. */
const chess: Loose = defineGame(
  defineSchema({
    name: "chess",
    tickRate: 0,
    slow: true,
    actions: { move: {} },
    timers: { flag: {} },
  }),
  {
    seats: 2,
    graceMs: 72 * HOUR_MS,
    state: () => ({ moves: 0, left: [] as number[] }),
    view: (state: Loose) => state,
    listing: ({ moves }: Loose) => ({ turn: moves % 2 }),
    leave: (world: Loose, { id }: Loose) => void world.state.left.push(id),
    actions: {
      move(world: Loose) {
        world.state.moves++;
        world.after(24 * HOUR_MS, "flag", {}, { key: "flag" });
      },
    },
    timers: {
      flag: (world: Loose) =>
        world.close({ loser: world.state.moves % 2, atHours: Math.round(world.timeMs / HOUR_MS) }),
    },
  },
);
const games = [chess];
const listOf = (sim: Loose, options: Loose): Promise<Loose[]> =>
  sim.resolve(unfinishedRooms(chess.schema, { ...sim.clientOptions(), ...options }));
const openRooms = async (sim: Loose) => (await (await sim.fetch("/healthz")).json()).rooms;
const results = (sim: Loose) =>
  sim.events.filter(({ type }: Loose) => type === "room_closed").map(({ result }: Loose) => result);

simTest("a match lasts days in the store, and its deadline passes on time with nobody connected", {
  games,
}, async (sim) => {
  const [ann, bo] = await gather(sim, "chess", "m", "ann", "bo");
  await sim.resolve(ann.act("move"));
  ann.disconnect(), bo.disconnect();
  await sim.wait(10 * HOUR_MS);
  assertEquals(await openRooms(sim), 0);
  const [{ room, player, listing, deadlineMs, updatedAtMs }] = await listOf(sim, { auth: "bo" });
  assertEquals([room, player, listing, Math.round((deadlineMs - updatedAtMs) / HOUR_MS)], ["m", 1, {
    turn: 1,
  }, 24]);
  assertEquals(await listOf(sim, { auth: "cy" }), []);
  await sim.crash();
  const back = await sim.join("chess", { room, auth: "bo" });
  assertEquals([back.player, back.state, Math.round(back.timeMs / HOUR_MS)], [1, {
    moves: 1,
    left: [],
  }, 10]);
  await sim.resolve(back.act("move"));
  back.disconnect();
  const movedAtMs = sim.nowMs;
  await sim.crash();
  await sim.until(() => results(sim).length > 0, 25 * HOUR_MS);
  assert(Math.abs(sim.nowMs - movedAtMs - 24 * HOUR_MS) < 1000);
  assertEquals(results(sim), [{ loser: 0, atHours: 34 }]);
  await sim.wait(1000);
  assertEquals(await listOf(sim, { auth: "ann" }), []);
});

simTest(
  "a seat's grace runs on across restarts, and an invitation waits as long",
  { games },
  async (sim) => {
    const room = await sim.resolve(sim.server.createRoom("chess", { private: true }));
    await sim.resolve(room.reserve([{ account: "ann" }, { account: "bo" }]));
    (await sim.join("chess", { room: room.id, auth: "ann" })).disconnect();
    await sim.wait(40 * HOUR_MS);
    await sim.deploy();
    const [invited] = await sim.resolve(sim.server.accounts.unfinishedRooms("bo"));
    (await sim.join("chess", { room: invited.room, auth: "bo" })).disconnect();
    await sim.wait(33 * HOUR_MS);
    assertEquals(await listOf(sim, { auth: "ann" }), []);
    assertEquals((await sim.join("chess", { room: room.id, auth: "bo" })).state.left, [0]);
  },
);

simTest("a guest who signs up keeps their matches, and a deleted account loses them", {
  games,
  authenticate: ({ auth }: Loose) => auth ? account(auth, { link: true }) : {},
}, async (sim) => {
  const { guest } = await sim.join("chess", { room: "m", guest: true, reconnectMs: 0 });
  const [bo] = await gather(sim, "chess", "m", "bo");
  await sim.wait(100);
  assertEquals((await listOf(sim, { auth: "ann", guest })).map(({ room }) => room), ["m"]);
  const ann = await sim.join("chess", { room: "m", auth: "ann" });
  assertEquals([ann.player, ann.state.left], [0, []]);
  assertEquals((await sim.resolve(sim.server.accounts.export("bo"))).rooms.length, 1);
  ann.disconnect(), bo.disconnect();
  await sim.wait(HOUR_MS);
  await sim.resolve(sim.server.accounts.delete("bo"));
  assertEquals([
    await listOf(sim, { auth: "bo" }),
    (await sim.join("chess", { room: "m", auth: "ann" })).state.left,
  ], [[], [1]]);
  assertEquals(await codeOf(listOf(sim, {})), "account_required");
});

simTest("an open challenge stays listed, and unfinished rooms have a limit", {
  games,
  limits: { slowRooms: 2 },
}, async (sim) => {
  for (const hidden of [false, true]) {
    (await sim.join("chess", { auth: "ann", role: "create", private: hidden })).disconnect();
  }
  await sim.wait(HOUR_MS);
  assertEquals([await openRooms(sim), (await sim.resolve(sim.server.rooms("chess")))[0].listing], [
    1,
    { turn: 0 },
  ]);
  await sim.deploy();
  await sim.wait(100);
  await assertRejects(() => sim.join("chess", { role: "create" }), Error, "slowRooms");
});

Deno.test("what a slow game cannot be is said when it is defined", () => {
  assertThrows(
    () => defineSchema({ name: "a", tickRate: 10, slow: true }),
    Error,
    "tickRate must be 0",
  );
  assertThrows(
    () => defineSchema({ name: "a", tickRate: 0, slow: true, profile: skill }),
    Error,
    "no profile",
  );
  assertThrows(
    () => defineGame(chess.schema, { ...chess["~rules"], playerHosting: true }),
    Error,
    "no playerHosting",
  );
});

simTest("after an outage, deadlines and lapses come in their order", { games }, async (sim) => {
  const [ann, bo] = await gather(sim, "chess", "m", "ann", "bo");
  await sim.resolve(ann.act("move"));
  ann.disconnect(), bo.disconnect();
  await sim.wait(HOUR_MS);
  await sim.deploy({ games: [hall("inn", 0)] });
  await sim.wait(100 * HOUR_MS);
  const forfeit = defineGame(chess.schema, {
    ...chess["~rules"],
    timers: { flag: (world: Loose) => world.close(world.players.length) },
  });
  await sim.deploy({ games: [forfeit] });
  await sim.until(() => results(sim).length > 0);
  assertEquals(results(sim), [2]);
});

simTest(
  "a match gives a new slow game, whose challenge is listed after a deploy",
  { games },
  async (sim) => {
    await gather(sim, "chess", "m", "ann", "bo");
    const { room } = await sim.join("chess", { auth: "ann" });
    assert(room.id !== "m");
    assertEquals((await sim.join("chess", { auth: "ann", reconnectMs: 0 })).room.id, room.id);
    await sim.deploy();
    await sim.wait(3000);
    const listed = (await sim.resolve(sim.server.rooms("chess"))).find((it: Loose) =>
      it.room === room.id
    );
    assertEquals(listed.listing, { turn: 0 });
  },
);

simTest("one address cannot use up the slow rooms", {
  games,
  limits: { slowRoomsPerDayPerAddress: 1 },
}, async (sim) => {
  const create = (address: string) =>
    codeOf(sim.join("chess", { role: "create", private: true, address, reconnectMs: 0 }));
  assertEquals([
    await create("10.9.9.9"),
    await create("10.9.9.9"),
    await create("10.9.9.9"),
    await create("10.9.9.8"),
  ], ["admitted", "admitted", "rate_limited", "admitted"]);
});

simTest("a guest who signs up during a slow game travels on as the account", {
  games: [
    defineGame(chess.schema, {
      ...chess["~rules"],
      actions: { move: (world: Loose) => void world.transfer(world.players, { game: "inn" }) },
    }),
    hall("inn", 0),
  ],
  authenticate: ({ auth }: Loose) => auth ? account(auth, { link: true }) : {},
}, async (sim) => {
  const session = await sim.join("chess", { room: "m", guest: true });
  await listOf(sim, { auth: "ann", guest: session.guest });
  session.act("move");
  assertEquals((await sim.resolve(session.follow("inn"))).account, "ann");
});
