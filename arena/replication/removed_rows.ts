import type { Row } from "../../wire/schema/row.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import type { Simulation } from "../sim/simulation.ts";
import { seesRemoved } from "./sight.ts";

interface RemovedRow {
  readonly row: Row;
  readonly tick: number;
  /** The occupant who owned it. */
  readonly owner: number | undefined;
}

/**
 * The entities that were removed lately, in a game with `sight`. An event may name one that no
 * broadcast showed, such as a shot that was fired and hit in one tick.
 */
export class RemovedRows {
  readonly #byId = new Map<number, RemovedRow>();

  constructor(private readonly simulation: Simulation) {
    const { worldState } = simulation;
    if (!worldState.rules.sight) return;
    worldState.entities.onRemove = (row) => {
      const owner = row.owner === null ? undefined : worldState.seat(row.owner)?.player.occupant;
      this.#byId.set(row.id, { row, tick: worldState.tick, owner });
    };
  }

  /** Whether a player or spectator would see a removed entity, were it still where it ended. */
  wouldBeSeen(id: number, viewer: SeatHolder | null): boolean {
    const removed = this.#byId.get(id);
    if (!removed) return false;
    if (viewer && removed.owner === viewer.occupant) return true;
    // The shot may have destroyed the very body that the viewer saw it from.
    const lostEyes = viewer
      ? [...this.#byId.values()].filter((it) => it.owner === viewer.occupant).map((it) => it.row)
      : [];
    return seesRemoved(this.simulation, viewer, removed.row, lostEyes);
  }

  /** No event that is still to be sent is from this tick or an earlier one. */
  forget(lastTick: number): void {
    if (this.#byId.size === 0) return;
    for (const [id, { tick }] of this.#byId) if (tick <= lastTick) this.#byId.delete(id);
  }
}
