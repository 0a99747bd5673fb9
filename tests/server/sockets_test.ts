import { defineGame, defineSchema, t } from "tickwire";
import { decodeHeader, decodePositionFrame } from "../../wire/protocol/frames.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { until } from "../support/needs.ts";
import { act, gate, pawns, rawRequest, silentSocket, testOnEach } from "./fixtures.ts";

const churn = defineGame(
  defineSchema({ name: "churn", tickRate: 20, entities: { dot: t.position(), note: {} } }),
  {
    seats: 0,
    standingRooms: ["main"],
    step(world) {
      for (const dot of world.all("dot")) if (world.random() < 0.2) world.remove(dot);
      for (let left = world.random() * 4; left > 0; left--) world.spawn("dot");
      for (const dot of world.all("dot")) dot.x = dot.id;
      world.spawn("note");
    },
  },
);

testOnEach("a mute watcher gets hello and 20 true frames a second", async (rig) => {
  await using it = await rig({ games: [churn] });
  const early = await it.open("/watch/churn/main");
  await it.tickUntil(() => early.frames.length >= 10);
  const late = await it.open("/watch/churn/main");
  await it.tickUntil(() => late.frames.length > 0);
  it.clock.advance(3000);
  await until(() => early.frames.length > 60 && late.frames.length > 60);

  for (const { messages: [hello, ...rest], frames } of [early, late]) {
    assertEquals([hello.type, hello.you, hello.why], ["hello", null, "watch"]);
    const ids: number[] = [];
    for (const { id, index } of hello.entities) if (index !== undefined) ids[index] = id;
    for (const message of rest) {
      if (message.entity?.index !== undefined) {
        assertEquals(ids.push(message.entity.id) - 1, message.entity.index);
      } else if (message.type === "entity_removed") {
        ids[ids.indexOf(message.id)] = ids.at(-1)!;
        ids.pop();
      } else if (message instanceof Uint8Array) {
        const { positions } = decodePositionFrame(message);
        assertEquals([...positions.filter((_, i) => i % 3 === 0)], ids);
      }
    }
    assertEquals(decodeHeader(frames[60]).timeMs - decodeHeader(frames[40]).timeMs, 1000);
  }
  assert(late.messages[0].entities.length > 0 && late.events("entity_removed").length > 0);
});

testOnEach("hello lists the entities unless a compact client asks for it brief", async (rig) => {
  await using it = await rig({ games: [churn] });
  const first = await it.open("/watch/churn/main");
  await it.tickUntil(() => first.frames.length >= 10);
  const cases = [["compact", true, false], ["compact", false, true], ["plain", true, true]];
  for (const [format, brief, listed] of cases) {
    const client = await it.open("/play/churn/main");
    client.send({ type: "join", role: "watch", format, brief });
    await it.tickUntil(() => client.frames.length > 0);
    assertEquals(client.messages[0].entities.length > 0, listed);
    assert(decodeHeader(client.frames[0]).count > 0);
  }
});

testOnEach("an unwatched world stands still and holds no timer", async (rig) => {
  await using it = await rig({ games: [churn] });
  const watcher = await it.open("/watch/churn/main?format=compact");
  await it.tickUntil(() => watcher.frames.length > 2);
  assertEquals(decodeHeader(watcher.frames[2]).tag, 2);
  await watcher.close();
  await it.connections(0);
  it.clock.advance(100);
  const [{ tick }] = await it.rooms();
  assertEquals(await it.timers(), 0);
  it.clock.advance(3_600_000);
  const next = await it.open("/watch/churn/main");
  const resumed = (await it.tickUntil(() => next.messages[0])).tick;
  assert(tick > 0 && resumed - tick <= 1 && resumed >= tick, `${tick} then ${resumed}`);
});

testOnEach("a bad URL or join is refused on the open socket", async (rig) => {
  await using it = await rig();
  await it.enter("taken");
  const cases: [path: string, first: unknown, code: string, words: string][] = [
    ["/watch/nope/r", undefined, "unknown_game", "nope"],
    ["/watch/pawns/r", undefined, "no_such_room", '"r"'],
    ["/watch/pawns/taken?format=tiny", undefined, "bad_message", "format"],
    ["/play/pawns/a%20b", undefined, "bad_message", "room id"],
    ["/elsewhere", undefined, "bad_message", "/play/GAME/ROOM"],
    ["/play/pawns/r", "{", "bad_message", "JSON"],
    ["/play/pawns/r", new Uint8Array(3), "bad_message", "first message"],
    ["/play/pawns/r", '{"type":"input"}', "bad_message", "first message"],
    ["/play/pawns/r", { role: "join" }, "no_such_room", '"r"'],
    ["/play/pawns/r", { role: "watch" }, "no_such_room", '"r"'],
    ["/play/pawns/r", { token: "t" }, "bad_token", "token"],
    ["/play/pawns/r", { host: "player" }, "bad_message", "host"],
    ["/play/pawns/r", { variation: -1 }, "bad_message", "variation"],
    ["/play/pawns/r", { options: { size: "big" } }, "bad_message", "size"],
    ["/play/pawns/r", { schema: "other" }, "schema_mismatch", "version"],
    ["/play/pawns/taken", { role: "create" }, "room_exists", "taken"],
  ];
  for (const [path, first, code, words] of cases) {
    const client = await it.open(path);
    if (typeof first === "string" || first instanceof Uint8Array) {
      client.socket.send(first as string);
    } else if (first) client.send({ type: "join", ...first });
    await until(() => client.closed);
    const [error] = client.messages;
    assertEquals([error.code, error.fatal, client.messages.length], [code, true, 1], path);
    assertStringIncludes(error.message, words);
  }
  it.clock.advance(1);
  assertEquals([await it.health(), it.logs], [{ status: "ok", rooms: 1, connections: 1 }, []]);
  using keyless = await rawRequest(
    it.server.url,
    "/watch/pawns/taken",
    "Upgrade: websocket",
    "Connection: Upgrade",
  );
  assertEquals(keyless.status, 400);
});

