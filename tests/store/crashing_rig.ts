/** A server on a virtual clock that can crash, and be followed by another on the same store. */
import { IN_MEMORY, SqliteStore } from "../../server/store/sqlite/sqlite_store.ts";
import { Rig } from "../hosting/rig.ts";
import type { Loose } from "../support/server.ts";

const RETENTION = { ageMs: 1e9, totalBytes: 1e9, rooms: 1e9, roomBytes: 1e9 };

export class CrashingRig extends Rig {
  readonly store = new SqliteStore(IN_MEMORY);
  /** How long each write takes to reach the disk. A crash meanwhile loses it. */
  writeMs = 0;
  #process = { alive: false };

  /** Crashes the server, if there is one, and starts the next. */
  async restart(options: Loose = {}) {
    this.#process.alive = false;
    for (const device of this.devices) device.drop();
    const process = this.#process = { alive: true };
    const clock = {
      now: () => this.clock.now(),
      after: (delayMs: number, callback: () => void) =>
        this.clock.after(delayMs, () => {
          if (!process.alive) return;
          callback();
          this.interrupted = true;
        }),
    };
    const store = new Proxy(this.store, {
      get: (target: Loose, name: string) => async (...args: unknown[]) => {
        if (name === "write" && this.writeMs > 0) {
          await new Promise<void>((resolve) => clock.after(this.writeMs, resolve));
        }
        return process.alive ? target[name](...args) : new Promise(() => {});
      },
    });
    const close = () => Promise.resolve();
    await this.serve(options, {
      clock,
      store: { store, retention: RETENTION, durable: true, close },
    });
  }

  [Symbol.asyncDispose]() {
    this.#process.alive = false;
    return this.store.close();
  }
}
