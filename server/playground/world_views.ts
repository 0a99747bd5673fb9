/**
 * A world, a viewer's share of it and a client's mirror, each in the one form that the page draws.
 *
 * @module
 */
import { collectSeen, stateSeenBy } from "../../arena/replication/sight.ts";
import { SlotList } from "../../arena/sim/entities/slot_list.ts";
import type { SeatHolder } from "../../arena/sim/occupants.ts";
import type { Simulation } from "../../arena/sim/simulation.ts";
import type { WorldState } from "../../arena/sim/world_state.ts";
import type { GameSession } from "../../client/session.ts";
import type { Truth, WorldView } from "../../wire/protocol/playground_types.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { KindLayout, Layout } from "../../wire/schema/layout.ts";
import { bounded } from "../admin/inspection.ts";

/** Of each kind: entities whose fields are shown, and entities on the map. */
const LISTED_MAX = 20;
const DOTS_MAX = 300;
const JSON_LENGTH_MAX = 50_000;

export function truthOf({ layout, state, entities, players }: WorldState): Truth {
  const rowsOf = ({ index }: KindLayout) => entities.tables[index].rows;
  return {
    ...describe(layout, state, rowsOf, (row) => row.copy(row.kind.columns)),
    players: players.slice(0, LISTED_MAX).map(({ id, name, bot, account, data, profileState }) => ({
      ...{ player: id, name, bot, account },
      data: bounded(data, JSON_LENGTH_MAX),
      profile: profileState?.save().data,
    })),
  };
}

/** What a player, or a spectator, would be sent. It passes the same filter as a broadcast. */
export function seenBy(simulation: Simulation, viewer: SeatHolder | null): WorldView {
  const { layout, entities } = simulation.worldState, slots = new SlotList();
  collectSeen(simulation, viewer, slots);
  const rows = Map.groupBy(new Set(entities.listed(slots)), ({ kind }) => kind);
  return describe(
    layout,
    stateSeenBy(simulation, viewer),
    (kind) => rows.get(kind) ?? [],
    (row) => row.copy(row.owner === viewer?.id ? row.kind.ownerColumns : row.kind.sharedColumns),
  );
}

export function mirrorOf(layout: Layout, session: GameSession): WorldView {
  return describe(layout, session.state, ({ name }) => session.all(name), (it) => ({ ...it }));
}

function describe<Entity extends { readonly id: number; readonly owner: number | null }>(
  { kindList }: Layout,
  state: unknown,
  entitiesOf: (kind: KindLayout) => readonly Entity[],
  fieldsOf: (entity: Entity) => Data,
): WorldView {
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
  return { state: bounded(state ?? {}, JSON_LENGTH_MAX), kinds };
}
