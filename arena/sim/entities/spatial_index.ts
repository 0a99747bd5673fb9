import type { MoveWatcher, Row } from "../../../wire/schema/row.ts";
import type { SlotList } from "./slot_list.ts";

/** With no more rows than this, looking at each is quicker than keeping a grid. */
const SCAN_ROWS_MAX = 24;
const SIDE_MAX = 256;

/**
 * Finds one kind's rows near a point, exactly, whatever has moved since it was last asked.
 *
 * Rows are sorted into a grid on x and z that wraps at its edges, so the world needs no bounds. A
 * row that then moves or spawns goes on a short list of strays, and the grid is rebuilt only when
 * that list has grown long. Entities at rest therefore cost nothing to keep indexed.
 */
export class SpatialIndex implements MoveWatcher {
  #stale = true;
  #strays: Row[] = [];
  #straysMax = 0;
  #side = 0;
  #cellsPerUnit = 1;
  /** Where each cell's rows start in `#sorted`. */
  #starts = new Int32Array(0);
  /** The rows' slots. */
  #sorted = new Int32Array(0);
  /** x, y and z of each of `#sorted`, so that a search never touches a row. */
  #points = new Float64Array(0);

  /** A row has spawned, or moved for the first time since the grid was built. */
  moved(row: Row): void {
    this.forget(row);
    if (!this.#stale && this.#strays.push(row) > this.#straysMax) this.invalidate();
  }

  /** Takes a row out of the grid: nothing is near a point that is not a number. */
  forget(row: Row): void {
    if (row.watcher === this && !this.#stale) this.#points[3 * row.watchedAt] = NaN;
    row.watcher = undefined;
  }

  invalidate(): void {
    this.#stale = true;
    this.#strays.length = 0;
  }

  /** Appends those of `rows`, the kind's live ones, that are within `radius`, in no set order. */
  collect(
    rows: readonly Row[],
    x: number,
    y: number,
    z: number,
    radius: number,
    out: SlotList,
  ): void {
    const squared = radius * radius;
    const gridded = rows.length > SCAN_ROWS_MAX;
    if (gridded && this.#stale) this.#build(rows, radius);
    for (const row of gridded ? this.#strays : rows) {
      const { cells, base } = row;
      const dx = cells[base] - x, dy = cells[base + 1] - y, dz = cells[base + 2] - z;
      if (dx * dx + dy * dy + dz * dz <= squared && !row.removed) out.push(row.slot);
    }
    if (!gridded) return;

    const side = this.#side,
      scale = this.#cellsPerUnit,
      starts = this.#starts,
      points = this.#points;
    const left = Math.floor((x - radius) * scale), top = Math.floor((z - radius) * scale);
    const width = Math.min(side, Math.floor((x + radius) * scale) - left + 1);
    const height = Math.min(side, Math.floor((z + radius) * scale) - top + 1);
    const sorted = this.#sorted, found = out.reserve(sorted.length);
    let count = out.length;
    for (let line = 0; line < height; line++) {
      const lineStart = ((top | 0) + line & side - 1) * side;
      // A line of cells is one run of rows, or two where it wraps.
      for (let column = left & side - 1, todo = width; todo > 0; column = 0) {
        const run = Math.min(todo, side - column) | 0;
        const end = starts[lineStart + column + run];
        todo -= run;
        for (let i = starts[lineStart + column]; i < end; i++) {
          const dx = points[3 * i] - x, dy = points[3 * i + 1] - y, dz = points[3 * i + 2] - z;
          // About half are hits, so a branch here would be guessed wrong all the time.
          found[count] = sorted[i];
          count += +(dx * dx + dy * dy + dz * dz <= squared);
        }
      }
    }
    out.length = count;
  }

  #build(rows: readonly Row[], radius: number): void {
    let low = Infinity, high = -Infinity;
    for (let i = 0; i < rows.length; i++) {
      const { cells, base } = rows[i];
      low = Math.min(low, cells[base], cells[base + 2]);
      high = Math.max(high, cells[base], cells[base + 2]);
    }
    let side = 4;
    while (side * side * 4 < rows.length && side < SIDE_MAX) side *= 2;
    if (side !== this.#side) this.#starts = new Int32Array(side * side + 1);
    if (this.#sorted.length < rows.length) {
      this.#sorted = new Int32Array(2 * rows.length);
      this.#points = new Float64Array(6 * rows.length);
    }
    this.#side = side;
    // The radius caps the cell, or one far-off entity would put all the others in a single cell.
    this.#cellsPerUnit = 1 / Math.max(1e-6, Math.min((high - low) / side, 2 * radius));
    this.#straysMax = Math.floor(Math.sqrt(rows.length));
    this.#stale = false;

    const starts = this.#starts.fill(0), points = this.#points;
    for (let i = 0; i < rows.length; i++) starts[this.#cellOf(rows[i])]++;
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      const at = --starts[this.#cellOf(row)];
      this.#sorted[row.watchedAt = at] = row.slot;
      for (let axis = 0; axis < 3; axis++) points[3 * at + axis] = row.cells[row.base + axis];
      row.watcher = this;
    }
  }

  #cellOf({ cells, base }: Row): number {
    const side = this.#side, scale = this.#cellsPerUnit;
    return (Math.floor(cells[base + 2] * scale) & side - 1) * side +
      (Math.floor(cells[base] * scale) & side - 1);
  }
}
