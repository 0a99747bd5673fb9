/** Recordings over real sockets, HTTP and SQLite, and from the command line. */
import { defineGame, defineSchema, shape, t } from "tickwire";
import { GameSession, SessionError } from "tickwire/client";
import { assertRecording } from "tickwire/testing";
import { decodeRecording } from "../../arena/replay/file.ts";
import { REPLAY_LIMITS } from "../../server/replay/repository.ts";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, type Loose, RawClient, spawnServer, startServer } from "../support/server.ts";

const adminToken = "correct-horse-battery";

function cardGame(name: string, rules: Loose = {}) {
  const schema = defineSchema({
    name,
    tickRate: 0,
    actions: { draw: {}, quit: {}, turn: { over: t.bool() } },
    view: shape<{ drawn: number }>(),
  });
  return defineGame(schema, {
    seats: 2,
    state: () => ({ drawn: 0, over: false }),
    view: (state: Loose) => ({ drawn: state.drawn }),
    actions: {
      draw: (world: Loose) => void world.state.drawn++,
      quit: (world: Loose) => world.close(),
      turn: (world: Loose, _player: unknown, { over }: Loose) => void (world.state.over = over),
    },
    ...rules,
  });
}

function get(url: string, path: string, token?: string) {
  return fetch(`${url}/api/recordings${path}`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
}

async function list(url: string, token?: string): Promise<Loose[]> {
  return (await (await get(url, "", token)).json()).recordings;
}

/** Plays a room until one card is drawn, ends it unless `stay`, and gives its listing. */
async function play(
  url: string,
  game: string,
  room: string,
  { stay = false, ...options }: Loose = {},
) {
  const session: Loose = await GameSession.connect(game, { url, room, ...options });
  await session.act("draw");
  if (stay) session.disconnect({ keepSeat: true });
  else session.act("quit");
  return await until(async () =>
    (await list(url, adminToken))
      .find((it) => it.game === game && it.room === room && (stay || it.phase === "finished"))
  );
}

function watch(url: string, game: string, id: string, token?: string): Promise<Loose> {
  const auth = token === undefined ? undefined : { adminToken: token };
  return GameSession.connect(game, { url: `${url}/replay`, room: id, role: "watch", auth });
}

testWith(
  "permissions",
  "only finished public rooms of a game that publishes need no token",
  async () => {
    const games = [cardGame("open", { publishRecordings: true }), cardGame("shut")];
    const log: unknown[] = [];
    await using server = await startServer({ games, adminToken, log: (it) => log.push(it) });
    const { url } = server;
    const published = await play(url, "open", "a");
    const secret = [
      await play(url, "shut", "a"),
      await play(url, "open", "b", { private: true }),
      await play(url, "open", "c", { stay: true }),
    ];
    assertEquals(await list(url), [published]);
    await assertRecording(games[0], await (await get(url, `/${published.id}`)).bytes());
    const session = await watch(url, "open", published.id);
    await until(() => session.state.drawn === 1);
    session.disconnect();

    for (const { game, id } of secret) {
      for (const each of [id, `${id}-p1`, `${id}-t2`]) {
        assertEquals((await get(url, `/${each}`)).status, 404);
        await assertRejects(() => watch(url, game, each), SessionError, "no published recording");
      }
      assertEquals((await get(url, `/${id}?adminToken=${adminToken}`)).status, 404);
      assertEquals((await get(url, `/${id}`, "wrong")).status, 401);
      await assertRejects(() => watch(url, game, id, "wrong"), SessionError, "not the admin token");
      assertEquals((await get(url, `/${id}`, adminToken)).status, 200);
      (await watch(url, game, id, adminToken)).disconnect();
    }
    assertEquals(log, []);
  },
);

testWith(
  "permissions",
  "with no admin token set none works, and a short one is refused",
  async () => {
    await using server = await startServer({ games: [] });
    const response = await get(server.url, "", adminToken);
    assertEquals(response.status, 401);
    assertStringIncludes((await response.json()).message, "no admin token");
    await assertRejects(() => startServer({ games: [], adminToken: "" }), Error, "16 or more");
    await using child = new Child(["--admin-token", "hunter2"]);
    assertEquals(await child.exited, 2);
    assert(child.stderr.includes("--admin-token") && !child.stderr.includes("hunter2"));
  },
);

testWith("permissions", "a published file goes without player.data, or does not go", async () => {
  const join = (world: Loose, player: Loose) => void (world.state.email = player.data?.email ?? "");
  const games = [
    cardGame("blind", { publishRecordings: true }),
    cardGame("nosy", { publishRecordings: true, join }),
  ];
  const authenticate = () => ({ email: "ada@example.com" });
  await using server = await startServer({ games, adminToken, authenticate });
  const { url } = server;
  const contents = async (id: string, token?: string) => {
    const recording = await decodeRecording(await (await get(url, `/${id}`, token)).bytes());
    return JSON.stringify([
      recording.keyframes.map((it) => it.load()),
      ...recording.framesAfter(0),
    ]);
  };
  const { id } = await play(url, "blind", "a");
  assert(!(await contents(id)).includes("ada@"));
  const whole = await contents(id, adminToken);
  assert(whole.includes("ada@") && !whole.includes("127.0.0.1") && !whole.includes("token"));
  assertEquals((await get(url, `/${(await play(url, "nosy", "a")).id}`)).status, 401);
});

testWith(
  "permissions",
  "a standing room's finished match can be watched, and no further",
  async () => {
    const publishRecordings = { matchOver: (state: Loose) => state.over };
    const game = cardGame("ever", { publishRecordings, standingRooms: ["main"] });
    await using server = await startServer({ games: [game], adminToken });
    const { url } = server;
    const player: Loose = await GameSession.connect("ever", { url, room: "main" });
    for (const over of [true, false, true, false]) {
      await player.act("draw");
      await player.act("turn", { over });
    }
    await player.act("draw");
    const [second, first, ...more] = await list(url);
    assertEquals([first.ticks > 2, second.ticks, more], [true, 2, []]);

    const session = await watch(url, "ever", second.id);
    const drawn = [session.state.drawn];
    await until(() => session.state.drawn === 3);
    assert(drawn[0] >= 2);
    using raw = await RawClient.join(`${url}/replay/play/ever/${second.id}`);
    await raw.next("hello");
    raw.send({ type: "playback", tick: 1e9 });
    assertEquals((await raw.next("hello")).state, { drawn: 3 });

    const [instance] = second.id.split("-");
    assertEquals((await get(url, `/${instance}-t${player.tick}`)).status, 404);
    assertEquals((await get(url, `/${second.id}`)).status, 401);
    await assertRecording(game, await (await get(url, `/${second.id}`, adminToken)).bytes());
    for (const each of [session, player]) each.disconnect();
  },
);

testWith("permissions", "replays are limited in number, and the operator has a share", async () => {
  const games = [cardGame("open", { publishRecordings: true })];
  await using server = await startServer({ games, adminToken });
  const { url } = server;
  const { id } = await play(url, "open", "a");
  const sessions = await Promise.all(
    Array.from({ length: REPLAY_LIMITS.open }, () => watch(url, "open", id)),
  );
  await assertRejects(() => watch(url, "open", id), SessionError, "16 replays at a time");
  sessions.push(await watch(url, "open", id, adminToken));
  sessions.shift().disconnect();
  sessions.push(await until(() => watch(url, "open", id).catch(() => false)));
  for (const session of sessions) session.disconnect();
});

testWith(
  "permissions",
  "the command lists, exports and verifies beside a running server",
  async () => {
    const folder = await Deno.makeTempDir();
    const [data, module, out] = ["data", "game.ts", "a.twrec"].map((name) => `${folder}/${name}`);
    const fixture = new URL("../fixtures/recording-v1/game.ts", import.meta.url);
    const write = (worth: number) =>
      Deno.writeTextFile(
        module,
        `import { coinsGame } from "${fixture}";
      export default coinsGame(${worth});`,
      );
    const run = async (...args: string[]) => {
      await using child = new Child(["recordings", ...args], { env: { TICKWIRE_DATA: data } });
      return { code: await child.exited, text: child.stdout + child.stderr };
    };
    const expect = async (args: string[], code: number, ...texts: string[]) => {
      const result = await run(...args);
      for (const text of texts) assertStringIncludes(result.text, text);
      assertEquals(result.code, code, result.text);
    };
    try {
      await write(1);
      await expect(["list"], 1, "There is no store");
      await using server = await spawnServer([module, "--data", data]);
      const session: Loose = await GameSession.connect("coins", { url: server.url, room: "a" });
      await until(() => session.tick > 6);
      session.setInput({ moveX: 1 });
      await until(() => session.state.taken > 0);
      const takenAtTick = session.tick;
      const { id } = await until(async () =>
        JSON.parse((await run("list", "--json", module)).text).recordings
          .find((it: Loose) => it.ticks > takenAtTick)
      );
      await expect(["export", id, module, "--out", out], 0, "Wrote");
      session.disconnect();
      await expect(["verify", out, module], 0, "agrees at every tick");
      await expect(["verify", out], 1, "name that game's module");
      await expect(["export", "nothing", module], 1, "There is no recording");
      await expect(["verify", module, module], 1, "not a recording");
      await expect(["list", "--bogus"], 2, "--bogus");

      server.kill("SIGTERM");
      await server.exited;
      await expect(["verify", id, module], 0, "Verified");
      await write(2);
      await expect(["verify", out, module], 3, "code has changed", "runner 1, field purse");

      await using restarted = await spawnServer([module, "--data", data]);
      const later: Loose = await GameSession.connect("coins", { url: restarted.url, room: "a" });
      const resumedAtTick = later.tick;
      await until(() => later.tick > resumedAtTick + 2);
      later.disconnect();
      restarted.kill("SIGTERM");
      await restarted.exited;
      await expect(["verify", id, module], 0, "in 2 parts", "Verified");
      await expect(["verify", `${id}-p1`, module], 1, "code has changed", "no later checkpoint");
    } finally {
      await Deno.remove(folder, { recursive: true });
    }
  },
);
