import { join, resolve } from "node:path";
import { IN_MEMORY } from "../sqlite/sqlite_store.ts";
import type { Sql } from "../sql.ts";
import { SqliteSql } from "../sqlite/sqlite_sql.ts";
import { canStartThread, SqliteThread } from "../sqlite/thread.ts";
import { StartError } from "../../base/start_error.ts";
import { prepareTables } from "./tables.ts";

/** Throws a `RangeError` that does not repeat the URL, which may hold a password. */
export function checkDatabaseUrl(url: string): string {
  if (/^postgres(ql)?:\/\//.test(url)) return url;
  throw new RangeError("it must be a URL such as postgres://user:password@host/name");
}

/** Connects, making the tables if need be. Throws a {@link StartError} that says why it cannot. */
export async function openPostgres(url: string): Promise<Sql> {
  const { PostgresSql } = await import("./postgres_sql.ts");
  const sql = new PostgresSql(url);
  try {
    await prepareTables(sql);
    return sql;
  } catch (error) {
    await sql.close();
    throw new StartError(
      `Cannot use the player database: ${(error as Error).message}. See --database`,
    );
  }
}

/** `players.db` in a data folder. It is not opened, nor a thread started for it, until it is needed. */
export function openSqlite(folder: string, fsync: boolean): Sql {
  let opening: Promise<Sql> | undefined;
  let closed = false;
  async function open(): Promise<Sql> {
    const sql = folder === IN_MEMORY
      ? new SqliteSql(IN_MEMORY)
      : onDisk(join(resolve(folder), "players.db"), fsync);
    await prepareTables(sql).catch(async (error) => {
      await sql.close().catch(() => {});
      throw error;
    });
    return sql;
  }
  return {
    async run(statements) {
      if (closed) throw new Error("The player database is closed");
      return await (await (opening ??= open().catch((
        error,
      ) => (opening = undefined, Promise.reject(error))))).run(statements);
    },
    async close() {
      closed = true;
      await (await opening?.catch(() => undefined))?.close();
    },
  };
}

function onDisk(path: string, fsync: boolean): Sql {
  // SQLite would let others read it.
  Deno.writeFileSync(path, new Uint8Array(), { append: true, mode: 0o600 });
  if (!canStartThread()) return new SqliteSql(path, { fsync });
  const thread = new SqliteThread({ kind: "sql", path, fsync });
  return { run: thread.method("run"), close: () => thread.close() };
}
