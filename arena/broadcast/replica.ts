import { bitLength, BitWriter } from "../../wire/bits.ts";
import { sameJson } from "../../wire/json.ts";
import type { Column, KindLayout } from "../../wire/layout.ts";
import {
  createMotion,
  GRAINS,
  type Motion,
  Move,
  placeMotion,
  trackMotion,
  writeMotion,
  writeMove,
} from "../../wire/motion.ts";
import type { OwnFields } from "../../wire/own_fields.ts";
import type { Row } from "../../wire/row.ts";

/**
 * Every entity's bits for the broadcast being made, which viewers' messages are spliced from. A
 * broadcast is one synchronous call, so all rooms share it and an idle room holds no buffer.
 */
export const pool: BitWriter = new BitWriter();

const NONE: never[] = [];
/** The codes that the entity being encoded had before, by slot. */
const codesBefore: number[] = [];

/** One entity as its viewers last heard of it, and what this broadcast has to tell them. */
export class Replica {
  // What every broadcast reads comes first, so that it shares a cache line or two.
  row: Row;
  readonly kind: KindLayout;
  /** Where this broadcast's update is in the pool. An entity that did as expected has none. */
  updateAt = 0;
  updateBits = 0;
  /** Scratch for `Audience`. */
  mark = 0;
  /** The last broadcast in which the entity existed. */
  aliveAt = 0;
  teleported = false;
  #teleports: number;
  #entryBits = 0;
  readonly #motion: Motion;
  /** By index in `ownerColumns`. */
  readonly #changed: boolean[];
  readonly id: number;
  /** Whether a field besides the position changed; {@link changed} says which. */
  dirty = false;
  /** What its owner's connection was last told exactly. */
  own: OwnFields | undefined = undefined;
  #entryAt = 0;
  /** By slot: each cell as last seen, then each as last sent. */
  readonly #cells: number[];
  readonly #codes: number[];
  readonly #boxes: unknown[];

  constructor(row: Row) {
    const { kind, cells, base } = this.row = row;
    const hasFields = kind.ownerColumns.length > (kind.placed ? 3 : 0);
    this.id = row.id;
    this.kind = kind;
    this.#teleports = row.teleports;
    this.#motion = kind.placed ? createMotion() : NONE;
    this.#cells = hasFields ? Array.from(cells.subarray(base, base + kind.width)) : NONE;
    this.#codes = hasFields ? [...this.#cells] : NONE;
    this.#boxes = row.boxes.length > 0 ? [...row.boxes] : NONE;
    this.#changed = hasFields ? kind.ownerColumns.map(() => false) : NONE;
    for (const { scalar, slot } of kind.ownerColumns.slice(kind.placed ? 3 : 0)) {
      if (scalar) this.#codes[slot] = scalar.toCode(this.#cells[slot]);
    }
    if (!kind.placed) return;
    trackMotion(this.#motion, cells, base, GRAINS / kind.precision);
    placeMotion(this.#motion);
  }

  /** The fields besides the position that changed in this broadcast, secrets aside. */
  get changed(): Column[] {
    return this.dirty ? this.kind.ownerColumns.filter((_, index) => this.#changed[index]) : NONE;
  }

  /**
   * Compares the entity with what was last sent, and writes any update to the pool:
   *
   * ```text
   * if it has a position: a move (see motion.ts), then a flag if it has other public fields too
   * if it has no position, or that flag is set: for each public field, a flag and then its change
   * ```
   *
   * A turn-based room cannot reckon, because it does not send every viewer every broadcast.
   */
  update(reckon: boolean): void {
    const { kind, row } = this;
    let move = Move.None;
    if (kind.placed) {
      move = trackMotion(this.#motion, row.cells, row.base, GRAINS / kind.precision);
      if (!reckon && move !== Move.None) move = Move.Place;
      this.teleported = row.teleports !== this.#teleports;
      if (this.teleported) {
        this.#teleports = row.teleports;
        move = Move.Jump;
      }
    }
    const fieldsChanged = this.#changed.length > 0 && this.#compareFields();
    this.updateBits = this.#entryBits = 0;
    if (move === Move.None && !fieldsChanged) return;

    this.updateAt = pool.length;
    if (kind.placed) writeMove(pool, this.#motion, move);
    if (kind.placed && kind.publicColumns.length > 0) pool.flag(fieldsChanged);
    if (fieldsChanged) this.#writeChanges();
    this.updateBits = pool.length - this.updateAt;
  }

  /**
   * Writes the whole entity, for a viewer to whom it is new:
   *
   * ```text
   * unsigned id, its kind's number, gamma (owner + 1), its motion if any, each public field
   * ```
   */
  writeEntry(out: BitWriter, kindCount: number): void {
    if (this.#entryBits === 0) {
      this.#entryAt = pool.length;
      pool.unsigned(this.id);
      pool.bits(this.kind.index, bitLength(kindCount - 1));
      pool.gamma((this.row.owner ?? -1) + 1);
      if (this.kind.placed) writeMotion(pool, this.#motion);
      for (const { scalar, slot, codec } of this.kind.publicColumns) {
        if (scalar) scalar.writeCode(pool, this.#codes[slot]);
        else codec.write(pool, this.#boxes[slot]);
      }
      this.#entryBits = pool.length - this.#entryAt;
    }
    out.splice(pool, this.#entryAt, this.#entryBits);
  }

  /** Notes what changed enough to show on the wire. Says whether any of that is public. */
  #compareFields(): boolean {
    const { cells, base, boxes } = this.row;
    const columns = this.kind.ownerColumns;
    let anyPublic = false;
    this.dirty = false;
    for (let index = this.kind.placed ? 3 : 0; index < columns.length; index++) {
      const { scalar, slot, codec, visibility } = columns[index];
      let changed = false;
      if (scalar && cells[base + slot] !== this.#cells[slot]) {
        codesBefore[slot] = this.#codes[slot];
        this.#codes[slot] = scalar.toCode(this.#cells[slot] = cells[base + slot]);
        changed = this.#codes[slot] !== codesBefore[slot];
      } else if (!scalar && boxes[slot] !== this.#boxes[slot]) {
        changed = !sameJson(codec.round(this.#boxes[slot]), codec.round(boxes[slot]));
        this.#boxes[slot] = boxes[slot];
      }
      this.#changed[index] = changed;
      this.dirty ||= changed;
      anyPublic ||= changed && visibility === "public";
    }
    return anyPublic;
  }

  #writeChanges(): void {
    const columns = this.kind.ownerColumns;
    for (let index = this.kind.placed ? 3 : 0; index < columns.length; index++) {
      const { scalar, slot, codec, visibility } = columns[index];
      if (visibility !== "public" || !pool.flag(this.#changed[index])) continue;
      if (scalar) scalar.writeChange(pool, this.#codes[slot], codesBefore[slot]);
      else codec.write(pool, this.#boxes[slot]);
    }
  }
}
