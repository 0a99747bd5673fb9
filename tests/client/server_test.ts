import { fileURLToPath } from "node:url";
import { defineSchema } from "tickwire";
import { type ConnectOptions, GameSession, SessionError } from "tickwire/client";
import { assertEquals, assertNotEquals, assertRejects } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { counter, game, memoryStorage } from "./fixtures.ts";

testWith("permissions", "a rejection tells a refusal from a failed socket", async () => {
  await using server = await startServer({ games: [game] });
  const failure = async (
    schema: Parameters<typeof GameSession.connect>[0],
    extra: Partial<ConnectOptions>,
  ) => {
    const connect = () => GameSession.connect(schema, { url: server.url, ...extra });
    const { code, refused } = await assertRejects(connect, SessionError);
    return [code, refused];
  };
  assertEquals(await failure("chess", {}), ["unknown_game", true]);
  assertEquals(await failure(counter, { room: "a", role: "join" }), ["no_such_room", true]);
  assertEquals(await failure(counter, { room: "a", token: "stale" }), ["bad_token", true]);
  const stale = defineSchema({ name: "counter", tickRate: 7 });
  assertEquals(await failure(stale, { room: "a" }), ["schema_mismatch", true]);
  await server.close();
  for (const room of ["a", undefined]) {
    assertEquals(await failure(counter, { room }), ["socket_failed", false]);
  }
});

testWith("permissions", "a stored token brings a reload back to its seat", async () => {
  await using server = await startServer({ games: [game] });
  const storage = memoryStorage();
  const connect = () => GameSession.connect(counter, { url: server.url, storage, variation: 3 });
  const first = await connect();
  assertEquals([first.player, first.variation, first.isHost], [0, 3, false]);

  // The replaced session must not wipe the token that its successor is using.
  const second = await connect();
  await until(() => first.status === "closed");
  second.disconnect({ keepSeat: true });
  const third = await connect();
  assertEquals([third.room.id, third.token], [first.room.id, first.token]);

  const stale = new Map(storage.items);
  third.disconnect();
  assertEquals(storage.items.size, 0);
  for (const [key, value] of stale) storage.setItem(key, value.replace(third.token!, "lapsed"));
  const fourth = await connect();
  assertNotEquals(fourth.player, null);
  assertNotEquals(fourth.token, third.token);
  fourth.disconnect();
});

testWith("permissions", "an abort gives up on connecting", async () => {
  await using server = await startServer({ games: [game] });
  const controller = new AbortController();
  const connecting = GameSession.connect(counter, {
    url: server.url,
    room: "a",
    signal: controller.signal,
  });
  controller.abort(new RangeError("never mind"));
  await assertRejects(() => connecting, RangeError, "never mind");
});

/** `NODE22`, or else the `node` on PATH, if it is Node 22. */
function findNode22(): string | undefined {
  const asked = (["env", "run"] as const).map((name) => Deno.permissions.querySync({ name }));
  if (asked.some(({ state }) => state !== "granted")) return undefined;
  const path = Deno.env.get("NODE22") ?? "node";
  try {
    const { stdout } = new Deno.Command(path, { args: ["--version"] }).outputSync();
    return new TextDecoder().decode(stdout).startsWith("v22.") ? path : undefined;
  } catch {
    return undefined;
  }
}

const node = findNode22();
const NODE_TEST = "the bundled client plays under Node 22";
const NODE_PROGRAM = `
  import { GameSession } from "./client.mjs";
  const [url, closedUrl] = process.argv.slice(2);
  const session = await GameSession.connect("counter", { url });
  session.setInput({ push: 1 });
  const { ok } = await session.act("add", { by: 5 });
  for await (const _ of session) if (session.owned("dot")[0].x > 2) session.disconnect();
  const { code } = await GameSession.connect("counter", { url: closedUrl, room: "a" }).catch((it) => it);
  console.log(JSON.stringify([ok, session.state.sum, code]));
`;

if (!node) {
  const advice = "needs permissions and Node 22: npm install node@22, and set NODE22 to its binary";
  Deno.test({ name: `${NODE_TEST} (${advice})`, ignore: true, fn() {} });
} else {
  testWith("permissions", NODE_TEST, async () => {
    await using server = await startServer({ games: [game] });
    const closed = await startServer({ games: [game] });
    const folder = await Deno.makeTempDir();
    const run = async (program: string, ...args: string[]) => {
      const signal = AbortSignal.timeout(90_000);
      const { success, stdout, stderr } = await new Deno.Command(program, { args, signal })
        .output();
      assertEquals(success, true, new TextDecoder().decode(stderr));
      return new TextDecoder().decode(stdout);
    };
    try {
      const entry = fileURLToPath(import.meta.resolve("tickwire/client"));
      await run(
        Deno.execPath(),
        "bundle",
        "--platform=browser",
        "-o",
        `${folder}/client.mjs`,
        entry,
      );
      await Deno.writeTextFile(`${folder}/play.mjs`, NODE_PROGRAM);
      await closed.close();
      const printed = await run(node, `${folder}/play.mjs`, server.url, closed.url);
      assertEquals(JSON.parse(printed), [true, 5, "socket_failed"]);
    } finally {
      await closed.close();
      await Deno.remove(folder, { recursive: true });
    }
  });
}
