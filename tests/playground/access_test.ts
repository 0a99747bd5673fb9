import { folderOf } from "../server/fixtures.ts";
import { assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { type Loose, RawClient, startServer } from "../support/server.ts";
import planted from "./planted.ts";

const adminToken = "operator-secret-0123456789";
const [OPEN, ASKS, CLOSED] = [[200, "catalog"], [401, "unauthorized"], [404, "not_found"]];
const PUBLIC = { publicUrl: "https://play.example.com" };

const CASES: [name: string, options: Loose, headers: Loose, expected: unknown[]][] = [
  ["plain loopback", {}, {}, OPEN],
  ["plain loopback with a token set", { adminToken }, {}, OPEN],
  ["a server with no page", { page: false }, {}, OPEN],
  ["one that is turned off", { adminToken, playground: false }, {}, CLOSED],
  ["a public address", PUBLIC, {}, CLOSED],
  ["a public address with a token set", { ...PUBLIC, adminToken }, {}, ASKS],
  ["a trusted proxy", { trustProxy: ["127.0.0.1"], adminToken }, {}, ASKS],
  ["a tunnel", {}, { "x-forwarded-for": "203.0.113.7" }, CLOSED],
  ["another proxy", {}, { "x-real-ip": "203.0.113.7" }, CLOSED],
  ["a page that may play", { allowOrigin: ["*"] }, { origin: "https://example.com" }, CLOSED],
];

testWith(
  "permissions",
  "the playground is open on plain loopback, and elsewhere to the token alone",
  async () => {
    for (const [name, options, headers, expected] of CASES) {
      await using server = await startServer({ games: [planted], log() {}, ...options });
      const answer = async (auth?: Loose) => {
        using socket = await RawClient.join(`${server.url}/playground/socket`, { auth }, headers);
        const { type, code = type } = await socket.first();
        return code;
      };
      const page = await fetch(`${server.url}/playground/`, { headers });
      await page.bytes();
      assertEquals([page.status, await answer()], expected, name);
      if (expected !== ASKS) continue;
      assertEquals(await answer({ adminToken: `${adminToken}!` }), "unauthorized", name);
      assertEquals(await answer({ adminToken }), "catalog", name);
    }
  },
);

testWith("permissions", "an author's own /playground stays theirs", async () => {
  await using folder = await folderOf({ "index.html": "", "playground/index.html": "my page" });
  const routes = { "GET /playground/scores": () => new Response("my route") };
  await using server = await startServer({ games: [planted], page: folder.path, routes });
  const read = async (path: string) => await (await fetch(server.url + path)).text();
  assertEquals([await read("/playground/"), await read("/playground/scores")], [
    "my page",
    "my route",
  ]);
});
