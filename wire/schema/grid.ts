/**
 * A grid's cells, as the codes that the wire carries, in chunks of 16 by 16 or 8 by 8 by 8.
 *
 * A chunk is copied the first time that it is written after being shared. So a checkpoint costs a list of
 * chunks, and a broadcast finds what changed, even by a rollback, by comparing references.
 *
 * @module
 */
import type { GridBox, GridSpec, ReadonlyGrid } from "./grid_types.ts";
import { Scalar } from "./scalar.ts";
import { ValueError } from "../errors.ts";
import type { Vec3 } from "./fields.ts";
import { createCodec } from "./codec.ts";

const CELLS_MAX = 1 << 24;
const CHUNKS_MAX = 1 << 17;

/** A grid's chunks, by index: x runs fastest, and then y. A client lacks those that it has not been sent. */
export type Chunks = readonly (Uint8Array | undefined)[];

export class GridLayout {
  readonly cell: Scalar;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly axes: number;
  /** A chunk's side is 2 to this power. */
  readonly shift: number;
  /** Chunks along each axis. */
  readonly counts: readonly number[];
  readonly chunkCount: number;
  readonly chunkCells: number;
  /** A chunk of the cell's default. */
  readonly blank: Uint8Array;
  readonly #cellBytes: number;

  /** Throws a `ValueError` for a spec that cannot be right, which a player host may have sent. */
  constructor(readonly name: string, readonly spec: GridSpec) {
    const { cell, size } = spec, path = `grids.${name}`;
    const isSide = (side: number): boolean => Number.isInteger(side) && side >= 1;
    if (!Array.isArray(size) || size.length < 2 || size.length > 3 || !size.every(isSide)) {
      throw new ValueError(`${path} must have two or three sides, each a whole number from 1`);
    }
    const codec = createCodec(cell, path);
    if (
      !(codec instanceof Scalar) || codec.width < 0 || codec.width > 32 ||
      cell.visibility === "owner"
    ) {
      throw new ValueError(
        `A cell of ${path} must be a bool, an enum, or an int, range or angle of up to 32 bits, and has no owner`,
      );
    }
    this.cell = codec;
    [this.width, this.height, this.depth = 1] = size;
    this.axes = size.length;
    this.shift = size.length === 2 ? 4 : 3;
    this.counts = [this.width, this.height, this.depth].map((side) =>
      Math.ceil(side / (1 << this.shift))
    );
    this.chunkCount = this.counts[0] * this.counts[1] * this.counts[2];
    if (this.width * this.height * this.depth > CELLS_MAX || this.chunkCount > CHUNKS_MAX) {
      throw new ValueError(`${path} may have ${CELLS_MAX} cells in ${CHUNKS_MAX} chunks at most`);
    }
    this.chunkCells = 1 << this.shift * size.length;
    this.#cellBytes = Math.max(1, Math.ceil(codec.width / 8));
    this.blank = new Uint8Array(this.chunkCells * this.#cellBytes);
    for (let at = 0; at < this.chunkCells; at++) {
      this.setCode(this.blank, at, this.codeOf(codec.initial));
    }
  }

  /** The chunk that has a cell, or -1 outside the grid. */
  chunkAt(x: number, y: number, z: number): number {
    if (!(x >= 0 && y >= 0 && z >= 0 && x < this.width && y < this.height && z < this.depth)) {
      return -1;
    }
    const { shift, counts } = this;
    return (x >> shift) + counts[0] * ((y >> shift) + counts[1] * (z >> shift));
  }

  /** A cell's place in its chunk. */
  placeOf(x: number, y: number, z: number): number {
    const { shift } = this, mask = (1 << shift) - 1;
    return x & mask | (y & mask) << shift | (z & mask) << 2 * shift;
  }

  /** The coordinates of the cell at a place in a chunk. */
  cellOf(chunk: number, place: number): Vec3 {
    const { shift, counts: [across, up] } = this, mask = (1 << shift) - 1;
    return {
      x: chunk % across << shift | place & mask,
      y: Math.floor(chunk / across) % up << shift | place >> shift & mask,
      z: Math.floor(chunk / across / up) << shift | place >> 2 * shift,
    };
  }

  /** The cells of a chunk that are inside the grid. */
  boxOf(chunk: number): GridBox {
    const { x, y, z } = this.cellOf(chunk, 0), side = 1 << this.shift;
    return {
      x,
      y,
      z,
      width: Math.min(side, this.width - x),
      height: Math.min(side, this.height - y),
      depth: Math.min(side, this.depth - z),
    };
  }

  code(chunk: Uint8Array, place: number): number {
    let code = 0;
    for (let byte = this.#cellBytes - 1; byte >= 0; byte--) {
      code = code * 256 + chunk[place * this.#cellBytes + byte];
    }
    return code;
  }

  setCode(chunk: Uint8Array, place: number, code: number): void {
    for (let byte = 0; byte < this.#cellBytes; byte++) {
      chunk[place * this.#cellBytes + byte] = code >>> 8 * byte;
    }
  }

  /** Throws a `ValueError` if it does not fit. */
  codeOf(value: unknown): number {
    return this.cell.toCode(this.cell.toCell(value, `a cell of ${this.name}`));
  }

  valueOfCode(code: number): unknown {
    return this.cell.toValue(this.cell.fromCode(code));
  }

  valueAt(chunks: Chunks, x: number, y: number, z = 0): unknown {
    const index = this.chunkAt(x, y, z), chunk = index < 0 ? undefined : chunks[index];
    return chunk && this.valueOfCode(this.code(chunk, this.placeOf(x, y, z)));
  }

  /** A grid to read, over whatever chunks `chunks` gives at the time. */
  readonly(chunks: () => Chunks): ReadonlyGrid {
    const { width, height, depth } = this;
    return {
      width,
      height,
      depth,
      get: (x: number, y: number, z?: number) => this.valueAt(chunks(), x, y, z),
    };
  }
}
