import { travel } from "tickwire/client";
import { assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { gather, go, hall, race, simTest } from "./games.ts";

const [town, cave, mine] = [hall("town", 0), hall("cave", 20), hall("mine", 20)];
const games = [town, cave, mine];

function mapStorage() {
  const items = new Map<string, string>();
  return {
    items,
    getItem: (key: string) => items.get(key) ?? null,
    setItem: (key: string, value: string) => void items.set(key, value),
    removeItem: (key: string) => void items.delete(key),
  };
}

/** One tab, whose storage outlasts each load of its page. */
function tab(sim: Loose, schemas: Loose = [town.schema, cave.schema], storage = mapStorage()) {
  return async (options: Loose = { room: "main" }) => {
    const page = { visits: [] as Loose[], ended: false };
    (async () => {
      const all = { ...sim.clientOptions(), auth: "ada", storage, ...options };
      for await (const it of travel(schemas, all)) page.visits.push(it);
      page.ended = true;
    })();
    await sim.until(() => page.visits.length > 0);
    return page;
  };
}

/** Sends a page's latest session somewhere, and gives the next. */
async function send(sim: Loose, { visits }: Loose, to: Loose): Promise<Loose> {
  const { length } = visits;
  go(visits.at(-1), to);
  await sim.until(() => visits.length > length);
  return visits.at(-1);
}

/** Client options whose link a test can cut, and keep down. */
function cuttable(sim: Loose) {
  const real = sim.clientOptions();
  const link: Loose = { down: false };
  const dial = (url: string, listener: Loose, cookie: Loose) => {
    if (link.down) return real.clock.after(1, () => listener.close()), { send() {}, close() {} };
    const socket = real.dial(url, listener, cookie);
    link.cut = () => (socket.close(), listener.close());
    return socket;
  };
  link.outage = async (ms: number) => {
    link.down = true;
    link.cut();
    await sim.wait(ms);
    link.down = false;
  };
  return { link, options: { ...real, dial, reconnectMs: 600_000 } };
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
  assertEquals(places(await load({ room: "main", auth: "cy" })), ["town"]);
});

simTest("a reload finds the seat by the room or code that the page has put in its address", {
  games,
}, async (sim) => {
  for (const first of [{}, { code: true }, { private: true }]) {
    const load = tab(sim), page = await load(first), [{ room, code }] = page.visits;
    const away = await send(sim, page, { game: "cave", private: true });
    away.disconnect({ keepSeat: true });
    const [back] = (await load(code ? { code: code.toLowerCase() } : { room: room.id })).visits;
    assertEquals([back.room.id, back.token], [away.room.id, away.token]);
    back.disconnect();
    await sim.wait(2000);
  }
});

simTest("a remembered seat gives way to what the page asks for", { games }, async (sim) => {
  const asks: Loose[][] = [
    [{ room: "main" }, { room: "main", role: "watch" }],
    [{ room: "main" }, { room: "main", token: "bo's" }],
    [{ private: true }, { private: true }],
    [{}, { role: "create" }],
    [{ options: { laps: 1 } }, { options: { laps: 2 } }],
  ];
  for (const [at, [first, second]] of asks.entries()) {
    const load = tab(sim), auth = `ada${at}`;
    const away = await send(sim, await load({ auth, ...first }), { game: "cave", private: true });
    const [bo] = await gather(sim, "town", "main", "bo");
    const page = await load({ auth, ...second, token: second.token && bo.token });
    assertEquals(places(page), ["town"], JSON.stringify(second));
    for (const it of [page.visits[0], away, bo]) it.disconnect();
    await sim.wait(2000);
  }
});

simTest("a signal counts only until the first session, and damaged storage is passed over", {
  games,
}, async (sim) => {
  const storage = mapStorage(), load = tab(sim, undefined, storage), abort = new AbortController();
  const page = await load({ room: "main", signal: abort.signal });
  abort.abort();
  (await send(sim, page, { game: "cave" })).disconnect({ keepSeat: true });
  for (const [key, text] of storage.items) storage.setItem(key, text.replace("cave/", "cave/ "));
  assertEquals(places(await load()), ["town"]);
});

const gate = hall("gate", 0, {
  join: (world: Loose, player: Loose) => void world.transfer(player, { game: "cave" }),
});

simTest("travel follows a player who is sent on as they arrive, or before they hear of it", {
  games: [...games, gate],
}, async (sim) => {
  const passing = await tab(sim, [gate.schema, cave.schema])({ room: "g", auth: "cy" });
  await sim.until(() => places(passing).at(-1) === "cave");

  const real = sim.clientOptions();
  let isDeaf = true;
  const dial = (url: string, listener: Loose, cookie: Loose) =>
    real.dial(
      url,
      isDeaf && url.includes("/cave/") ? { ...listener, message() {} } : listener,
      cookie,
    );
  const page = await tab(sim)({ ...real, dial, room: "main" });
  const [bo] = await gather(sim, "town", "main", "bo");
  go(bo, { game: "cave", private: true });
  const inCave = await sim.resolve(bo.follow("cave"));
  await sim.until(() => inCave.state.people === 2);
  isDeaf = false;
  go(inCave, { game: "town", room: "main" });
  await sim.until(() => page.visits.length === 2, 30_000);
  assertEquals(places(page), ["town", "town"]);
});

