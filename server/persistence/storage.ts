import type { Clock } from "../../wire/clock.ts";
import { entropy } from "../base/entropy.ts";
import type { HookRunner } from "../hooks/hooks.ts";
import type { Logger } from "../base/log.ts";
import { StartError } from "../server_types.ts";
import { within } from "../base/time.ts";
import { EventOutbox } from "./event_outbox.ts";
import type { OpenStore } from "../store/sqlite/open_store.ts";
import type { Retention, Store } from "../store/store.ts";
import { type StoreHealth, StoreWriter, WRITE_TIMEOUT_MS } from "./store_writer.ts";

const KEY_BYTES = 32;
/** How long a closing server waits for the store to hear which events were delivered. */
const ACKNOWLEDGE_MS = 500;

/** A server's store, with what writes to it and what delivers from it. */
export class Storage {
  readonly parts: {
    readonly store: Store;
    readonly retention: Retention;
    readonly writer: StoreWriter;
    readonly outbox: EventOutbox;
  };
  readonly #opened: OpenStore;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #shared: boolean;

  /** `mayWrite` is asked before each batch. If it says no, every room in the batch is stale. */
  constructor(
    opened: OpenStore,
    hooks: HookRunner,
    clock: Clock,
    log: Logger,
    mayWrite?: () => Promise<boolean>,
  ) {
    const { store, retention } = this.#opened = opened;
    const write: Store["write"] = async (writes) =>
      await mayWrite!() ? await store.write(writes) : writes.map(({ meta }) => meta.instance);
    const writer = new StoreWriter(mayWrite ? { write } : store, clock, log);
    this.parts = { store, retention, writer, outbox: new EventOutbox(store, hooks, log) };
    this.#clock = clock;
    this.#log = log;
    this.#shared = mayWrite !== undefined;
  }

  get health(): StoreHealth {
    const { health } = this.parts.writer;
    return { ...health, ok: health.ok && this.#opened.fault === undefined };
  }

  /** A secret that is the same after a restart, unless the store cannot take it. */
  async key(name: string): Promise<Uint8Array> {
    const fresh = entropy(KEY_BYTES);
    try {
      return await this.parts.store.secret(name, fresh);
    } catch (error) {
      const why = (error as Error).message;
      // A node with a key of its own would refuse every other node's cookies.
      if (this.#shared) throw new StartError(`Cannot read the cluster's ${name} key: ${why}`);
      this.#log.error("Cannot store a key, so it will not survive a restart", { name, why });
      return fresh;
    }
  }

  /** Writes all that is waiting, or gives up. */
  async flush(): Promise<void> {
    await within(this.#clock, WRITE_TIMEOUT_MS, this.parts.writer.flush());
  }

  async close(): Promise<void> {
    this.parts.writer.close();
    await within(this.#clock, ACKNOWLEDGE_MS, this.parts.outbox.acknowledge());
    await this.#opened.close().catch((error) => {
      this.#log.error("The store failed to close", { error });
    });
  }
}
