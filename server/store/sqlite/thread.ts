import { existsSync } from "node:fs";
import type { Store } from "../store.ts";
import { mayRead, ownModule } from "../../base/installation.ts";
import type { Sql } from "../sql.ts";

export const THREAD_MAIN: URL = ownModule("server/store/sqlite/thread_main");
/** Calls that may wait for a stalled disk. One more is rejected. */
const CALLS_MAX = 10_000;

export interface SqliteFile {
  /** Whether it is the rooms' store, or takes any SQL. */
  readonly kind: "store" | "sql";
  readonly path: string;
  readonly fsync: boolean;
}

export interface ThreadCall {
  readonly id: number;
  readonly file: SqliteFile;
  readonly method: string;
  readonly args: readonly unknown[];
}

export interface ThreadAnswer {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: string;
}

/** A program may have no right to read Tickwire's files, or be a bundle that lacks them. */
export function canStartThread(): boolean {
  return mayRead(THREAD_MAIN) && existsSync(THREAD_MAIN);
}

export function threadedStore(path: string, fsync: boolean): Store {
  const thread = new SqliteThread({ kind: "store", path, fsync });
  return {
    write: thread.method("write"),
    find: thread.method("find"),
    takeOver: thread.method("takeOver"),
    list: thread.method("list"),
    history: thread.method("history"),
    pendingEvents: thread.method("pendingEvents"),
    pendingEvent: thread.method("pendingEvent"),
    acknowledge: thread.method("acknowledge"),
    secret: thread.method("secret"),
    prune: thread.method("prune"),
    close: () => thread.close(),
  };
}

/** One SQLite file on a thread of its own, so that no room waits for the disk. */
export class SqliteThread {
  readonly #thread = new Worker(THREAD_MAIN, { type: "module", name: "store" });
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #stopped: Error | undefined;

  constructor(private readonly file: SqliteFile) {
    this.#thread.onmessage = ({ data: { id, value, error } }: MessageEvent<ThreadAnswer>) => {
      const call = this.#calls.get(id);
      this.#calls.delete(id);
      if (error === undefined) call?.resolve(value);
      else call?.reject(new Error(error));
    };
    this.#thread.onerror = (event) => {
      event.preventDefault();
      this.#stop(new Error(`The store's thread failed: ${event.message}`));
    };
  }

  async close(): Promise<void> {
    await this.method<void>("close")().finally(() => this.#stop(new Error("The store is closed")));
  }

  method<T>(method: keyof Store | keyof Sql): (...args: unknown[]) => Promise<T> {
    return (...args) => {
      if (this.#stopped) return Promise.reject(this.#stopped);
      if (this.#calls.size >= CALLS_MAX) {
        return Promise.reject(new Error(`${CALLS_MAX} calls are waiting for the disk`));
      }
      const call = Promise.withResolvers<unknown>();
      const id = ++this.#lastId;
      this.#calls.set(id, call);
      this.#thread.postMessage({ id, file: this.file, method, args } satisfies ThreadCall);
      return call.promise as Promise<T>;
    };
  }

  #stop(why: Error): void {
    this.#stopped ??= why;
    this.#thread.terminate();
    for (const { reject } of this.#calls.values()) reject(why);
    this.#calls.clear();
  }
}
