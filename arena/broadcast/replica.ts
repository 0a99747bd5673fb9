import type { BitWriter } from "../../wire/bits.ts";
import { sameJson } from "../../wire/json.ts";
import type { Column, KindLayout } from "../../wire/layout.ts";
import type { OwnFields } from "../../wire/own_fields.ts";
import type { Row } from "../../wire/row.ts";

const NONE: never[] = [];
/** The codes that the entity being encoded had before, by slot. */
const codesBefore: number[] = [];

/** Whether anyone is sent a field of this kind besides its position. */
export function hasFields(kind: KindLayout): boolean {
  return kind.ownerColumns.length > (kind.placed ? 3 : 0);
}

/** One entity as its viewers last heard of it, less its position, which `Replicas` has. */
export class Replica {
  row: Row;
  readonly kind: KindLayout;
  readonly id: number;
  /** Whether a field besides the position changed; {@link changed} says which. */
  dirty = false;
  /** What its owner's connection was last told exactly. */
  own: OwnFields | undefined = undefined;
  /** The last broadcast in which it was teleported. */
  teleportedAt = 0;
  /** The last broadcast that counted the room's entities and found this one. */
  foundAt = 0;
  /** The last broadcast that wrote the whole entity to the pool, and where it did. */
  enteredAt = 0;
  entryAt = 0;
  entryBits = 0;
  /** By index in `ownerColumns`. */
  readonly #changed: boolean[];
  /** By slot: each cell as last seen, then each as last sent. */
  readonly #cells: number[];
  readonly #codes: number[];
  readonly #boxes: unknown[];

  /** `index` is its place in the arrays of `Replicas`. */
  constructor(row: Row, readonly index: number) {
    const { kind, cells, base } = this.row = row;
    const any = hasFields(kind);
    this.id = row.id;
    this.kind = kind;
    this.#cells = any ? Array.from(cells.subarray(base, base + kind.width)) : NONE;
    this.#codes = any ? [...this.#cells] : NONE;
    this.#boxes = row.boxes.length > 0 ? [...row.boxes] : NONE;
    this.#changed = any ? kind.ownerColumns.map(() => false) : NONE;
    for (const { scalar, slot } of kind.ownerColumns.slice(kind.placed ? 3 : 0)) {
      if (scalar) this.#codes[slot] = scalar.toCode(this.#cells[slot]);
    }
  }

  /** The fields besides the position that changed in this broadcast, secrets aside. */
  get changed(): Column[] {
    return this.dirty ? this.kind.ownerColumns.filter((_, index) => this.#changed[index]) : NONE;
  }

  /** Notes what changed enough to show on the wire. Says whether any of that is public. */
  compareFields(): boolean {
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

  /** Straight after {@link compareFields}: for each public field, a flag and then its change. */
  writeChanges(out: BitWriter): void {
    const columns = this.kind.ownerColumns;
    for (let index = this.kind.placed ? 3 : 0; index < columns.length; index++) {
      const { scalar, slot, codec, visibility } = columns[index];
      if (visibility !== "public" || !out.flag(this.#changed[index])) continue;
      if (scalar) scalar.writeChange(out, this.#codes[slot], codesBefore[slot]);
      else codec.write(out, this.#boxes[slot]);
    }
  }

  /** Writes each public field whole. */
  writeFields(out: BitWriter): void {
    for (const { scalar, slot, codec } of this.kind.publicColumns) {
      if (scalar) scalar.writeCode(out, this.#codes[slot]);
      else codec.write(out, this.#boxes[slot]);
    }
  }
}
