import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Logger } from "../../base/log.ts";
import { StartError } from "../../base/start_error.ts";
import type { ClusterStore } from "../directory.ts";
import { isDamage, openStore } from "./open_store.ts";
import { SqliteDirectory } from "./sqlite_directory.ts";

/** Long enough for a process to be busy, and short enough for players to wait out its death. */
const LEASE_MS = 5000;

/** Opens a data folder for one of the nodes that share it. Throws a {@link StartError}. */
export async function openClusterStore(
  folder: string,
  log: Logger,
  fsync = false,
): Promise<ClusterStore> {
  const store = openStore(folder, log, { shared: true, fsync });
  const path = join(resolve(folder), "directory.db");
  try {
    if (store.fault !== undefined) throw new Error(store.fault);
    return { store, directory: openDirectory(path), leaseMs: LEASE_MS };
  } catch (cause) {
    await store.close();
    throw new StartError(`Workers cannot share ${path}: ${(cause as Error).message}`, { cause });
  }
}

/** A power cut can damage the directory, which then holds nothing but the leases of dead processes. */
function openDirectory(path: string): SqliteDirectory {
  const open = (): SqliteDirectory => {
    Deno.writeFileSync(path, new Uint8Array(), { append: true, mode: 0o600 });
    return new SqliteDirectory(path);
  };
  try {
    return open();
  } catch (error) {
    if (!isDamage(error)) throw error;
    for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
    return open();
  }
}
