import { LIMITS, parseLimits } from "../../server/base/limits.ts";
import { assert, assertEquals, assertStringIncludes, assertThrows } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import type { RawClient } from "../support/server.ts";
import { RawPeer } from "../transport/rig.ts";
import { act, from, gate, pawns, rig, testOnEach } from "./fixtures.ts";

const PROXIED = { trustProxy: ["127.0.0.1"] };
const [ANN, BOB] = [from("192.0.2.1"), from("192.0.2.2")];

function assertNames(error: { code: string; message: string }, code: string, name: string) {
  assertEquals(error.code, code);
  assertStringIncludes(error.message, `(${name})`);
}

async function assertRefused(client: RawClient, code: string, name: string) {
  assertNames(await client.next("error"), code, name);
  await until(() => client.closed);
}

testWith("permissions", "docs/limits.md lists every limit, with its default", async () => {
  const text = await Deno.readTextFile(new URL("../../docs/limits.md", import.meta.url));
  const rows = text.matchAll(/^\| `(\w+)` +\| ([\d,]+) +\|/gm)
    .map(([, name, value]) => [name, Number(value.replaceAll(",", ""))]);
  assertEquals(Object.fromEntries(rows), LIMITS);
});

Deno.test("a limit must exist, and be finite", () => {
  assertEquals(parseLimits("rooms=5, joinMs=10"), { rooms: 5, joinMs: 10 });
  assertThrows(() => parseLimits("roms=5"), RangeError, '"roms" is not one of');
  assertThrows(() => parseLimits("__proto__=5"), RangeError, "is not one of");
  assertThrows(() => parseLimits("rooms=Infinity"), RangeError, "NAME=VALUE");
  assertThrows(() => parseLimits("rooms=0"), RangeError, "rooms must be a whole number from 1");
  assertThrows(() => parseLimits("messageDepth=65"), RangeError, "to 64");
});

testOnEach("a message is held to its size in bytes, and to its depth", async (rig) => {
  await using it = await rig({ limits: { messageBytes: 100, messageDepth: 3 } });
  const { client } = await it.enter("r");
  const padded = (pad: string) => ({ type: "action", name: "say", data: { n: 1 }, pad });
  const spare = 100 - JSON.stringify(padded("")).length;
  client.send(padded("x".repeat(spare)));
  await it.tickUntil(() => client.events("game_event")[0]);
  client.send(padded(`é${"x".repeat(spare - 1)}`));
  await assertRefused(client, "too_large", "messageBytes");

  const { client: deep } = await it.enter("r");
  act(deep, "say", { n: [[]] });
  await assertRefused(deep, "too_large", "messageDepth");
  await assertRefused(await it.join("r", { auth: [[[]]] }), "too_large", "messageDepth");
  assertNames((await it.match({ auth: [[[]]] })).body, "too_large", "messageDepth");
});

testOnEach("a flood is refused, and a burst after a stall is not", async (rig) => {
  await using it = await rig({ games: [pawns({ graceMs: 1 }).game] });
  const { client: honest } = await it.enter("r");
  const { client: flood } = await it.enter("r");
  const { client: bulk } = await it.enter("r");
  for (let i = 0; i < 2200; i++) flood.send({ type: "input" });
  for (let i = 0; i < 15; i++) bulk.send({ type: "input", pad: "x".repeat(60_000) });
  await assertRefused(flood, "rate_limited", "messagesPerSecond");
  await assertRefused(bulk, "rate_limited", "bytesPerSecond");

  // Twice, what 120 inputs a second pile up in the longest silence that is forgiven.
  for (const n of [1, 2]) {
    it.clock.advance(10_000);
    for (let i = 0; i < 120 * LIMITS.silenceMs / 1000; i++) honest.send({ type: "input" });
    act(honest, "say", { n });
    await it.tickUntil(() => honest.closed || honest.events("game_event").length === n);
  }
  assertEquals([honest.closed, honest.events("error")], [false, []]);
});

testOnEach("a guest gets a host's limits on the same socket, once it hosts", async (rig) => {
  const { encodeFromHost } = await import("../../wire/protocol/tunnel.ts");
  await using it = await rig({ relay: [{ name: "far", seats: 4, migration: true }] });
  const join = async (fields: object) => {
    const client = await it.open("/play/far/r");
    client.send({ type: "join", ...fields });
    return client;
  };
  const host = await join({ host: "player" });
  await host.next("hosting");
  const [successor, guest] = [await join({ canHost: true }), await join({})];
  await until(async () => (await it.rooms())[0].players === 3);
  const checkpoint = encodeFromHost([["checkpoint", new Uint8Array(4 << 20)]]).slice();
  guest.socket.send(checkpoint.slice(0, 70_000));
  await assertRefused(guest, "too_large", "messageBytes");
  host.socket.send(checkpoint);
  host.send({ type: "leave" });
  await successor.next("hosting");
  successor.socket.send(checkpoint);
  successor.socket.send(encodeFromHost([["status", 7, false]]).slice());
  await until(async () => (await it.rooms())[0].tick === 7);
  assertEquals(successor.events("error"), []);
});

