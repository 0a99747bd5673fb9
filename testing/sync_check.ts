import { compareValues } from "../arena/save/compare.ts";
import { collectSeen, stateSeenBy } from "../arena/replication/sight.ts";
import type { Simulation } from "../arena/sim/simulation.ts";
import { SlotList } from "../arena/sim/slot_list.ts";
import type { GameSession } from "../client/session.ts";
import { difference } from "../wire/schema/blend.ts";
import { show } from "../wire/errors.ts";
import { copyJson } from "../wire/json.ts";
import type { Column } from "../wire/schema/layout.ts";

/**
 * Notes what a player or spectator may see of the world now. The function that it returns says how
 * a mirror differs from that, beyond the rounding of the wire, if it does.
 */
export function captureView(
  simulation: Simulation,
  player: number | null,
): (session: GameSession) => string | undefined {
  const holder = player === null ? null : simulation.worldState.seat(player)?.player ?? null;
  const slots = new SlotList();
  collectSeen(simulation, holder, slots);
  const rows = simulation.worldState.entities.listed(slots);
  const state = copyJson(stateSeenBy(simulation, holder), "view");
  const seen = new Map(rows.map((row) => {
    const columns = player !== null && row.owner === player
      ? row.kind.ownerColumns
      : row.kind.sharedColumns;
    return [row.id, { columns, fields: row.copy(columns) }];
  }));

  return ({ entities, state: mirrored }) => {
    for (const { id, kind } of entities.values()) {
      if (!seen.has(id)) return `it has ${kind} ${id}, which it should not see`;
    }
    for (const [id, { columns, fields }] of seen) {
      const entity = entities.get(id);
      if (!entity) return `it lacks ${fields.kind} ${id}`;
      for (const name of Object.keys({ ...fields, ...entity })) {
        const column = columns.find((it) => it.name === name);
        if (column ? agrees(column, fields[name], entity[name]) : fields[name] === entity[name]) {
          continue;
        }
        return `${fields.kind} ${id} has ${name} ${show(entity[name])}, not ${show(fields[name])}`;
      }
    }
    const wrong = compareValues(state, mirrored, "state");
    return wrong && `${wrong.field} is ${show(wrong.actual)}, not ${show(wrong.expected)}`;
  };
}

function agrees({ scalar, codec }: Column, truth: unknown, mirrored: unknown): boolean {
  if (mirrored === undefined) return false;
  if (scalar?.spec.type === "position") {
    // A plain frame holds 32-bit floats, and a compact one is within half the precision.
    const slack = Math.max(scalar.spec.precision / 2, Math.abs(truth as number) / 2 ** 24);
    return Math.abs(difference(scalar, truth as number, mirrored as number)) <= slack * (1 + 1e-6);
  }
  return [truth, codec.round(truth)].some((value) => !compareValues(value, mirrored, ""));
}
