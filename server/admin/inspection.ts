/**
 * A room as the operator sees it: secrets and all, but never a seat's token.
 *
 * @module
 */
import type { Table } from "../../arena/sim/entities/table.ts";
import type { WorldState } from "../../arena/sim/world_state.ts";
import type { Inspection, RoomRow, SeatRow } from "../../wire/protocol/api_types.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";

/** How many entities of each kind are shown. Rooms wait while they are read. */
const ENTITIES_SHOWN_MAX = 50;
/** The most characters of JSON that are shown of a state, or of one kind's entities. */
const JSON_LENGTH_MAX = 200_000;

export function roomRow({ game, creation, instance, status, tick, meter }: HostedRoom): RoomRow {
  const { players, spectators, bytesSent } = status;
  const { busyMs, overruns } = meter;
  return {
    game: game.schema.name,
    room: creation.id,
    instance,
    host: creation.host,
    private: creation.private,
    ...{ players, spectators, seats: game.seats, tick, busyMs, overruns, bytesSent },
  };
}

/** Reads a room without running any of its game's code. */
export function inspect(room: HostedRoom): Inspection {
  const { backend, seatStatuses } = room.status;
  const { worldState, relayState } = backend;
  const host = relayState?.hostPlayer;
  const people = seatStatuses.map((it): SeatRow => ({ ...it, hosting: it.player === host }));
  for (const { id: player, name, bot } of worldState?.players ?? []) {
    if (!bot || people.some((it) => it.player === player)) continue;
    people.push({ player, name, status: "bot", hosting: false, addresses: [], data: null });
  }
  return {
    ...roomRow(room),
    variation: room.creation.variation,
    people: people.sort((a, b) => a.player - b.player),
    world: worldState ? worldOf(worldState) : null,
  };
}

function worldOf({ options, state, entities }: WorldState): Inspection["world"] {
  return {
    options,
    state: bounded(state),
    entities: entities.tables.map((table) => (
      { kind: table.kind.name, count: table.rows.length, first: bounded(firstOf(table)) }
    )),
  };
}

function firstOf({ kind, rows }: Table): object[] {
  return rows.slice(0, ENTITIES_SHOWN_MAX).map((row) => ({
    id: row.id,
    owner: row.owner,
    ...Object.fromEntries(kind.columns.map((column) => [column.name, row.read(column)])),
  }));
}

/** The value, or words that say why it is not shown. */
export function bounded(value: unknown, lengthMax = JSON_LENGTH_MAX): unknown {
  try {
    const { length } = JSON.stringify(value);
    return length <= lengthMax ? value : `Too large to show: ${length} characters of JSON`;
  } catch (error) {
    return `Not JSON: ${(error as Error).message}`;
  }
}
