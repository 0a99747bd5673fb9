/** One suite for the player database, on SQLite's thread and on PostgreSQL. */
import * as fc from "fast-check";
import { openPostgres, openSqlite } from "../../server/store/players/open_database.ts";
import { PlayerDatabase } from "../../server/store/players/player_database.ts";
import { RANGE_BITS, rangeOf } from "../../server/store/players/score_table.ts";
import { prepareTables } from "../../server/store/players/tables.ts";
import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { startPostgres } from "../support/postgres.ts";
import type { Loose } from "../support/server.ts";

const holder = { game: "g", room: "r", instance: "i" };
const stored = (gold: number) => ({ version: 1, data: { gold } });
let scores = 0;
const score = (
  board: string,
  account: string,
  value: number,
  keep: Loose = "sum",
  id = `s${++scores}`,
) => (
  { id, board, account, name: account.toUpperCase(), score: value, keep, atMs: scores }
);

const SUITE: Record<string, (database: PlayerDatabase) => Promise<void>> = {
  async "of rooms that race for a profile, one gets it"({ profiles }) {
    for (let round = 0; round < 2; round++) {
      const seen = await profiles.read("race", "p");
      const epochs = await Promise.all(
        [1, 2, 3, 4].map((gold) => profiles.put("race", "p", seen, stored(gold), holder)),
      );
      assertEquals(epochs.filter(Boolean).length, 1);
      await profiles.free("race", (await profiles.read("race", "p"))!);
    }
  },

  async "a slow room's summaries may come out of order, and none revives it"({ slowRooms }) {
    const write = (revision: number, player?: number) =>
      slowRooms.write({
        ...holder,
        revision,
        atMs: revision,
        summary: player === undefined ? undefined : {
          wakeAtMs: 50,
          deadlineMs: 60,
          listing: { turn: player },
          seats: [{ account: "slow", player }],
        },
      });
    await write(2, 1);
    await write(1, 0);
    assertEquals(await slowRooms.of("slow", { game: "g" }), [{
      account: "slow",
      game: "g",
      room: "r",
      player: 1,
      updatedAtMs: 2,
      deadlineMs: 60,
      listing: { turn: 1 },
    }]);
    assertEquals([await slowRooms.count(), (await slowRooms.due("g", 49, 9)).length, {
      ...(await slowRooms.due("g", 50, 9))[0],
    }], [1, 0, holder]);
    await write(3);
    await write(2, 1);
    assertEquals([await slowRooms.of("slow"), await slowRooms.count()], [[], 0]);
  },

  async "a hold's writes may come twice or out of order, and none counts after it"({ profiles }) {
    const epoch = (await profiles.put("w", "p", undefined, stored(0), holder))!;
    const write = (gold: number, tick: number, final = false) =>
      profiles.write({ account: "w", profile: "p", epoch, ...stored(gold), tick, final });
    const read = async () => (await profiles.read("w", "p"))!;
    await write(2, 20);
    await write(1, 10);
    assertEquals([(await read()).data, (await read()).holder], [{ gold: 2 }, holder]);
    await write(3, 20, true);
    await write(9, 99);
    assertEquals([(await read()).data, (await read()).holder], [{ gold: 3 }, undefined]);
    await profiles.put("w", "p", await read(), stored(4), holder);
    await write(3, 20, true);
    assertEquals([(await read()).data, (await read()).holder], [{ gold: 4 }, holder]);
  },

  async "a score counts once, however many nodes count it"({ scores }) {
    const writes = [1, 2, 4].map((value) => score("once", "a", value));
    await Promise.all([...writes, ...writes].map((write) => scores.count(write)));
    assertEquals(await scores.top("once", 0, 9), [{ rank: 1, name: "A", score: 7, account: "a" }]);
  },

  async "ranks agree with sorting, at the top, on any page and around anyone"({ scores }) {
    const value = fc.oneof(
      fc.integer({ min: -3, max: 3 }),
      fc.integer({ min: 99_990, max: 100_010 }),
      fc.constantFrom(0.1, -1e-9, 2 ** 50),
    );
    let boards = 0;
    const check = async (keep: string, given: [number, number][]) => {
      const board = `ranks${++boards}`, kept = new Map<string, number>();
      for (const [who, value] of given) {
        await scores.count(score(board, `p${who}`, value, keep));
        const old = kept.get(`p${who}`);
        kept.set(
          `p${who}`,
          old === undefined || keep === "latest"
            ? value
            : keep === "sum"
            ? old + value
            : Math[keep === "lowest" ? "min" : "max"](old, value),
        );
      }
      const all = await scores.top(board, 0, 100);
      const rankOf = (own: number) =>
        1 + [...kept.values()].filter((it) => keep === "lowest" ? it < own : it > own).length;
      assertEquals(
        all.map(({ account, rank, score }) => [account, rank, score]).sort(),
        [...kept].map(([id, it]) => [id, rankOf(it), it]).sort(),
      );
      for (const [at, { account }] of all.entries()) {
        assertEquals(await scores.top(board, at, 3), all.slice(at, at + 3));
        assertEquals(
          await scores.around(board, account, 5),
          all.slice(Math.max(0, at - 2)).slice(0, 5),
        );
      }
    };
    const lists = fc.array(fc.tuple(fc.nat(11), value), { minLength: 15, maxLength: 30 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom("sum", "highest", "lowest", "latest"), lists, check),
      {
        seed: 1,
        numRuns: 20,
      },
    );
  },

  async "the latest score stands, though an older one comes after it"({ scores }) {
    for (const [value, atMs] of [[1500, 1000], [1480, 3000], [1516, 2000]]) {
      await scores.count({ ...score("ladder", "ada", value, "latest"), atMs });
    }
    assertEquals((await scores.top("ladder", 0, 9)).map(({ score }) => score), [1480]);
    // Both read the same row, and the newer leaves its score as it was.
    await Promise.all(
      [[1480, 5000], [1464, 4000]].map(([value, atMs]) =>
        scores.count({ ...score("ladder", "ada", value, "latest"), atMs })
      ),
    );
    assertEquals((await scores.top("ladder", 0, 9)).map(({ score }) => score), [1480]);
  },

  async "a link moves what the account lacks, and erasing keeps a ban"(database) {
    const { profiles, scores } = database;
    const id = "x'); DROP TABLE tickwire_scores; -- $1";
    await database.note("guest:1", "Åsa");
    for (
      const [account, name, gold] of [["guest:1", "p", 1], ["guest:1", "q", 2], [
        id,
        "q",
        3,
      ]] as const
    ) {
      await profiles.put(account, name, undefined, stored(gold));
    }
    await scores.count(score("link", "guest:1", 5));
    await scores.count(score("link", "other", 1));
    assertEquals([await database.link("guest:1", id), await database.link("guest:1", "thief")], [
      true,
      undefined,
    ]);
    assertEquals((await profiles.of(id)).map(({ data }) => data.gold).sort(), [1, 3]);
    assertEquals((await database.find("ÅSA")).map((it) => it.linkedTo).sort(), [null, id].sort());
    await database.ban(id, { reason: "no", untilMs: null });
    await database.erase(id);
    assertEquals([await profiles.of(id), await scores.top("link", 0, 9)], [[], [{
      rank: 1,
      name: "OTHER",
      score: 1,
      account: "other",
    }]]);
    assertEquals(await database.account(id), {
      id,
      name: null,
      linkedTo: null,
      ban: { reason: "no", untilMs: null },
    });
    await database.ban(id, { reason: "over", untilMs: 1 });
    assertEquals((await database.account(id))!.ban, null);
  },

  async "a newer release's tables are refused"({ sql }) {
    await sql.run([{ text: "INSERT INTO tickwire_format VALUES (99)" }]);
    await assertRejects(() => prepareTables(sql), Error, "newer release");
  },
};

