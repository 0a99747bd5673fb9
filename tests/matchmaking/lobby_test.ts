import { watchRooms } from "tickwire/client";
import { account } from "tickwire/server";
import { simulateServer } from "tickwire/testing/server";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { codeOf, race } from "./games.ts";

function serverTest(name: string, game: Loose, run: (sim: Loose) => Promise<void>) {
  testWith("permissions", name, async () => {
    const authenticate = ({ auth }: Loose) => auth ? account(auth) : {};
    await using sim = await simulateServer({ games: [game], authenticate });
    await run(sim);
  });
}

const listed = async (sim: Loose, query: string) =>
  (await (await sim.fetch(`/api/rooms?${query}`)).json()).rooms.map(({ room }: Loose) => room);

serverTest(
  "a match has the options asked for, in a crowd and after a restart",
  race(),
  async (sim) => {
    const asked = [1, 2, 1, 2, 0, 1];
    const sessions: Loose[] = await sim.resolve(
      Promise.all(asked.map((track) => sim.connect("race", { options: { track } }))),
    );
    assertEquals(sessions.map(({ state }) => state.track), asked);
    assertEquals(new Set(sessions.map(({ room }) => room.id)).size, 3);
    for (const session of sessions) session.disconnect({ keepSeat: true });
    await sim.deploy();
    assertEquals(
      (await sim.join("race", { options: { track: 0, laps: 3 } })).room.id,
      sessions[4].room.id,
    );
    assertEquals((await sim.join("race", { options: { track: 2, laps: 9 } })).state.laps, 9);
    assertEquals((await sim.join("race")).state.laps, 3);
    assertEquals(await codeOf(sim.join("race", { options: { trak: 1 } })), "bad_message");
  },
);

for (const tickRate of [20, 0]) {
  serverTest(
    `the list follows a game's listing at ${tickRate} Hz, and can be filtered`,
    race({}, tickRate),
    async (sim) => {
      const first = await sim.join("race", { room: "a", options: { title: "Café & co" } });
      await sim.join("race", { room: "b", options: { track: 4 } });
      await sim.join("race", { room: "b" });
      await sim.join("race", { room: "hidden", private: true });
      assertEquals(await listed(sim, "listing.phase=waiting"), ["a", "b"]);
      assertEquals(await listed(sim, "listing.phase=waiting&listing.track=4"), ["b"]);
      assertEquals(
        await listed(sim, `listing.title=${encodeURIComponent("Café & co".normalize("NFD"))}`),
        ["a"],
      );
      assertEquals(await listed(sim, "freeSeats=2&listing.title="), ["a"]);
      assertEquals(await listed(sim, "listing.constructor=x"), []);
      assertEquals((await sim.fetch("/api/rooms?freeSeats=two")).status, 400);
      await sim.resolve(first.act("start"));
      await sim.wait(300);
      const [{ listing, locked }] = await sim.resolve(sim.server.rooms("race"));
      assertEquals([listing.phase, locked], ["racing", true]);
    },
  );
}

serverTest(
  "a listing that is too long is reported once, and ends no room",
  race({ listing: () => ({ text: "x".repeat(2000) }) }),
  async (sim) => {
    const session = await sim.join("race");
    await sim.wait(2000);
    assertEquals([session.status, (await sim.resolve(sim.server.rooms("race")))[0].listing], [
      "connected",
      undefined,
    ]);
    assertEquals(sim.log.filter(({ level }: Loose) => level === "error").length, 1);
  },
);

serverTest("a client that will not watch can tell locked from full", race(), async (sim) => {
  const join = (spectate?: boolean) => sim.join("race", { room: "r", spectate });
  const [first] = [await join(false), await join(), await join()];
  assertEquals([await codeOf(join(false)), (await join()).why], ["full", "full"]);
  await sim.resolve(first.act("start"));
  assertEquals(await codeOf(join(false)), "locked");
});

serverTest("a code works however it is typed, and outlasts a crash", race(), async (sim) => {
  const { code, room } = await sim.join("race", { code: true });
  const wide = String.fromCodePoint(...[...code].map((letter) => letter.codePointAt(0)! + 0xfee0));
  await sim.wait(500);
  await sim.crash();
  for (const typed of [code.toLowerCase(), ` ${code.slice(0, 3)} – ${code.slice(3)}\n`, wide]) {
    assertEquals((await sim.join("race", { code: typed })).room.id, room.id);
  }
  for (const typed of ["", "hello!", `${code}B`, code === "BBBBBB" ? "CCCCCC" : "BBBBBB"]) {
    assertEquals(await codeOf(sim.join("race", { code: typed })), "no_such_room");
  }
  await sim.join("race", { room: "_code_DDDDDD" });
  assertEquals(await listed(sim, ""), []);
});

