/**
 * The line between the player database and the engine that keeps it. There is no open transaction to
 * hold, so no process can keep a lock while its rooms tick: a caller reads, decides, and then writes
 * with a guard that fails if what it read has changed.
 *
 * @module
 */

export type SqlValue = string | number | null;

/** One statement, in the SQL that SQLite and PostgreSQL share. Its parameters are `$1`, `$2` and so on. */
export interface Statement {
  readonly text: string;
  readonly values?: readonly SqlValue[];
  /** If it returns no row, nothing in its batch is done. */
  readonly guard?: boolean;
}

export interface Sql {
  /** Runs statements as one transaction. Gives the last one's rows, or nothing if a guard failed. */
  run(statements: readonly Statement[]): Promise<unknown[] | undefined>;
  close(): Promise<void>;
}
