import { GameSession } from "tickwire/client";
import { defineGame, defineProfile, defineSchema, t } from "tickwire";
import { account, refuse } from "tickwire/server";
import { simulateServer } from "tickwire/testing/server";
import { seasonAt } from "../../server/persistence/room_ledger.ts";
import { decodeRecording } from "../../arena/replay/file.ts";
import {
  assert,
  assertEquals,
  assertRejects,
  assertStringIncludes,
  assertThrows,
} from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { authenticate, market, purse } from "./market.ts";

function serverTest(name: string, options: Loose, run: (sim: Loose) => Promise<void>) {
  testWith("permissions", name, async () => {
    await using sim = await simulateServer({
      games: [market("town", 20), market("table", 0)],
      authenticate,
      ...options,
    });
    await run(sim);
  });
}

const refusal = (joining: Promise<unknown>) =>
  joining.then(() => ["admitted"], ({ code, message }) => [code, message]);
const post = (body: unknown, headers = {}) => ({
  method: "POST",
  body: JSON.stringify(body),
  headers,
});

function endOf(session: Loose) {
  const end: Loose = {};
  session.on(
    "disconnected",
    ({ reason }: Loose) => Object.assign(end, { code: reason?.code, message: reason?.message }),
  );
  return end;
}

serverTest("a guest keeps a profile across games and restarts, and then signs up", {
  authenticate: ({ auth }: Loose) => auth ? account(auth, { name: "Ann", link: true }) : {},
}, async (sim) => {
  const first = await sim.join("town", { guest: true });
  assertEquals(await sim.resolve(sim.server.accounts.find("nobody")), []);
  await sim.resolve(first.act("give", { gold: 1, pick: 0 }));
  await sim.wait(500);
  await sim.crash();
  const { guest } = first;
  const second = await sim.join("table", { guest });
  assertEquals([second.account, second.state.profile.gifts], [first.account, 2]);
  const signedUp = await sim.join("town", { guest, auth: "ann", name: "Other" });
  assertEquals([signedUp.account, signedUp.name, signedUp.state.profile.gifts, second.status], [
    "ann",
    "Ann",
    3,
    "closed",
  ]);
  assertEquals((await sim.resolve(sim.server.board("town", "gifts")))[0].account, "ann");
  for (const credential of [guest, `${guest}x`, "junk"]) {
    assertEquals((await refusal(sim.join("town", { guest: credential })))[0], "bad_guest");
  }
  const nobody = await sim.join("town");
  assertEquals([nobody.account, nobody.state.profile.gold], [undefined, 100]);
});

serverTest("guests are rationed, and minting one stores nothing", {}, async (sim) => {
  const answers = [];
  for (let count = 0; count < 32; count++) answers.push(await sim.fetch("/api/guest", post({})));
  // A rate may be overdrawn by one.
  assertEquals(answers.map(({ status }) => status).lastIndexOf(200), 30);
  assertEquals(
    await sim.resolve(sim.server.accounts.export((await answers[0].json()).account)),
    undefined,
  );
});

serverTest("authenticate sees what is asked for, refuses in words, and a game can fail closed", {
  games: [market("town", 20, { accounts: "required" })],
  authenticate({ auth, role, options, private: hidden }: Loose) {
    if (auth === "echo") throw refuse("no_way", JSON.stringify([role, options, hidden]));
    return new Map([["ann", account("ann")]]).get(auth);
  },
}, async (sim) => {
  assertEquals(
    await refusal(sim.join("town", { auth: "echo", role: "create", private: true, options: {} })),
    ["no_way", '["create",{},true]'],
  );
  assertEquals(await refusal(sim.join("town", { auth: "echo" })), [
    "no_way",
    '["match",null,false]',
  ]);
  for (const options of [{ auth: "unknown" }, { guest: true }, { room: "r", role: "watch" }]) {
    assertEquals((await refusal(sim.join("town", options)))[0], "account_required");
  }
  assertEquals((await sim.join("town", { auth: "ann" })).account, "ann");
  await assertRejects(
    () => sim.crash({ authenticate: undefined }),
    Error,
    "needs an authenticate hook",
  );
  assertThrows(() => account("guest:1"), RangeError);
  assertThrows(() => refuse("moved", "away"), RangeError);
});

