import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { Sql, Statement } from "../sql.ts";

/** How long to wait for another worker's transaction. */
const BUSY_MS = 2000;

/** One SQLite file, which the workers of one machine may share, or memory. */
export class SqliteSql implements Sql {
  readonly #db: DatabaseSync;
  readonly #prepared = new Map<string, StatementSync>();

  constructor(path: string, { fsync = false } = {}) {
    this.#db = new DatabaseSync(path);
    this.#db.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA journal_mode = WAL;
      PRAGMA synchronous = ${fsync ? "FULL" : "NORMAL"}`);
  }

  run(statements: readonly Statement[]): Promise<unknown[] | undefined> {
    return Promise.try(() => {
      const db = this.#db;
      db.exec(
        statements.every(({ text }) => text.startsWith("SELECT")) ? "BEGIN" : "BEGIN IMMEDIATE",
      );
      try {
        let rows: object[] = [];
        for (const { text, values = [], guard } of statements) {
          if (!this.#prepared.has(text)) {
            this.#prepared.set(text, db.prepare(text.replaceAll("$", "?")));
          }
          rows = this.#prepared.get(text)!.all(...values);
          if (guard && rows.length === 0) return undefined;
        }
        db.exec("COMMIT");
        return rows.map((row) => ({ ...row }));
      } finally {
        if (db.isTransaction) db.exec("ROLLBACK");
      }
    });
  }

  close(): Promise<void> {
    return Promise.try(() => this.#db.close());
  }
}
