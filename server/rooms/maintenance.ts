import type { Storage } from "../persistence/storage.ts";
import type { Registry } from "./registry.ts";

/** The time between two rounds. */
export const MAINTENANCE_MS = 60_000;
/** How long after a start the players of a stored room have to return, if their grace is shorter. */
export const RETURN_MS = 5 * 60_000;

/** The jobs that servers which share a store must not all do. */
export interface Maintenance {
  /** Whether this server applies retention. */
  readonly prunes: boolean;
  redeliver(): Promise<void>;
  closeAbandoned(nowMs: number): Promise<void>;
}

/** The maintenance of a server that has the store to itself. */
export function localMaintenance(registry: Registry): Maintenance {
  const { outbox } = registry.context.storage;
  return {
    prunes: true,
    redeliver: () =>
      outbox.redeliver((name) => registry.games.some((it) => it.schema.name === name)),
    closeAbandoned: (nowMs) => registry.closeAbandoned(nowMs),
  };
}

/**
 * Maintains the store, now and every minute: delivers events that were left, sees to slow rooms, closes rooms that
 * nobody came back to, and applies retention. Gives a function that stops it.
 */
export function startMaintenance(
  maintenance: Maintenance,
  storage: Storage,
  tendSlowRooms: () => Promise<void>,
): () => void {
  const { opened: { store, retention }, runtime: { clock, log, dateMs } } = storage;
  const startedAtMs = clock.now();
  let cancel = (): void => {};
  let stopped = false;

  async function round(first: boolean): Promise<void> {
    try {
      await maintenance.redeliver();
      await tendSlowRooms();
      if (clock.now() - startedAtMs >= RETURN_MS) await maintenance.closeAbandoned(dateMs());
      if (!first && !stopped && maintenance.prunes) await store.prune(retention, dateMs());
    } catch (error) {
      if (!stopped) log.warn("The store's upkeep failed", { why: (error as Error).message });
    }
    if (!stopped) cancel = clock.after(MAINTENANCE_MS, () => round(false));
  }

  round(true);
  return () => {
    stopped = true;
    cancel();
  };
}