serverTest("an account has one seat: it resumes it anywhere, and takes it back from a bot", {
  games: [market("town", 20, { bot() {} })],
}, async (sim) => {
  const [bo, phone] = [
    await sim.join("town", { auth: "bo" }),
    await sim.join("town", { auth: "ann" }),
  ];
  const end = endOf(phone);
  await sim.resolve(bo.act("lock"));
  const laptop = await sim.join("town", { auth: "ann" });
  assertEquals([laptop.room.id, laptop.player, end.code], [bo.room.id, 1, "replaced"]);
  laptop.disconnect();
  await sim.wait(500);
  await sim.deploy();
  const room = bo.room.id;
  assertEquals((await sim.join("town", { auth: "cy", room })).why, "full");
  assertEquals((await sim.join("town", { auth: "ann", room })).player, 1);
});

serverTest("an account that signs in four times at once ends in one room", {}, async (sim) => {
  const tries = ["a", "a", "b", "c"].map((room) =>
    sim.connect("town", { auth: "ann", room }).catch(() => ({}))
  );
  const sessions = await sim.resolve(Promise.all(tries));
  await sim.wait(1000);
  assertEquals(sessions.filter(({ status }: Loose) => status === "connected").length, 1);
});

serverTest("a spectator who reconnects first does not take the seat of its browser's other tab", {
  games: [market("town", 20, { seats: 1, queues: {} })],
}, async (sim) => {
  const cookie =
    (await sim.fetch("/api/session", post({}))).headers.get("set-cookie").split(";")[0];
  const openTab = (roundTripMs: number) => {
    const { dial, ...options } = sim.clientOptions({ link: { roundTripMs } });
    return sim.resolve(GameSession.connect("town", {
      ...options,
      dial: (url: string, listener: Loose) => dial(url, listener, cookie),
      room: "r",
      storage: null,
    }));
  };
  const [player, spectator] = [await openTab(400), await openTab(2)];
  await sim.deploy();
  await sim.wait(5000);
  assertEquals([player, spectator].map((it) => [it.status, it.player]), [
    ["connected", 0],
    ["connected", null],
  ]);
});

serverTest("a session cookie finds the seat that its closed tab left, but not an open tab's", {
  games: [market("town", 20, { requireCookie: true })],
}, async (sim) => {
  const cookie =
    (await sim.fetch("/api/session", post({}))).headers.get("set-cookie").split(";")[0];
  const match = async () =>
    await (await sim.fetch("/api/games/town/match", post({}, { cookie }))).json();
  const { room, token } = await match();
  const tab = await sim.join("town", { room, token });
  assert((await match()).token !== token);
  tab.disconnect({ keepSeat: true });
  await sim.wait(100);
  assertEquals((await match()).token, token);
});

serverTest("server code reads and changes a profile, held or not, and replays agree", {
  games: [market("town", 20, { rollbackMs: 100, publishRecordings: true })],
  adminToken: "correct-horse-battery",
}, async (sim) => {
  const grant = (gold: number) =>
    sim.resolve(
      sim.server.accounts.updateProfile("ann", purse, (it: Loose) => void (it.gold += gold)),
    );
  assertEquals((await grant(4242)).gold, 4342);
  const ann = await sim.join("town", { auth: "ann", room: "r" });
  await sim.resolve(
    Promise.all(
      [1, 2, 3].map(() =>
        sim.server.accounts.updateProfile("ann", purse, (it: Loose) => void it.gold++)
      ),
    ),
  );
  await sim.crash({
    games: [market("town", 20, { rollbackMs: 100, publishRecordings: true, build: 1 })],
  });
  await sim.wait(2000);
  assertEquals([
    ann.state.profile.gold,
    (await sim.resolve(sim.server.accounts.profile("ann", purse))).gold,
  ], [4345, 4345]);
  await assertRejects(
    () =>
      sim.resolve(
        sim.server.accounts.updateProfile("ann", purse, (it: Loose) => void (it.gold = "x")),
      ),
    Error,
    "profile.gold",
  );
  await grant(1);
  await sim.resolve(ann.act("finish"));
  await sim.wait(1000);
  const [{ id }] = (await (await sim.fetch("/api/recordings")).json()).recordings;
  const shown = [];
  for (const headers of [{}, { authorization: "Bearer correct-horse-battery" }]) {
    const response = await sim.fetch(`/api/recordings/${id}`, { headers });
    const { keyframes, trace } = await decodeRecording(await response.bytes());
    assert(trace);
    shown.push(/"ann"|4346/.test(JSON.stringify(keyframes.map((it) => it.load().seats))));
  }
  assertEquals(shown, [false, true]);
});

