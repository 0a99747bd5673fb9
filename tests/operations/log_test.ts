import * as fc from "fast-check";
import { createLogger, formatEntry, formatJson, type LogEntry } from "../../server/base/log.ts";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { RawClient, spawnServer, startServer } from "../support/server.ts";

const TOKEN = "operator-secret-0123456789";
const entry = (fields: LogEntry["fields"]): LogEntry => ({ level: "warn", message: "M", fields });

Deno.test("a level lets through itself and what is graver", () => {
  const through = (logLevel?: LogEntry["level"]) => {
    const levels: string[] = [];
    const log = createLogger({ logLevel, log: ({ level }) => levels.push(level) });
    for (const write of Object.values(log)) write("M");
    return levels.join();
  };
  assertEquals(
    [through("debug"), through(), through("error")],
    ["debug,info,warn,error", "info,warn,error", "error"],
  );
});

Deno.test("no text starts a line of its own, or is changed in JSON", async () => {
  const unit = fc.constantFrom(...'a "\\\n\r\x1b\x7f\x9b\u2028\u202e😀');
  const property = fc.property(fc.string({ unit }), (text) => {
    const given = entry({ name: text, error: text, level: text, time: text });
    const [first, ...rest] = formatEntry(given).split("\n");
    const json = formatJson(given, "T");
    assert(rest.every((line) => line.startsWith("    ")));
    assert(!/[\p{Cc}\u2028\u202e]/u.test(first + rest.join("") + json));
    assertEquals(JSON.parse(json), {
      time: "T",
      level: "warn",
      message: "M",
      name: text,
      error: text,
    });
  });
  await fc.assert(property, { seed: 1 });
});

Deno.test("credentials are left out, and any value can be printed within a bound", () => {
  const loop: Record<string, unknown> = { big: 1n };
  loop.self = loop;
  const error = new Error(`${TOKEN}, Bearer abcdef123456, eyJhbGciOi.eyJzdWIi.c2ln`);
  const given = entry({ error, loop, long: "x".repeat(1e6) });
  for (const line of [formatEntry(given, TOKEN), formatJson(given, "T", TOKEN)]) {
    assert(line.includes("[redacted], Bearer [redacted], [redacted]") && line.includes("1n"));
    assert(line.length < 12_000);
  }
});

testWith("permissions", "a debug log in JSON follows a room, and holds no token", async () => {
  const flags = ["--log-level", "debug", "--log-format", "json"];
  const game = new URL("../../games/galaxy/game.ts", import.meta.url).pathname;
  await using child = await spawnServer([...flags, game], { env: { TICKWIRE_ADMIN_TOKEN: TOKEN } });
  using client = await RawClient.join(`${child.url}/play/galaxy/r`);
  const { you } = await client.first();
  for (const token of [`${TOKEN}-guess`, `${TOKEN}-guess`, TOKEN]) {
    const init = { method: "POST", headers: { authorization: `Bearer ${token}` } };
    await (await fetch(`${child.url}/api/admin/rooms/galaxy/r/close`, init)).text();
  }
  await until(() => client.closed);
  child.kill("SIGTERM");
  await child.exited;
  assertEquals(child.stderr.trim().split("\n").map((line) => JSON.parse(line).message), [
    "A room opened",
    "A client entered a room",
    "A wrong admin token was shown",
    "A room ended",
    "The operator closed a room",
    "The server is stopping",
  ]);
  assert(![TOKEN, you.token].some((token) => (child.stdout + child.stderr).includes(token)));
  const options = { games: [], logLevel: "loud" as never };
  await assertRejects(() => startServer(options), Error, "logLevel must be one of debug");
});
