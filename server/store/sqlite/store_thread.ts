/**
 * The thread that a `ThreadedStore` starts. It answers calls in the order that they come.
 *
 * @module
 */
import { SqliteStore } from "./sqlite_store.ts";
import type { StoreAnswer, StoreCall } from "./threaded_store.ts";

const thread = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
let store: SqliteStore | undefined;

thread.onmessage = async ({ data: { id, file, method, args } }: MessageEvent<StoreCall>) => {
  try {
    store ??= new SqliteStore(file.path, file);
    const value = await Reflect.apply(store[method], store, args);
    thread.postMessage({ id, value } satisfies StoreAnswer);
  } catch (error) {
    thread.postMessage({ id, error: (error as Error).message } satisfies StoreAnswer);
  }
};
