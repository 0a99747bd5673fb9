/**
 * An owner's unrounded fields, in the trailer of a compact snapshot. Prediction starts from these,
 * so they must be the server's very bits, yet a body on a straight line should not pay 24 bytes for
 * that. Each number is guessed as `last + (last - before)`, which is usually exact.
 *
 * ```text
 * entity: 0 if every field is as guessed; otherwise 1, then each field
 * number: 0 the guess | 10 the last value | 110 its code, where rounding loses nothing
 *         111 its XOR with the guess: 1 bit (the high word differs), 5 bits (the top word's length
 *             less one), the top word, then the low word if that was the high one
 * box:    0 unchanged | 1, then four f64 for a quaternion, or for anything else a patch (json_patch.ts); in revision 1, JSON text
 * ```
 *
 * @module
 */
import { type BitReader, type BitWriter, malformed } from "../bits.ts";
import type { Quat } from "../schema/fields.ts";
import { sameJson } from "../json.ts";
import type { Column, KindLayout } from "../schema/layout.ts";
import type { Row } from "../schema/row.ts";
import type { Scalar } from "../schema/scalar.ts";
import { readPatch, writePatch } from "./json_patch.ts";

const floats = new Float64Array(2);
const words = new Int32Array(floats.buffer);

/** What both sides remember of one owned entity, indexed by offset. */
abstract class OwnFields {
  /** The last cells, and after them the cells before those. */
  readonly cells: number[];
  readonly boxes: unknown[];
  protected readonly width: number;
  protected readonly columns: readonly Column[];
  readonly #reckon: boolean;

  /** `reckon` is false in a turn-based room, where the guess is just the last value. */
  constructor(kind: KindLayout, reckon: boolean, protected readonly revision: number) {
    this.#reckon = reckon;
    // Revision 1 knows only positions of three axes.
    const hasZ = revision === 1 && kind.axes === 2 && kind.exactColumns[0] === kind.columns[0];
    this.columns = hasZ
      ? kind.exactColumns.toSpliced(2, 0, { ...kind.columns[0], offset: 2 })
      : kind.exactColumns;
    this.width = kind.width;
    // Not a typed array, whose contents would be a second place in memory to wait for.
    this.cells = Array.from({ length: 2 * kind.width }, () => NaN).fill(0);
    this.boxes = [...kind.initialBoxes];
  }

  protected guess(offset: number): number {
    const last = this.cells[offset];
    return this.#reckon ? last + (last - this.cells[this.width + offset]) : last;
  }
}

export class OwnFieldsWriter extends OwnFields {
  /** Says whether anything was other than guessed. */
  write(out: BitWriter, row: Row): boolean {
    let surprising = false;
    for (const { scalar, offset } of this.columns) {
      surprising ||= scalar
        ? !Object.is(row.cells[row.base + offset], this.guess(offset))
        : !sameJson(this.boxes[offset], row.boxes[offset]);
    }
    out.flag(surprising);
    for (const column of this.columns) {
      const { scalar, offset } = column;
      if (scalar) {
        if (surprising) this.#writeCell(out, scalar, offset, row);
        this.cells[this.width + offset] = this.cells[offset];
        this.cells[offset] = row.cells[row.base + offset];
        continue;
      }
      if (surprising && out.flag(!sameJson(this.boxes[offset], row.boxes[offset]))) {
        this.#writeBox(out, column, row.boxes[offset]);
      }
      this.boxes[offset] = row.boxes[offset];
    }
    return surprising;
  }

  #writeCell(out: BitWriter, scalar: Scalar, offset: number, row: Row): void {
    const cell = floats[0] = row.cells[row.base + offset];
    floats[1] = this.guess(offset);
    const low = words[0] ^ words[2];
    const high = words[1] ^ words[3];
    if (!out.flag((low | high) !== 0)) return;
    if (!out.flag(!Object.is(cell, this.cells[offset]))) return;
    const code = scalar.toCode(cell);
    if (!out.flag(!Object.is(scalar.fromCode(code), cell))) return scalar.writeCode(out, code);
    const top = out.flag(high !== 0) ? high : low;
    out.bits(31 - Math.clz32(top), 5);
    out.bits(top, 32 - Math.clz32(top));
    if (high !== 0) out.bits(low, 32);
  }

  #writeBox(out: BitWriter, { rotation, offset }: Column, value: unknown): void {
    if (!rotation) {
      return this.revision === 1
        ? out.text(JSON.stringify(value))
        : writePatch(out, value, this.boxes[offset]);
    }
    const { x, y, z, w } = value as Quat;
    for (const part of [x, y, z, w]) out.float64(part);
  }
}

export class OwnFieldsReader extends OwnFields {
  /** `onField` is told of each field once its bits have been read. */
  read(from: BitReader, onField?: (column: Column) => void): void {
    const surprising = from.flag();
    for (const column of this.columns) {
      const { scalar, offset } = column;
      if (scalar) {
        const cell = surprising ? this.#readCell(from, scalar, offset) : this.guess(offset);
        if (!Number.isFinite(cell)) throw malformed("a number that is not finite");
        this.cells[this.width + offset] = this.cells[offset];
        this.cells[offset] = cell;
      } else if (surprising && from.flag()) this.boxes[offset] = this.#readBox(from, column);
      onField?.(column);
    }
  }

  #readCell(from: BitReader, scalar: Scalar, offset: number): number {
    if (!from.flag()) return this.guess(offset);
    if (!from.flag()) return this.cells[offset];
    if (!from.flag()) return scalar.fromCode(scalar.readCode(from));
    floats[0] = this.guess(offset);
    const hasHigh = from.flag();
    words[hasHigh ? 1 : 0] ^= from.bits(from.bits(5) + 1);
    if (hasHigh) words[0] ^= from.bits(32);
    return floats[0];
  }

  #readBox(from: BitReader, { rotation, codec, path, offset }: Column): unknown {
    const isText = !rotation && this.revision === 1;
    const value = rotation
      ? { x: from.float64(), y: from.float64(), z: from.float64(), w: from.float64() }
      : isText
      ? from.text()
      : readPatch(from, this.boxes[offset]);
    try {
      return codec.accept(isText ? JSON.parse(value as string) : value, path);
    } catch {
      throw malformed(`a value that does not fit ${path}`);
    }
  }
}
