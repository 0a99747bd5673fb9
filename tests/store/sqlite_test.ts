import { DatabaseSync } from "node:sqlite";
import { IN_MEMORY, SqliteStore } from "../../server/store/sqlite/sqlite_store.ts";
import { folderOf } from "../server/fixtures.ts";
import { assertEquals, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { checkStore, piece, write } from "./contract.ts";

Deno.test("the store in memory keeps the contract", (t) =>
  checkStore(t, () => new SqliteStore(IN_MEMORY)));

testWith("permissions", "the store on disk keeps the contract", async (t) => {
  await using folder = await folderOf({});
  let count = 0;
  await checkStore(t, () => new SqliteStore(`${folder.path}/${count++}.db`));
});

testWith("permissions", "two connections share a file, and one fences the other", async () => {
  await using folder = await folderOf({});
  const [a, b] = [0, 1].map(() => new SqliteStore(`${folder.path}/store.db`));
  await a.write([write()]);
  assertEquals((await b.takeOver("g", "r"))?.meta.epoch, 2);
  assertEquals([await a.write([write()]), await b.write([write({ epoch: 2 })])], [["a"], []]);
  await Promise.all([a.close(), b.close()]);
});

Deno.test("a write that fails part-way leaves nothing", async () => {
  const store = new SqliteStore(IN_MEMORY);
  const pieces = [piece("checkpoint", 0), { ...piece("journal", 1), build: null as never }];
  await assertRejects(() => store.write([write({}, { pieces })]), Error, "NOT NULL");
  assertEquals([await store.list(), await store.write([write()])], [[], []]);
  await store.close();
});

testWith("permissions", "a newer, foreign or ruined store is refused untouched", async () => {
  await using folder = await folderOf({});
  const path = `${folder.path}/store.db`;
  const start = () => startServer({ games: [], data: folder.path });
  const alter = (sql: string) => {
    const db = new DatabaseSync(path);
    db.exec(sql);
    db.close();
  };
  await (await start()).close();
  for (
    const [spoil, message] of [
      [() => alter("PRAGMA user_version = 2"), "a newer release wrote it in format 2"],
      [() => alter("PRAGMA application_id = 1"), "another program's database"],
      [() => Deno.writeTextFileSync(path, "junk ".repeat(999)), "not a database"],
    ] as const
  ) {
    spoil();
    const before = Deno.readFileSync(path);
    await assertRejects(start, Error, message);
    assertEquals(Deno.readFileSync(path), before);
  }
  await assertRejects(() => startServer({ games: [], data: path }), Error, "not a folder");
});
