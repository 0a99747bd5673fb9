import { defineGame, defineSchema, shape, t } from "tickwire";
import { ValueError } from "../../wire/errors.ts";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient, startServer } from "../support/server.ts";
import { counter } from "../store/games/counter.ts";
import { getJson } from "../store/processes.ts";
import { localCluster } from "./rig.ts";
import { follow } from "./scenarios.ts";

const adminToken = "an-operator's-secret";

function board(name: string, rules = {}) {
  const commands = { post: { text: t.string(20) } };
  const schema = defineSchema({ name, tickRate: 0, commands, view: shape<{ text: string }>() });
  return defineGame(schema, {
    seats: 4,
    state: () => ({ text: "" }),
    view: (state) => state,
    commands: { post: (world, { text }) => void (world.state.text = text) },
    ...rules,
  });
}

async function match(url: string, game: string, headers = {}): Promise<Loose> {
  const init = { method: "POST", body: "{}", headers };
  return await (await fetch(`${url}/api/games/${game}/match`, init)).json();
}

async function firstOf(url: string, join?: object, headers = {}) {
  using client = await (join ? RawClient.join(url, join, headers) : RawClient.open(url, headers));
  return await client.first();
}

testWith("permissions", "any node answers for every room", async (t) => {
  const games = [
    board("open"),
    board("rationed", { seatsPerAddress: 1 }),
    board("members", { requireCookie: true }),
    board("hall", { standingRooms: ["main"] }),
  ];
  await using cluster = await localCluster({
    games,
    adminToken,
    trustProxy: ["127.0.0.1"],
    authenticate: ({ auth }) => auth !== "banned",
  });
  const nodes = [await cluster.add(), await cluster.add(), await cluster.add()];
  const otherThan = (url: string) => nodes.find((it) => it !== cluster.at(url))!;

  await t.step("new rooms that are all asked of one node are spread over all", async () => {
    const made = await Promise.all(
      [..."abcdef"].map((id) => follow(`${nodes[0].url}/play/open/${id}`)),
    );
    assertEquals(made.map(({ first }) => first.type), Array(6).fill("hello"));
    assertEquals(new Set(made.map(({ url }) => cluster.at(url))).size, 3);
  });

  const { client, first: hello, url } = await follow(`${nodes[0].url}/play/open/r`);
  const [owner, other] = [cluster.at(url), otherThan(url)];
  const ownerSocket = owner.url.replace("http", "ws");

  await t.step("a client is told of the other nodes, after hello", async () => {
    const others = nodes.filter((it) => it !== owner).map((it) => it.url.replace("http", "ws"));
    assertEquals((await client.next("nodes")).urls.sort(), others.sort());
  });

  await t.step(
    "the wrong node sends on joins, tokens and watchers, but not the refused",
    async () => {
      for (const join of [{}, { role: "join" }, { role: "create" }, { token: hello.you.token }]) {
        const { code, url } = await firstOf(`${other.url}/play/open/r`, join);
        assertEquals([code, url], ["moved", `${ownerSocket}/play/open/r`]);
      }
      const watcher = await firstOf(`${other.url}/watch/open/r?format=compact`);
      assertEquals(watcher.url, `${ownerSocket}/watch/open/r?format=compact`);
      assertEquals(
        (await firstOf(`${other.url}/play/open/r`, { auth: "banned" })).code,
        "unauthorized",
      );
      assertEquals(
        (await firstOf(`${other.url}/play/open/no`, { role: "join" })).code,
        "no_such_room",
      );
      assertEquals((await firstOf(`${other.url}/play/open/no`, { token: "x" })).code, "bad_token");
    },
  );

  await t.step("to /watch and to lists, a private room is absent at every node", async () => {
    const absent = await firstOf(`${other.url}/watch/open/hidden`);
    await follow(`${other.url}/play/open/hidden`, { private: true });
    for (const node of nodes) {
      assertEquals(await firstOf(`${node.url}/watch/open/hidden`), absent);
      const { rooms } = await getJson(`${node.url}/api/rooms`);
      assertEquals(rooms.map(({ room }: Loose) => room).sort(), [..."abcdef", "main", "r"]);
    }
  });

  await t.step("a list counts another node's spectators", async () => {
    await follow(`${other.url}/play/open/r`, { role: "watch" });
    await until(async () =>
      (await getJson(`${other.url}/api/rooms`)).rooms.find(({ room }: Loose) => room === "r")
        .spectators === 1
    );
  });

  await t.step("a command is passed on, and so is what is wrong with it", async () => {
    await other.command("open", "r", "post", { text: "hi" });
    assertEquals((await client.next("state_changed")).state, { text: "hi" });
    await assertRejects(() => other.command("open", "r", "post", { text: 1 }), ValueError, "text");
    await assertRejects(() => other.command("open", "no.*", "post"), Error, "no room");
  });

  await t.step("only the operator is told where to act on a room", async () => {
    const path = "/api/admin/rooms/open/r/close";
    const init = { method: "POST", body: "{}", headers: { authorization: `Bearer ${adminToken}` } };
    assertEquals((await fetch(other.url + path, { method: "POST" })).status, 401);
    const { code, url } = await (await fetch(other.url + path, init)).json();
    assertEquals([code, url], ["moved", owner.url + path]);
    assertEquals((await fetch(url, init)).status, 200);
  });

  await t.step("people who ask different nodes at once fill rooms together", async () => {
    const seats = await Promise.all(
      Array.from({ length: 12 }, (_, at) => match(nodes[at % 3].url, "hall")),
    );
    const rooms = Map.groupBy(seats, ({ room }) => room);
    assertEquals([...rooms.values()].map((it) => it.length), [4, 4, 4]);
    assert(rooms.has("main"));
    for (const { url, token } of seats) {
      assertEquals((await firstOf(url, { token })).you.token, token);
    }
  });

  await t.step("one address gets one seat, whichever nodes it asks", async () => {
    const from = (address: string) => ({ "x-forwarded-for": address });
    const asked = await Promise.all(
      nodes.map((it) => match(it.url, "rationed", from("192.0.2.1"))),
    );
    assertEquals(asked.map(({ code = "seat" }) => code).sort(), ["address", "address", "seat"]);
    const { room, url } = asked.find((it) => it.room);
    const again = await follow(
      `${otherThan(url).url}/play/rationed/${room}`,
      {},
      from("192.0.2.1"),
    );
    assertEquals(again.first.why, "address");
    assertEquals((await match(otherThan(url).url, "rationed", from("192.0.2.2"))).room, room);
  });

  await t.step(
    "one node's cookie and page are good at the others, under the same name",
    async () => {
      const [page, ...rest] = nodes.map(({ url }) => url.replace("127.0.0.1", "localhost"));
      const response = await fetch(`${page}/api/session`, { method: "POST" });
      const headers = { cookie: response.headers.get("set-cookie")!.split(";")[0], origin: page };
      for (const node of rest) {
        assertStringIncludes(
          response.headers.get("content-security-policy")!,
          node.replace("http", "ws"),
        );
        const { first, url } = await follow(`${node}/play/members/m`, {}, headers);
        assert(first.you && new URL(url).hostname === "localhost");
        const stranger = { ...headers, origin: "http://localhost:1" };
        assertEquals((await firstOf(`${node}/play/members/m`, {}, stranger)).code, "bad_origin");
      }
    },
  );
});

