import type { Store } from "../store.ts";
import { ownModule } from "../../base/installation.ts";

export const STORE_THREAD: URL = ownModule("server/store/sqlite/store_thread");
/** Calls that may wait for a stalled disk. One more is rejected. */
const CALLS_MAX = 10_000;

export interface StoreFile {
  readonly path: string;
  readonly fsync: boolean;
}

export interface StoreCall {
  readonly id: number;
  readonly file: StoreFile;
  readonly method: keyof Store;
  readonly args: readonly unknown[];
}

export interface StoreAnswer {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: string;
}

/** A `SqliteStore` on a thread of its own, so that no room waits for the disk. */
export class ThreadedStore implements Store {
  readonly write: Store["write"] = this.#remote("write");
  readonly find: Store["find"] = this.#remote("find");
  readonly takeOver: Store["takeOver"] = this.#remote("takeOver");
  readonly list: Store["list"] = this.#remote("list");
  readonly history: Store["history"] = this.#remote("history");
  readonly pendingEvents: Store["pendingEvents"] = this.#remote("pendingEvents");
  readonly acknowledge: Store["acknowledge"] = this.#remote("acknowledge");
  readonly secret: Store["secret"] = this.#remote("secret");
  readonly prune: Store["prune"] = this.#remote("prune");
  readonly #thread = new Worker(STORE_THREAD, { type: "module", name: "store" });
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;
  #stopped: Error | undefined;

  constructor(private readonly file: StoreFile) {
    this.#thread.onmessage = ({ data: { id, value, error } }: MessageEvent<StoreAnswer>) => {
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
    await this.#remote<void>("close")().finally(() => this.#stop(new Error("The store is closed")));
  }

  #remote<T>(method: keyof Store): (...args: unknown[]) => Promise<T> {
    return (...args) => {
      if (this.#stopped) return Promise.reject(this.#stopped);
      if (this.#calls.size >= CALLS_MAX) {
        return Promise.reject(new Error(`${CALLS_MAX} calls are waiting for the disk`));
      }
      const call = Promise.withResolvers<unknown>();
      const id = ++this.#lastId;
      this.#calls.set(id, call);
      this.#thread.postMessage({ id, file: this.file, method, args } satisfies StoreCall);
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
