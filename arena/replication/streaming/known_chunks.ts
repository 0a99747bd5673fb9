import { chunkBits, type ChunkChange, runsOf } from "../../../wire/encoding/grid_chunks.ts";
import type { Chunks } from "../../../wire/schema/grid.ts";
import type { GridState } from "../../../wire/simulation/grid_state.ts";
import type { Vec3 } from "../../../wire/schema/fields.ts";
import { takeNearest } from "./nearest_first.ts";

const NONE: readonly ChunkChange[] = [];
/** So few chunks that change at once are sent whatever the budget. */
const UNPACED_CHUNKS = 16;

/** One grid, as an interest group's viewers have it. A chunk that goes out of sight stays as they last saw it. */
export class KnownChunks {
  /** What the last {@link update} has to send, by rising index. */
  changes: readonly ChunkChange[] = NONE;
  /** Chunks in sight that they have yet to be sent. */
  missing = 0;
  readonly #known: (Uint8Array | undefined)[];
  /** The whole grid, if they have all of it as it then was. */
  #complete: Chunks | undefined;

  constructor(readonly grid: GridState) {
    this.#known = Array(grid.layout.chunkCount).fill(undefined);
  }

  /** About what the last {@link update} has to send, if it changed many chunks that they had. */
  get rewrittenBytes(): number {
    const changes = this.changes.filter(({ before }) => before);
    return changes.length <= UNPACED_CHUNKS
      ? 0
      : changes.reduce((sum, change) => sum + bytesOf(change), 0);
  }

  /** All that they have, for a viewer who has nothing. */
  get keyframe(): ChunkChange[] {
    return this.#known.flatMap((after, index) =>
      after ? { grid: this.grid.layout, index, before: undefined, after } : []
    );
  }

  /**
   * Takes in the chunks that are `seen`, or all. Changes to a few that they have are always sent. Of the others,
   * those nearest `focus` are, until `budgetBytes` is spent. Gives about how much was.
   */
  update(seen: readonly number[] | undefined, budgetBytes: number, focus: Vec3): number {
    const { grid: { layout: grid } } = this, known = this.#known, chunks = this.grid.share();
    this.changes = NONE;
    if (!seen && chunks === this.#complete) return 0;
    const changes: ChunkChange[] = [], unknown: number[] = [], changed: number[] = [];
    for (const index of seen ? new Set(seen) : chunks.keys()) {
      const before = known[index], after = chunks[index];
      if (before === after) continue;
      if (!before) unknown.push(index);
      // It may have been changed and changed back, or be a rollback's copy.
      else if (before.some((byte, at) => byte !== after[at])) changed.push(index);
      else known[index] = after;
    }
    const half = 1 << grid.shift - 1;
    const distanceOf = (index: number): number => {
      const { x, y, z } = grid.cellOf(index, 0);
      return (x + half - focus.x) ** 2 + (y + half - focus.y) ** 2 + (z + half - focus.z) ** 2;
    };
    const take = (index: number): number => {
      const change = { grid, index, before: known[index], after: known[index] = chunks[index] };
      changes.push(change);
      return budgetBytes === Infinity ? 0 : bytesOf(change);
    };
    const isPaced = changed.length > UNPACED_CHUNKS;
    if (!isPaced) changed.forEach(take);
    const { spentBytes, left } = takeNearest(
      isPaced ? unknown.concat(changed) : unknown,
      distanceOf,
      take,
      budgetBytes,
    );
    this.missing = left;
    this.#complete = seen || left > 0 ? undefined : chunks;
    this.changes = changes.sort((a, b) => a.index - b.index);
    return spentBytes;
  }
}

function bytesOf(change: ChunkChange): number {
  return 1 + chunkBits(change.grid, runsOf(change)) / 8;
}
