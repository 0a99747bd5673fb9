import { assert, assertEquals, assertMatch, assertNotEquals } from "../support/assert.ts";
import { RawClient } from "../support/server.ts";
import { from, pawns, testOnEach } from "./fixtures.ts";

testOnEach("the API lists games, and counts people and spectators", async (rig) => {
  const games = [pawns({ bot: () => {} }).game, pawns({ standingRooms: ["main"] }, "other").game];
  await using it = await rig({ games });
  assertEquals((await it.call("/api/games")).body.games, [
    { name: "pawns", seats: 4, tickRate: 50, standingRooms: [], homes: ["server"] },
    { name: "other", seats: 4, tickRate: 50, standingRooms: ["main"], homes: ["server"] },
  ]);
  await it.enter("r");
  await it.enter("r", { role: "watch" });
  assertEquals((await it.rooms()).map((it) => [it.game, it.room, it.players, it.spectators]), [
    ["pawns", "r", 1, 1],
    ["other", "main", 0, 0],
  ]);
});

testOnEach("a match picks the fullest open room of its variation", async (rig) => {
  await using it = await rig();
  const rooms = [["quiet", 1, 0], ["busy", 3, 0], ["full", 4, 0], ["odd", 2, 5]] as const;
  for (const [room, players, variation] of rooms) {
    for (let i = 0; i < players; i++) await it.enter(room, { variation });
  }
  const { body } = await it.match();
  assertEquals(body.url, `${it.server.url.replace("http", "ws")}/play/pawns/busy`);
  assertEquals((await it.enter("busy")).first.why, "full");
  using client = await RawClient.join(body.url, { token: body.token });
  assertEquals((await it.tickUntil(() => client.messages[0])).you.player, 3);
  assertEquals((await it.match()).body.room, "quiet");
  assertEquals((await it.match({ variation: 5 })).body.room, "odd");

  const made = (await it.match({ variation: 6, options: { size: 9 } })).body;
  const { room } = (await it.enter(made.room, { token: made.token })).first;
  assertEquals([room.variation, room.options], [6, { size: 9 }]);
});

testOnEach("40 matches at once fill 10 rooms, the standing one among them", async (rig) => {
  await using it = await rig({ games: [pawns({ standingRooms: ["main"] }).game] });
  const answers = await Promise.all(Array.from({ length: 40 }, () => it.match()));
  const byRoom = Map.groupBy(answers, ({ body }) => body.room);
  assertEquals([...byRoom.values()].map((it) => it.length), Array(10).fill(4));
  assert(byRoom.has("main"));
});

testOnEach("a match makes no room to get round a ration or the cookie", async (rig) => {
  const games = [pawns({ seatsPerAddress: 1, requireCookie: true }).game];
  await using it = await rig({ games, trustProxy: ["127.0.0.1"] });
  const bare = await it.match();
  assertEquals([bare.status, bare.body.code, (await it.health()).rooms], [403, "cookie", 0]);
  const session = await it.call("/api/session", { method: "POST" });
  const [cookie] = session.headers.get("set-cookie")!.split(";");
  const ask = (address: string) => it.match({}, { cookie, ...from(address) });
  const { room } = (await ask("2001:db8::1")).body;
  const again = await ask("2001:db8::2");
  assertEquals([again.status, again.body.code, (await it.health()).rooms], [403, "address", 1]);
  assertEquals((await ask("2001:db8:0:1::1")).body.room, room);
});

testOnEach("only a trusted proxy sets the public URL and Secure", async (rig) => {
  const headers = { "x-forwarded-proto": "https", "x-forwarded-host": "play.example" };
  for (const trusted of [true, false]) {
    await using it = await rig({ trustProxy: trusted ? ["127.0.0.1"] : [] });
    const { url } = (await it.match({}, headers)).body;
    assertMatch(url, trusted ? /^wss:\/\/play\.example\/play\// : /^ws:\/\/127\.0\.0\.1:/);
    const session = await it.call("/api/session", { method: "POST", headers });
    const cookie = session.headers.get("set-cookie")!;
    assertMatch(cookie, /; HttpOnly; SameSite=Lax/);
    assertEquals(cookie.endsWith("; Secure"), trusted);
  }
});

testOnEach("a session is renewed by its own server alone", async (rig) => {
  await using one = await rig();
  await using other = await rig();
  const session = async (it: typeof one, cookie = "") =>
    (await it.call("/api/session", { method: "POST", headers: { cookie } }))
      .headers.get("set-cookie")!.split(";")[0];
  const cookie = await session(one);
  assertEquals(await session(one, cookie), cookie);
  assertNotEquals((await session(other, cookie)).split(".")[0], cookie.split(".")[0]);
});

testOnEach("a bad request gets a 4xx with a code", async (rig) => {
  await using it = await rig({ games: [pawns().game, pawns({ seats: 0 }, "show").game] });
  const match = "/api/games/pawns/match";
  const cases: [method: string, path: string, status: number, code: string, body?: string][] = [
    ["GET", "/api/nothing", 404, "not_found"],
    ["GET", "/api/%zz", 400, "bad_message"],
    ["GET", "/play/pawns/r", 404, "not_found"],
    ["GET", match, 405, "bad_method"],
    ["DELETE", "/api/rooms", 405, "bad_method"],
    ["POST", "/api/games/nope/match", 404, "unknown_game"],
    ["POST", "/api/games/show/match", 409, "full"],
    ["POST", match, 400, "bad_message", "{"],
    ["POST", match, 400, "bad_message", "[]"],
    ["POST", match, 400, "bad_message", '{"variation":0.5}'],
    ["POST", match, 400, "bad_message", '{"options":{"size":"big"}}'],
    ["POST", match, 413, "too_large", "[".repeat(100)],
    ["POST", match, 413, "too_large", " ".repeat(16_385)],
  ];
  for (const [method, path, status, code, body] of cases) {
    const answer = await it.call(path, { method, body });
    assertEquals(
      [answer.status, answer.body.type, answer.body.code],
      [status, "error", code],
      path,
    );
  }
  assertEquals([(await it.health()).rooms, it.logs], [0, []]);
  assertEquals((await it.call(match, { method: "POST" })).status, 200);
});
