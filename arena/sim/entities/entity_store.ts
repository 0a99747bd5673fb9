import type { KindLayout, Layout } from "../../../wire/schema/layout.ts";
import type { Row } from "../../../wire/schema/row.ts";
import { savedOwner, type SavedTables, savedValue, saveTable } from "../../save/checkpoint.ts";
import type { SlotList } from "./slot_list.ts";
import { byId, Table } from "./table.ts";
import type { Work } from "../work.ts";

/** The most entities in one room. A rule that spawns without end fails its room, not the server. */
const ENTITIES_MAX = 1_000_000;

/** Chooses an entity's id, where counting up will not do: see `RollbackBuffer`. */
export type IdSource = (kind: KindLayout, owner: number | null) => number | undefined;

const NONE: readonly Row[] = [];
const ROWS_PER_STEP = 256;

/** Every entity of a room, by kind, by id and by owner. */
export class EntityStore {
  readonly tables: readonly Table[];
  nextId = 1;
  /** Rises whenever a row comes or goes. */
  version = 0;
  idSource: IdSource | undefined;
  /** Told of each row that is removed. */
  onRemove: ((row: Row) => void) | undefined;
  readonly #byId = new Map<number, Row>();
  readonly #bySlot: (Row | undefined)[] = [];
  readonly #freeSlots: number[] = [];
  readonly #byOwner: (Set<Row> | undefined)[] = [];
  /** Each owner's rows in order, made when first asked for after a change. */
  readonly #sortedByOwner: (readonly Row[] | undefined)[] = [];

  constructor(layout: Layout) {
    this.tables = layout.kindList.map((kind) => new Table(kind));
  }

  get size(): number {
    return this.#byId.size;
  }

  get(id: number): Row | undefined {
    return this.#byId.get(id);
  }

  /** The living row with this `slot`. */
  at(slot: number): Row {
    return this.#bySlot[slot]!;
  }

  /** The listed rows, by id. */
  listed({ slots, length }: SlotList): Row[] {
    const rows: Row[] = [];
    for (let i = 0; i < length; i++) rows.push(this.at(slots[i]));
    return rows.sort(byId);
  }

  /** A player's rows, by id. A later change makes a new list. */
  ownedBy(player: number): readonly Row[] {
    const rows = this.#byOwner[player];
    return rows ? this.#sortedByOwner[player] ??= [...rows].sort(byId) : NONE;
  }

  spawn(kind: KindLayout, owner: number | null): Row {
    if (this.#byId.size >= ENTITIES_MAX) {
      throw new RangeError(
        `Cannot spawn a ${kind.name}: a room holds ${ENTITIES_MAX} entities at most`,
      );
    }
    const id = this.idSource?.(kind, owner) ?? this.nextId;
    this.nextId = Math.max(this.nextId, id + 1);
    return this.#add(kind, id, owner);
  }

  remove(row: Row): void {
    this.#byId.delete(row.id);
    this.#bySlot[row.slot] = undefined;
    this.#freeSlots.push(row.slot);
    this.version++;
    this.tables[row.kind.index].remove(row);
    this.onRemove?.(row);
    if (row.owner === null) return;
    this.#byOwner[row.owner]!.delete(row);
    this.#sortedByOwner[row.owner] = undefined;
  }

  save(tables: readonly Table[] = this.tables): SavedTables {
    return Object.fromEntries(tables.map((table) => [table.kind.name, saveTable(table)]));
  }

  /**
   * Becomes what was saved. An entity that exists on both sides keeps its handle. A field or kind
   * that the schema has gained takes its default, and one that it has lost is dropped.
   */
  *load(tables: SavedTables, nextId: number): Work<void> {
    this.nextId = nextId;
    for (const { kind, rows } of this.tables) {
      const kept = new Set(tables[kind.name]?.ids);
      for (const row of rows) if (!kept.has(row.id)) this.remove(row);
    }
    for (const { kind, index } of this.tables) {
      const saved = tables[kind.name];
      index.invalidate();
      for (let at = 0; at < (saved?.ids.length ?? 0); at++) {
        if (at % ROWS_PER_STEP === ROWS_PER_STEP - 1) yield;
        const id = saved.ids[at];
        const row = this.#byId.get(id) ?? this.#add(kind, id, savedOwner(saved, at));
        row.teleports = saved.teleports[at];
        for (const column of kind.columns) {
          const values = saved.fields[column.name];
          row.write(column, values ? savedValue(values, at) : column.codec.initial);
        }
      }
    }
  }

  #add(kind: KindLayout, id: number, owner: number | null): Row {
    const row = this.tables[kind.index].add(id, owner);
    this.#byId.set(id, row);
    this.#bySlot[row.slot = this.#freeSlots.pop() ?? this.#bySlot.length] = row;
    this.version++;
    if (owner !== null) {
      (this.#byOwner[owner] ??= new Set()).add(row);
      this.#sortedByOwner[owner] = undefined;
    }
    return row;
  }
}
