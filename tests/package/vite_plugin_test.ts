import { assertEquals, assertMatch } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

testWith("permissions", "the Vite plugin proxies to where its flags put the server", async () => {
  const { tickwire }: Loose = await import("../../npm/vite.js");
  const targetOf = async (...flags: string[]) => {
    const { server } = await tickwire("game.ts", ...flags).config();
    return Object.values<Loose>(server.proxy)[0].target;
  };
  assertEquals(await targetOf("--data", "here", "--port", "8141"), "http://127.0.0.1:8141");
  assertEquals(await targetOf("--port=8141", "--host", "[::1]"), "http://[::1]:8141");
  for (const flags of [[], ["--port", "0"]]) {
    assertMatch(await targetOf(...flags), /^http:\/\/127\.0\.0\.1:[1-9]\d+$/);
  }
});
