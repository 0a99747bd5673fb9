import type { Column, KindLayout } from "../../wire/schema/layout.ts";

/** An entity as the program reads it. */
export type EntityObject =
  & { id: number; kind: string; owner: number | null }
  & Record<string, unknown>;

const NO_BOXES: unknown[] = [];

/** Copies fields out of cells and boxes. */
export function fill(
  entity: EntityObject,
  columns: readonly Column[],
  cells: ArrayLike<number>,
  boxes: readonly unknown[],
): void {
  for (const { name, scalar, offset } of columns) {
    entity[name] = scalar ? scalar.toValue(cells[offset]) : boxes[offset];
  }
}

/**
 * An entity that the server has told of. Readers write `cells` and `boxes` as they parse; the
 * program sees none of it until a whole message has been read and {@link publish} is called.
 */
export class ReplicatedEntity {
  readonly entity: EntityObject;
  /** The fields that this viewer gets. */
  readonly columns: readonly Column[];
  /** By offset. The last counts teleports, as in a server's row. */
  readonly cells: number[];
  readonly boxes: unknown[];
  /** Whether a field besides the position has changed since it was last published. */
  dirty = true;

  constructor(
    readonly kind: KindLayout,
    readonly id: number,
    owner: number | null,
    readonly own: boolean,
  ) {
    this.entity = { id, kind: kind.name, owner, ...kind.unsent };
    this.columns = own ? kind.ownerColumns : kind.sharedColumns;
    this.cells = Array.from(kind.initialCells);
    this.boxes = kind.initialBoxes.length > 0 ? [...kind.initialBoxes] : NO_BOXES;
  }

  noteTeleport(): void {
    this.cells[this.kind.width - 1]++;
  }

  publish(): void {
    const { entity, cells } = this;
    if (this.dirty) fill(entity, this.columns, cells, this.boxes);
    else if (this.kind.placed) {
      entity.x = cells[0];
      entity.y = cells[1];
      if (this.kind.axes === 3) entity.z = cells[2];
    }
    this.dirty = false;
  }
}