testOnEach("a socket that does not join in 5 s is let go, answer or not", async (rig) => {
  await using it = await rig();
  const client = await it.open("/play/pawns/r");
  using _ = await silentSocket(it.server.url, "/play/pawns/r");
  await it.connections(2);
  it.clock.advance(4999);
  assertEquals((await it.health()).connections, 2);
  it.clock.advance(1);
  assertEquals((await client.first()).code, "too_slow");
  assertEquals((await it.health()).connections, 0);
});

testOnEach("a private room is unlisted, unmatched and absent to /watch", async (rig) => {
  await using it = await rig();
  const absent = await (await it.open("/watch/pawns/code")).first();
  await it.enter("code", { private: true });
  assertEquals(await (await it.open("/watch/pawns/code")).first(), absent);
  assertEquals(await it.rooms(), []);
  assert((await it.match()).body.room !== "code");
  assertEquals((await it.enter("code", { role: "join" })).first.you.player, 1);
  assertEquals((await it.enter("code", { role: "watch" })).first.why, "watch");
});

testOnEach("messages sent during authentication are kept, within a limit", async (rig) => {
  const door = gate();
  await using it = await rig({ authenticate: door.authenticate, limits: { earlyBytes: 20_000 } });
  const [eager, flood, bulky] = [await it.join("r"), await it.join("r"), await it.join("r")];
  for (const n of [1, 2, 3]) act(eager, "say", { n });
  for (let n = 0; n < 257; n++) act(flood, "say");
  bulky.socket.send(new Uint8Array(20_001));
  for (const client of [flood, bulky]) assertEquals((await client.first()).code, "rate_limited");
  door.open();
  await it.tickUntil(() => eager.events("game_event").length === 3);
  assertEquals(eager.events("game_event").map((event) => event.data.n), [1, 2, 3]);
  assertEquals((await it.rooms())[0].players, 1);
});

testOnEach("a throwing game ends its room alone; a standing one restarts", async (rig) => {
  await using it = await rig({ games: [pawns({ standingRooms: ["main"] }).game] });
  const fresh = {
    game: "pawns",
    room: "main",
    variation: 0,
    host: "server",
    players: 0,
    spectators: 0,
  };
  assertEquals(await it.rooms(), [{ ...fresh, freeSeats: 4, tick: 0 }]);
  const { client: bystander } = await it.enter("other");
  const { client } = await it.enter("main");
  act(client, "crash");
  await it.tickUntil(() => client.closed);
  const error = await client.next("error");
  assertEquals([error.code, error.message.includes("rules broke")], ["room_failed", false]);
  assertEquals(it.logs.map(({ fields }) => [fields.room, String(fields.error)]), [
    ["main", "Error: the rules broke"],
  ]);
  assertEquals(it.events.map((event) => [event.type, event.room]), [["room_failed", "main"]]);

  const seen = bystander.frames.length;
  await it.tickUntil(() => bystander.frames.length > seen + 5);
  assertEquals((await it.rooms())[0], { ...fresh, freeSeats: 4, tick: 0 });
  assertEquals((await it.enter("main", { role: "join" })).first.you.player, 0);
});

testOnEach("a bad message ends that connection alone", async (rig) => {
  await using it = await rig();
  const { client: bystander } = await it.enter("r");
  const { client } = await it.enter("r", { format: "compact" });
  client.socket.send(new Uint8Array([1, 1, 0, 200]));
  assertEquals((await client.next("error")).code, "bad_message");
  const seen = bystander.frames.length;
  await it.tickUntil(() => bystander.frames.length > seen + 5);
  assertEquals(it.logs, []);
});

testOnEach("a peer that vanishes while it is being sent to is let go", async (rig) => {
  await using it = await rig({ games: [churn] });
  {
    using _ = await silentSocket(it.server.url, "/watch/churn/main");
    await it.tickUntil(async () => (await it.rooms())[0].tick > 3);
  }
  await it.tickUntil(async () => (await it.rooms())[0].spectators === 0);
  assertEquals([(await it.health()).connections, it.logs], [0, []]);
});

testOnEach("closing the server tells everyone and ends every room", async (rig) => {
  const { game, count } = pawns();
  await using it = await rig({ games: [game] });
  const { client } = await it.enter("r");
  await it.tickUntil(() => count("join"));
  const waiting = await it.open("/play/pawns/r");
  await it.connections(2);
  await it.server.close();
  for (const each of [client, waiting]) {
    const { code, retry } = await each.next("error");
    assertEquals([code, retry], ["restarting", true]);
  }
  assertEquals([count("leave"), it.events.length, it.clock.timers.size], [1, 1, 0]);
});
