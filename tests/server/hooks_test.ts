import type { AuthRequest } from "../../server/mod.ts";
import { formatEntry } from "../../server/base/log.ts";
import { ValueError } from "../../wire/errors.ts";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { act, from, gate, pawns, rig } from "./fixtures.ts";

testWith(
  "permissions",
  "authenticate runs for seats, watchers and matches, not tokens",
  async () => {
    const { game, calls } = pawns();
    const asked: AuthRequest[] = [];
    const authenticate = (request: AuthRequest) => ({ user: asked.push(request) });
    await using it = await rig({ games: [game], authenticate, trustProxy: ["127.0.0.0/8"] });
    const headers = { ...from("[2001:DB8:0::1]:443"), authorization: "key" };
    const { you } = (await it.enter("r", { name: "Ada", auth: { pin: 1 } }, headers)).first;
    await it.enter("r", { token: you.token });
    await it.open("/watch/pawns/r");
    await until(() => asked.length === 2);
    const { body } = await it.match({ name: "Bo", auth: "x" });
    assertEquals((await it.enter(body.room, { token: body.token })).first.you.name, "Bo");

    assertEquals(asked.map((it) => [it.game, it.room, it.name, it.auth, it.address]), [
      ["pawns", "r", "Ada", { pin: 1 }, "2001:db8::1"],
      ["pawns", "r", undefined, undefined, "127.0.0.1"],
      ["pawns", null, "Bo", "x", "127.0.0.1"],
    ]);
    assertEquals(asked[0].headers.get("authorization"), "key");
    await it.tickUntil(() => calls.length === 2);
    assertEquals(calls.map((call) => call.data), [{ user: 1 }, { user: 3 }]);
  },
);

testWith("permissions", "false, a throw or a result that is not JSON is unauthorized", async () => {
  const authenticate = ({ auth }: AuthRequest) => {
    if (auth === "throw") throw new Error("secret");
    return auth === "reject" ? Promise.reject("secret") : auth === "map" && new Map();
  };
  await using it = await rig({ authenticate });
  for (const auth of ["false", "throw", "reject", "map"]) {
    const { first } = await it.enter("r", { auth });
    const { status, body } = await it.match({ auth });
    assertEquals([first.code, status, body.code], ["unauthorized", 401, "unauthorized"]);
    assert(!JSON.stringify([first, body]).includes("secret"));
  }
  assertEquals((await (await it.open("/watch/pawns/r")).first()).code, "unauthorized");
  assertEquals((await it.health()).rooms, 0);
});

testWith("permissions", "authenticate has 5 s, and a later answer seats nobody", async () => {
  const door = gate();
  await using it = await rig({ authenticate: door.authenticate });
  const client = await it.join("r");
  await until(() => door.waiting);
  it.clock.advance(5000);
  const { code, retry } = await client.first();
  assertEquals([code, retry], ["unauthorized", true]);
  door.open();
  assertEquals((await it.health()).rooms, 0);
});

testWith("permissions", "onEvent hears events, commands' effects and the result", async () => {
  await using it = await rig();
  const { client } = await it.enter("r");
  await it.server.command("pawns", "r", "announce", { n: 7 });
  await it.tickUntil(() => it.events.length === 1);
  act(client, "finish");
  await it.tickUntil(() => client.closed);
  assertEquals((await client.next("error")).result, { winner: 1 });
  const where = { game: "pawns", room: "r", host: "server" };
  assertEquals<unknown>(it.events.map(({ id: _id, tick: _tick, ...rest }) => rest), [
    { type: "game_event", ...where, name: "said", data: { n: 7 } },
    { type: "room_closed", ...where, result: { winner: 1 } },
  ]);
  const [said, closed] = it.events;
  assert(said.id !== closed.id && said.tick > 0 && closed.tick > said.tick);
});

testWith("permissions", "a bad command is rejected, and a client cannot send one", async () => {
  await using it = await rig();
  const { client } = await it.enter("r");
  await assertRejects(() => it.server.command("nope", "r", "announce"), Error, "no game");
  await assertRejects(() => it.server.command("pawns", "x", "announce"), Error, "no room");
  await assertRejects(() => it.server.command("pawns", "r", "nope"), ValueError);
  await assertRejects(() => it.server.command("pawns", "r", "announce", { n: "1" }), ValueError);
  client.send({ type: "action", name: "announce", data: { n: 1 }, id: 1 });
  await it.tickUntil(() => client.closed || client.events("action_result")[0]);
  assertEquals(it.events, []);
});

testWith("permissions", "a throw in onEvent is logged and harms nothing", async () => {
  await using it = await rig({ onEvent: () => Promise.reject(new Error("no database")) });
  const { client } = await it.enter("r");
  for (const n of [1, 2]) act(client, "say", { n });
  await it.tickUntil(() => client.events("game_event").length === 2);
  await it.tickUntil(() => it.logs.length >= 2);
  assertEquals(it.logs.slice(0, 2).map((entry) => entry.level), ["error", "error"]);
  assert(!client.closed);
});

Deno.test("a player's text can neither forge a log entry nor drive the terminal", () => {
  const fields = { name: "a\nerror: b", error: "c\nerror: d\x1b[2J" };
  assertEquals(formatEntry({ level: "warn", message: "Odd", fields }).split("\n"), [
    'warn: Odd name="a\\nerror: b"',
    "    c",
    "    error: d\\x1b[2J",
  ]);
});