simTest("travel remembers a seat that was rejoined, and forgets one that was given up", {
  games,
}, async (sim) => {
  await gather(sim, "cave", "c", "bo");
  const { link, options } = cuttable(sim), load = tab(sim);
  const asked = { ...options, room: "main", rejoin: true };
  const away = await send(sim, await load(asked), { game: "cave", room: "c" }), { token } = away;
  await link.outage(45_000);
  await sim.until(() => away.status === "connected" && away.token !== token);
  away.disconnect({ keepSeat: true });
  const [back] = (await load(asked)).visits;
  assertEquals(back.token, away.token);

  // The server never hears of it, and so still holds the seat.
  link.cut();
  back.disconnect();
  assertEquals(places(await load(asked)), ["town"]);
});

for (const rejoin of [true, false]) {
  simTest(`whoever sleeps until their room has ended ${rejoin ? "rejoins the first" : "stops"}`, {
    games,
  }, async (sim) => {
    const abort = new AbortController();
    const asked = { room: "main", auth: undefined, guest: true, signal: abort.signal, rejoin };
    const page = await tab(sim)(asked);
    const away = await send(sim, page, { game: "cave", private: true });
    abort.abort();
    await sim.resolve(away.act("earn"));
    sim.link(away).suspend(200_000);
    await sim.wait(210_000);
    assertEquals([places(page), page.ended], [
      ["town", "cave", ...rejoin ? ["town"] : []],
      !rejoin,
    ]);
    assertEquals(page.visits.at(-1).state.rating, 1501);
  });
}

simTest("with rejoin, a creator who slept through a transfer comes back to their room", {
  games,
}, async (sim) => {
  const page = await tab(sim)({ room: "main", role: "create", rejoin: true });
  const [bo] = await gather(sim, "town", "main", "bo");
  sim.link(page.visits[0]).suspend(100_000);
  go(bo, { game: "cave", private: true });
  await sim.resolve(bo.follow("cave"));
  await gather(sim, "town", "main", "cy");
  await sim.wait(110_000);
  assertEquals([places(page), page.visits[1].state.people], [["town", "town"], 2]);
});

simTest("a turn-based room notices a silent link, and its seat lapses", { games }, async (sim) => {
  const [ada, ...others] = await gather(sim, "town", "r", "ada", "bo", "cy");
  sim.link(others[0]).suspend(20_000);
  sim.link(others[1]).suspend(3_600_000);
  await sim.until(() => ada.state.people < 3, 600_000);
  await sim.wait(60_000);
  assertEquals([ada.state.people, others[0].stats.resyncs], [2, 0]);
});

simTest("with rejoin, nobody is put back in a queue", { games }, async (sim) => {
  const bo = sim.connect("town", { queue: "duel", auth: "bo" });
  const page = await tab(sim)({ queue: "duel", rejoin: true });
  (await sim.resolve(bo)).disconnect();
  await sim.wait(500);
  sim.link(await send(sim, page, { game: "cave", private: true })).suspend(200_000);
  await sim.wait(210_000);
  assertEquals([places(page), page.ended], [["town", "cave"], true]);
});

simTest("with rejoin, the first room is made again after a reload and a long outage", {
  games,
}, async (sim) => {
  const { link, options } = cuttable(sim), load = tab(sim);
  const asked = { ...options, room: "main", rejoin: true }, page = await load(asked);
  await send(sim, page, { game: "cave" });
  (await send(sim, page, { game: "town", room: "main" })).disconnect({ keepSeat: true });
  const [back] = (await load(asked)).visits, { token } = back;
  await link.outage(200_000);
  await sim.until(() => back.status !== "reconnecting");
  assertEquals([back.status, back.token === token], ["connected", false]);
});

simTest("whoever was cut off as a room sent them on and closed still gets its result", {
  games,
}, async (sim) => {
  const sessions = await gather(sim, "cave", "r", "ada", "bo"), ends: Loose[] = [];
  for (const it of sessions) {
    it.on("disconnected", (end: Loose) => ends.push([end.reason.code, end.result]));
  }
  sim.link(sessions[0]).halfOpen();
  go(sessions[1], { game: "town" }, true);
  await sim.until(() => ends.length === 2, 30_000);
  assertEquals(ends, [["transferred", "bye"], ["transferred", "bye"]]);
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

simTest("a page that was loading as its room closed is refused with the result", {
  games: [finishing],
}, async (sim) => {
  const storage = mapStorage();
  const session = await sim.join("race", { room: "r", storage });
  session.disconnect({ keepSeat: true });
  await sim.resolve(sim.server.command("race", "r", "finish"));
  await sim.wait(1000);
  const refusal = (options: Loose) =>
    sim.join("race", { room: "r", role: "join", ...options })
      .catch(({ code, result }: Loose) => [code, result]);
  assertEquals(await refusal({ token: session.token }), ["bad_token", { winner: 0 }]);
  assertEquals(await refusal({ storage }), ["no_such_room", { winner: 0 }]);
  assertEquals(await refusal({ storage: null }), ["no_such_room", undefined]);
});
