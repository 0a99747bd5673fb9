import { show, ValueError } from "../errors.ts";
import { type Data, refuseUnknownKeys } from "./codec.ts";
import type { Column, KindLayout } from "./layout.ts";

/** Told the first time that a row moves after it was put in a spatial index. */
export interface MoveWatcher {
  moved(row: Row): void;
}

type Property = readonly [name: string, descriptor: PropertyDescriptor];

const IDENTITY = ["id", "kind", "owner"];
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
  /** Where its watcher has it. */
  watchedAt = 0;
  /** A small number that no other living row of its room has, for tables to be indexed by. */
  slot = 0;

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

  read({ scalar, offset }: Column): unknown {
    return scalar ? scalar.toValue(this.cells[this.base + offset]) : this.boxes[offset];
  }

  write({ scalar, offset, codec, path }: Column, value: unknown): void {
    if (scalar) this.cells[this.base + offset] = scalar.toCell(value, path);
    else this.boxes[offset] = codec.accept(value, path);
  }

  /** Sets the given fields, and refuses any that the kind lacks. A spread entity's identity is let by. */
  assign(fields: Data): void {
    refuseUnknownKeys(fields, this.kind.names, this.kind.name, IDENTITY);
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

  /** Moves the row to cells of its own, so that its handle cannot reach the next row to use them. */
  detach(): void {
    this.cells = this.cells.slice(this.base, this.base + this.kind.width);
    this.base = 0;
    this.removed = true;
  }
}

/** Moves an entity so that clients snap to the new place. Rules and `move` share this. */
export function teleport(
  entity: object,
  { x, y, z }: { x?: number; y?: number; z?: number },
): void {
  const row = Handle.rowOf(entity);
  if (!row?.kind.placed) {
    throw new ValueError(`Cannot teleport ${show(entity)}: it is not a world's positioned entity`);
  }
  row.assign(row.kind.axes === 2 ? { x, y } : { x, y, z });
  row.teleports++;
  row.watcher?.moved(row);
}

/**
 * An entity as game code sees it. Its fields are accessors of its own, not of a prototype, so that
 * spreading it or comparing it in a test gives what its type promises. All handles of a kind share
 * the same functions, and so one hidden class.
 */
export class Handle {
  static readonly #kinds = new WeakMap<
    KindLayout,
    { Class: typeof Handle; properties: Property[] }
  >();
  static readonly #identity: Record<string, PropertyDescriptor & ThisType<Handle>> = {
    id: {
      get() {
        return this.#row.id;
      },
    },
    kind: {
      get() {
        return this.#row.kind.name;
      },
    },
    owner: {
      get() {
        return this.#row.owner;
      },
    },
  };
  readonly #row: Row;

  constructor(row: Row, properties: readonly Property[]) {
    this.#row = row;
    for (const [name, property] of properties) Object.defineProperty(this, name, property);
    // Anything else assigned to a handle would be missing from checkpoints.
    Object.preventExtensions(this);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return { ...this };
  }

  /** The row behind a handle, or `undefined` for anything else. */
  static rowOf(value: unknown): Row | undefined {
    return typeof value === "object" && value !== null && #row in value ? value.#row : undefined;
  }

  static of(row: Row): Handle {
    const { kind } = row;
    if (!Handle.#kinds.has(kind)) {
      const fields = kind.columns.map((it) => [it.name, Handle.#accessors(it)] as const);
      const properties = [...Object.entries(Handle.#identity), ...fields]
        .map(([name, it]): Property => [name, { ...it, enumerable: true }]);
      // Kinds that shared a class and a field's name would push each other into dictionary mode.
      Handle.#kinds.set(kind, { Class: class Entity extends Handle {}, properties });
    }
    const { Class, properties } = Handle.#kinds.get(kind)!;
    return new Class(row, properties);
  }

  /**
   * Numbers are most of what a tick reads and writes. Their accessors are short enough to be
   * inlined into a game's loop, which is what keeps each value from being boxed on the heap.
   */
  static #accessors(column: Column): PropertyDescriptor & ThisType<Handle> {
    const { offset, scalar } = column;
    function get(this: Handle): unknown {
      return this.#row.read(column);
    }
    function set(this: Handle, value: unknown): void {
      this.#row.write(column, value);
    }
    function getNumber(this: Handle): number {
      const row = this.#row;
      return row.cells[row.base + offset];
    }
    function setPosition(this: Handle, value: number): void {
      const row = this.#row;
      if (Number.isFinite(value)) row.cells[row.base + offset] = value;
      else row.write(column, value);
      if (row.watcher !== undefined) row.watcher.moved(row);
    }
    function setUnbounded(this: Handle, value: number): void {
      const row = this.#row;
      if (Number.isFinite(value)) row.cells[row.base + offset] = value;
      else row.write(column, value);
    }
    if (!scalar || scalar.choices) return { get, set };
    if (scalar.spec.type === "position") return { get: getNumber, set: setPosition };
    return { get: getNumber, set: scalar.max === Number.MAX_VALUE ? setUnbounded : set };
  }
}
