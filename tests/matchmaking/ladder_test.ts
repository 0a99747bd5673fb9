import { defineGame, defineSchema, t } from "tickwire";
import { GameSession, readBoard } from "tickwire/client";
import { account } from "tickwire/server";
import { assertEquals, assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { gather, simTest } from "./games.ts";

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

for (const [tickRate, ending] of [[0, "close"], [20, "close"], [20, "go on"]] as const) {
  const schema = defineSchema({
    name: "duel",
    tickRate,
    boards: { wins: "sum" },
    actions: { end: {} },
  });
  const game = defineGame(schema, {
    seats: 2,
    actions: {
      end(world) {
        for (const it of world.players) world.score("wins", it, 1);
        if (ending === "close") world.close();
      },
    },
  });
  simTest(`a board that is read at once has the reader's round, at ${tickRate} Hz: ${ending}`, {
    games: [game],
    writeMs: 100,
  }, async (sim) => {
    const [ada] = await gather(sim, "duel", "r", "ada", "bo");
    const reading = ada.act("end").then(() =>
      Promise.all([
        readBoard(schema, "wins", { ...sim.clientOptions(), auth: "ada" }),
        sim.server.board("duel", "wins", { around: "bo" }),
      ])
    );
    assertEquals((await sim.resolve(reading)).map((it: Loose) => it.length), [2, 2]);
  });
}

simTest("a guest who comes back with no name keeps their last one", {
  games: [rated],
}, async (sim) => {
  let guest: string | true = true;
  for (const [name, shown] of [["Ada", "Ada"], [undefined, "Ada"], [" ", "Ada"], ["Bo", "Bo"]]) {
    const session: Loose = await sim.join(ladder, { room: "r", guest, name });
    guest = session.guest;
    await sim.resolve(session.act("rate", { to: sim.nowMs % 1000 }));
    const [entry] = await sim.resolve(
      readBoard(ladder, "rating", { ...sim.clientOptions(), guest }),
    );
    assertEquals([session.name, entry.name], [shown, shown]);
    session.disconnect();
    await sim.wait(1000);
  }
});

simTest("a guest who signs up keeps their name", {
  games: [rated],
  authenticate: ({ auth }: Loose) => auth ? account(auth, { link: true }) : true,
}, async (sim) => {
  const guest = await sim.join(ladder, { room: "r", guest: true, name: "Ada" });
  await sim.resolve(guest.act("rate", { to: 1 }));
  await sim.wait(1000);
  assertEquals((await sim.join(ladder, { room: "s", guest: guest.guest, auth: "a1" })).name, "Ada");
});

simTest("a first visit that plays and reads a board at once is one guest", {
  games: [rated],
}, async (sim) => {
  const items = new Map<string, string>();
  using page = new DisposableStack();
  const globals = {
    document: new EventTarget(),
    location: { hostname: "game.example" },
    localStorage: { getItem: items.get.bind(items), setItem: items.set.bind(items) },
  };
  for (const [name, value] of Object.entries(globals)) {
    const before = Object.getOwnPropertyDescriptor(globalThis, name);
    Object.defineProperty(globalThis, name, { value, configurable: true });
    page.defer(() =>
      void (before
        ? Object.defineProperty(globalThis, name, before)
        : Reflect.deleteProperty(globalThis, name))
    );
  }
  const options = sim.clientOptions();
  const [session] = await sim.resolve(Promise.all([
    GameSession.connect(ladder, { ...options, room: "r", storage: null }),
    readBoard(ladder, "rating", options),
  ]));
  assertEquals([...items.values()], [session.guest]);
});