async function runSuite(test: Deno.TestContext, database: PlayerDatabase) {
  for (const [name, step] of Object.entries(SUITE)) await test.step(name, () => step(database));
  await database.sql.close();
}

testWith("permissions", "the player database on SQLite", async (test) => {
  await using folder = await folderOf({});
  await runSuite(test, new PlayerDatabase(openSqlite(folder.path, false)));
});

testWith("postgresql", "the player database on PostgreSQL", async (test) => {
  await using postgres = await startPostgres();
  const [sql, ...others] = await Promise.all([1, 2, 3].map(() => openPostgres(postgres.url)));
  for (const other of others) await other.close();
  await runSuite(test, new PlayerDatabase(sql));
});

Deno.test("a range of scores starts at or below each of them, in their order", () => {
  const number = fc.double({ noNaN: true, min: -1e18, max: 1e18 });
  fc.assert(
    fc.property(number, number, (a, b) => {
      const [low, high] = [Math.min(a, b), Math.max(a, b)];
      const [wide, narrow] = RANGE_BITS;
      assert(rangeOf(low, wide) <= rangeOf(low, narrow));
      for (const bits of RANGE_BITS) {
        const [lower, higher] = [rangeOf(low, bits), rangeOf(high, bits)];
        assert(lower <= low && (lower === higher || low < higher));
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
