import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { FormatError } from "../../../wire/storage/envelope.ts";
import type {
  Piece,
  QueuedEvent,
  Retention,
  RoomFilter,
  RoomPhase,
  RoomSummary,
  RoomWrite,
  Store,
  StoredEvent,
  StoredRoom,
} from "../store.ts";

/** The path of a store that lasts no longer than its process. */
export const IN_MEMORY = ":memory:";

const VERSION = 1;
/** "TWST" */
const APPLICATION_ID = 0x54575354;
/** How long to wait for another process's transaction.  */
const BUSY_MS = 1000;
/** Rooms deleted or cut by one `prune`, and the bytes after which it stops early. */
const PRUNE_ROOMS_MAX = 5000;
const PRUNE_BYTES_MAX = 64 << 20;

/** docs/restarts.md describes these. Stored data must open for ever, so only ever add to them. */
const TABLES = `
  CREATE TABLE rooms (
    instance TEXT PRIMARY KEY, epoch INTEGER NOT NULL, game TEXT NOT NULL, room TEXT NOT NULL,
    variation INTEGER NOT NULL, private INTEGER NOT NULL, host TEXT NOT NULL, phase TEXT NOT NULL,
    startedAtMs INTEGER NOT NULL, updatedAtMs INTEGER NOT NULL, tick INTEGER NOT NULL,
    players INTEGER NOT NULL, freeSeats INTEGER NOT NULL, bytes INTEGER NOT NULL);
  CREATE UNIQUE INDEX live_rooms ON rooms (game, room) WHERE phase = 'live';
  CREATE TABLE records (instance TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE pieces (
    seq INTEGER PRIMARY KEY, instance TEXT NOT NULL, kind TEXT NOT NULL, tick INTEGER NOT NULL,
    build TEXT NOT NULL, bytes BLOB NOT NULL);
  CREATE INDEX pieces_by_tick ON pieces (instance, tick);
  CREATE INDEX checkpoints ON pieces (instance, kind) WHERE kind != 'journal';
  CREATE TABLE events (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL);
  CREATE TABLE secrets (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${VERSION};`;

