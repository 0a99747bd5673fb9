import type { Grid, GridBox, GridSpec } from "../schema/grid_types.ts";
import { type Chunks, GridLayout } from "../schema/grid.ts";
import { ValueError } from "../errors.ts";
import { refuseUnknownKeys } from "../schema/codec.ts";
import { type Json, sameJson } from "../json.ts";

/** A grid as a checkpoint has it. A chunk that has never been written is `null`. */
export interface SavedGrid extends GridSpec {
  readonly chunks: readonly (Uint8Array | null)[];
}

/** One grid of a world. wire/schema/grid.ts says how its chunks are shared. */
export class GridState {
  /** What rules have. */
  readonly handle: Grid;
  #chunks: Uint8Array[];
  /** The chunks that nothing else has, which can be written in place. */
  readonly #unshared = new Set<Uint8Array>();
  #shared: readonly Uint8Array[] | undefined;
  #saved: SavedGrid | undefined;

  constructor(readonly layout: GridLayout) {
    this.#chunks = Array(layout.chunkCount).fill(layout.blank);
    const set = (x: number, y: number, zOrValue: unknown, value?: unknown): void =>
      layout.axes === 2
        ? this.#set(x, y, 0, layout.codeOf(zOrValue))
        : this.#set(x, y, zOrValue as number, layout.codeOf(value));
    const fill = (value: unknown, box: Partial<GridBox> = {}): void =>
      this.#fill(layout.codeOf(value), box);
    this.handle = Object.freeze({ ...layout.readonly(() => this.#chunks), set, fill });
  }

  /** The chunks as they are now, which will never change. It is the same list until a cell does. */
  share(): readonly Uint8Array[] {
    if (this.#shared) return this.#shared;
    this.#unshared.clear();
    return this.#shared = this.#chunks.slice();
  }

  /** Becomes a client's chunks. A cell of one that it lacks cannot be set. */
  reset(chunks: Chunks): void {
    this.#chunks = chunks.slice() as Uint8Array[];
    this.#unshared.clear();
    this.#shared = this.#saved = undefined;
  }

  save(): SavedGrid {
    const { spec, blank } = this.layout;
    return this.#saved ??= {
      ...spec,
      chunks: this.share().map((chunk) => chunk === blank ? null : chunk),
    };
  }

  /** Becomes what was saved. If the schema has changed, each cell that both have keeps its value. Throws a `ValueError`. */
  load(saved: SavedGrid | undefined, convert?: (cell: Json) => Json): void {
    if (saved && saved === this.#saved) return;
    const { layout } = this;
    const from = !saved || !convert && sameJson(layout.spec, { cell: saved.cell, size: saved.size })
      ? layout
      : new GridLayout(layout.name, saved);
    const chunks = saved?.chunks.map((chunk) => chunk ?? from.blank) ??
      Array(layout.chunkCount).fill(layout.blank);
    if (
      chunks.length !== from.chunkCount ||
      chunks.some((chunk) => !(chunk instanceof Uint8Array) || chunk.length !== from.blank.length)
    ) {
      throw new ValueError(
        `The stored grid ${layout.name} does not have the chunks that its size needs`,
      );
    }
    this.#unshared.clear();
    this.#shared = this.#saved = undefined;
    this.#chunks = from === layout ? chunks : Array(layout.chunkCount).fill(layout.blank);
    if (from === layout) return;
    // A grid that was never written has nothing to keep, whatever its type was.
    if (saved!.chunks.every((chunk) => chunk === null)) return;
    forEachCell(layout, from, (x, y, z) => {
      const cell = from.valueAt(chunks, x, y, z) as Json;
      this.#set(x, y, z, layout.codeOf(convert ? convert(cell) : cell));
    });
  }

  #fill(code: number, box: Partial<GridBox>): void {
    refuseUnknownKeys(box, ["x", "y", "z", "width", "height", "depth"], "a box of cells");
    forEachCell(this.layout, box, (x, y, z) => this.#set(x, y, z, code));
  }

  #set(x: number, y: number, z: number, code: number): void {
    const { layout } = this, index = layout.chunkAt(x, y, z), place = layout.placeOf(x, y, z);
    if (index < 0) {
      throw new ValueError(
        `Cannot set (${[x, y, z].slice(0, layout.axes).join(", ")}) of ${layout.name}, which is ${
          layout.spec.size.join(" by ")
        }`,
      );
    }
    let chunk = this.#chunks[index];
    if (!chunk || layout.code(chunk, place) === code) return;
    if (!this.#unshared.has(chunk)) this.#unshared.add(chunk = this.#chunks[index] = chunk.slice());
    layout.setCode(chunk, place, code);
    this.#shared = this.#saved = undefined;
  }
}

/** Visits the cells of a grid that are in a box. */
function forEachCell(
  grid: GridLayout,
  box: Partial<GridBox>,
  visit: (x: number, y: number, z: number) => void,
): void {
  const span = (
    from = 0,
    length = Infinity,
    side: number,
  ): number[] => [Math.max(0, Math.floor(from)), Math.min(side, Math.floor(from) + length)];
  const [[x0, x1], [y0, y1], [z0, z1]] = [
    span(box.x, box.width, grid.width),
    span(box.y, box.height, grid.height),
    span(box.z, box.depth, grid.depth),
  ];
  for (let z = z0; z < z1; z++) {
    for (let y = y0; y < y1; y++) for (let x = x0; x < x1; x++) visit(x, y, z);
  }
}
