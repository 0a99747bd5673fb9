import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { walk } from "./game.ts";

for (const transport of ["deno", "ws"] as const) {
  testWith(
    "permissions",
    `files are served as a good static server does, on ${transport}`,
    async () => {
      const sound = Array.from({ length: 1000 }, (_, at) => at % 10).join("");
      await using folder = await folderOf({
        "index.html": "",
        "a.mp3": sound,
        "a.txt": sound,
        "big.wasm": "x".repeat(9 << 20),
        "level/index.html": "",
        "tiles.tsx": '<?xml version="1.0"?><tileset/>',
        "App.tsx": "export const secret = 1;",
        ".well-known/assetlinks.json": "[]",
        ".env": "",
      });
      await using server = await startServer({
        games: [walk()],
        page: folder.path,
        transport,
        limits: { requestsPerSecondPerAddress: 50 },
      });
      const get = async (path: string, headers = {}) => {
        const response = await fetch(`${server.url}/${path}`, { headers, redirect: "manual" });
        return {
          status: response.status,
          text: await response.text(),
          header: (name: string) => response.headers.get(name),
        };
      };
      assertEquals([(await get("App.js")).status, (await get("tiles.js")).status], [200, 404]);
      for (const file of ["a.mp3", "a.txt"]) {
        const [part, tail, outside, stale] = await Promise.all(
          [{ range: "bytes=3-5" }, { range: "bytes=-2" }, { range: "bytes=1000-" }, {
            "range": "bytes=3-5",
            "if-range": '"old"',
          }].map((it) => get(file, it)),
        );
        assertEquals([
          part.status,
          part.text,
          part.header("content-range"),
          tail.text,
          outside.status,
          stale.text.length,
        ], [206, "345", "bytes 3-5/1000", "89", 416, 1000]);
      }
      const statuses = await Promise.all(
        ["tiles.tsx", "App.tsx", ".well-known/assetlinks.json", ".env", "level"].map(async (it) =>
          (await get(it)).status
        ),
      );
      assertEquals(statuses, [200, 404, 200, 404, 302]);
      assert(
        (await raw(server.url, "GET /big.wasm", "accept-encoding: gzip\r\n")).includes(
          "content-encoding: gzip",
        ),
      );
      assert((await raw(server.url, "GET /metrics\\")).startsWith("http/1.1 400"));
      for (let batch = 0; batch < 60; batch++) {
        for (
          const { status } of await Promise.all(Array.from({ length: 25 }, () => get("a.mp3")))
        ) assertEquals(status, 200);
      }
      if (transport === "ws") {
        assertMatch(await raw(server.url, "GET /healthz"), /keep-alive: timeout=7\d/);
      }
    },
  );
}

/** The head of an answer, in lower case, to a request that `fetch` would have tidied. */
async function raw(url: string, line: string, headers = ""): Promise<string> {
  using socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  await socket.write(
    new TextEncoder().encode(`${line} HTTP/1.1\r\nhost: localhost\r\n${headers}\r\n`),
  );
  const buffer = new Uint8Array(4096);
  return new TextDecoder().decode(buffer.subarray(0, await socket.read(buffer) ?? 0)).toLowerCase();
}

testWith("permissions", "with no page, the API alone is served", async () => {
  await using server = await startServer({ games: [walk()], page: false });
  const statuses = await Promise.all(
    ["/", "/main.js", "/api/games"].map(async (it) =>
      (await fetch(server.url + it, { method: "HEAD" })).status
    ),
  );
  assertEquals(statuses, [404, 404, 200]);
});
