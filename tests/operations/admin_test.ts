import { folderOf, from, pawns, rig } from "../server/fixtures.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient } from "../support/server.ts";

const adminToken = "operator-secret-0123456789";
const ROOM = "/api/admin/rooms/pawns/r";

function as(token: string | undefined, body?: object): RequestInit {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  return { headers, ...body && { method: "POST", body: JSON.stringify(body) } };
}

testWith("permissions", "every route needs the token, and all is closed without one", async () => {
  for (const token of [adminToken, undefined]) {
    await using it = await rig({ adminToken: token });
    await it.enter("r");
    const calls = [["/api/admin/metrics"], ["/api/admin/rooms"], [ROOM]] as [string, object?][];
    calls.push([`${ROOM}/kick`, { player: 0 }], [`${ROOM}/close`, {}]);
    for (const [path, body] of calls) {
      for (const shown of [undefined, token ? "a-wrong-token" : adminToken]) {
        assertEquals((await it.call(`${path}?token=${adminToken}`, as(shown, body))).status, 401);
      }
    }
    assertEquals((await it.rooms())[0].players, 1);
    const page = await fetch(`${it.server.url}/dashboard`);
    assertStringIncludes(await page.text(), token ? "dashboard/main.js" : "set --admin-token");
    assertEquals(page.status, token ? 200 : 404);
  }
});

testWith("permissions", "the operator sees private and hosted rooms, and no token", async () => {
  await using it = await rig({
    adminToken,
    games: [pawns({ state: () => ({ answer: 42 }), standingRooms: ["idle"] }).game],
    relay: [{ name: "hosted", seats: 2 }],
    trustProxy: ["127.0.0.1"],
    authenticate: () => ({ account: 7 }),
  });
  const get = async (path: string) => (await it.call(path, as(adminToken))).body;
  const { first } = await it.enter("r", { name: "Ada", private: true }, from("192.0.2.1"));
  await (await it.enter("r", { name: "Bo" })).client.close();
  using host = await RawClient.join(`${it.server.url}/play/hosted/h`, { host: "player" });
  await it.tickUntil(() => host.messages[0]);
  await it.connections(2);

  const { rooms } = await get("/api/admin/rooms");
  assertEquals(rooms.map((it: Loose) => [it.room, it.host, it.private, it.players]), [
    ["r", "server", true, 2],
    ["h", "player", false, 1],
  ]);
  assertEquals((await get("/api/admin/rooms?search=HOSTED/")).total, 1);
  const seen = await get(ROOM);
  const common = { data: { account: 7 }, hosting: false };
  assertEquals(seen.people, [
    {
      ...common,
      player: 0,
      occupant: 1,
      name: "Ada",
      status: "connected",
      addresses: ["192.0.2.1"],
    },
    { ...common, player: 1, occupant: 3, name: "Bo", status: "away", addresses: [] },
  ]);
  assertEquals([seen.world.state, seen.world.entities[0].count], [{ answer: 42 }, 2]);
  assertEquals(seen.world.entities[0].first[0], { id: 1, owner: 0, x: 0, y: 0, z: 0, push: 0 });
  assert(!JSON.stringify(seen).includes(first.you.token));
  const hosted = await get("/api/admin/rooms/hosted/h");
  assertEquals([hosted.world, hosted.people[0].hosting], [null, true]);
  assertEquals((await get("/api/admin/rooms/pawns/idle")).code, "no_such_room");

  await it.call("/api/admin/rooms/hosted/h/kick", as(adminToken, { player: 0 }));
  assertEquals((await host.next("error")).code, "kicked");
  assertEquals((await get("/api/admin/rooms")).total, 1);
});

testWith("permissions", "a kick and a close reach whom they were meant for", async () => {
  const { game, count } = pawns();
  await using it = await rig({ adminToken, games: [game] });
  const post = async (verb: string, body: object) =>
    (await it.call(`${ROOM}/${verb}`, as(adminToken, body))).body.code;
  const [ada, bo] = [await it.enter("r", { name: "Ada" }), await it.enter("r", { name: "Bo" })];
  assertEquals([
    await post("kick", { player: "0" }),
    await post("kick", { player: 0, reason: "x".repeat(201) }),
    await post("kick", { player: 3 }),
    await post("kick", { player: 0, name: "Bo" }),
    await post("close", { instance: "an-earlier-one" }),
  ], ["bad_message", "bad_message", "not_found", "not_found", "no_such_room"]);

  assertEquals(await post("kick", { player: 0, name: "Ada", reason: "Be nice" }), undefined);
  const { code, message } = await ada.client.next("error");
  assertEquals([code, message], ["kicked", "Be nice"]);
  await it.tickUntil(() => count("leave") === 1);
  assertEquals((await it.enter("r", { token: ada.first.you.token })).first.code, "bad_token");

  assertEquals(await post("close", {}), undefined);
  assertEquals([(await bo.client.next("error")).code, count("leave")], ["room_closed", 2]);
  assertEquals(it.logs.map(({ message, fields }) => [message, fields.room, fields.from]), [
    ["The operator kicked a player", "r", "127.0.0.1"],
    ["The operator closed a room", "r", "127.0.0.1"],
  ]);
});

testWith("permissions", "the dashboard's files do not come from an author's page", async () => {
  await using folder = await folderOf({ "index.html": "mine", "style.css": "mine" });
  await using it = await rig({ adminToken, page: folder.path });
  const text = async (path: string) => await (await fetch(it.server.url + path)).text();
  assertEquals(await text("/style.css"), "mine");
  assertStringIncludes(await text("/dashboard/style.css"), "--accent");
  for (const path of ["dashboard/main.ts", "..%2Fdeno.json"]) {
    assertEquals((await it.call(`/dashboard/${path}`)).status, 404);
  }
});

testWith("permissions", "whoever is kicked while away is told so on their return", async () => {
  await using it = await rig({ adminToken, games: [pawns().game] });
  const ada = await it.enter("r", { name: "Ada" });
  await ada.client.close();
  await until(async () =>
    (await it.call(ROOM, as(adminToken))).body.people[0].status !== "connected"
  );
  await it.call(`${ROOM}/kick`, as(adminToken, { player: 0, reason: "Be nice" }));
  const { code, message } = (await it.enter("r", { token: ada.first.you.token })).first;
  assertEquals([code, message], ["kicked", "Be nice"]);
});
