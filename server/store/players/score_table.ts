/**
 * Leaderboards. A row's `sort` is lower the better its score is. Counting a million better rows takes
 * too long, so each board also keeps how many rows are in each range of `sort`, wide and narrow. A
 * rank adds up the better wide ranges, the better narrow ones within the row's own, and the rest.
 *
 * @module
 */
import type { BoardKeep } from "../../../wire/schema/profile.ts";
import type { Score } from "../../../arena/save/journal.ts";
import type { Sql, Statement } from "../sql.ts";
import { select, untilUnraced } from "./tables.ts";

/** A score whose id is older than this is forgotten, and would be counted again. */
const COUNTED_MS = 30 * 86_400_000;

/** One place on a board. Equal scores share a rank, and are listed oldest first. */
export interface BoardEntry {
  /** From 1. */
  readonly rank: number;
  /** The name that the account had when it last changed this score. */
  readonly name: string;
  /** Its best or latest score, or the sum of them. */
  readonly score: number;
  /** The account's id. The HTTP route leaves it out. */
  readonly account: string;
}

/** A score to be counted once. `board` is the game, the board and any season, with `/` between. */
export interface ScoreWrite extends Score {
  readonly id: string;
  readonly keep: BoardKeep;
  readonly atMs: number;
}

export interface ScoreRow extends Score {
  readonly sort: number;
  readonly scored_at: number;
}

const float = new DataView(new ArrayBuffer(8));

/** A range is the numbers that share this many leading bits of their mantissa. */
export const RANGE_BITS = [8, 22] as const;

/** The lowest value of the range that `sort` is in. */
export function rangeOf(sort: number, bits: number): number {
  float.setFloat64(0, sort);
  const width = 1n << BigInt(52 - bits);
  // A negative number gets lower as its bits get higher.
  const rounded = float.getBigUint64(0) + (sort < 0 ? width - 1n : 0n);
  float.setBigUint64(0, rounded - rounded % width);
  return float.getFloat64(0) + 0;
}

/** The statements that count a row into its ranges, or out of them. */
function counting({ board, sort }: ScoreRow, change: 1 | -1): Statement[] {
  return RANGE_BITS.map((bits) => ({
    text:
      `INSERT INTO tickwire_score_counts VALUES ($1, $2, $3, $4) ON CONFLICT (board, bits, lowest)
      DO UPDATE SET entries = tickwire_score_counts.entries + $4`,
    values: [board, bits, rangeOf(sort, bits), change],
  }));
}

/** The statements that remove a row, provided that it is as it was read. */
export function removing(row: ScoreRow): Statement[] {
  const text = `DELETE FROM tickwire_scores
    WHERE account = $1 AND board = $2 AND sort = $3 AND scored_at = $4 RETURNING sort`;
  const values = [row.account, row.board, row.sort, row.scored_at];
  return [{ text, values, guard: true }, ...counting(row, -1)];
}

/** The statements that add a row, provided that its account has none on that board. */
export function adding(row: ScoreRow): Statement[] {
  const text =
    "INSERT INTO tickwire_scores VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING sort";
  const values = [row.account, row.board, row.name, row.score, row.sort, row.scored_at];
  return [{ text, values, guard: true }, ...counting(row, 1)];
}

export class ScoreTable {
  constructor(private readonly sql: Sql) {}

  of(account: string): Promise<ScoreRow[]> {
    return select(
      this.sql,
      "SELECT * FROM tickwire_scores WHERE account = $1 ORDER BY board",
      account,
    );
  }

