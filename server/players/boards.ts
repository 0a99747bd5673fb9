import type { BoardEntry } from "../store/players/score_table.ts";
import type { Game } from "../../arena/game/game.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { boardKey, seasonAt } from "../persistence/room_ledger.ts";
import { show } from "../../wire/errors.ts";

const LIMIT_MAX = 100;
const OFFSET_MAX = 10_000;

/** Which part of a board to read. */
export interface BoardQuery {
  /** How many entries, up to 100. 10 by default. */
  readonly limit?: number;
  /** How many of the best to pass over, up to 10,000. */
  readonly offset?: number;
  /** An account to read around, in place of the top. The answer is empty if it has no score. */
  readonly around?: string;
  /** For a board with seasons: a month as `2030-01`, or a day, or any day of a week. Now by default. */
  readonly season?: string;
}

/** Throws a `Refusal` for a query that cannot be right. Without a database, every board is empty. */
export async function readBoard(
  database: PlayerDatabase | undefined,
  { schema: { name: game, "~layout": { boards } } }: Game,
  name: string,
  { limit = 10, offset = 0, around, season }: BoardQuery = {},
): Promise<BoardEntry[]> {
  const board = boards.get(name);
  if (!board) throw new Refusal("not_found", `${game} has no board named ${show(name)}`);
  for (
    const [key, value, min, max] of [["limit", limit, 1, LIMIT_MAX], [
      "offset",
      offset,
      0,
      OFFSET_MAX,
    ]] as const
  ) {
    if (Number.isInteger(value) && value >= min && value <= max) continue;
    throw new Refusal("bad_message", `${key} must be a whole number from ${min} to ${max}`);
  }
  const atMs = season === undefined
    ? Date.now()
    : /^\d{4}-\d\d(-\d\d)?$/.test(season)
    ? Date.parse(season)
    : NaN;
  if (Number.isNaN(atMs)) {
    throw new Refusal(
      "bad_message",
      `season must be like 2030-01 or 2030-01-31, but is ${show(season)}`,
    );
  }
  if (!database || around?.includes("\0")) return [];
  const key = boardKey(game, name, seasonAt(board, atMs));
  return await (around === undefined
    ? database.scores.top(key, offset, limit)
    : database.scores.around(key, around, limit));
}
