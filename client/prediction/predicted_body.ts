import { blendCell, blendValue, difference, slerp, turned } from "../../wire/schema/blend.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { Quat } from "../../wire/schema/fields.ts";
import type { Column } from "../../wire/schema/layout.ts";
import { Row } from "../../wire/schema/row.ts";
import type { EntityObject, ReplicatedEntity } from "../mirror/replicated_entity.ts";
import type { Correction } from "../session_types.ts";

/** A correction shrinks to about a third in this time. */
const FADE_MS = 90;
const NO_TURN: Quat = { x: 0, y: 0, z: 0, w: 1 };

/** A body's fields at one moment. */
export interface Pose {
  readonly cells: ArrayLike<number>;
  readonly boxes: readonly unknown[];
  readonly removed?: boolean;
}

/** An entity that is run ahead of the server, through the same rows as there. */
export class PredictedBody {
  readonly drawn: EntityObject;
  /** What the server has said of it; nothing, for a spawn that it has yet to confirm. */
  replica: ReplicatedEntity | undefined;
  /** The tick on which it was spawned, if that was predicted. */
  spawnedAt = 0;
  /** Unless it is {@link whole}: the fields that predicted code has written to. The rest are interpolated. */
  readonly #written: Column[] = [];
  /** Its pose one tick earlier, to draw from. */
  #before: Pose;
  #drawnTeleports = 0;
  /** By field: what is still to fade of past corrections. */
  readonly #errors = new Map<Column, number | Quat>();

  /** `whole` says whether all of it is predicted. */
  constructor(public row: Row, readonly whole: boolean) {
    this.drawn = { ...row.copy([]), ...row.kind.unsent } as EntityObject;
    this.#before = this.pose();
  }

  /** The fields that are predicted. */
  get columns(): readonly Column[] {
    return !this.replica
      ? this.row.kind.ownerColumns
      : this.whole
      ? this.replica.columns
      : this.#written;
  }

  pose(): Pose {
    const { cells, boxes, removed } = this.row;
    return { cells: cells.slice(), boxes: [...boxes], removed };
  }

  /** Notes the present pose as the one that the next tick moves on from. */
  beginTick(): void {
    this.#before = this.pose();
  }

  /** Becomes the entity that the server has created. Its fields stay as predicted. */
  confirm(replica: ReplicatedEntity): void {
    const pose = this.pose();
    this.replica = replica;
    this.row = new Row(replica.kind, replica.id, this.row.owner);
    this.#assume(pose);
    this.drawn.id = replica.id;
  }

  /** Goes back to the server's state. */
  rewind(truth: Pose): void {
    this.#assume(truth);
    this.beginTick();
  }

