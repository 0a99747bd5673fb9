import { type Data, refuseUnknownKeys } from "./codec.ts";
import type { Column, KindLayout } from "./layout.ts";

/** Told the first time that a row moves after it was put in a spatial index. */
export interface MoveWatcher {
  moved(row: Row): void;
}

const NO_BOXES: unknown[] = [];

/**
 * Where one entity's fields are. Numbers lie in `cells` from `base` on, usually in an array that
 * the whole kind shares; strings, lists and the like are frozen values in `boxes`.
 *
 * Tickwire's own loops work on rows, which have one shape whatever their kind. Game code gets the
 * {@link handle}, which has a property for each field.
 */
export class Row {
  readonly handle: object;
  readonly boxes: unknown[];
  removed = false;
  watcher: MoveWatcher | undefined = undefined;
  /** Belongs to whoever broadcasts this row, to spare it a lookup by id on every tick. */
  replica: unknown = undefined;

  /** Makes a row that holds its kind's defaults. */
  constructor(
    readonly kind: KindLayout,
    readonly id: number,
    readonly owner: number | null,
    public cells: Float64Array = new Float64Array(kind.width),
    public base: number = 0,
  ) {
    cells.set(kind.initialCells, base);
    this.boxes = kind.initialBoxes.length === 0 ? NO_BOXES : [...kind.initialBoxes];
    this.handle = Handle.of(this);
  }

  /** How many times the entity has jumped rather than moved. */
  get teleports(): number {
    return this.cells[this.base + this.kind.width - 1];
  }

  set teleports(count: number) {
    this.cells[this.base + this.kind.width - 1] = count;
  }

  read({ scalar, slot }: Column): unknown {
    return scalar ? scalar.toValue(this.cells[this.base + slot]) : this.boxes[slot];
  }

  write({ scalar, slot, codec, path }: Column, value: unknown): void {
    if (scalar) this.cells[this.base + slot] = scalar.toCell(value, path);
    else this.boxes[slot] = codec.accept(value, path);
  }

  /** Sets the given fields, and refuses any that the kind does not have. */
  assign(fields: Data): void {
    refuseUnknownKeys(fields, this.kind.names, this.kind.name);
    for (const column of this.kind.columns) {
      if (fields[column.name] !== undefined) this.write(column, fields[column.name]);
    }
  }

  /** A plain object with the entity's identity and the given fields. */
  copy(columns: readonly Column[]): Record<string, unknown> {
    const entity: Record<string, unknown> = {
      id: this.id,
      kind: this.kind.name,
      owner: this.owner,
    };
    for (const column of columns) entity[column.name] = this.read(column);
    return entity;
  }

  /** Moves the row to cells of its own, so that its handle cannot reach the slot's next tenant. */
  detach(): void {
    this.cells = this.cells.slice(this.base, this.base + this.kind.width);
    this.base = 0;
    this.removed = true;
    this.watcher = undefined;
  }
}

/** An entity as game code sees it. Each kind has one subclass, shared by all rooms. */
export class Handle {
  static readonly #classes = new WeakMap<KindLayout, typeof Handle>();
  readonly #row: Row;

  constructor(row: Row) {
    this.#row = row;
    // Anything else assigned to a handle would be missing from checkpoints.
    Object.preventExtensions(this);
  }

  get id(): number {
    return this.#row.id;
  }

  get kind(): string {
    return this.#row.kind.name;
  }

  get owner(): number | null {
    return this.#row.owner;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return this.#row.copy(this.#row.kind.columns);
  }

  /** The row behind a handle, or `undefined` for anything else. */
  static rowOf(value: unknown): Row | undefined {
    return typeof value === "object" && value !== null && #row in value ? value.#row : undefined;
  }

  static of(row: Row): Handle {
    let Class = Handle.#classes.get(row.kind);
    if (!Class) {
      Class = class Entity extends Handle {};
      for (const column of row.kind.columns) {
        Object.defineProperty(Class.prototype, column.name, Handle.#accessors(column));
      }
      Handle.#classes.set(row.kind, Class);
    }
    return new Class(row);
  }

  /**
   * Numbers are most of what a tick reads and writes. Their accessors are short enough to be
   * inlined into a game's loop, which is what keeps each value from being boxed on the heap.
   */
  static #accessors(column: Column): PropertyDescriptor & ThisType<Handle> {
    const { slot, scalar } = column;
    function get(this: Handle): unknown {
      return this.#row.read(column);
    }
    function set(this: Handle, value: unknown): void {
      this.#row.write(column, value);
    }
    function getNumber(this: Handle): number {
      const row = this.#row;
      return row.cells[row.base + slot];
    }
    function setPosition(this: Handle, value: number): void {
      const row = this.#row;
      if (Number.isFinite(value)) row.cells[row.base + slot] = value;
      else row.write(column, value);
      if (row.watcher !== undefined) row.watcher.moved(row);
    }
    function setUnbounded(this: Handle, value: number): void {
      const row = this.#row;
      if (Number.isFinite(value)) row.cells[row.base + slot] = value;
      else row.write(column, value);
    }
    if (!scalar || scalar.choices) return { get, set };
    if (scalar.spec.type === "position") return { get: getNumber, set: setPosition };
    return { get: getNumber, set: scalar.max === Number.MAX_VALUE ? setUnbounded : set };
  }
}
