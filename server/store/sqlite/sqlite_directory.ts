import { once } from "node:events";
import { Agent, createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { text } from "node:stream/consumers";
import { randomId, sameSecret } from "../../base/secrets.ts";
import type { Bucket, Directory, DirectoryEntry } from "../directory.ts";
import { FormatError } from "../../../wire/storage/envelope.ts";

/** How long to wait for another process's write. Every room waits too. */
const BUSY_MS = 1000;

// A write replaces its row, and AUTOINCREMENT never gives a number twice.
const TABLE = `CREATE TABLE IF NOT EXISTS entries (
  revision INTEGER PRIMARY KEY AUTOINCREMENT, shelf TEXT NOT NULL, key TEXT NOT NULL,
  value TEXT NOT NULL, UNIQUE (shelf, key))`;

/**
 * A directory for the processes of one machine: entries in a SQLite file, and calls over HTTP
 * on loopback. An address ends in a secret, which only those who can read the file can learn.
 */
export class SqliteDirectory implements Directory {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  /** Rather than `fetch`, which would give calls to any proxy that the environment names. */
  readonly #agent = new Agent({ keepAlive: true });
  #server: Server | undefined;

  constructor(path: string) {
    const db = this.#db = new DatabaseSync(path);
    try {
      // It is used on the thread that ticks, and need not outlast a power cut, so it never syncs.
      db.exec(`PRAGMA busy_timeout = ${BUSY_MS};
        PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; ${TABLE}`);
      const [check] = Object.values(db.prepare("PRAGMA quick_check(1)").get()!);
      if (check !== "ok") throw new FormatError("damaged", String(check));
    } catch (error) {
      db.close();
      throw error;
    }
  }

  async get(bucket: Bucket, key: string): Promise<DirectoryEntry | undefined> {
    const sql = "SELECT key, value, revision FROM entries WHERE shelf = ? AND key = ?";
    return (await this.#all(sql, bucket, key))[0];
  }

  list(bucket: Bucket): Promise<DirectoryEntry[]> {
    return this.#all("SELECT key, value, revision FROM entries WHERE shelf = ?", bucket);
  }

  async put(
    bucket: Bucket,
    key: string,
    value: string,
    expected?: number,
  ): Promise<number | undefined> {
    const sql = `INSERT OR REPLACE INTO entries (shelf, key, value) SELECT ?1, ?2, ?3
      WHERE (SELECT revision FROM entries WHERE shelf = ?1 AND key = ?2) IS ?4 RETURNING revision`;
    return (await this.#all(sql, bucket, key, value, expected ?? null))[0]?.revision;
  }

  async remove(bucket: Bucket, key: string, expected: number): Promise<boolean> {
    const sql = "DELETE FROM entries WHERE shelf = ? AND key = ? AND revision = ? RETURNING key";
    return (await this.#all(sql, bucket, key, expected)).length > 0;
  }

  async listen(answer: (body: string) => Promise<string>): Promise<string> {
    const path = `/${randomId()}${randomId()}`;
    const server = createServer(async (request, response) => {
      if (!sameSecret(request.url ?? "", path)) return void request.destroy();
      await text(request).then(answer).then((it) => response.end(it), () => response.destroy());
    });
    // A connection that closed as it was being reused would make a healthy node look silent.
    server.keepAliveTimeout = 0;
    await once(this.#server = server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  }

  ask(address: string, body: string, timeoutMs: number): Promise<string> {
    return new Promise((resolve, reject) => {
      const asking = request(address, { method: "POST", agent: this.#agent }, (response) => {
        text(response).then(resolve, reject);
      });
      const timer = setTimeout(() => {
        reject(new Error(`There was no answer within ${timeoutMs} ms`));
        asking.destroy();
      }, timeoutMs);
      asking.on("error", reject).on("close", () => clearTimeout(timer)).end(body);
    });
  }

  close(): Promise<void> {
    this.#server?.close().closeAllConnections();
    this.#agent.destroy();
    return Promise.try(() => this.#db.close());
  }

  #all(sql: string, ...values: SQLInputValue[]): Promise<DirectoryEntry[]> {
    return Promise.try(() => {
      let statement = this.#statements.get(sql);
      if (!statement) this.#statements.set(sql, statement = this.#db.prepare(sql));
      return statement.all(...values).map((row) => ({ ...row }) as unknown as DirectoryEntry);
    });
  }
}