  /** For a body that is not whole: takes the server's values for what is not predicted, or else notes what has been written to. */
  follow(takes: boolean): void {
    const { row, replica } = this;
    for (const column of replica!.columns) {
      const value = valueIn(replica!, column);
      if (this.#written.includes(column) || row.read(column) === value) continue;
      if (!takes) this.#written.push(column);
      else if (column.scalar) row.cells[column.offset] = replica!.cells[column.offset];
      else row.boxes[column.offset] = value;
    }
  }

  /** How a predicted pose differs from the server's, beyond `tolerance`. */
  compare(pose: Pose, truth: Pose, tolerance: number): Correction[] {
    const { id, kind } = this.row, last = kind.width - 1;
    const wrong = (
      field: string,
      predicted: unknown,
      actual: unknown,
      error = Infinity,
    ): Correction => ({ id, kind: kind.name, field, predicted, actual, error });
    if (pose.removed) return [wrong("exists", false, true)];
    const corrections = this.columns.flatMap((column) => {
      const { name, scalar } = column,
        [predicted, actual] = [valueIn(pose, column), valueIn(truth, column)];
      const error = scalar && !scalar.choices
        ? Math.abs(difference(scalar, predicted as number, actual as number))
        : column.rotation
        ? angleBetween(predicted as Quat, actual as Quat)
        : errorBetween(predicted, actual);
      // A field that the server sends rounded may be a step off for that reason alone.
      const slack = this.whole || kind.exactColumns.includes(column)
        ? 0
        : 1 / (scalar?.scale ?? 500);
      return error > (scalar?.discrete ? 0 : tolerance + slack)
        ? wrong(name, predicted, actual, error)
        : [];
    });
    if (this.whole && pose.cells[last] !== truth.cells[last]) {
      corrections.push(wrong("teleported", pose.cells[last], truth.cells[last]));
    }
    return corrections;
  }

  /** Its predicted fields, `fraction` of the way through the last tick. */
  valuesAt(fraction: number): Map<Column, unknown> {
    const { row } = this;
    if (row.teleports !== this.#before.cells[row.kind.width - 1]) fraction = 1;
    return new Map(this.columns.map((column) => {
      const value = row.read(column), glides = column.rotation || column.scalar?.discrete === false;
      return [
        column,
        glides ? blendValue(column, valueIn(this.#before, column), value, fraction) : value,
      ];
    }));
  }

  /** After a replay: keeps drawing the `old` values, and fades to the new ones. Gives how far its position shifted. */
  fadeFrom(old: Map<Column, unknown>, fraction: number): number {
    let squared = 0;
    for (const [column, value] of this.valuesAt(fraction)) {
      const { scalar, rotation } = column,
        was = old.get(column) ?? value,
        error = this.#errors.get(column);
      if (rotation) {
        const { x, y, z, w } = value as Quat;
        this.#errors.set(
          column,
          turned(turned({ x: -x, y: -y, z: -z, w }, was as Quat), error as Quat ?? NO_TURN),
        );
      } else if (scalar?.discrete === false) {
        const shift = difference(scalar, value as number, was as number);
        this.#errors.set(column, (error as number ?? 0) + shift);
        if (scalar.spec.type === "position") squared += shift * shift;
      }
    }
    return Math.sqrt(squared);
  }

  /** Sets `drawn`'s fields to `fraction` of the way through the last tick, `elapsedMs` after the last draw. A teleport snaps. */
  draw(drawn: EntityObject, fraction: number, elapsedMs: number): void {
    const left = Math.exp(-elapsedMs / FADE_MS);
    if (this.row.teleports !== this.#drawnTeleports) this.#errors.clear();
    this.#drawnTeleports = this.row.teleports;
    for (const [column, value] of this.valuesAt(fraction)) {
      const { name, scalar } = column;
      let error = this.#errors.get(column);
      drawn[name] = value;
      if (error === undefined) continue;
      this.#errors.set(
        column,
        error = scalar ? error as number * left : slerp(NO_TURN, error as Quat, left),
      );
      drawn[name] = scalar
        ? blendCell(scalar, value as number, value as number + (error as number), 1)
        : turned(value as Quat, error as Quat);
    }
  }

  #assume({ cells, boxes, removed = false }: Pose): void {
    this.row.cells.set(cells);
    this.row.removed = removed;
    boxes.forEach((box, offset) => this.row.boxes[offset] = box);
  }
}

function valueIn({ cells, boxes }: Pose, { scalar, offset }: Column): unknown {
  return scalar ? scalar.toValue(cells[offset]) : boxes[offset];
}

/** In radians. */
function angleBetween(a: Quat, { x, y, z, w }: Quat): number {
  const turn = turned({ x: -x, y: -y, z: -z, w }, a);
  return 2 * Math.atan2(Math.hypot(turn.x, turn.y, turn.z), Math.abs(turn.w));
}

/** The largest difference between the numbers in two values, or `Infinity` if they differ otherwise. */
export function errorBetween(a: unknown, b: unknown): number {
  if (a === b) return 0;
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b);
  if (
    !a || !b || typeof a !== "object" || typeof b !== "object" ||
    Object.keys(a).length !== Object.keys(b).length
  ) return Infinity;
  return Object.entries(a).reduce(
    (most, [key, it]) => Math.max(most, errorBetween(it, (b as Data)[key])),
    0,
  );
}
