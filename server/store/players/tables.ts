import { FormatError } from "../../../wire/storage/envelope.ts";
import type { Sql, SqlValue } from "../sql.ts";

/** Version 2 adds the tables of slow rooms. */
const VERSION = 2;

/**
 * docs/players.md describes these. Stored data must open for ever, so only ever add to them. Times and
 * epochs are doubles, which both engines' drivers give back as numbers.
 */
const TABLES = `
  CREATE TABLE IF NOT EXISTS tickwire_format (version INTEGER PRIMARY KEY);
  CREATE TABLE IF NOT EXISTS tickwire_accounts (
    id TEXT PRIMARY KEY, name TEXT, linked_to TEXT, banned_until DOUBLE PRECISION, ban_reason TEXT);
  CREATE INDEX IF NOT EXISTS tickwire_accounts_by_name ON tickwire_accounts (lower(name));
  CREATE INDEX IF NOT EXISTS tickwire_accounts_by_link ON tickwire_accounts (linked_to);
  CREATE TABLE IF NOT EXISTS tickwire_profiles (
    account TEXT NOT NULL, profile TEXT NOT NULL, version INTEGER NOT NULL, data TEXT NOT NULL,
    epoch DOUBLE PRECISION NOT NULL, tick DOUBLE PRECISION NOT NULL, holder TEXT,
    PRIMARY KEY (account, profile));
  CREATE TABLE IF NOT EXISTS tickwire_scores (
    account TEXT NOT NULL, board TEXT NOT NULL, name TEXT NOT NULL, score DOUBLE PRECISION NOT NULL,
    sort DOUBLE PRECISION NOT NULL, scored_at DOUBLE PRECISION NOT NULL, PRIMARY KEY (account, board));
  CREATE INDEX IF NOT EXISTS tickwire_scores_in_order ON tickwire_scores (board, sort, scored_at, account);
  CREATE TABLE IF NOT EXISTS tickwire_score_counts (
    board TEXT NOT NULL, bits INTEGER NOT NULL, lowest DOUBLE PRECISION NOT NULL, entries INTEGER NOT NULL,
    PRIMARY KEY (board, bits, lowest));
  CREATE TABLE IF NOT EXISTS tickwire_counted (id TEXT PRIMARY KEY, counted_at DOUBLE PRECISION NOT NULL);
  CREATE INDEX IF NOT EXISTS tickwire_counted_by_time ON tickwire_counted (counted_at);
  CREATE TABLE IF NOT EXISTS tickwire_slow_rooms (
    instance TEXT PRIMARY KEY, game TEXT NOT NULL, room TEXT NOT NULL, revision DOUBLE PRECISION NOT NULL,
    live INTEGER NOT NULL, updated_at DOUBLE PRECISION NOT NULL, wake_at DOUBLE PRECISION NOT NULL,
    deadline DOUBLE PRECISION, listing TEXT);
  CREATE INDEX IF NOT EXISTS tickwire_slow_rooms_by_time ON tickwire_slow_rooms (game, wake_at);
  CREATE TABLE IF NOT EXISTS tickwire_slow_seats (
    instance TEXT NOT NULL, account TEXT NOT NULL, player INTEGER NOT NULL, PRIMARY KEY (instance, account));
  CREATE INDEX IF NOT EXISTS tickwire_slow_seats_by_account ON tickwire_slow_seats (account);
  INSERT INTO tickwire_format VALUES (${VERSION}) ON CONFLICT DO NOTHING`;

/** Makes the tables if need be. Throws a `FormatError` if a newer release has been at them. */
export async function prepareTables(sql: Sql): Promise<void> {
  const read = async (): Promise<number | undefined> =>
    (await select<{ version: number }>(sql, "SELECT max(version) AS version FROM tickwire_format"))[
      0
    ].version;
  const version = await read().catch(() => undefined);
  if (version! > VERSION) {
    throw new FormatError(
      "newer",
      `a newer release wrote it in format ${version}, and this one reads ${VERSION}`,
    );
  }
  if (version === VERSION) return;
  // Of nodes that start together, PostgreSQL lets one make the tables and fails the rest.
  await sql.run(TABLES.split(";").map((text) => ({ text }))).catch(async (error) => {
    if (await read().catch(() => undefined) !== VERSION) throw error;
  });
}

export async function select<Row>(sql: Sql, text: string, ...values: SqlValue[]): Promise<Row[]> {
  return await sql.run([{ text, values }]) as Row[];
}

/** Times that a read and its guarded write start again because another writer came between them. */
const RACES_MAX = 20;

/** Repeats `attempt` until it gives something. */
export async function untilUnraced<T>(attempt: () => Promise<T | undefined>): Promise<T> {
  for (let race = 0; race < RACES_MAX; race++) {
    const result = await attempt();
    if (result !== undefined) return result;
  }
  throw new Error(`A write to the player database lost ${RACES_MAX} races in a row`);
}