testWith("permissions", "a match finds a stored room, alone or in a cluster", async () => {
  const games = [counter(0)];
  await using cluster = await localCluster({ games });
  const data = await Deno.makeTempDir();
  for (const start of [cluster.add, () => startServer({ games, data })]) {
    const before = await start();
    await follow(`${before.url}/play/turns/stored`);
    await before.close();
    await using after = await start();
    assertEquals((await match(after.url, "turns")).room, "stored");
  }
  await Deno.remove(data, { recursive: true });
});

testWith("permissions", "a ticket that works once is not spent by being sent on", async () => {
  const tickets = new Set(["a", "b", "c"]);
  await using cluster = await localCluster({
    games: [board("open", { join: (world: Loose, { data }: Loose) => world.state.text = data })],
    authenticate: ({ auth }) => tickets.delete(auth as string) && `holder of ${auth}`,
  });
  const nodes = [await cluster.add(), await cluster.add()];
  const { url } = await follow(`${nodes[0].url}/play/open/r`, { auth: "a" });
  const other = `${nodes.find((it) => it !== cluster.at(url))!.url}/play/open/r`;
  assertEquals((await follow(other, { auth: "b" })).first.state, { text: "holder of b" });
  assertEquals((await firstOf(url, { auth: "b" })).code, "unauthorized");

  // A request that the hook might tell from the first does not get its answer.
  assertEquals((await firstOf(other, { auth: "c" }, { "x-user": "one" })).code, "moved");
  assertEquals((await firstOf(url, { auth: "c" }, { "x-user": "two" })).code, "unauthorized");
  assertEquals((await firstOf(url, { auth: "c" }, { "x-user": "one" })).type, "hello");
});

testWith("permissions", "a node says so if another has its address", async () => {
  const errors: string[] = [];
  await using cluster = await localCluster({ log: ({ message }) => errors.push(message) });
  await cluster.add({ publicUrl: "https://a.example" });
  await cluster.add({ publicUrl: "https://b.example" });
  assertEquals(errors, []);
  await cluster.add({ publicUrl: "https://a.example" });
  assertStringIncludes(errors[0], "give each its own --public-url");
});
