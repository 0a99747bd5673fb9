import type { Row } from "../../../wire/schema/row.ts";
import type { SeatHolder } from "../../sim/occupants.ts";
import type { Simulation } from "../../sim/simulation.ts";
import { seesRemoved } from "../sight.ts";

interface RemovedRow {
  readonly row: Row;
  readonly tick: number;
  /** The occupant who owned it. */
  readonly owner: number | undefined;
  /** Whether it was there at a broadcast, which then judged who sees it. */
  readonly wasBroadcast: boolean;
}

/**
 * The entities that were removed lately, in a game with `sight`. An event may name one that no
 * broadcast showed, such as a shot that was fired and hit in one tick.
 */
export class RemovedRows {
  readonly #byId = new Map<number, RemovedRow>();
  readonly #byOwner = new Map<number | undefined, Set<Row>>();
  /** The lowest id that no broadcast has met. */
  #firstNewId: number;

  constructor(private readonly simulation: Simulation) {
    const { worldState } = simulation;
    this.#firstNewId = worldState.entities.nextId;
    if (!worldState.rules.sight) return;
    worldState.entities.onRemove = (row) => {
      // A rollback can bring an entity back in a new row, and remove it again.
      const earlier = this.#byId.get(row.id);
      if (earlier) this.#byOwner.get(earlier.owner)!.delete(earlier.row);
      const owner = row.owner === null ? undefined : worldState.seat(row.owner)?.player.occupant;
      this.#byId.set(row.id, {
        row,
        tick: worldState.tick,
        owner,
        wasBroadcast: row.id < this.#firstNewId,
      });
      this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<Row>()).add(row));
    };
  }

  /** Whether a player or spectator would see a removed entity, were it still where it ended. */
  wouldBeSeen(id: number, viewer: SeatHolder | null): boolean {
    const removed = this.#byId.get(id);
    if (!removed) return false;
    if (viewer && removed.owner === viewer.occupant) return true;
    // What hid it, such as a cloak, may have gone with it, so `visible` cannot be asked again.
    if (removed.wasBroadcast && this.simulation.worldState.rules.sight!.visible) return false;
    // The shot may have destroyed the very body that the viewer saw it from.

    const lostEyes = viewer && this.#byOwner.get(viewer.occupant) || [];
    return seesRemoved(this.simulation, viewer, removed.row, lostEyes);
  }

  /** Ends a broadcast. No event that is still to be sent is from this tick or an earlier one. */
  forget(lastTick: number): void {
    this.#firstNewId = this.simulation.worldState.entities.nextId;

    if (this.#byId.size === 0) return;
    for (const [id, { tick, owner, row }] of this.#byId) {
      if (tick > lastTick) continue;
      this.#byId.delete(id);
      const owned = this.#byOwner.get(owner)!;
      if (owned.delete(row) && owned.size === 0) this.#byOwner.delete(owner);
    }
  }
}