serverTest(
  "an address that misses codes is stopped, and one that is right is not",
  race(),
  async (sim) => {
    const { code, token } = await sim.join("race", { code: true });
    const attempt = async (address: string, options: Loose) => {
      await sim.wait(100);
      return await codeOf(
        sim.join("race", { address, reconnectMs: 0, ...options }).then((it: Loose) =>
          it.disconnect()
        ),
      );
    };
    for (let count = 0; count < 40; count++) {
      assertEquals(
        await attempt("10.9.0.1", { code }),
        "admitted",
      );
    }
    const ways = [{ code: "ZZZZZZ" }, { code: "ZZZZZZ", token: "none" }, {
      code: "ZZZZZZ",
      role: "watch",
    }];
    const answers = [];
    for (let count = 0; count < 40; count++) {
      answers.push(
        await attempt("10.9.0.2", ways[count % 3]),
      );
    }
    assert(!answers.slice(0, 30).includes("rate_limited"));
    assert(answers.filter((it) => it === "rate_limited").length >= 5);
    await attempt("10.9.0.2", { code, token: "none" });
    assertEquals(await attempt("10.9.0.2", { code }), "rate_limited");
    assertEquals(await attempt("10.9.0.2", { code, token }), "admitted");
    await sim.wait(20_000);
    assertEquals(await attempt("10.9.0.2", { code }), "admitted");
  },
);

serverTest(
  "the server makes a room and holds seats for all of a group or none",
  race({ createdBy: "server" }),
  async (sim) => {
    for (const options of [{}, { room: "mine" }, { role: "create" }, { code: true }]) {
      assertEquals(await codeOf(sim.join("race", options)), "no_such_room");
    }
    const room = await sim.resolve(
      sim.server.createRoom("race", { id: "final", options: { track: 7 } }),
    );
    assertEquals(
      await codeOf(sim.resolve(sim.server.createRoom("race", { id: "final" }))),
      "room_exists",
    );
    await sim.wait(40_000);
    const [ticket] = await sim.resolve(
      room.reserve([{ name: "Ann", data: { seed: 1 } }, { account: "bo" }]),
    );
    assertEquals(await codeOf(sim.resolve(room.reserve([{}, {}]))), "full");
    await sim.crash();
    const ann = await sim.join("race", { ...ticket, name: "Other" });
    assertEquals([ann.name, ann.state.data, ann.state.track], ["Ann", { seed: 1 }, 7]);
    assertEquals((await sim.join("race")).room.id, "final");
    assertEquals(await codeOf(sim.join("race", { room: "final", spectate: false })), "full");
    assertEquals((await sim.join("race", { room: "final", auth: "bo" })).account, "bo");
  },
);

serverTest(
  "a room that nobody comes to ends, and bad orders are refused",
  race({ accounts: "required" }),
  async (sim) => {
    const create = (options: Loose) => sim.resolve(sim.server.createRoom("race", options));
    const room = await create({ code: true });
    assertEquals(room.code.length, 6);
    await assertRejects(() => room.reserve([{}]), RangeError, "requires an account");
    await assertRejects(
      () => room.reserve([{ account: "a" }, { account: "a" }]),
      RangeError,
      "twice",
    );
    await assertRejects(() => create({ id: "a b" }), RangeError, "room id");
    await assertRejects(() => create({ options: { trak: 1 } }), Error, "trak");
    await assertRejects(() => create({ privat: true }), Error, "privat");
    await sim.wait(61_000);
    assertEquals(await codeOf(sim.resolve(room.reserve([{ account: "a" }]))), "no_such_room");
  },
);

Deno.test("matchmaking settings that cannot be are named", () => {
  assertThrows(() => race({ matchBy: ["trak"] }), Error, "matchBy");
  assertThrows(() => race({ createdBy: "me" }), Error, "createdBy");
  assertThrows(() => race({ createdBy: "server", playerHosting: true }), Error, "cannot host");
});

