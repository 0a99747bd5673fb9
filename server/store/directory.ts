/**
 * The line between the nodes of a cluster and whatever coordinates them: entries that change only
 * by compare-and-set, and a way to call another node. A directory knows nothing of
 * time and never expires an entry. Leases are built on it in membership.ts, where each node times
 * the others on its own clock. tests/cluster/directory_contract.ts holds each implementation to
 * what is said here.
 *
 * @module
 */
import type { OpenStore } from "./store.ts";

/**
 * `"nodes"` has one lease for each running node, rewritten on every renewal. `"rooms"` has an entry
 * for each open room, which names its node and is written only when that changes.
 */
export type Bucket = "nodes" | "rooms";

/** A value, and the revision that a change to it must quote. */
export interface DirectoryEntry {
  /** Letters, digits, `_`, `-` and `/`. */
  readonly key: string;
  /** At most 16 KiB. */
  readonly value: string;
  /** Never the same twice for one key, even if the key is removed and made again. */
  readonly revision: number;
}

/** The longest call or answer, in bytes of UTF-8. */
export const RPC_BYTES_MAX = 512 << 10;

/**
 * Any method may reject when the disk or the network fails, and should within a few seconds. A
 * change that was rejected may have been made all the same.
 */
export interface Directory {
  /** The entry as it is now: never from a cache, or from a replica that lags. */
  get(bucket: Bucket, key: string): Promise<DirectoryEntry | undefined>;
  /**
   * Every entry, in any order. It may lag a little. Each node lists `"nodes"` on every renewal, so
   * that must be cheap; `"rooms"` is listed by one node, once a minute and when a node has died.
   */
  list(bucket: Bucket): Promise<DirectoryEntry[]>;
  /**
   * Writes an entry if its revision is `expected`, or if it is absent and nothing is expected.
   * Gives the new revision, or nothing if the entry was not as expected.
   */
  put(bucket: Bucket, key: string, value: string, expected?: number): Promise<number | undefined>;
  /** Removes an entry if its revision is `expected`, and says whether it did. */
  remove(bucket: Bucket, key: string, expected: number): Promise<boolean>;
  /**
   * Answers other nodes' calls, several at once, until `close`. Gives the address at which
   * they can `ask`. It is called once. `answer` never rejects.
   */
  listen(answer: (request: string) => Promise<string>): Promise<string>;
  /** Asks once, with no retry. Rejects if nobody is there, or after `timeoutMs`. */
  ask(address: string, request: string, timeoutMs: number): Promise<string>;
  close(): Promise<void>;
}

/** What the nodes of one cluster share. A server that is given one closes both parts. */
export interface ClusterStore {
  readonly store: OpenStore;
  readonly directory: Directory;
  /** How long a node may go unheard before it loses its rooms, unless `leaseMs` says otherwise. */
  readonly leaseMs: number;
}
