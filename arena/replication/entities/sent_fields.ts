import type { BitWriter } from "../../../wire/bits.ts";
import { roundsAlike, writeEdit } from "../../../wire/encoding/field_edits.ts";
import type { Column, KindLayout } from "../../../wire/schema/layout.ts";
import type { Row } from "../../../wire/schema/row.ts";
import type { KindEncoding } from "../../../wire/encoding/motion.ts";

/** What is kept of each field: its cell as last seen, its code as last sent, and when that changed. */
const SEEN = 0, CODE = 1, CHANGED_AT = 2, PER_FIELD = 3;

const NONE: readonly Column[] = [];
/** By field, the codes and boxes that the entity being encoded had before. */
const codesBefore: number[] = [];
const boxesBefore: unknown[] = [];

/**
 * The fields of one kind's entities, besides positions and secrets, as viewers last heard of them.
 * Each entity has a **place** in its arrays. Broadcasts are told apart by their `serial`.
 */
export class SentFields {
  readonly columns: readonly Column[];
  readonly #numbers: number[] = [];
  readonly #boxes: unknown[] = [];
  readonly #boxCount: number;
  readonly #freePlaces: number[] = [];
  #places = 0;

  /** Plain viewers are served with revision 1, so that one follows an owner's fields too. */
  constructor(kind: KindLayout, encoding: KindEncoding, private readonly revision: number) {
    this.columns = revision === 1 ? kind.ownerColumns.slice(kind.axes) : encoding.columns;
    this.#boxCount = this.columns.every((it) => it.scalar) ? 0 : kind.initialBoxes.length;
  }

  /** Takes a new entity's fields as sent, and gives its place. */
  add({ cells, base, boxes }: Row): number {
    const place = this.#freePlaces.pop() ?? this.#places++;
    this.columns.forEach(({ scalar, offset }, field) => {
      const at = this.#at(place, field);
      this.#numbers[at + SEEN] = scalar ? cells[base + offset] : 0;
      this.#numbers[at + CODE] = scalar ? scalar.toCode(cells[base + offset]) : 0;
      this.#numbers[at + CHANGED_AT] = 0;
    });
    for (let offset = 0; offset < this.#boxCount; offset++) {
      this.#boxes[place * this.#boxCount + offset] = boxes[offset];
    }
    return place;
  }

  remove(place: number): void {
    this.#boxes.fill(undefined, place * this.#boxCount, (place + 1) * this.#boxCount);
    this.#freePlaces.push(place);
  }

  /**
   * Notes what changed enough to show on the wire, and says whether any of that is public. `cells`
   * and `base` are the row's, which is fetched only for a field that is not a number.
   */
  compare(place: number, serial: number, row: Row, cells: Float64Array, base: number): boolean {
    const { columns } = this;
    const numbers = this.#numbers;
    let anyPublic = false;
    for (let field = 0, at = this.#at(place, 0); field < columns.length; field++, at += PER_FIELD) {
      const { scalar, offset, codec, visibility } = columns[field];
      if (scalar) {
        const cell = cells[base + offset];
        if (cell === numbers[at + SEEN]) continue;
        const code = scalar.toCode(numbers[at + SEEN] = cell);
        if (code === numbers[at + CODE]) continue;
        codesBefore[field] = numbers[at + CODE];
        numbers[at + CODE] = code;
      } else {
        const before = this.#boxes[place * this.#boxCount + offset], box = row.boxes[offset];
        if (box === before) continue;
        this.#boxes[place * this.#boxCount + offset] = box;
        if (roundsAlike(codec, before, box)) continue;
        boxesBefore[field] = before;
      }
      numbers[at + CHANGED_AT] = serial;
      anyPublic ||= visibility === "public";
    }
    return anyPublic;
  }

  /** The fields that changed in this broadcast. */
  changed(place: number, serial: number): readonly Column[] {
    let changed: Column[] | undefined;
    for (let field = 0; field < this.columns.length; field++) {
      if (this.#hasChanged(place, serial, field)) (changed ??= []).push(this.columns[field]);
    }
    return changed ?? NONE;
  }

  /** Straight after {@link compare}: for each public field, a flag and then its change. */
  writeChanges(out: BitWriter, place: number, serial: number): void {
    for (let field = 0; field < this.columns.length; field++) {
      const { scalar, offset, codec, visibility } = this.columns[field];
      if (visibility !== "public" || !out.flag(this.#hasChanged(place, serial, field))) continue;
      if (scalar) scalar.writeChange(out, this.#code(place, field), codesBefore[field]);
      else if (this.revision === 1) codec.write(out, this.#boxes[place * this.#boxCount + offset]);
      else writeEdit(out, codec, this.#boxes[place * this.#boxCount + offset], boxesBefore[field]);
    }
  }

  /** Writes each public field whole. */
  write(out: BitWriter, place: number): void {
    this.columns.forEach(({ scalar, offset, codec, visibility }, field) => {
      if (visibility !== "public") return;
      if (scalar) scalar.writeCode(out, this.#code(place, field));
      else codec.write(out, this.#boxes[place * this.#boxCount + offset]);
    });
  }

  #hasChanged(place: number, serial: number, field: number): boolean {
    return this.#numbers[this.#at(place, field) + CHANGED_AT] === serial;
  }

  #code(place: number, field: number): number {
    return this.#numbers[this.#at(place, field) + CODE];
  }

  #at(place: number, field: number): number {
    return (place * this.columns.length + field) * PER_FIELD;
  }
}
