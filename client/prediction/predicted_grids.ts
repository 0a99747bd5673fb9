import { mapValues } from "../../wire/json.ts";
import type { Chunks } from "../../wire/schema/grid.ts";
import type { Grid } from "../../wire/schema/grid_types.ts";
import { Catalog, type Layout } from "../../wire/schema/layout.ts";
import { GridState } from "../../wire/simulation/grid_state.ts";
import type { Mirror } from "../mirror/mirror.ts";
import { MirroredGrids } from "../mirror/mirrored_grids.ts";
import type { GridUpdate } from "../session_types.ts";

/** The mirror's grids with what prediction has written since. They share every chunk that it has not. */
export class PredictedGrids {
  readonly #grids: Catalog<{ readonly state: GridState; confirmed: Chunks; announced: Chunks }>;

  constructor(layout: Layout, private readonly mirror: Mirror) {
    this.#grids = new Catalog(
      "grid",
      mapValues(
        Object.fromEntries(layout.grids),
        (grid) => ({ state: new GridState(grid), confirmed: [], announced: [] }),
      ),
    );
    this.rewind();
    for (const grid of this.#grids.values()) grid.announced = grid.confirmed;
  }

  /** Whether any cell has been written since the last rewind. */
  get areAhead(): boolean {
    return [...this.#grids.values()].some(({ state, confirmed }) => state.share() !== confirmed);
  }

  grid(name: string): Grid {
    return this.#grids.require(name).state.handle;
  }

  cellAhead(name: string, x: number, y: number, z: number): unknown {
    const { state, confirmed } = this.#grids.get(name) ?? {},
      index = state?.layout.chunkAt(x, y, z) ?? -1,
      chunks = state?.share();
    return chunks?.[index] === confirmed?.[index]
      ? undefined
      : state!.layout.valueAt(chunks!, x, y, z);
  }

  rewind(): void {
    for (const [name, grid] of this.#grids) {
      grid.state.reset(this.mirror.grids.chunks.get(name) ?? []);
      grid.confirmed = grid.state.share();
    }
  }

  /** The known cells that have changed since the last call. */
  takeChanges(): GridUpdate[] {
    return new MirroredGrids().apply([...this.#grids.values()].flatMap((it) => {
      const { state, announced } = it, chunks = it.announced = state.share();
      return chunks === announced ? [] : chunks.flatMap((after, index) => {
        const before = announced[index];
        return before && before !== after ? { grid: state.layout, index, before, after } : [];
      });
    })).filter(({ cells }) => cells.length > 0);
  }
}
