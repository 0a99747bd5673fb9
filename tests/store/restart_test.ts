import type { RoomEvent } from "tickwire/server";
import { MAINTENANCE_MS, RETURN_MS } from "../../server/rooms/maintenance.ts";
import { WRITE_TIMEOUT_MS } from "../../server/persistence/store_writer.ts";
import { assert, assertEquals, assertNotEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { counter, TICK_RATE } from "./games/counter.ts";
import { boot, newStore } from "./rig.ts";

const names = (events: RoomEvent[]) => events.map((it) => it.name ?? it.type);

for (
  const [kind, tickRate, rules] of [["turn-based", 0, {}], ["ticking", TICK_RATE, {}], [
    "rollback",
    TICK_RATE,
    { rollbackMs: 200 },
  ]] as const
) {
  testWith("permissions", `a ${kind} room keeps its seats, tick and timers`, async () => {
    const [store, game] = [newStore(), counter(tickRate, rules)];
    await using first = await boot(store, game);
    const ann = await first.enter({ name: "Ann", variation: 3 });
    await first.enter({ private: true }, "hidden");
    await ann.act("add");
    await ann.act("arm", { inMs: 3000 });
    first.clock.advance(2000);
    const { tick } = (await first.get("/api/rooms")).rooms[0];
    await first.stop();
    assertEquals(names(first.events), ["added"]);

    await using second = await boot(store, game);
    second.clock.advance(50_000);
    const { rooms } = await second.get("/api/rooms");
    assertEquals([rooms.length, rooms[0].players, rooms[0].variation], [1, 1, 3]);
    assert(rooms[0].tick >= tick);
    assertEquals((await second.get("/healthz")).rooms, 0);
    const { hello, client } = await second.enter({ token: ann.token });
    assertEquals([hello.you, hello.state], [ann.hello.you, { count: 1, rang: false }]);
    const backAtMs = second.clock.nowMs;
    await second.tickUntil(() => JSON.stringify(client.messages).includes('"rang":true'), 50);
    const waitedMs = second.clock.nowMs - backAtMs;
    assert(Math.abs(waitedMs - 1000) < 500, `${waitedMs} ms`);
    assertEquals([second.events, second.logs], [[], []]);
  });
}

testWith("permissions", "a turn is shown, and an event delivered, only once stored", async () => {
  await using it = await boot(newStore(), counter(0));
  const { client } = await it.enter();
  const { promise, resolve } = Promise.withResolvers<void>();
  let writing = false;
  it.disk.before = () => (writing = true, promise);
  const seen = client.messages.length;
  client.send({ type: "action", name: "add", id: 1 });
  await it.tickUntil(() => writing, 1);
  it.clock.advance(100);
  assert((await it.get("/healthz")).store.lagMs >= 100);
  assertEquals([client.messages.length, it.events], [seen, []]);
  resolve();
  await client.next("action_result");
  assertEquals(names(it.events), ["added"]);
});

testWith("permissions", "a store that hangs holds play up only briefly", async () => {
  await using it = await boot(newStore(), counter(0));
  const { act } = await it.enter();
  it.disk.before = () => new Promise(() => {});
  await act("add", {}, 250);
  const stalledAtMs = it.clock.nowMs;
  await act("add");
  assert(stalledAtMs >= WRITE_TIMEOUT_MS && it.clock.nowMs - stalledAtMs < WRITE_TIMEOUT_MS);
  assertEquals((await it.get("/healthz")).status, "degraded");
});

testWith(
  "permissions",
  "after a long outage the store is given a checkpoint, not a backlog",
  async () => {
    const [store, game] = [newStore(), counter(TICK_RATE)];
    await using first = await boot(store, game);
    const { act, token } = await first.enter();
    first.disk.before = () => new Promise((_, reject) => reject(new Error("disk full")));
    await act("add");
    await first.tickUntil(() => first.events.length === 1);
    first.clock.advance(100_000);
    first.disk.before = () => {};
    await first.tickUntil(async () => (await first.get("/healthz")).store.ok, 100);
    assertEquals(first.logs.map((it) => it.level), ["error", "info"]);
    const history = await store.history((await store.list())[0].instance);
    assert(history.some(({ kind, tick }) => kind === "checkpoint" && tick > 5000));
    await first.crash();
    await using second = await boot(store, game);
    assertEquals((await second.enter({ token })).hello.state.count, 1);
  },
);

testWith("permissions", "a result outlives a crash and its room, under the same id", async () => {
  const [store, game] = [newStore(), counter(0)];
  const heard: RoomEvent[] = [];
  const hang = (event: RoomEvent) => new Promise(() => heard.push(event));
  await using first = await boot(store, game, { onEvent: hang });
  await (await first.enter()).act("finish");
  await until(() => heard.length === 2);
  await first.crash();
  await using second = await boot(store, game);
  await until(() => second.events.length === 2);
  assertEquals([second.events, heard[1].result], [heard, { count: 0 }]);
  await second.stop();
  assertEquals(await store.pendingEvents(9), []);
});

testWith("permissions", "a hook that throws is given an event five times", async () => {
  const store = newStore();
  const ids: string[] = [];
  await using it = await boot(store, counter(0), {
    onEvent: ({ id }) => Promise.reject(new Error(`no database, try ${ids.push(id)}`)),
  });
  await (await it.enter()).act("add");
  await it.tickUntil(async () => (await store.pendingEvents(9)).length === 0, 2000);
  assertEquals([ids.length, new Set(ids).size], [5, 1]);
});

testWith(
  "permissions",
  "a room's result waits for as long as the hook keeps throwing",
  async () => {
    const store = newStore();
    let tries = 0;
    await using it = await boot(store, counter(0), {
      onEvent({ type }) {
        if (type === "room_closed" && ++tries < 9) throw new Error("no database");
      },
    });
    await (await it.enter()).act("finish");
    await it.tickUntil(() => tries === 8, 20_000);
    assertEquals((await store.pendingEvents(9)).length, 1);
    await it.tickUntil(async () => (await store.pendingEvents(9)).length === 0, 20_000);
    assertEquals(tries, 9);
  },
);

testWith("permissions", "a room that nobody returns to is closed, and reported", async () => {
  const [store, game] = [newStore(), counter(0, { standingRooms: ["main"] })];
  await using first = await boot(store, game);
  await first.enter();
  await first.enter({}, "main");
  await first.stop();
  await using second = await boot(store, game);
  await second.tickUntil(() => second.events.length === 2, MAINTENANCE_MS / 2);
  assert(second.clock.nowMs >= RETURN_MS);
  assertEquals(names(second.events), ["left", "room_closed"]);
  assertEquals((await store.list({ phase: "live" })).map((it) => it.room), ["main"]);
});

testWith("permissions", "an owner that has been replaced shows and stores nothing", async () => {
  const [store, game] = [newStore(), counter(0)];
  await using first = await boot(store, game);
  const { client, token } = await first.enter();
  await using second = await boot(store, game);
  await second.enter({ token });
  client.send({ type: "action", name: "add", id: 1 });
  await first.tickUntil(() => client.closed);
  assertEquals([client.events("action_result"), first.events], [[], []]);
  assertEquals(client.events("error").map((it) => it.code), ["restarting"]);
});

testWith("permissions", "a room that ended does not come back from a failing store", async () => {
  await using it = await boot(newStore(), counter(0));
  const old = await it.enter();
  await old.act("add");
  it.disk.before = () => Promise.reject(new Error("disk full"));
  await old.act("finish");
  const next = await it.enter();
  assertEquals(next.hello.state.count, 0);
  it.disk.before = () => {};
  await it.tickUntil(async () => (await it.get("/healthz")).store.ok, 200);
  await next.act("add");
});

testWith("permissions", "a crash replays the journal, unless the code is new", async () => {
  for (const changed of [false, true]) {
    const store = newStore();
    await using first = await boot(store, counter(TICK_RATE));
    const { act, token } = await first.enter();
    await act("add");
    await first.tickUntil(() => first.events[0]);
    await first.crash();
    await using second = await boot(store, counter(TICK_RATE, changed ? { step() {} } : {}));
    const again = await second.enter({ token });
    assertEquals([again.hello.state.count, second.logs.length], changed ? [0, 1] : [1, 0]);
    await again.act("add");
    assertNotEquals((await second.tickUntil(() => second.events[0])).id, first.events[0].id);
  }
});

testWith("permissions", "a relayed room keeps its seats and its host", async () => {
  const [store, game] = [newStore(), counter(0, { playerHosting: true })];
  await using first = await boot(store, game);
  const host = await first.enter({ role: "create", host: "player" });
  await first.stop();
  await using second = await boot(store, game);
  assertEquals((await second.get("/api/rooms")).rooms[0].host, "player");
  const { hello } = await second.enter({ token: host.token });
  assertEquals([hello.type, hello.player, first.events], ["hosting", 0, []]);
});
