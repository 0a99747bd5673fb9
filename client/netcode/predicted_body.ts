import { blendCell, difference, slerp } from "../../wire/schema/blend.ts";
import type { Quat } from "../../wire/schema/fields.ts";
import { isRecord } from "../../wire/json.ts";
import { Row } from "../../wire/schema/row.ts";
import { type EntityObject, fill, type ReplicatedEntity } from "../mirror/replicated_entity.ts";

/** A correction shrinks to about a third in this time. */
const FADE_MS = 90;

/** A body's fields at one moment. */
export interface Pose {
  readonly cells: ArrayLike<number>;
  readonly boxes: readonly unknown[];
}

/** One of the player's own entities, run ahead of the server through the same rows as there. */
export class PredictedBody {
  readonly drawn: EntityObject;
  /** What the server has said of it; nothing, for a spawn that it has yet to confirm. */
  replica: ReplicatedEntity | undefined;
  /** The tick on which `move` spawned it, if it did. */
  spawnedAt = 0;
  /** Its pose one tick earlier, to draw from. */
  #before: Pose;
  #drawnTeleports = 0;
  /** By offset: what is still to fade of past corrections. */
  readonly #errors: number[];
  readonly #turns = new Map<number, { from: Quat; share: number }>();

  constructor(public row: Row) {
    this.drawn = { ...row.copy(row.kind.ownerColumns), ...row.kind.unsent } as EntityObject;
    this.#before = this.pose();
    this.#errors = Array.from(row.cells, () => 0);
  }

  pose(): Pose {
    return { cells: this.row.cells.slice(), boxes: [...this.row.boxes] };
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
  rewind(): void {
    this.#assume(this.replica!);
    this.beginTick();
  }

  /** Whether a predicted pose is the server's, field by field. */
  agrees({ cells, boxes }: Pose, tolerance: number): boolean {
    const replica = this.replica!;
    const teleports = replica.kind.width - 1;
    return cells[teleports] === replica.cells[teleports] &&
      replica.columns.every(({ scalar, offset }) => {
        if (!scalar) return near(boxes[offset], replica.boxes[offset], tolerance);
        const error = Math.abs(difference(scalar, cells[offset], replica.cells[offset]));
        return error <= (scalar.discrete ? 0 : tolerance);
      });
  }

  /** After a replay: keeps drawing where `old` was, and fades to the new pose. A teleport snaps. */
  fadeFrom(old: Pose): void {
    const { cells, kind, teleports } = this.row;
    if (old.cells[kind.width - 1] !== teleports) return this.#forgetErrors();
    for (const { scalar, offset, rotation, name } of kind.ownerColumns) {
      if (rotation) this.#turns.set(offset, { from: this.drawn[name] as Quat, share: 1 });
      else if (scalar && !scalar.discrete) {
        this.#errors[offset] += difference(scalar, cells[offset], old.cells[offset]);
      }
    }
  }

  /** Sets `drawn` to `fraction` of the way through the last tick, `elapsedMs` after the last draw. */
  draw(fraction: number, elapsedMs: number): void {
    const { cells, boxes, kind } = this.row;
    const left = Math.exp(-elapsedMs / FADE_MS);
    if (this.row.teleports !== this.#drawnTeleports) this.#forgetErrors();
    this.#drawnTeleports = this.row.teleports;
    if (this.row.teleports !== this.#before.cells[kind.width - 1]) fraction = 1;
    fill(this.drawn, kind.ownerColumns, cells, boxes);
    for (const { name, scalar, offset, rotation } of kind.ownerColumns) {
      if (scalar && !scalar.discrete) {
        const cell = blendCell(scalar, this.#before.cells[offset], cells[offset], fraction);
        this.drawn[name] = blendCell(scalar, cell, cell + (this.#errors[offset] *= left), 1);
      } else if (rotation) {
        const now = slerp(this.#before.boxes[offset] as Quat, boxes[offset] as Quat, fraction);
        const turn = this.#turns.get(offset);
        this.drawn[name] = turn ? slerp(now, turn.from, turn.share *= left) : now;
      }
    }
  }

  #forgetErrors(): void {
    this.#errors.fill(0);
    this.#turns.clear();
  }

  #assume({ cells, boxes }: Pose): void {
    this.row.cells.set(cells);
    boxes.forEach((box, offset) => this.row.boxes[offset] = box);
  }
}

export function near(a: unknown, b: unknown, tolerance: number): boolean {
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) <= tolerance;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => near(item, b[index], tolerance));
  }
  if (isRecord(a) && isRecord(b)) {
    return Object.keys(a).every((key) => near(a[key], b[key], tolerance));
  }
  return a === b;
}
