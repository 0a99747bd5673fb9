import type { StoreHealth } from "../../wire/protocol/api_types.ts";
import type { Runtime } from "../base/runtime.ts";
import { entropy } from "../base/secrets.ts";
import { StartError } from "../base/start_error.ts";
import { within } from "../base/time.ts";
import type { HookRunner } from "../hooks/hook_runner.ts";
import type { OpenStore, Store } from "../store/store.ts";
import { EventOutbox } from "./event_outbox.ts";
import { StoreWriter, WRITE_TIMEOUT_MS } from "./store_writer.ts";
import { BackgroundRunner, type Duty } from "../base/background.ts";
import { TrialQueue } from "./probation.ts";
import type { LedgerWriter } from "./ledger_writer.ts";
import { Forwards } from "./forwards.ts";

const KEY_BYTES = 32;
/** How long a closing server waits for the store to hear which events were delivered, and to close. */
const ACKNOWLEDGE_MS = 500;

/** Players are waiting for a recovery, so it gets more of the time than a replay does. */
const RECOVERY_DUTY: Duty = { sliceMs: 8, rest: 0.25 };

/** A server's store, with what writes to it and what delivers from it. */
export class Storage {
  readonly store: Store;
  readonly writer: StoreWriter;
  readonly outbox: EventOutbox;
  readonly forwards: Forwards;
  /** Rebuilds worlds from the store, between the ticks of other rooms. */
  readonly recovery: BackgroundRunner;
  readonly trials: TrialQueue = new TrialQueue();
  /** Whether other servers write to the store too. */
  readonly shared: boolean;

  /** `mayWrite` is asked before each batch. If it says no, every room in the batch is stale. */
  constructor(
    readonly opened: OpenStore,
    hooks: HookRunner,
    readonly runtime: Runtime,
    mayWrite?: () => Promise<boolean>,
    readonly ledger?: LedgerWriter,
  ) {
    const store = this.store = opened.store;
    const write: Store["write"] = async (writes) =>
      await mayWrite!() ? await store.write(writes) : writes.map(({ meta }) => meta.instance);
    this.writer = new StoreWriter(mayWrite ? { write } : store, runtime.clock, runtime.log);
    this.forwards = new Forwards(store, runtime);
    this.outbox = new EventOutbox(
      store,
      hooks,
      runtime.log,
      runtime.limits.storedEvents,
      this.forwards,
      ledger,
    );
    this.recovery = new BackgroundRunner(runtime.clock, runtime.watchdog, RECOVERY_DUTY);
    this.shared = mayWrite !== undefined;
  }

  get health(): StoreHealth {
    const { health } = this.writer;
    return { ...health, ok: health.ok && this.opened.fault === undefined };
  }

  /** A secret that is the same after a restart, unless the store cannot take it. */
  async key(name: string): Promise<Uint8Array> {
    const fresh = entropy(KEY_BYTES);
    try {
      return await this.store.secret(name, fresh);
    } catch (error) {
      const why = (error as Error).message;
      // A node with a key of its own would refuse every other node's cookies.
      if (this.shared) throw new StartError(`Cannot read the cluster's ${name} key: ${why}`);
      this.runtime.log.error("Cannot store a key, so it will not survive a restart", { name, why });
      return fresh;
    }
  }

  /** Writes all that is waiting, or gives up. */
  async flush(): Promise<void> {
    await within(this.runtime.clock, WRITE_TIMEOUT_MS, this.writer.flush());
  }

  async close(): Promise<void> {
    this.writer.close();
    await within(this.runtime.clock, ACKNOWLEDGE_MS, this.outbox.acknowledge());
    const closing = this.opened.close().catch((error) => {
      this.runtime.log.error("The store failed to close", { error });
    });
    await within(this.runtime.clock, ACKNOWLEDGE_MS, closing);
  }
}
