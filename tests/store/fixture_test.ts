import type { RoomEvent } from "tickwire/server";
import { game } from "../fixtures/store-v1/games.ts";
import keys from "../fixtures/store-v1/keys.json" with { type: "json" };
import { folderOf } from "../server/fixtures.ts";
import { assertAlmostEquals, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { RawClient, startServer } from "../support/server.ts";

// The fixture was left by a crash, so all but the first tick of its live room is in the journal.
testWith("permissions", "a version 1 store opens, with its rooms, key and events", async () => {
  await using folder = await folderOf({});
  const fixture = new URL("../fixtures/store-v1/store.db", import.meta.url);
  await Deno.copyFile(fixture, `${folder.path}/store.db`);
  const events: RoomEvent[] = [];
  const onEvent = (event: RoomEvent) => events.push(event);
  await using server = await startServer({ games: [game], data: folder.path, onEvent });

  using ann = await RawClient.join(`${server.url}/play/walk/live`, { token: keys.live });
  const { you, state, entities: [walker] } = await ann.first();
  assertEquals([you.name, state, walker.hat, walker.note], ["Ann", { count: 1 }, "red", "kept"]);
  assertAlmostEquals(walker.x, 1, 0.1);
  using host = await RawClient.join(`${server.url}/play/walk/hosted`, { token: keys.hosted });
  assertEquals((await host.first()).type, "hosting");

  const { type, room, result } = await until(() => events[0]);
  assertEquals([type, room, result], ["room_closed", "over", { winner: 0 }]);
  const headers = { cookie: keys.cookie };
  const response = await fetch(`${server.url}/api/session`, { method: "POST", headers });
  assertStringIncludes(response.headers.get("set-cookie")!, keys.cookie);
});
