import type { ChunkChange } from "../../wire/encoding/grid_chunks.ts";
import type { GridBox } from "../../wire/schema/grid_types.ts";
import type { GridLayout } from "../../wire/schema/grid.ts";
import type { GridUpdate } from "../session_types.ts";
import type { Vec3 } from "../../wire/schema/fields.ts";

/** The chunks that a viewer has been sent. */
export class MirroredGrids {
  /** By name. */
  readonly chunks = new Map<string, Uint8Array[]>();
  readonly #layouts = new Map<string, GridLayout>();

  apply(changes: readonly ChunkChange[]): GridUpdate[] {
    return [...new Set(changes.map(({ grid }) => grid))].map((grid) => {
      const update = { name: grid.name, loaded: [] as GridBox[], cells: [] as Vec3[] };
      if (!this.chunks.has(grid.name)) this.chunks.set(grid.name, []);
      this.#layouts.set(grid.name, grid);
      for (const { index, before, after } of changes.filter((it) => it.grid === grid)) {
        this.chunks.get(grid.name)![index] = after;
        if (!before) update.loaded.push(grid.boxOf(index));
        for (let place = 0; before && place < grid.chunkCells; place++) {
          if (grid.code(before, place) !== grid.code(after, place)) {
            update.cells.push(grid.cellOf(index, place));
          }
        }
      }
      return update;
    });
  }

  /** All of them, as just loaded. */
  snapshot(): GridUpdate[] {
    return [...this.chunks].map(([name, chunks]) => ({
      name,
      cells: [],
      loaded: chunks.flatMap((_, index) => this.#layouts.get(name)!.boxOf(index)),
    }));
  }
}
