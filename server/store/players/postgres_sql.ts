import type { Sql, Statement } from "../sql.ts";

// @ts-types="@types/pg"
import pg from "pg";

const CONNECTIONS_MAX = 8;
const CONNECT_MS = 3000;
const QUERY_MS = 5000;

/** A PostgreSQL database, which any number of machines may share. */
export class PostgresSql implements Sql {
  readonly #pool: pg.Pool;

  constructor(connectionString: string) {
    this.#pool = new pg.Pool({
      connectionString,
      max: CONNECTIONS_MAX,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
      // So that a node which is frozen in the middle of a batch does not keep its rows locked.
      idle_in_transaction_session_timeout: QUERY_MS,
    });
    // A connection that breaks is dropped, and whoever needs one next hears of the outage.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  async run(statements: readonly Statement[]): Promise<unknown[] | undefined> {
    const client = await this.#pool.connect();
    const alone = statements.length === 1;
    try {
      let rows: unknown[] | undefined;
      if (!alone) await client.query("BEGIN");
      for (const { text, values = [], guard } of statements) {
        ({ rows } = await client.query(text, [...values]));
        if (!guard || rows.length > 0) continue;
        rows = undefined;
        break;
      }
      if (!alone) await client.query(rows ? "COMMIT" : "ROLLBACK");
      client.release();
      return rows;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