serverTest(
  "a profile is migrated in the database and in rooms, and has a limit",
  {},
  async (sim) => {
    const [held, free] = [
      await sim.join("table", { auth: "held" }),
      await sim.join("town", { auth: "free" }),
    ];
    for (let count = 0; count < 8; count++) await sim.resolve(free.act("stash", { length: 9000 }));
    assertStringIncludes(String(sim.log.at(-1).fields.error), "65536 characters");
    const coins = defineProfile("purse", { coins: t.u32(), title: t.string(9).default("new") }, {
      version: 2,
      migrate: (saved) => void (saved.coins = 10 * (saved.gold as number)),
    });
    const view = (_: Loose, viewer: Loose) => ({ ...viewer?.profile });
    const renamed = defineGame(defineSchema({ name: "table", tickRate: 0, profile: coins }), {
      seats: 4,
      view,
    });
    await sim.deploy({ games: [renamed] });
    await sim.wait(2000);
    assertEquals(
      [held.state, (await sim.join("table", { auth: "free" })).state],
      Array(2).fill({ coins: 1000, title: "new" }),
    );
    held.disconnect();
    await sim.wait(1000);
    await sim.deploy({ games: [market("town", 20)] });
    assertEquals((await refusal(sim.join("town", { auth: "held" })))[0], "profile_unavailable");
  },
);

serverTest("an outage of the database ends no match and loses no write", {}, async (sim) => {
  const [ann, bo] = [
    await sim.join("town", { auth: "ann" }),
    await sim.join("town", { auth: "bo" }),
  ];
  sim.cutOffDatabase(30_000);
  await sim.resolve(ann.act("give", { gold: 30, pick: 1 }));
  sim.link(bo).drop();
  await sim.wait(2000);
  assertEquals([bo.status, (await refusal(sim.join("town", { auth: "cy" })))[0]], [
    "connected",
    "profile_unavailable",
  ]);
  await sim.resolve(ann.act("finish"));
  await sim.wait(500);
  await sim.crash();
  await sim.wait(2000);
  assertEquals((await (await sim.fetch("/healthz")).json()).status, "degraded");
  await sim.wait(30_000);
  const { profiles, scores } = await sim.resolve(sim.server.accounts.export("bo"));
  assertEquals([profiles.purse.gold, scores, (await (await sim.fetch("/healthz")).json()).status], [
    130,
    { "town/gifts": 1 },
    "ok",
  ]);
});

serverTest("the operator finds, kicks, bans, exports and deletes an account", {
  adminToken: "correct-horse-battery",
}, async (sim) => {
  const headers = { authorization: "Bearer correct-horse-battery" };
  const call = async (path: string, body?: unknown) =>
    await (await sim.fetch(`/api/admin/accounts${path}`, body ? post(body, headers) : { headers }))
      .json();
  const join = () => sim.join("town", { auth: "a/b@c", name: "Ann" });
  const path = `/${encodeURIComponent("a/b@c")}`;
  const kicked = endOf(await join());
  assertEquals((await call("?search=%20ANN%20")).accounts.map(({ id }: Loose) => id), ["a/b@c"]);
  await call(`${path}/kick`, { reason: "Cool off" });
  const banned = endOf(await join());
  assertEquals((await call(`${path}/ban`, { reason: "Cheating", untilMs: 5 })).code, "bad_message");
  await call(`${path}/ban`, { reason: "Cheating", untilMs: Date.UTC(2200, 0, 2) });
  await sim.wait(500);
  const words = "You are banned until 2200-01-02 00:00 UTC: Cheating";
  assertEquals([kicked, banned, await refusal(join())], [{ code: "kicked", message: "Cool off" }, {
    code: "banned",
    message: words,
  }, ["banned", words]]);
  await call(`${path}/unban`, {});
  await join();
  assertEquals((await call(path)).profiles, { purse: { gold: 100, gifts: 2, bag: [] } });
  await call(`${path}/delete`, {});
  await sim.wait(1000);
  assertEquals([(await call(path)).code, await sim.resolve(sim.server.board("town", "gifts"))], [
    "not_found",
    [],
  ]);
  assertEquals((await sim.fetch("/api/admin/accounts?search=x")).status, 401);
});

serverTest("a ban reaches a seat in a room that was not open", {}, async (sim) => {
  const ann = await sim.join("town", { auth: "ann" });
  ann.disconnect({ keepSeat: true });
  await sim.deploy();
  await sim.resolve(sim.server.accounts.ban("ann", { reason: "no" }));
  assertEquals(
    (await refusal(sim.join("town", { room: ann.room.id, token: ann.token })))[0],
    "banned",
  );
});

