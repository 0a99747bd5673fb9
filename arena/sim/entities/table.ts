import type { KindLayout } from "../../../wire/schema/layout.ts";
import { Row } from "../../../wire/schema/row.ts";
import type { SlotList } from "./slot_list.ts";
import { SpatialIndex } from "./spatial_index.ts";

/** Orders rows oldest first. */
export function byId(a: { id: number }, b: { id: number }): number {
  return a.id - b.id;
}

/**
 * The entities of one kind. Their numbers are columns of one typed array, laid out an entity at a
 * time, because both rules and the encoder read several fields of one entity together. Where in it
 * an entity is never shows: everything is listed by id.
 */
export class Table {
  readonly index = new SpatialIndex();
  /** Every row's numbers. Only the table replaces it. */
  cells = new Float64Array(0);
  /** Rises whenever a row comes or goes. */
  version = 0;
  #used = 0;
  readonly #free: number[] = [];
  #rows: Row[] = [];
  #dirty = false;
  #handles: readonly object[] | undefined;
  #lent: readonly object[] = [];

  constructor(readonly kind: KindLayout) {}

  /** The live rows, by id. Do not spawn or remove while looping over them. */
  get rows(): readonly Row[] {
    if (this.#dirty) this.#rows = this.#rows.filter((row) => !row.removed).sort(byId);
    this.#dirty = false;
    return this.#rows;
  }

  /**
   * The live handles, by id. A later change makes a new list, so rules may loop and remove. The same
   * list is lent again unless a rule has sorted or changed it: copying it each time would allocate
   * for every entity on every tick, and freezing it would slow every loop over it.
   */
  get handles(): readonly object[] {
    const handles = this.#handles ??= this.rows.map((row) => row.handle);
    const lent = this.#lent;
    let intact = lent.length === handles.length;
    for (let i = 0; intact && i < handles.length; i++) intact = lent[i] === handles[i];
    return intact ? lent : this.#lent = handles.slice();
  }

  add(id: number, owner: number | null): Row {
    const base = this.#free.pop() ?? this.#extend();
    const row = new Row(this.kind, id, owner, this.cells, base);
    if (id < (this.#rows.at(-1)?.id ?? 0)) this.#dirty = true;
    this.#rows.push(row);
    this.#handles = undefined;
    this.version++;
    this.index.moved(row);
    return row;
  }

  remove(row: Row): void {
    this.#free.push(row.base);
    this.index.forget(row);
    row.detach();
    this.#dirty = true;
    this.#handles = undefined;
    this.version++;
  }

  /** Appends the rows within `radius` of a point, in no set order. */
  collectNear(x: number, y: number, z: number, radius: number, out: SlotList): void {
    this.index.collect(this.rows, x, y, z, radius, out);
  }

  #extend(): number {
    const { width } = this.kind;
    if (this.#used + width > this.cells.length) {
      const cells = new Float64Array(Math.max(4 * width, 2 * this.cells.length));
      cells.set(this.cells);
      this.cells = cells;
      for (const row of this.rows) row.cells = cells;
    }
    return (this.#used += width) - width;
  }
}
