/** Real processes, stopped and killed under play. KILLS=100 makes a long run of it. */
import { seededRandom } from "tickwire";
import { folderOf } from "../server/fixtures.ts";
import { assert, assertAlmostEquals, assertEquals, assertMatch } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, type Loose, RawClient, spawnServer } from "../support/server.ts";
import { TICK_RATE } from "./games/counter.ts";
import { getJson, MODULES, play, readEvents } from "./processes.ts";

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Adds as fast as it is answered, until its socket closes. */
async function adder(url: string, game: string, token: string | undefined) {
  const client = await RawClient.join(`${url}/play/${game}/r`, { token, format: "plain" });
  const hello = await client.first();
  assertEquals([hello.type, hello.you?.player], ["hello", 0], JSON.stringify(hello));
  const add = () => client.send({ type: "action", name: "add", id: 1 });
  client.socket.addEventListener(
    "message",
    ({ data }) => `${data}`.includes("action_result") && add(),
  );
  add();
  const most = (read: (message: Loose) => number | undefined) =>
    client.messages.reduce((max, it) => Math.max(max, read(it) ?? 0), 0);
  return {
    client,
    hello,
    shown: () => ({
      tick: most((it) => it.tick),
      count: most((it) => (it.data ?? it.state)?.count),
    }),
  };
}

testWith("permissions", "kill -9 loses under a second, no turn and no event", async () => {
  const kills = Number(Deno.env.get("KILLS") ?? 3);
  const random = seededRandom(7);
  await using folder = await folderOf({ events: "" });
  const args = ["--data", `${folder.path}/data`, ...MODULES];
  const env = { EVENTS: `${folder.path}/events`, TICKWIRE_PORT: "0" };
  let last: { tokens: string[]; tick: number; count: number } | undefined;
  let worstMs = 0;
  for (let round = 0; round <= kills; round++) {
    if (round % 5 === 2) {
      // One more, while it is opening the store that the last kill left.
      await using _starting = new Child(args, { env });
      await pause(random() * 500);
    }
    await using child = await spawnServer(args, { env });
    const { rooms } = await getJson(`${child.url}/api/rooms`);
    const ticks = await adder(child.url, "ticks", last?.tokens[0]);
    const turns = await adder(child.url, "turns", last?.tokens[1]);
    if (last) {
      const stored = rooms.find((it: Loose) => it.game === "ticks").tick;
      worstMs = Math.max(worstMs, (last.tick - stored) * 1000 / TICK_RATE);
      assert(worstMs <= 1000 && ticks.hello.tick >= stored, `round ${round} lost ${worstMs} ms`);
      assert(turns.hello.state.count >= last.count, `round ${round} lost a turn`);
    }
    if (round === kills) {
      // Each count that survived has reached the hook, under one id however often it came.
      for (const [game, { hello }] of Object.entries({ ticks, turns })) {
        const idsByCount = await until(() => {
          const events = readEvents(env.EVENTS).filter((it) => it.game === game);
          const groups = Map.groupBy(events, (it) => it.data.count);
          const counts = Array.from({ length: hello.state.count }, (_, index) => index + 1);
          return counts.every((count) => groups.has(count)) && groups;
        }, `every event of ${game}`);
        assert(hello.state.count > 0);
        for (const same of idsByCount.values()) {
          assertEquals(new Set(same.map((it) => it.id)).size, 1);
        }
      }
    } else await pause(round === 0 ? 1500 : random() * 1500);
    child.kill("SIGKILL");
    await child.exited;
    await until(() => ticks.client.closed && turns.client.closed);
    assertEquals(child.stderr, "");
    const tokens = [ticks, turns].map(({ hello }) => hello.you.token);
    last = { tokens, tick: ticks.shown().tick, count: turns.shown().count };
  }
  if (kills > 3) console.log(`${kills} kills, ${last!.count} turns, worst loss ${worstMs} ms`);
});

testWith("permissions", "sessions play through SIGTERM, and the game hears nothing", async () => {
  await using folder = await folderOf({ events: "" });
  const args = ["--data", `${folder.path}/data`, ...MODULES];
  const env = { EVENTS: `${folder.path}/events` };
  await using first = await spawnServer(args, { env });
  using ticks = await play(first.url, "ticks");
  using turns = await play(first.url, "turns");
  assertEquals([await ticks.act("add"), await turns.act("add")], [{ ok: true }, { ok: true }]);
  ticks.setInput({ push: 1 });
  await until(() => ticks.owned("pawn")[0].x > 0.2);

  await using second = new Child(args);
  assertEquals(await second.exited, 1);
  assertMatch(second.stderr, /^Another server is using .*--data\n$/);
  const modes = ["", "/store.db", "/store.db-wal"]
    .map((name) => Deno.statSync(`${folder.path}/data${name}`).mode! & 0o777);
  if (Deno.build.os !== "windows") assertEquals(modes, [0o700, 0o600, 0o600]);

  using watcher = await RawClient.open(`${first.url}/watch/ticks/r`);
  await watcher.first();
  first.kill("SIGTERM");
  const racing = ticks.act("add");
  assertEquals([await first.exited, first.stderr], [0, ""]);
  assertEquals((await watcher.next("error")).code, "restarting");
  await until(() => ticks.status === "reconnecting");
  const raced = await racing;
  assert(raced.ok || raced.code === "disconnected");
  const shownTick = Math.max(...watcher.messages.map((it) => it.tick ?? 0));
  const { x } = ticks.owned("pawn")[0];

  await using third = await spawnServer([...args, "--port", new URL(first.url).port], { env });
  await until(() => ticks.status === "connected" && turns.status === "connected");
  assert(ticks.tick >= shownTick);
  assertEquals([ticks.player, turns.player, turns.state.count], [0, 0, 1]);
  assertEquals(await turns.act("add"), { ok: true });
  // The key is still down, so the pawn walks on, and prediction comes to agree with the server.
  await until(() => ticks.owned("pawn")[0].x > x + 0.5);
  ticks.setInput({ push: 0 });
  await ticks.act("add");
  await ticks.act("add");
  using witness = await RawClient.open(`${third.url}/watch/ticks/r`);
  const [pawn] = (await witness.first()).entities;
  assertAlmostEquals(ticks.owned("pawn")[0].x, pawn.x, 0.1);
  assertEquals(new Set(readEvents(env.EVENTS).map((it) => it.name)), new Set(["added"]));
});
