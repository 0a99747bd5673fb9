import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { FormatError } from "../../../wire/storage/envelope.ts";
import type { Logger } from "../../base/log.ts";
import { StartError } from "../../base/start_error.ts";
import { ON_DISK, type OpenStore, type Retention, type Store } from "../store.ts";
import { IN_MEMORY, SqliteStore } from "./sqlite_store.ts";
import { canStartThread, THREAD_MAIN, threadedStore } from "./thread.ts";

/** Where the store is unless `data` says otherwise. */
export const DEFAULT_DATA = ".tickwire";

const IN_RAM: Retention = { ...ON_DISK, totalBytes: 32 << 20, roomBytes: 4 << 20 };

/** SQLite's primary codes for a file that is corrupt, or no database at all. */
const DAMAGED_CODES = [11, 26];

/** The store's file in a data folder. */
export function storePath(folder: string): string {
  return join(resolve(folder), "store.db");
}

/**
 * Opens the store in a data folder, making both if need be. Throws a {@link StartError} if another
 * server has it, or if it is damaged or newer. A disk that takes no writes is no reason not to play.
 * Those that open it `shared` keep out only those that do not.
 */
export function openStore(
  folder: string,
  log: Logger,
  { shared = false, fsync = false } = {},
): OpenStore {
  if (folder === IN_MEMORY) return inMemory();
  const path = storePath(folder);
  let lock: Deno.FsFile | undefined;
  const onDisk = (store: Store): OpenStore => ({
    store,
    retention: ON_DISK,
    durable: true,
    close: () => store.close().finally(() => lock?.close()),
  });
  try {
    lock = lockFolder(resolve(folder), shared);
    // A look that cannot write comes first, so that a newer release's store is left as it is.
    openToRead(path)?.close();
    // SQLite would let others read it, and gives its side files the mode of this one.
    if (!existsSync(path)) Deno.writeFileSync(path, new Uint8Array(), { mode: 0o600 });
    const store = new SqliteStore(path, { fsync });
    if (canStartThread()) {
      store.close().catch(() => {});
      return onDisk(threadedStore(path, fsync));
    }
    const module = THREAD_MAIN.href;
    log.warn("A slow disk will hold up every room, as the store's thread cannot be read", {
      module,
    });
    return onDisk(store);
  } catch (error) {
    const fatal = startError(error, path);
    const readable = fatal ? undefined : openToRead(path);
    if (!readable) lock?.close();
    if (fatal) throw fatal;
    const fault = (error as Error).message;
    log.error("Cannot write the store: play goes on, but will not survive a restart", {
      path,
      why: fault,
    });
    return { ...readable ? onDisk(readable) : inMemory(), fault };
  }
}

function inMemory(): OpenStore {
  const store = new SqliteStore(IN_MEMORY);
  return { store, retention: IN_RAM, durable: false, close: () => store.close() };
}

/** The system frees the lock when its process ends, however that happens. */
function lockFolder(folder: string, shared: boolean): Deno.FsFile {
  if (existsSync(folder) && !Deno.statSync(folder).isDirectory) {
    throw new StartError(`Cannot keep data in ${folder}: it is not a folder`);
  }
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = Deno.openSync(join(folder, "lock"), {
    create: true,
    read: true,
    write: true,
    mode: 0o600,
  });
  if (lock.tryLockSync(!shared)) return lock;
  lock.close();
  throw new StartError(
    `Another server is using ${folder}. Stop it, or give this one its own folder with --data`,
  );
}

/** Gives nothing if the disk will not let it be read. Throws a {@link StartError} as `openStore` does. */
function openToRead(path: string): Store | undefined {
  // On a read-only disk SQLite cannot make its side files, and needs none if no log was left.
  const frozen = existsSync(`${path}-wal`) ? [] : [`${pathToFileURL(path)}?immutable=1`];
  for (const name of existsSync(path) && Deno.statSync(path).size > 0 ? [...frozen, path] : []) {
    try {
      return new SqliteStore(name, { readOnly: true });
    } catch (error) {
      const fatal = startError(error, path);
      if (fatal) throw fatal;
    }
  }
}

/** The reason not to start, unless the error is only the disk's. */
function startError(cause: unknown, path: string): StartError | undefined {
  if (cause instanceof StartError) return cause;
  const { message } = cause as Error;
  if (cause instanceof Deno.errors.NotCapable) {
    const advice = `Grant that, or keep nothing with --data ${IN_MEMORY}`;
    return new StartError(`Cannot open the store: ${message}. ${advice}`, { cause });
  }
  if (!isDamage(cause)) return undefined;
  const advice = "It has not been changed. Move it away, or choose another folder with --data";
  return new StartError(`Cannot open the store ${path}: ${message}. ${advice}`, { cause });
}

/** Whether an error from opening a SQLite file is about what it holds. */
export function isDamage(error: unknown): boolean {
  const { errcode = 0 } = error as { errcode?: number };
  return error instanceof FormatError || DAMAGED_CODES.includes(errcode & 255);
}
