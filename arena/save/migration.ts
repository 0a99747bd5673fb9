/**
 * Brings a checkpoint that other code made up to the present game.
 *
 * @module
 */
import { show, ValueError } from "../../wire/errors.ts";
import { copyJson, isRecord, type Json, type JsonObject } from "../../wire/json.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { GridState } from "../../wire/simulation/grid_state.ts";
import type { Game } from "../game/game.ts";
import { Simulation } from "../sim/simulation.ts";
import {
  type Checkpoint,
  savedOwner,
  type SavedTable,
  type SavedTables,
  savedValue,
} from "./checkpoint.ts";
import { checkedCheckpoint } from "./checkpoint_format.ts";
import type { Work } from "../sim/work.ts";

/** An entity as an earlier version of a game had it. */
export interface SavedEntity {
  /** Leave it out of an entity that you add. */
  readonly id?: number;
  /** The seat that owns it, if any. */
  owner?: number | null;
  /** Its fields. One that the schema lacks is dropped, and one that is absent takes its default. */
  fields: Record<string, Json | undefined>;
}

/** A timer that has yet to run. */
export interface SavedTimer {
  /** One whose name the schema lacks is dropped. */
  name: string;
  /** Room time until it runs. */
  inMs: number;
  /** What it was set with. */
  data: Record<string, Json | undefined>;
  /** The key by which it can be replaced or cancelled. */
  key?: string;
}

/** A stored room as plain data, which a game's `migrate` changes in place. */
export interface SavedWorld {
  /** Top-level keys that `state()` has and this lacks take their defaults afterwards. */
  state: Record<string, Json | undefined>;
  /** By kind. A kind that the schema lacks is dropped. */
  entities: Record<string, SavedEntity[]>;
  /** In the order that they will run. */
  timers: SavedTimer[];
  /** What the room was created with. */
  options: Record<string, Json | undefined>;
}

/**
 * Makes a checkpoint fit a game whose code may have changed since. Throws if it is of a version
 * that the game cannot take. Fields are matched up later, by `Simulation.restore`.
 */
export function upgradeCheckpoint(game: Game, saved: Checkpoint): Checkpoint {
  const layout = game.schema["~layout"];
  const { version = 1, state, botMemory } = game["~rules"];
  if ((saved.version ?? 1) !== version) saved = migrate(game, saved);
  // A ticking room's time follows from its tick, so a new rate moves it, and the timers with it.
  const timeMs = layout.tickRate > 0 ? layout.timeOf(saved.tick) : saved.timeMs;
  const shiftMs = timeMs - saved.timeMs;
  const memories = Object.entries(saved.botMemories ?? {});
  return {
    ...saved,
    timeMs,
    state: withDefaults(saved.state, state?.()) as JsonObject,
    timers: saved.timers.filter(({ name }) => layout.timers.has(name))
      .map((timer) => ({ ...timer, atMs: Math.max(0, timer.atMs + shiftMs) })),
    botMemories: Object.fromEntries(
      memories.map(([seat, memory]) => [seat, withDefaults(memory, botMemory?.())]),
    ),
  };
}

/** A world that is ready to carry on. */
export interface RecoveredWorld {
  readonly simulation: Simulation;
  readonly botMemories?: Checkpoint["botMemories"];
}

/** Restores a checkpoint that other code may have made. Throws if the game cannot take it. */
export function* restoreUpgraded(game: Game, saved: Checkpoint): Work<RecoveredWorld> {
  const upgraded = upgradeCheckpoint(game, saved);
  return {
    simulation: yield* Simulation.restoring(game, upgraded),
    botMemories: upgraded.botMemories,
  };
}

function withDefaults(saved: Json | undefined, defaults: unknown): Json | undefined {
  return isRecord(saved) && isRecord(defaults) ? { ...defaults, ...saved } as JsonObject : saved;
}

function migrate(game: Game, saved: Checkpoint): Checkpoint {
  const { version = 1, migrate } = game["~rules"];
  const from = saved.version ?? 1;
  if (from > version || !migrate) {
    const why = from > version ? "which is older" : "and has no migrate";
    throw new ValueError(`The room is of version ${from}; the game is version ${version}, ${why}`);
  }
  const world = plainWorld(saved);
  const grids = { ...saved.grids };
  const convertGrid: GridConverter = (name, convert) => {
    const grid = new GridState(game.schema["~layout"].grids.require(name));
    grid.load(grids[name], convert);
    grids[name] = grid.save();
  };
  const result: unknown = migrate(world, from, convertGrid);
  if (result !== undefined) {
    throw new ValueError(`migrate must change its argument and return nothing: ${show(result)}`);
  }
  const { state, entities, timers, options } = copyJson(world, "the migrated world");
  const { tables, nextId } = tablesOf(game.schema["~layout"], entities, saved);
  return checkedCheckpoint({
    ...saved,
    version,
    settings: { ...saved.settings, options },
    ...saved.grids && { grids },
    state,
    tables,
    nextId,
    timers: timers.map(({ inMs, ...timer }) => ({ ...timer, atMs: saved.timeMs + inMs }))
      .sort((a, b) => a.atMs - b.atMs),
    // Both are in the old version's terms, and play can do without them.
    history: [],
    botMemories: {},
  });
}

/** A checkpoint's world as plain data. No game code runs. */
export function plainWorld({ state, tables, timers, timeMs, settings }: Checkpoint): SavedWorld {
  const entitiesOf = (table: SavedTable): unknown[] =>
    Array.from(table.ids, (id, at) => ({
      id,
      owner: savedOwner(table, at),
      fields: Object.fromEntries(
        Object.entries(table.fields).map(([name, column]) => [name, savedValue(column, at)]),
      ),
    }));
  return copyJson({
    state,
    entities: Object.fromEntries(Object.entries(tables).map(([k, it]) => [k, entitiesOf(it)])),
    timers: timers.map(({ atMs, ...timer }) => ({ ...timer, inMs: atMs - timeMs })),
    options: settings.options,
  }, "the stored world") as SavedWorld;
}

function tablesOf(
  { kindList }: Layout,
  entities: SavedWorld["entities"],
  { nextId }: Checkpoint,
): { tables: SavedTables; nextId: number } {
  const taken = new Set<number>();
  const tables = kindList.map(({ name: kind, columns }): [string, SavedTable] => {
    const list = Object.hasOwn(entities, kind) ? entities[kind] : [];
    const rows = list.map((it) => ({ ...it, id: it.id ?? nextId++ })).sort((a, b) => a.id - b.id);
    for (const { id } of rows) {
      if (taken.has(id)) throw new ValueError(`migrate left two entities with the id ${id}`);
      taken.add(id);
    }
    return [kind, {
      ids: Float64Array.from(rows, ({ id }) => id),
      owners: Float64Array.from(rows, ({ owner }) => owner ?? -1),
      teleports: new Float64Array(rows.length),
      fields: Object.fromEntries(
        columns.map(({ name, codec }) => [name, {
          boxes: rows.map(({ fields }) =>
            Object.hasOwn(fields, name) ? fields[name] : codec.initial
          ),
        }]),
      ),
    }];
  });
  return { tables: Object.fromEntries(tables), nextId };
}

/** Gives each cell of a stored grid a new value, from its old one. */
export type GridConverter = (grid: string, convert: (cell: Json) => Json) => void;