testOnEach("connections are limited by address and in total, replays too", async (rig) => {
  await using it = await rig({ ...PROXIED, limits: { connectionsPerAddress: 2, connections: 3 } });
  const first = await it.open("/play/pawns/r", ANN);
  await it.open("/replay/play/pawns/1", ANN);
  for (const path of ["/play/pawns/r", "/replay/play/pawns/1"]) {
    await assertRefused(await it.open(path, ANN), "rate_limited", "connectionsPerAddress");
  }
  await it.enter("r", {}, BOB);
  await assertRefused(await it.open("/play/pawns/r", BOB), "rate_limited", "connections");
  await first.close();
  await it.connections(1);
  assertEquals((await it.enter("r", {}, ANN)).first.type, "hello");
});

testOnEach("rooms are limited by address and in total, until one ends", async (rig) => {
  const games = [pawns({ standingRooms: ["main"] }).game];
  await using it = await rig({ ...PROXIED, games, limits: { roomsPerAddress: 1, rooms: 2 } });
  assertEquals((await it.enter("a", { options: { size: "big" } }, ANN)).first.code, "bad_message");
  const { client } = await it.enter("a", {}, ANN);
  assertNames((await it.enter("b", {}, ANN)).first, "rate_limited", "roomsPerAddress");
  assertNames((await it.match({ variation: 1 }, ANN)).body, "rate_limited", "roomsPerAddress");
  await it.enter("b", {}, BOB);
  assertNames((await it.enter("c")).first, "rate_limited", "rooms");
  assertEquals((await it.enter("b", {}, ANN)).first.type, "hello");
  act(client, "finish");
  await it.tickUntil(() => client.closed);
  for (const room of ["c", "main"]) {
    assertEquals((await it.enter(room, {}, ANN)).first.type, "hello");
  }
});

testOnEach("spectators are limited, and cost nobody a seat", async (rig) => {
  await using it = await rig({
    games: [pawns({ seats: 2 }).game],
    limits: { spectatorsPerRoom: 1 },
  });
  await it.enter("r");
  await it.enter("r", { role: "watch" });
  await assertRefused(await it.open("/watch/pawns/r"), "rate_limited", "spectatorsPerRoom");
  assertEquals((await it.enter("r")).first.you.player, 1);
  assertNames((await it.enter("r")).first, "rate_limited", "spectatorsPerRoom");
});

testOnEach("an address's requests, upgrades and messages share its rates", async (rig) => {
  const limits = { requestsPerSecondPerAddress: 2, messagesPerSecondPerAddress: 9, burstMs: 1000 };
  await using it = await rig({ ...PROXIED, limits });
  const list = (headers: HeadersInit) => it.call("/api/recordings", { headers });
  for (let i = 0; i < 3; i++) assertEquals((await list(ANN)).status, 200);
  const { status, headers, body } = await list(ANN);
  assertEquals([status, headers.get("retry-after")], [429, "1"]);
  assertNames(body, "rate_limited", "requestsPerSecondPerAddress");
  await assertRefused(await it.join("r", {}, ANN), "rate_limited", "requestsPerSecondPerAddress");
  const { client: one } = await it.enter("r", {}, BOB);
  const { client: other } = await it.enter("r", {}, BOB);
  for (let i = 0; i < 9; i++) for (const client of [one, other]) client.send({ type: "input" });
  const error = await until(() => one.events("error")[0] ?? other.events("error")[0]);
  assertNames(error, "rate_limited", "messagesPerSecondPerAddress");
  it.clock.advance(500);
  assertEquals((await list(ANN)).status, 200);
});

testOnEach("a body is refused as soon as it is too long or too slow", async (rig) => {
  await using it = await rig({ limits: { bodyBytes: 10 } });
  const head =
    "POST /api/session HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n";
  using long = (await RawPeer.connect(it.server.url)).listen();
  await long.write(`${head}b\r\n${"x".repeat(11)}\r\n`);
  await long.hears("(bodyBytes)");
  using slow = (await RawPeer.connect(it.server.url)).listen();
  await slow.write(`${head}1\r\nx\r\n`);
  await until(() => slow.heard.includes("(requestMs)") || void it.clock.advance(1000));
  assert(long.heard.startsWith("HTTP/1.1 413") && slow.heard.startsWith("HTTP/1.1 408"));
});

testOnEach("a client that stops reading is skipped, then closed at the deadline", async (rig) => {
  const view = ({ n }: { n: number }) => ({ ballast: String(n).repeat(100_000) });
  let n = 0;
  const games = [pawns({ view: () => view({ n: n++ }) }).game];
  await using it = await rig({ games, limits: { backlogBytes: 1000, backlogMs: 1000 } });
  await (await it.enter("r")).client.close();
  using peer = await RawPeer.upgrade(it.server.url, "/watch/pawns/r");
  await until(async () => (await it.rooms())[0].spectators === 1);
  await it.tickUntil(async () => (await it.rooms())[0].spectators === 0);
  assert(it.clock.now() < 10_000 && !peer.ended);
});

testWith("permissions", "the times to join and to authenticate can be set", async () => {
  const door = gate();
  await using it = await rig({ ...door, limits: { joinMs: 50, authenticateMs: 50 } });
  const [mute, waiting] = [await it.open("/play/pawns/r"), await it.join("r")];
  const replay = await it.open("/replay/play/pawns/1");
  await until(() => door.waiting === 1);
  await it.connections(2);
  it.clock.advance(50);
  for (const client of [mute, replay]) await assertRefused(client, "too_slow", "joinMs");
  await assertRefused(waiting, "unauthorized", "authenticateMs");
});