  /** Counts a score, unless one with its id has been. */
  async count({ id, board, account, name, keep, atMs, ...given }: ScoreWrite): Promise<void> {
    await untilUnraced(async () => {
      if (
        (await select(this.sql, "SELECT id FROM tickwire_counted WHERE id = $1", id)).length > 0
      ) return [];
      const old = await this.#row(board, account);
      const score = given.score + (keep === "sum" ? old?.score ?? 0 : 0);
      const sort = (keep === "lowest" ? score : -score) + 0;
      // After a crash, an older score can be written after a newer one.
      const loses = old &&
        (keep === "latest" ? atMs < old.scored_at : keep !== "sum" && sort >= old.sort);
      if (loses) return [];
      return await this.sql.run([
        {
          text: "INSERT INTO tickwire_counted VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id",
          values: [id, Date.now()],
          guard: true,
        },
        ...old ? removing(old) : [],
        ...adding({ board, account, name, score, sort, scored_at: atMs }),
      ]);
    });
  }

  async top(board: string, offset: number, limit: number): Promise<BoardEntry[]> {
    const text =
      "SELECT * FROM tickwire_scores WHERE board = $1 ORDER BY sort, scored_at, account LIMIT $2 OFFSET $3";
    const rows = await select<ScoreRow>(this.sql, text, board, limit, offset);
    return await this.#ranked(rows, offset);
  }

  /** An account's entry and its neighbours, or nothing if it has none. */
  async around(board: string, account: string, limit: number): Promise<BoardEntry[]> {
    const own = await this.#row(board, account);
    if (!own) return [];
    const side = (test: string, order: string, count: number): Promise<ScoreRow[]> =>
      select(
        this.sql,
        `SELECT * FROM tickwire_scores WHERE board = $1 AND (sort, scored_at, account) ${test} ($2, $3, $4)
        ORDER BY sort ${order}, scored_at ${order}, account ${order} LIMIT $5`,
        board,
        own.sort,
        own.scored_at,
        account,
        count,
      );
    const better = await side("<", "DESC", limit >> 1);
    return await this.#ranked([
      ...better.reverse(),
      own,
      ...await side(">", "ASC", limit - better.length - 1),
    ]);
  }

  /** Forgets the ids of old scores, and ranges that are empty. */
  async prune(nowMs: number): Promise<void> {
    await this.sql.run([{
      text: "DELETE FROM tickwire_counted WHERE counted_at < $1",
      values: [nowMs - COUNTED_MS],
    }]);
    await this.sql.run([{ text: "DELETE FROM tickwire_score_counts WHERE entries = 0" }]);
  }

  async #row(board: string, account: string): Promise<ScoreRow | undefined> {
    const text = "SELECT * FROM tickwire_scores WHERE account = $1 AND board = $2";
    return (await select<ScoreRow>(this.sql, text, account, board))[0];
  }

  /** Ranks consecutive rows. From the first change of score on, a row's rank is its place. */
  async #ranked(rows: readonly ScoreRow[], offset?: number): Promise<BoardEntry[]> {
    const entries: BoardEntry[] = [];
    for (const [at, row] of rows.entries()) {
      let rank = entries[at - 1]?.rank;
      if (at === 0) rank = await this.#rankOf(row);
      else if (row.sort !== rows[at - 1].sort) {
        rank = (offset ??= await this.#rankOf(row) - 1 - at) + at + 1;
      }
      entries.push({ rank, name: row.name, score: row.score, account: row.account });
    }
    return entries;
  }

  async #rankOf({ board, sort }: ScoreRow): Promise<number> {
    const [wide, narrow] = RANGE_BITS;
    const ranges = "SELECT coalesce(sum(entries), 0) FROM tickwire_score_counts WHERE board = $1";
    const text = `SELECT (${ranges} AND bits = ${wide} AND lowest < $2) +
      (${ranges} AND bits = ${narrow} AND lowest >= $2 AND lowest < $3) +
      (SELECT count(*) FROM tickwire_scores WHERE board = $1 AND sort >= $3 AND sort < $4) AS better`;
    const [{ better }] = await select<{ better: string | number }>(
      this.sql,
      text,
      board,
      rangeOf(sort, wide),
      rangeOf(sort, narrow),
      sort,
    );
    return Number(better) + 1;
  }
}
