import { DatabaseSync } from "node:sqlite";
import { GameSession } from "tickwire/client";
import { account } from "tickwire/server";
import { game, hero, schema } from "../fixtures/players-v1/games.ts";
import keys from "../fixtures/players-v1/keys.json" with { type: "json" };
import { assertEquals, assertRejects } from "../support/assert.ts";
import { folderOf } from "../server/fixtures.ts";
import { testWith } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { market, purse } from "./market.ts";

import * as post from "../fixtures/players-v2/games.ts";

const authenticate = ({ auth }: Loose) => auth ? account(auth) : {};

async function copyOf(fixture: string) {
  const folder = await folderOf({});
  for (const name of ["store.db", "players.db"]) {
    await Deno.copyFile(
      new URL(`../fixtures/${fixture}/${name}`, import.meta.url),
      `${folder.path}/${name}`,
    );
  }
  return folder;
}

// A crash left it with Ann's and a guest's profiles in a room, and Bob's free.
testWith(
  "permissions",
  "a version 1 player database opens, with the room that holds its profiles",
  async () => {
    await using folder = await copyOf("players-v1");
    await using server = await startServer({ games: [game], data: folder.path, authenticate });
    const join = (options: Loose) =>
      GameSession.connect(schema, { url: server.url, storage: null, room: "new", ...options });
    assertEquals(await server.accounts.profile("ann", hero), { gold: 112, bag: [] });
    assertEquals(await server.accounts.profile("bob", hero), { gold: 95, bag: ["receipt"] });
    const guest = await join({ guest: keys.guest });
    assertEquals(guest.state.gold, 93);
    guest.disconnect();
    const board = await server.board("inn", "paid", { around: "bob" });
    assertEquals(board.map(({ rank, name, score }) => [rank, name, score]), [[1, "Guest", 7], [
      2,
      "Bob",
      5,
    ]]);
    await assertRejects(() => join({ auth: "bob" }), Error, "banned: Rude");
  },
);

testWith(
  "permissions",
  "a room that let go of its profiles cannot be revived with them",
  async () => {
    await using folder = await folderOf({});
    const start = (rules = {}) =>
      startServer({ games: [market("table", 0, rules)], data: folder.path, authenticate });
    const join = (url: string, auth: string): Promise<Loose> =>
      GameSession.connect("table", { url, auth, room: "r", storage: null, reconnectMs: 0 });
    {
      await using server = await start();
      await (await join(server.url, "ann")).act("give", { gold: 1, pick: 0 });
    }
    {
      await using server = await start({ version: 2 });
      await server.accounts.updateProfile("ann", purse, (it) => it.gold = 0);
    }
    {
      using store = new DatabaseSync(`${folder.path}/store.db`);
      assertEquals(
        store.prepare("UPDATE rooms SET phase = 'live' WHERE phase = 'set_aside'").run().changes,
        1,
      );
    }
    await using server = await start();
    assertEquals((await join(server.url, "ann")).state.profile.gold, 0);
  },
);

// A crash left Ann and Bob connected to a slow match, so their grace has yet to start.
testWith("permissions", "a version 2 player database opens, with its slow match", async () => {
  await using folder = await copyOf("players-v2");
  await using server = await startServer({ games: [post.game], data: folder.path, authenticate });
  const [{ room, player, listing }] = await server.accounts.unfinishedRooms("bob");
  assertEquals([room, player, listing], ["m", 1, { moves: 1 }]);
  const bob = await GameSession.connect(post.schema, { url: server.url, room, auth: "bob" });
  assertEquals([bob.player, bob.state], [1, { moves: 1 }]);
  bob.disconnect();
});
