/**
 * The thread that a `SqliteThread` starts. It answers calls in the order that they come.
 *
 * @module
 */
import { SqliteStore } from "./sqlite_store.ts";
import type { ThreadAnswer, ThreadCall } from "./thread.ts";
import { SqliteSql } from "./sqlite_sql.ts";

const thread = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
let opened: SqliteStore | SqliteSql | undefined;

thread.onmessage = async ({ data: { id, file, method, args } }: MessageEvent<ThreadCall>) => {
  try {
    opened ??= file.kind === "store"
      ? new SqliteStore(file.path, file)
      : new SqliteSql(file.path, file);
    const value = await Reflect.apply(Reflect.get(opened, method), opened, args);
    thread.postMessage({ id, value } satisfies ThreadAnswer);
  } catch (error) {
    thread.postMessage({ id, error: (error as Error).message } satisfies ThreadAnswer);
  }
};
