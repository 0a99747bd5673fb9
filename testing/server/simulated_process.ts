import type { Clock } from "../../wire/clock.ts";
import type { Handlers } from "../../server/net/transport.ts";
import { IN_MEMORY, SqliteStore } from "../../server/store/sqlite/sqlite_store.ts";
import { ON_DISK, type Store } from "../../server/store/store.ts";
import type { Platform } from "../../server/start_server.ts";
import type { Sql } from "../../server/store/sql.ts";
import { openSqlite } from "../../server/store/players/open_database.ts";
import { sleep } from "../../server/base/time.ts";

/** What outlives a process, and how well it is working. */
export class SimulatedDisk {
  readonly store: Store = new SqliteStore(IN_MEMORY);
  readonly sql: Sql = openSqlite(IN_MEMORY, false);
  /** The longest that a write takes, of the store and of the database. A crash meanwhile loses it. */
  writeMs = 0;
  /** The Unix time at which the virtual clock read 0. */
  readonly originDateMs: number = Date.now();
  /** Until this time, the player database refuses everything. */
  databaseAwayUntilMs = -Infinity;
}

/** One run of a server's process. Once it is killed, none of its timers fire and no write lands. */
export class SimulatedProcess {
  handlers!: Handlers;
  #alive = true;

  /** `onWake` is called whenever its code has run, and may have left promises waiting. */
  constructor(
    private readonly time: Clock,
    private readonly disk: SimulatedDisk,
    private readonly random: () => number,
    private readonly onWake: () => void,
  ) {}

  get alive(): boolean {
    return this.#alive;
  }

  kill(): void {
    this.#alive = false;
  }

  get platform(): Platform {
    const { disk, time } = this;
    const clock: Clock = {
      now: () => time.now(),
      after: (delayMs, callback) =>
        time.after(delayMs, () => {
          if (!this.#alive) return;
          callback();
          this.onWake();
        }),
    };
    const slowly = async <T>(slow: boolean, work: () => Promise<T>): Promise<T> => {
      if (slow && disk.writeMs > 0) {
        await sleep(clock, this.random() * disk.writeMs);
      }
      if (!this.#alive) return await new Promise(() => {});
      this.onWake();
      return await work();
    };
    const close = (): Promise<void> => Promise.resolve();
    const store = new Proxy(disk.store, {
      get: (target, name: keyof Store) => (...args: unknown[]) =>
        slowly(name === "write", () => Reflect.apply(target[name], target, args)),
    });
    const run: Sql["run"] = (statements) =>
      slowly(
        statements.some(({ text }) => !text.startsWith("SELECT")),
        () =>
          time.now() < disk.databaseAwayUntilMs
            ? Promise.reject(new Error("The database is away"))
            : disk.sql.run(statements),
      );
    return {
      clock,
      dateMs: () => disk.originDateMs + time.now(),
      store: { store, retention: ON_DISK, durable: true, close },
      sql: { run, close },
      transport: (_, handlers) => {
        this.handlers = handlers;
        return { port: 80, close };
      },
    };
  }
}