serverTest("a board is paged, read around an account, and names no account", {}, async (sim) => {
  for (const [at, auth] of ["a", "b", "c"].entries()) {
    const session = await sim.join("table", { auth, name: auth.toUpperCase() });
    for (let gift = 0; gift <= at; gift++) {
      await sim.resolve(session.act("give", { gold: 1, pick: 0 }));
    }
  }
  await sim.wait(500);
  const read = async (query: string) =>
    await (await sim.fetch(`/api/games/table/boards/${query}`)).json();
  assertEquals((await read("gifts?limit=1&offset=1")).entries, [{ rank: 2, name: "B", score: 2 }]);
  assertEquals((await read("gifts?limit=2&around=a")).entries, [{ rank: 2, name: "B", score: 2 }, {
    rank: 3,
    name: "A",
    score: 1,
    you: true,
  }]);
  const codes = [];
  for (const query of ["nope", "gifts?limit=101", "gifts?offset=x", "gifts?season=soon"]) {
    codes.push((await read(query)).code);
  }
  assertEquals(codes, ["not_found", "bad_message", "bad_message", "bad_message"]);
});

Deno.test("a season is a UTC day, a week from Monday, or a month", () => {
  const sunday = Date.UTC(2030, 2, 3, 23, 59);
  const seasons = ([undefined, "daily", "weekly", "monthly"] as const).map((season) =>
    seasonAt({ keep: "sum", season }, sunday)
  );
  assertEquals(seasons, [undefined, "2030-03-03", "2030-02-25", "2030-03"]);
});

const linking = {
  authenticate: ({ auth }: Loose) => auth ? account(auth, { link: true }) : {},
};

serverTest("a change addressed to a linked guest reaches their account", linking, async (sim) => {
  const guest = await sim.join("town", { guest: true });
  await sim.join("town", { guest: guest.guest, auth: "ann" });
  const buy = () =>
    sim.server.accounts.updateProfile(guest.account, purse, (it: Loose) => it.gold++);
  await sim.resolve(Promise.all(Array.from({ length: 60 }, buy)), 60_000);
  assertEquals((await sim.resolve(sim.server.accounts.profile("ann", purse))).gold, 160);
});

serverTest("export and delete cover what a linked guest left behind", linking, async (sim) => {
  const { accounts } = sim.server;
  await sim.resolve((await sim.join("town", { auth: "ann" })).act("give", { gold: 1, pick: 0 }));
  const name = "Ann 👨‍👩‍👧";
  const guest = await sim.join("town", { guest: true, name, room: "other" });
  await sim.resolve(guest.act("give", { gold: 1, pick: 0 }));
  await sim.join("town", { guest: guest.guest, auth: "ann" });
  await sim.wait(1000);
  assertEquals((await sim.resolve(accounts.export("ann"))).guests[0].name, name);
  assertEquals((await sim.resolve(accounts.find(name))).length, 1);
  await sim.resolve(accounts.delete("ann"));
  await sim.resolve(accounts.unban("ann"));
  assertEquals(await sim.resolve(sim.server.board("town", "gifts")), []);
  for (const id of ["ann", guest.account]) {
    assertEquals(await sim.resolve(accounts.export(id)), undefined);
  }
});

serverTest("a score on its way does not bring a deleted account back", {
  games: [defineGame(defineSchema({ name: "exit", tickRate: 2, boards: { left: "sum" } }), {
    seats: 2,
    leave: (world, player) => world.score("left", player, 1),
  })],
}, async (sim) => {
  for (const auth of ["ann", "bob"]) await sim.join("exit", { auth });
  await sim.resolve(sim.server.accounts.delete("ann"));
  sim.cutOffDatabase(700);
  await sim.resolve(sim.server.accounts.kick("bob"));
  await sim.wait(800);
  await sim.resolve(sim.server.accounts.delete("bob"));
  await sim.wait(5000);
  assertEquals(await sim.resolve(sim.server.board("exit", "left")), []);
});

serverTest("a ban holds for a seat that resumed while the database was away", {}, async (sim) => {
  const ann = await sim.join("town", { auth: "ann" });
  const end = endOf(ann);
  await sim.wait(500);
  await sim.crash();
  await sim.resolve(sim.server.accounts.ban("ann", { reason: "no" }));
  sim.cutOffDatabase(5000);
  await sim.wait(10_000);
  assertEquals([ann.status, end.code], ["closed", "banned"]);
});

serverTest("a game with a narrower field leaves a stored profile as it is", {
  games: [
    defineGame(
      defineSchema({
        name: "small",
        tickRate: 0,
        profile: defineProfile("purse", { gold: t.u8() }),
      }),
      { seats: 1 },
    ),
  ],
}, async (sim) => {
  await sim.resolve(sim.server.accounts.updateProfile("ann", purse, (it: Loose) => it.gold = 5000));
  assertEquals((await refusal(sim.join("small", { auth: "ann" })))[0], "profile_unavailable");
  assertEquals((await sim.resolve(sim.server.accounts.profile("ann", purse))).gold, 5000);
});
