import { compareValues } from "../arena/save/compare.ts";
import { chunksSeen, collectSeen, stateSeenBy } from "../arena/replication/sight.ts";
import type { Simulation } from "../arena/sim/simulation.ts";
import { SlotList } from "../arena/sim/entities/slot_list.ts";
import type { GameSession } from "../client/session.ts";
import { difference } from "../wire/schema/blend.ts";
import { show } from "../wire/errors.ts";
import { copyJson } from "../wire/json.ts";
import type { Column } from "../wire/schema/layout.ts";
import { QUAT_PART_SCALE } from "../wire/schema/quat.ts";
import type { Quat } from "../wire/schema/fields.ts";
import type { ReadonlyGrid } from "../wire/schema/grid_types.ts";
import { lengthOf, multiply } from "../wire/encoding/motion.ts";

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

  const grids = simulation.worldState.layout.sentGrids.map((grid) => {
    const chunks = simulation.worldState.grids.require(grid.name).share();
    return { grid, chunks, indexes: chunksSeen(simulation, holder, grid) ?? [...chunks.keys()] };
  });
  return (session) => {
    const { entities, state: mirrored } = session;
    for (const { grid, chunks, indexes } of grids) {
      const mirror = session.grid(grid.name) as ReadonlyGrid<unknown, 3>;
      for (const index of indexes) {
        for (let place = 0; place < grid.chunkCells; place++) {
          const { x, y, z } = grid.cellOf(index, place),
            [truth, has] = [grid.valueAt(chunks, x, y, z), mirror.get(x, y, z)];
          if (has !== truth) {
            return `grid ${grid.name} has ${show(has)} at ${
              [x, y, z].slice(0, grid.axes).join(", ")
            }, not ${show(truth)}`;
          }
        }
      }
    }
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
        return `${fields.kind} ${id} has ${name} ${JSON.stringify(entity[name])}, not ${
          JSON.stringify(fields[name])
        }`;
      }
    }
    const wrong = compareValues(state, mirrored, "state");
    return wrong && `${wrong.field} is ${show(wrong.actual)}, not ${show(wrong.expected)}`;
  };
}

function agrees({ scalar, codec, rotation }: Column, truth: unknown, mirrored: unknown): boolean {
  if (mirrored === undefined) return false;
  if (scalar?.spec.type === "position") {
    // A plain frame holds 32-bit floats, and a compact one is within half the precision.
    const slack = Math.max(scalar.spec.precision / 2, Math.abs(truth as number) / 2 ** 24);
    return Math.abs(difference(scalar, truth as number, mirrored as number)) <= slack * (1 + 1e-6);
  }
  // These two are reckoned, like positions, to within half a step.
  if (scalar?.circular) {
    return Math.abs(difference(scalar, truth as number, mirrored as number)) * scalar.scale <=
      0.5 + 1e-6;
  }
  // Half a step on each of three axes, which a large turn mixes.
  if (rotation && stepsBetween(truth as Quat, mirrored as Quat) <= Math.sqrt(3) / 2) return true;
  return [truth, codec.round(truth)].some((value) => !compareValues(value, mirrored, ""));
}

/** The largest part of the turn from one rotation to another, in steps of a quaternion's precision. */
function stepsBetween(a: Quat, b: Quat): number {
  const turn = [-b.x, -b.y, -b.z, b.w];
  multiply(turn, 0, a.x, a.y, a.z, a.w);
  return Math.max(...turn.slice(0, 3).map(Math.abs)) / lengthOf(turn, 0) * QUAT_PART_SCALE;
}
