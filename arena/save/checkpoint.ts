/**
 * A world as data. It is keyed by kind and field name, so that it can be opened by code whose
 * schema has gained or lost fields. A checkpoint is never changed once made.
 *
 * @module
 */
import type { Data } from "../../wire/schema/codec.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { Table } from "../sim/entities/table.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { Transfers } from "../sim/transfers.ts";
import type { SavedGrid } from "../../wire/simulation/grid_state.ts";

/** What is fixed when a room is made. */
export interface RoomSettings {
  readonly id: string;
  /** Tells this room from earlier and later ones with the same id. */
  readonly instance: string;
  readonly variation: number;
  readonly options: JsonObject;
  readonly levelSeed: number;
  /** The secret key of `world.random`, as eight 32-bit words. */
  readonly key: readonly number[];
}

/** One field of every entity of a kind. The cells of a bool or an enum index its `choices`. */
export type SavedColumn =
  | { readonly cells: Float64Array; readonly choices?: readonly unknown[] }
  | { readonly boxes: readonly unknown[] };

/** The entities of one kind, by rising id. */
export interface SavedTable {
  readonly ids: Float64Array;
  /** -1 for nobody. */
  readonly owners: Float64Array;
  readonly teleports: Float64Array;
  readonly fields: Readonly<Record<string, SavedColumn>>;
}

export type SavedTables = Readonly<Record<string, SavedTable>>;

export interface SavedSeat {
  readonly id: number;
  /** Holds only if the checkpoint has `occupantsIssued`. */
  readonly occupant?: number;
  readonly name: string;
  readonly bot: boolean;
  readonly connected: boolean;
  readonly data: Json;
  readonly input: Data;
  readonly delayMs: number;
  readonly kept?: true;
  readonly account?: string;
  readonly profile?: HeldProfile;
}

export interface Timer {
  readonly atMs: number;
  readonly name: string;
  readonly data: Data;
  readonly key?: string;
}

/** Everything that decides what a world does next, given its journal. */
export interface Checkpoint {
  readonly game: string;
  /** The game's own `version`. Absent means 1. */
  readonly version?: number;
  readonly settings: RoomSettings;
  readonly tick: number;
  readonly timeMs: number;
  readonly locked: boolean;
  /** How many numbers `world.random` has given. */
  readonly drawn: number;
  readonly nextId: number;
  /** How many occupants the world has numbered. If absent, it numbers the present ones on loading. */
  readonly occupantsIssued?: number;
  readonly state: JsonObject;
  readonly seats: readonly SavedSeat[];
  /** In the order that they will run. */
  readonly timers: readonly Timer[];
  readonly tables: SavedTables;
  readonly grids?: Readonly<Record<string, SavedGrid>>;
  readonly transfers?: Transfers;
  /** For lag compensation: the tables at the end of this tick and those before it, oldest first. */
  readonly history: readonly SavedTables[];
  readonly resource?: Uint8Array;
  /** By seat. A replay has no use for these, since bots never run again. */
  readonly botMemories?: JsonObject;
}

export function saveTable({ kind, rows }: Table): SavedTable {
  // One allocation holds every column: lag compensation and rollback do this on each tick.
  const block = new Float64Array((kind.width + 2) * rows.length);
  const column = (offset: number): Float64Array =>
    block.subarray(offset * rows.length, (offset + 1) * rows.length);
  rows.forEach(({ cells, base, id, owner }, index) => {
    for (let offset = 0; offset < kind.width; offset++) {
      block[offset * rows.length + index] = cells[base + offset];
    }
    block[kind.width * rows.length + index] = id;
    block[(kind.width + 1) * rows.length + index] = owner ?? -1;
  });
  const fields: Record<string, SavedColumn> = {};
  for (const { name, scalar, offset } of kind.columns) {
    if (!scalar) fields[name] = { boxes: rows.map((row) => row.boxes[offset]) };
    else if (scalar.choices) fields[name] = { cells: column(offset), choices: scalar.choices };
    else fields[name] = { cells: column(offset) };
  }
  const [teleports, ids, owners] = [-1, 0, 1].map((offset) => column(kind.width + offset));
  return { ids, owners, teleports, fields };
}

/** The value that the entity at `index` had in a saved column. */
export function savedValue(column: SavedColumn, index: number): unknown {
  if ("boxes" in column) return column.boxes[index];
  return column.choices ? column.choices[column.cells[index]] : column.cells[index];
}

/** The owner of the entity at `index`. */
export function savedOwner(table: SavedTable, index: number): number | null {
  return table.owners[index] < 0 ? null : table.owners[index];
}
