/** Times a board of a million entries on SQLite, and prints the table of docs/players.md. */
import { DatabaseSync } from "node:sqlite";

import { openSqlite } from "../../server/store/players/open_database.ts";
import { RANGE_BITS, rangeOf, ScoreTable } from "../../server/store/players/score_table.ts";

const ENTRIES = 1_000_000;
const QUERIES = 200;
const SHAPES: Record<string, (at: number) => number> = {
  "All different, from 0 to a million": (at) => at * 7919 % ENTRIES,
  "Wins: most have few, and tie": (at) => Math.floor(ENTRIES / (at + 1)),
  "Ratings, from 1,000 to 2,000": (at) => 1000 + at * 7919 % ENTRIES / 1000,
  "All different, and within 0.1% of each other": (at) => 2 ** 30 + at,
};

/** Writes the rows in one transaction, since a million writes of their own would take minutes. */
function fill(path: string, scoreAt: (at: number) => number): void {
  using database = new DatabaseSync(path);
  const insert = database.prepare(
    "INSERT INTO tickwire_scores VALUES (?, 'board', 'A name', ?, ?, ?)",
  );
  const count = database.prepare(
    "INSERT INTO tickwire_score_counts VALUES ('board', ?, ?, 1) ON CONFLICT DO UPDATE SET entries = entries + 1",
  );
  database.exec("PRAGMA cache_size = -400000; BEGIN");
  for (let at = 0; at < ENTRIES; at++) {
    const sort = 0 - scoreAt(at);
    insert.run(`account-${at}`, scoreAt(at), sort, at);
    for (const bits of RANGE_BITS) count.run(bits, rangeOf(sort, bits));
  }
  database.exec("COMMIT");
}

async function slowest(query: (turn: number) => Promise<unknown[]>): Promise<string> {
  let slowestMs = 0;
  for (let turn = 0; turn < QUERIES; turn++) {
    const startMs = performance.now();
    if ((await query(turn)).length === 0) throw new Error("A query found nothing");
    slowestMs = Math.max(slowestMs, performance.now() - startMs);
  }
  return `${slowestMs.toFixed(0)} ms`;
}

console.log("| Scores | Top 100 | 11 around an account |\n| - | - | - |");
for (const [shape, scoreAt] of Object.entries(SHAPES)) {
  const folder = await Deno.makeTempDir();
  const sql = openSqlite(folder, false);
  const scores = new ScoreTable(sql);
  await scores.of("nobody");
  fill(`${folder}/players.db`, scoreAt);
  const top = await slowest(() => scores.top("board", 0, 100));
  const around = await slowest((turn) => scores.around("board", `account-${turn * 4999}`, 11));
  console.log(`| ${shape} | ${top} | ${around} |`);
  await sql.close();
  await Deno.remove(folder, { recursive: true });
}
