/**
 * A world, a viewer's share of it and a client's mirror, each in the one form that the page draws.
 *
 * @module
 */
import { chunksSeen, collectSeen, stateSeenBy } from "../../arena/replication/sight.ts";
import { SlotList } from "../../arena/sim/entities/slot_list.ts";
import type { SeatHolder } from "../../arena/sim/occupants.ts";
import type { Simulation } from "../../arena/sim/simulation.ts";
import type { WorldState } from "../../arena/sim/world_state.ts";
import type { GameSession } from "../../client/session.ts";
import { isRecord, mapValues } from "../../wire/json.ts";
import type { Truth, WorldView } from "../../wire/protocol/playground_types.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { GridLayout } from "../../wire/schema/grid.ts";
import type { ReadonlyGrid } from "../../wire/schema/grid_types.ts";
import type { KindLayout, Layout } from "../../wire/schema/layout.ts";
import { bounded } from "../admin/inspection.ts";

/** Of each kind: entities whose fields are shown, and entities on the map. */
const LISTED_MAX = 20;
const DOTS_MAX = 300;
/** A larger grid is sampled. */
const GRID_SIDE_MAX = 64;
const JSON_LENGTH_MAX = 50_000;

export function truthOf({ layout, state, entities, players, grids }: WorldState): Truth {
  const rowsOf = ({ index }: KindLayout) => entities.tables[index].rows;
  return {
    ...describe(layout, state, rowsOf, (row) => row.copy(row.kind.columns)),
    grids: sampleGrids(layout, (grid) => grid.readonly(() => grids.require(grid.name).share())),
    players: players.slice(0, LISTED_MAX).map(({ id, name, bot, account, data, profileState }) => ({
      ...{ player: id, name, bot, account },
      data: bounded(data, JSON_LENGTH_MAX),
      profile: profileState?.save().data,
    })),
  };
}

/** What a player, or a spectator, would be sent. It passes the same filter as a broadcast. */
export function seenBy(simulation: Simulation, viewer: SeatHolder | null): WorldView {
  const { layout, entities, grids } = simulation.worldState, slots = new SlotList();
  collectSeen(simulation, viewer, slots);
  const rows = Map.groupBy(new Set(entities.listed(slots)), ({ kind }) => kind);
  const seen = describe(
    layout,
    stateSeenBy(simulation, viewer),
    (kind) => rows.get(kind) ?? [],
    (row) => row.copy(row.owner === viewer?.id ? row.kind.ownerColumns : row.kind.sharedColumns),
  );
  const known = (grid: GridLayout): ReadonlyGrid => {
    const indexes = chunksSeen(simulation, viewer, grid), sent = indexes && new Set(indexes);
    const chunks = grids.require(grid.name).share()
      .map((chunk, index) => sent?.has(index) === false ? undefined : chunk);
    return grid.readonly(() => chunks);
  };
  return { ...seen, grids: sampleGrids(layout, known) };
}

export function mirrorOf(layout: Layout, session: GameSession): WorldView {
  const known = (grid: GridLayout): ReadonlyGrid =>
    layout.sentGrids.includes(grid)
      ? session.grid(grid.name) as ReadonlyGrid
      : grid.readonly(() => []);
  return {
    ...describe(layout, session.state, ({ name }) => session.all(name), (it) => ({ ...it })),
    grids: sampleGrids(layout, known),
  };
}

function sampleGrids(layout: Layout, read: (grid: GridLayout) => ReadonlyGrid): WorldView["grids"] {
  return [...layout.grids.values()].filter(({ axes }) => axes === 2).map((grid) => {
    const { name, width, height } = grid, source = read(grid);
    const stride = Math.ceil(Math.max(width, height) / GRID_SIDE_MAX);
    const values = new Map<unknown, number>(), cells = [];
    for (let y = 0; y < height; y += stride) {
      for (let x = 0; x < width; x += stride) {
        const value = source.get(x, y);
        if (value !== undefined && !values.has(value)) values.set(value, values.size);
        cells.push(values.get(value) ?? -1);
      }
    }
    return { name, width: Math.ceil(width / stride), values: [...values.keys()], cells };
  });
}

function describe<Entity extends { readonly id: number; readonly owner: number | null }>(
  { kindList }: Layout,
  state: unknown,
  entitiesOf: (kind: KindLayout) => readonly Entity[],
  fieldsOf: (entity: Entity) => Data,
): Omit<WorldView, "grids"> {
  const kinds = kindList.map((kind) => {
    const all = entitiesOf(kind), shown = all.slice(0, DOTS_MAX).sort((a, b) => a.id - b.id);
    const fields = shown.map(fieldsOf) as Record<string, number>[];
    // In three dimensions y is up.
    const depth = kind.axes === 2 ? "y" : "z";
    return {
      kind: kind.name,
      count: all.length,
      first: bounded(fields.slice(0, LISTED_MAX), JSON_LENGTH_MAX),
      dots: (kind.placed ? fields : []).map((it) =>
        [Math.round(100 * it.x) / 100, Math.round(100 * it[depth]) / 100, it.owner] as const
      ),
    };
  });
  const byKey = isRecord(state)
    ? mapValues(state, (it) => bounded(it ?? null, JSON_LENGTH_MAX))
    : state;
  return { state: bounded(byKey ?? {}, 4 * JSON_LENGTH_MAX), kinds };
}
