import { assert, assertEquals, assertNotEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { RawClient, startServer } from "../support/server.ts";
import { act, from, gate, pawns, testOnEach } from "./fixtures.ts";

const PROXIED = { trustProxy: ["127.0.0.1"] };
const NOTHING = { status: "ok", rooms: 0, connections: 0 };

function pushes(client: RawClient): number[] {
  return client.events("entities_changed").flatMap((it) => it.changes).map((it) => it.push);
}

testWith("permissions", "40 joins at once for 4 seats seat exactly 4", async () => {
  const { game, count } = pawns();
  const authenticate = () => new Promise((resolve) => setTimeout(resolve, 200));
  await using server = await startServer({ games: [game], authenticate });
  const url = `${server.url}/play/pawns/r`;
  const clients = await Promise.all(Array.from({ length: 40 }, () => RawClient.join(url)));
  const hellos = await Promise.all(clients.map((it) => it.next("hello")));
  assertEquals(hellos.flatMap((it) => it.you?.player ?? []).sort(), [0, 1, 2, 3]);
  assertEquals(hellos.filter((it) => it.why === "full").length, 36);
  await until(() => count("join") === 4);
  await server.close();
  assertEquals([count("join"), count("leave")], [4, 4]);
});

testOnEach("closing during authentication leaves nothing behind", async (rig) => {
  const { game, calls } = pawns();
  const door = gate();
  await using it = await rig({ games: [game], authenticate: door.authenticate });
  const client = await it.join("r");
  await until(() => door.waiting === 1);
  await client.close();
  await it.connections(0);
  door.open();
  assertEquals(await it.health(), NOTHING);
  assertEquals([calls, it.events, await it.timers()], [[], [], 0]);
});

testOnEach("a match that is never taken up leaves nothing behind", async (rig) => {
  const { game, calls } = pawns();
  await using it = await rig({ games: [game] });
  const { body } = await it.match();
  it.clock.advance(9_999);
  assertEquals((await it.rooms()).map((room) => [room.players, room.freeSeats]), [[0, 3]]);
  it.clock.advance(2);
  assertEquals([await it.health(), calls, await it.timers()], [NOTHING, [], 0]);
  assertEquals((await it.enter(body.room, { token: body.token })).first.code, "bad_token");
  assertEquals((await it.health()).rooms, 0);
});

testOnEach("resuming around the old socket's close keeps one seat", async (rig) => {
  const { game, count } = pawns();
  await using it = await rig({ games: [game] });
  let { client: old, first: { you } } = await it.enter("r");
  for (let round = 0; round < 200; round++) {
    if (round % 3 === 2) await old.close();
    const client = await it.open("/play/pawns/r");
    if (round % 3 === 1) old.socket.close();
    client.send({ type: "join", token: you.token });
    const hello = await it.tickUntil(() => client.messages[0]);
    assertEquals(hello.you, you, `round ${round}`);
    if (round % 3 === 0) assertEquals((await old.next("error")).code, "replaced");
    await until(() => old.closed);
    old = client;
  }
  await it.connections(1);
  assertEquals((await it.rooms()).map((room) => [room.players, room.spectators]), [[1, 0]]);
  assertEquals([count("join"), count("leave")], [1, 0]);
});

testOnEach("a replaced socket can neither steer nor give up the seat", async (rig) => {
  await using it = await rig();
  const { client: old, first: { you } } = await it.enter("r");
  // Sent as the refusal arrives and before the close does, so the server is really given them.
  let sent = false;
  old.socket.addEventListener("message", ({ data }) => {
    if (!String(data).includes("replaced")) return;
    sent = old.socket.readyState === WebSocket.OPEN;
    old.send({ type: "input", input: { push: 9 } });
    old.send({ type: "leave" });
  });
  const { client } = await it.enter("r", { token: you.token });
  await until(() => old.closed);
  it.clock.advance(100);
  client.send({ type: "input", input: { push: 3 } });
  await it.tickUntil(() => pushes(client).length > 0);
  assertEquals([sent, pushes(client), (await it.rooms())[0].players], [true, [3], 1]);
});

testOnEach("a seat resumed elsewhere holds both addresses, then frees both", async (rig) => {
  await using it = await rig({ games: [pawns({ seatsPerAddress: 1 }).game], ...PROXIED });
  const [home, away] = [from("192.0.2.1"), from("198.51.100.1")];
  const { first: { you } } = await it.enter("r", {}, home);
  const { client, first } = await it.enter("r", { token: you.token }, away);
  assertEquals(first.you.player, you.player);
  for (const address of [home, away]) {
    assertEquals((await it.enter("r", {}, address)).first.why, "address");
  }
  client.send({ type: "leave" });
  await until(() => client.closed);
  for (const address of [home, away]) assert((await it.enter("r", {}, address)).first.you);
});

testOnEach("a kicked player's token is bad", async (rig) => {
  await using it = await rig();
  const { client: judge } = await it.enter("r");
  const { client, first: { you } } = await it.enter("r");
  act(judge, "kick", { player: you.player });
  await it.tickUntil(() => client.closed);
  assertEquals((await client.next("error")).code, "kicked");
  assertEquals((await it.enter("r", { token: you.token })).first.code, "bad_token");
});

testOnEach("a seat outlives a drop by its grace and no longer", async (rig) => {
  const { game, count } = pawns({ graceMs: 1000 });
  await using it = await rig({ games: [game] });
  const { client, first: { you } } = await it.enter("r");
  await it.tickUntil(() => count("join"));
  await client.close();
  await it.connections(0);
  it.clock.advance(990);
  assertEquals((await it.rooms())[0].players, 1);
  it.clock.advance(20);
  assertEquals((await it.enter("r", { token: you.token })).first.code, "bad_token");
  it.clock.advance(30_000);
  assertEquals([await it.health(), count("leave")], [NOTHING, 1]);
});

testOnEach("a room closed under joins leaves no ghost, and frees its id", async (rig) => {
  const { game, count } = pawns();
  const door = gate();
  const authenticate = ({ auth }: { auth: unknown }) =>
    auth === "slow" ? door.authenticate() : null;
  await using it = await rig({ games: [game], authenticate });
  const { client: host, first: { you } } = await it.enter("r");
  const late = await Promise.all([1, 2, 3].map(() => it.join("r", { role: "join", auth: "slow" })));
  await until(() => door.waiting === 3);
  act(host, "finish");
  await it.tickUntil(() => host.closed);
  door.open();
  for (const client of late) assertEquals((await client.first()).code, "no_such_room");
  await it.connections(0);
  assertEquals([await it.health(), await it.rooms(), count("leave")], [NOTHING, [], 1]);

  assertEquals((await it.enter("r", { role: "create" })).first.you.player, 0);
  assertEquals((await it.enter("r", { token: you.token })).first.code, "bad_token");
  assertEquals((await it.rooms()).map((room) => room.players), [1]);
});

testOnEach("20 players behind a trusted proxy each have an address", async (rig) => {
  await using it = await rig({
    games: [pawns({ seats: 30 }).game],
    seatsPerAddress: 1,
    ...PROXIED,
  });
  for (let i = 0; i < 20; i++) assert((await it.enter("r", {}, from(`192.0.2.${i}`))).first.you);
  const forged = from("203.0.113.9, [::ffff:192.0.2.7]:5000");
  assertEquals((await it.enter("r", {}, forged)).first.why, "address");
});

testOnEach("a forwarded header from anyone else is ignored", async (rig) => {
  await using it = await rig({ seatsPerAddress: 1, trustProxy: ["10.0.0.0/8"] });
  assert((await it.enter("r", {}, from("192.0.2.1"))).first.you);
  assertEquals((await it.enter("r", {}, from("192.0.2.2"))).first.why, "address");
  assertEquals(it.logs.map((entry) => entry.level), ["warn"]);
});

testOnEach("loopback is exempt until the server's ration overrides a game's", async (rig) => {
  const games = [pawns({ seatsPerAddress: 1 }).game];
  for (const [seatsPerAddress, seated] of [[undefined, 3], [2, 2]]) {
    await using it = await rig({ games, seatsPerAddress });
    for (let i = 0; i < 3; i++) await it.enter("r");
    assertEquals((await it.rooms())[0].players, seated);
  }
});

testOnEach("two players named with 16 emoji get distinct whole names", async (rig) => {
  await using it = await rig();
  const name = "🦊".repeat(16);
  const one: string = (await it.enter("r", { name })).first.you.name;
  const two: string = (await it.enter("r", { name })).first.you.name;
  assertEquals(one, name);
  assertNotEquals(two, one);
  assert([...two].length <= 16 && two.isWellFormed() && two.startsWith("🦊"), two);
});

testOnEach("a game may want the cookie for a seat, but not to resume one", async (rig) => {
  await using it = await rig({ games: [pawns({ requireCookie: true }).game] });
  const { headers } = await it.call("/api/session", { method: "POST" });
  const [cookie] = headers.get("set-cookie")!.split(";");
  const forged = cookie.replace(/=./, (start) => start === "=0" ? "=1" : "=0");
  assertEquals((await it.enter("r")).first.why, "cookie");
  assertEquals((await it.enter("r", {}, { cookie: forged })).first.why, "cookie");
  const { you } = (await it.enter("r", {}, { cookie: `a=b; ${forged}; ${cookie}` })).first;
  assertEquals((await it.enter("r", { token: you.token })).first.you, you);
});