/** A store in one SQLite file, which the processes of one machine may share, or in memory. */
export class SqliteStore implements Store {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  /** Throws a `FormatError`, having changed nothing, for a file that is not this release's store. */
  constructor(path: string, { readOnly = false, fsync = false } = {}) {
    const db = this.#db = new DatabaseSync(path, { readOnly });
    try {
      db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
      const empty = this.#checkFormat();
      if (readOnly) return;
      // With NORMAL, a commit is a write that the kernel has taken, with no wait for the disk itself.
      db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${fsync ? "FULL" : "NORMAL"};
        PRAGMA journal_size_limit = ${8 << 20}`);
      if (empty) this.#transact(() => this.#checkFormat() && db.exec(TABLES));
    } catch (error) {
      db.close();
      throw error;
    }
  }

  write(writes: readonly RoomWrite[]): Promise<string[]> {
    return this.#change(() =>
      writes.filter((write) => !this.#apply(write)).map(({ meta }) => meta.instance)
    );
  }

  find(game: string, room: string): Promise<StoredRoom | undefined> {
    return Promise.try(() => this.#transact(() => this.#read(game, room), "DEFERRED"));
  }

  async takeOver(game: string, room: string): Promise<StoredRoom | undefined> {
    // Most ids that are asked for are new, and those need no lock.
    if (!this.#live(game, room)) return undefined;
    return await this.#change(() => {
      const sql =
        "UPDATE rooms SET epoch = epoch + 1 WHERE game = ? AND room = ? AND phase = 'live'";
      this.#run(sql, game, room);
      return this.#read(game, room);
    });
  }

  list({ limit = -1, phase, ...filter }: RoomFilter = {}): Promise<RoomSummary[]> {
    const columns = (["instance", "game", "room", "private"] as const)
      .filter((column) => filter[column] !== undefined);
    const values = columns.map((it) => it === "private" ? Number(filter[it]) : filter[it]!);
    const tests = columns.map((column) => `${column} = ?`);
    // Only a literal lets SQLite use the index of live rooms.
    if (phase === "live") tests.push("phase = 'live'");
    else if (phase) {
      tests.push("phase = ?");
      values.push(phase);
    }
    const sql = `SELECT * FROM rooms WHERE ${tests.join(" AND ") || 1}
      ORDER BY +startedAtMs DESC, +rowid DESC LIMIT ?`;
    return Promise.try(() => this.#all<RoomSummary>(sql, ...values, limit).map(summary));
  }

  history(instance: string): Promise<Piece[]> {
    return Promise.try(() => this.#piecesFrom(instance, 0, 0));
  }

  pendingEvents(limit: number, after = 0): Promise<QueuedEvent[]> {
    const sql = "SELECT seq, id, bytes FROM events WHERE seq > ? ORDER BY seq LIMIT ?";
    return Promise.try(() => this.#all<QueuedEvent>(sql, after, limit).map((row) => ({ ...row })));
  }

  pendingEvent(id: string): Promise<StoredEvent | undefined> {
    const sql = "SELECT id, bytes FROM events WHERE id = ?";
    return Promise.try(() => this.#all<StoredEvent>(sql, id).map((row) => ({ ...row }))[0]);
  }

  acknowledge(eventIds: readonly string[]): Promise<void> {
    return this.#change(() => {
      for (const id of eventIds) this.#run("DELETE FROM events WHERE id = ?", id);
    });
  }

  secret(name: string, fresh: Uint8Array): Promise<Uint8Array> {
    const read = (): Uint8Array | undefined =>
      this.#all<StoredEvent>("SELECT bytes FROM secrets WHERE name = ?", name)[0]?.bytes;
    return Promise.try(() => {
      if (!read()) this.#run("INSERT OR IGNORE INTO secrets VALUES (?, ?)", name, fresh);
      return read()!;
    });
  }

  async prune(retention: Retention, nowMs: number): Promise<void> {
    const { ageMs, totalBytes, rooms, roomBytes, setAsideRooms = Infinity } = retention;
    const past = (
      phase: RoomPhase,
      sinceMs: number,
      count: number,
      bytesMin: number,
    ): RoomSummary[] =>
      this.#all<RoomSummary>(
        `SELECT instance, bytes FROM (
          SELECT instance, bytes, updatedAtMs, sum(bytes) OVER newer AS newerBytes,
            count(*) OVER newer AS place
          FROM rooms WHERE phase = ? WINDOW newer AS (ORDER BY updatedAtMs DESC, rowid DESC))
        WHERE updatedAtMs < ? OR newerBytes > ? OR place > ? OR bytes < ?
        ORDER BY updatedAtMs LIMIT ?`,
        ...[phase, sinceMs, totalBytes, count, bytesMin, PRUNE_ROOMS_MAX],
      );
    const expired = [
      ...past("finished", nowMs - ageMs, rooms, 1),
      ...past("set_aside", 0, setAsideRooms, 0),
    ];
    const sql = "SELECT * FROM rooms WHERE bytes > ? AND phase != 'set_aside' LIMIT ?";
    const long = this.#all<RoomSummary>(sql, roomBytes, PRUNE_ROOMS_MAX);
    if (expired.length + long.length === 0) return;
    await this.#change(() => {
      for (const { instance } of long) this.#shorten(instance, roomBytes);
      let deletedBytes = 0;
      for (const { instance, bytes } of expired) {
        this.#run("DELETE FROM pieces WHERE instance = ?", instance);
        this.#run("DELETE FROM records WHERE instance = ?", instance);
        this.#run("DELETE FROM rooms WHERE instance = ?", instance);
        if ((deletedBytes += bytes) > PRUNE_BYTES_MAX) break;
      }
    });
  }

  close(): Promise<void> {
    return Promise.try(() => this.#db.close());
  }

  /** Whether the file has yet to be given its tables. */
  #checkFormat(): boolean {
    const [{ id, version, tables }] = this.#db.prepare(
      `SELECT application_id AS id, user_version AS version,
         (SELECT count(*) FROM sqlite_master) AS tables
       FROM pragma_application_id, pragma_user_version`,
    ).all() as { id: number; version: number; tables: number }[];
    if (tables === 0 && version === 0) return true;
    if (id !== APPLICATION_ID) throw new FormatError("damaged", "it is another program's database");
    if (version <= VERSION) return false;
    const message = `a newer release wrote it in format ${version}, and this one reads ${VERSION}`;
    throw new FormatError("newer", message);
  }

  /** False, with nothing changed, if the write is stale. */
  #apply({ meta, record, pieces, events }: RoomWrite): boolean {
    const { instance, epoch, phase, updatedAtMs, tick, players, freeSeats } = meta;
    const addedBytes = pieces.reduce((sum, { bytes }) => sum + bytes.length, 0);
    const changing = [updatedAtMs, tick, players, freeSeats, addedBytes];
    const accepted = this.#run(
      `UPDATE rooms SET updatedAtMs = ?, tick = ?, players = ?, freeSeats = ?, bytes = bytes + ?
       WHERE instance = ? AND epoch = ? AND phase = 'live'`,
      ...changing,
      instance,
      epoch,
    ) || epoch === 1 && this.#run(
          "INSERT OR IGNORE INTO rooms VALUES (?, 1, ?, ?, ?, ?, ?, 'live', ?, ?, ?, ?, ?, ?)",
          ...[instance, meta.game, meta.room, meta.variation, Number(meta.private), meta.host],
          ...[meta.startedAtMs, ...changing],
        );
    if (!accepted) return false;
    if (phase !== "live") {
      this.#run("UPDATE rooms SET phase = ? WHERE instance = ?", phase, instance);
    }
    if (phase === "finished") this.#run("DELETE FROM records WHERE instance = ?", instance);
    else if (record) this.#run("INSERT OR REPLACE INTO records VALUES (?, ?)", instance, record);
    for (const { kind, tick, build, bytes } of pieces) {
      if (kind !== "journal") {
        this.#deletePieces(instance, "tick > ?", tick);
        this.#deletePieces(instance, "kind != 'journal' AND kind = ?", "latest");
      }
      const sql = "INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?)";
      this.#run(sql, instance, kind, tick, build, bytes);
    }
    for (const { id, bytes } of events) {
      this.#run("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?)", id, bytes);
    }
    return true;
  }

  #live(game: string, room: string): RoomSummary | undefined {
    const sql = "SELECT * FROM rooms WHERE game = ? AND room = ? AND phase = 'live'";
    return this.#all<RoomSummary>(sql, game, room).map(summary)[0];
  }

  #read(game: string, room: string): StoredRoom | undefined {
    const meta = this.#live(game, room);
    if (!meta) return undefined;
    const { instance } = meta;
    const [record] = this.#all<Piece>("SELECT bytes FROM records WHERE instance = ?", instance);
    const [newest] = this.#all<{ seq: number; tick: number }>(
      `SELECT seq, tick FROM pieces INDEXED BY checkpoints
       WHERE instance = ? AND kind != 'journal' ORDER BY seq DESC LIMIT 1`,
      instance,
    );
    const pieces = newest ? this.#piecesFrom(instance, newest.tick, newest.seq) : [];
    return { meta, record: record?.bytes ?? new Uint8Array(), pieces };
  }

  #piecesFrom(instance: string, tick: number, seq: number): Piece[] {
    const sql = `SELECT kind, tick, build, bytes FROM pieces
      WHERE instance = ? AND tick >= ? AND seq >= ? ORDER BY tick, seq`;
    return this.#all<Piece>(sql, instance, tick, seq).map((row) => ({ ...row }));
  }

  /** Cuts a history at the earliest retained checkpoint that makes it fit, or else at the last. */
  #shorten(instance: string, roomBytes: number): void {
    const starts = this.#all<{ seq: number; restBytes: number }>(
      `SELECT seq, restBytes FROM (
         SELECT seq, kind, sum(length(bytes)) OVER (ORDER BY seq DESC) AS restBytes
         FROM pieces WHERE instance = ?)
       WHERE kind = 'checkpoint' ORDER BY seq`,
      instance,
    );
    // Well under the limit, or a long-running room would be cut again on every pass.
    const start = starts.find(({ restBytes }) => restBytes <= roomBytes * 3 / 4) ?? starts.at(-1);
    if (start) this.#deletePieces(instance, "seq < ?", start.seq);
  }

  #deletePieces(instance: string, test: string, value: SQLInputValue): void {
    const sql = `DELETE FROM pieces WHERE instance = ? AND ${test} RETURNING length(bytes) AS size`;
    const gone = this.#all<{ size: number }>(sql, instance, value);
    const bytes = gone.reduce((sum, { size }) => sum + size, 0);
    if (bytes > 0) {
      this.#run("UPDATE rooms SET bytes = bytes - ? WHERE instance = ?", bytes, instance);
    }
  }

  #change<T>(work: () => T): Promise<T> {
    return Promise.try(() => this.#transact(work));
  }

  #transact<T>(work: () => T, mode: "IMMEDIATE" | "DEFERRED" = "IMMEDIATE"): T {
    this.#run(`BEGIN ${mode}`);
    try {
      const result = work();
      this.#run("COMMIT");
      return result;
    } catch (error) {
      // A full disk has rolled it back already.
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      throw error;
    }
  }

  /** Says whether it changed any row. */
  #run(sql: string, ...values: SQLInputValue[]): boolean {
    return this.#prepared(sql).run(...values).changes > 0;
  }

  #all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[];
  }

  #prepared(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#db.prepare(sql));
    return statement;
  }
}

function summary(row: RoomSummary): RoomSummary {
  return { ...row, private: Boolean(row.private) };
}