for (
  const [pacing, rules, tickRate] of [["ticking", {}, 20], ["rollback", { rollbackMs: 200 }, 20], [
    "turn-based",
    {},
    0,
  ]] as const
) {
  serverTest(
    `a ${pacing} room's answer outlasts a crash and new code`,
    race(rules, tickRate),
    async (sim) => {
      await sim.resolve(sim.server.createRoom("race", { id: "r" }));
      const ask = (name: string, data?: Loose) => sim.server.ask("race", "r", name, data);
      assertEquals(
        await sim.resolve(Promise.all([ask("count", { by: 2 }), ask("count", { by: 3 })])),
        [{ count: 2 }, { count: 5 }],
      );
      await sim.crash({ games: [race({ ...rules, step() {} }, tickRate)] });
      await assertRejects(() => sim.resolve(ask("odd")), Error, "the answer to odd");
      assertEquals(await sim.resolve(ask("count", { by: 1 })), { count: 6 });
      assertEquals(await sim.resolve(ask("finish")), "over");
      assertEquals(await codeOf(sim.resolve(ask("finish"))), "no_such_room");
      await sim.resolve(sim.server.createRoom("race", { id: "r" }));
      assertEquals(await codeOf(sim.resolve(ask("fail"))), "unanswered");
    },
  );
}

serverTest(
  "a bot replaces a leaver only when the game says so",
  race({
    bots: 0,
    bot() {},
    botReplaces: (_: Loose, player: Loose) => player.name === "ann",
    view: (_: Loose, __: Loose, { players }: Loose) => ({
      bots: players.map(({ bot }: Loose) => bot),
    }),
  }),
  async (sim) => {
    const join = (auth: string) =>
      sim.join("race", { room: "r", auth, name: auth, spectate: false });
    const [ann, bo, cy] = [await join("ann"), await join("bo"), await join("cy")];
    await sim.resolve(cy.act("start"));
    for (const session of [ann, bo]) session.disconnect();
    await sim.wait(500);
    assertEquals(cy.state.bots, [true, false]);
    assertEquals([await codeOf(join("bo")), await codeOf(join("ann"))], ["locked", "admitted"]);
  },
);

serverTest(
  "a restart keeps a ticket's whole wait, and a match finds any stored room",
  race({ createdBy: "server" }),
  async (sim) => {
    const rooms = [];
    for (let track = 0; track < 10; track++) {
      rooms.push(
        await sim.resolve(sim.server.createRoom("race", { options: { track } })),
      );
    }
    const tickets = await sim.resolve(rooms[0].reserve([{}, {}]));
    await sim.crash();
    await sim.join("race", tickets[0]);
    assertEquals((await sim.join("race", { options: { track: 9 } })).room.id, rooms[9].id);
    await sim.wait(50_000);
    assertEquals(await codeOf(sim.join("race", tickets[1])), "admitted");
    await assertRejects(
      () => sim.server.room("race", "r").reserve(["ada"]),
      RangeError,
      "a list such as",
    );
    await assertRejects(
      () => sim.server.createRoom("race", { code: "BCDFGH" }),
      RangeError,
      "chooses",
    );
  },
);

serverTest(
  "a reloaded page keeps its match only if it asks for the same track",
  race(),
  async (sim) => {
    const kept = new Map<string, string>();
    const storage = {
      getItem: (key: string) => kept.get(key) ?? null,
      setItem: (key: string, value: string) => kept.set(key, value),
      removeItem: (key: string) => kept.delete(key),
    };
    const load = async (options: Loose) => {
      const session = await sim.join("race", { storage, options, code: null });
      session.disconnect({ keepSeat: true });
      return [session.state.track, session.player];
    };
    assertEquals([
      await load({ track: 1 }),
      await load({ track: 1, title: "New" }),
      await load({ track: 2 }),
    ], [[1, 0], [1, 0], [2, 0]]);
  },
);

serverTest("a page follows a filtered list live, through a restart", race(), async (sim) => {
  const pages: string[][] = [], errors: string[] = [];
  const stop = watchRooms(
    {
      ...sim.clientOptions(),
      game: "race",
      listing: { phase: "waiting" },
      onError: ({ code }) => errors.push(code),
    },
    ({ rooms }) => pages.push(rooms.map(({ room, players }) => `${room} ${players}`)),
  );
  await sim.wait(1000);
  const ann = await sim.join("race", { room: "a" });
  await sim.wait(30_000);
  ann.act("start");
  await sim.wait(1000);
  assertEquals([pages, errors], [[[], ["a 1"], []], []]);
  await sim.crash();
  await sim.join("race", { room: "b" });
  await sim.wait(3000);
  assertEquals([pages.at(-1), errors], [["b 1"], ["socket_failed"]]);
  stop();
  watchRooms(
    { ...sim.clientOptions(), limit: 0, onError: ({ code }) => errors.push(code) },
    () => {},
  );
  await sim.wait(30_000);
  assertEquals(errors, ["socket_failed", "bad_message"]);
  assertEquals((await (await sim.fetch("/healthz")).json()).connections, 2);
});
