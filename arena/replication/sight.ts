/**
 * The one filter between a world and whoever looks at it. People, spectators and bots all pass it.
 *
 * @module
 */
import { show, ValueError } from "../../wire/errors.ts";
import { isRecord } from "../../wire/json.ts";
import type { Entity, Schema } from "../../wire/schema/schema_types.ts";
import type { Simulation } from "../sim/simulation.ts";
import type { SlotList } from "../sim/entities/slot_list.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { Row } from "../../wire/schema/row.ts";
import type { Game } from "../game/game.ts";
import type { GridArea } from "../../wire/schema/grid_types.ts";
import type { GridLayout } from "../../wire/schema/grid.ts";
import type { Point } from "../../wire/schema/fields.ts";

const NO_STATE = Object.freeze({});

/** The state as one player, or a spectator, may know it. It may share parts with the real state. */
export function stateSeenBy(
  simulation: Simulation,
  viewer: SeatHolder | null,
): Record<string, unknown> {
  const { worldState, world } = simulation;
  if (!worldState.rules.view) return NO_STATE;
  const { version } = worldState.entities;
  const caller = simulation.enter("view", viewer?.id);
  const view = worldState.rules.view(worldState.state, viewer, world);
  leave(simulation, caller, viewer);
  requireSameRows(worldState, version, "view()");
  if (isRecord(view)) return view;
  throw new ValueError(`view() must return an object, but gave ${show(view)}`);
}

/** Goes back to the rule that asked what a viewer sees, which can only be that viewer's bot. */
function leave(
  simulation: Simulation,
  caller: string | undefined,
  viewer: SeatHolder | null,
): void {
  simulation.enter(caller, caller ? viewer?.id : undefined);
}

/** Whether nothing is hidden from a player, or from a spectator. */
export function seesEverything({ worldState }: Simulation, spectator: boolean): boolean {
  const { sight } = worldState.rules;
  return !sight || (spectator && sight.spectators === "everything");
}

/** A radius that is missing must not be taken for no limit, which would show the whole world. */
function radiusOf({ worldState, world }: Simulation, viewer: SeatHolder): number | undefined {
  const { sight } = worldState.rules;
  if (typeof sight?.radius !== "function") return sight?.radius;
  const radius: unknown = sight.radius(world, viewer);
  if (typeof radius === "number" && radius >= 0) return radius;
  throw new ValueError(`sight.radius() must return 0 or more, but gave ${show(radius)}`);
}

/** If rows came or went in the middle of a broadcast, one could be taken for another. */
function requireSameRows({ entities }: WorldState, version: number, culprit: string): void {
  if (entities.version === version) return;
  throw new Error(`${culprit} must only read the world, but it spawned or removed an entity`);
}

/** Appends the rows that a player or spectator may see. A row in view of two eyes comes twice. */
export function collectSeen(
  simulation: Simulation,
  viewer: SeatHolder | null,
  out: SlotList,
): void {
  const { worldState, world } = simulation;
  const { sight = {} } = worldState.rules;
  const { version } = worldState.entities;
  const caller = simulation.enter("sight", viewer?.id);
  const everything = seesEverything(simulation, viewer === null);
  const wholeKinds = viewer ? sight.always : sight.spectators;
  const radius = viewer ? radiusOf(simulation, viewer) : undefined;
  const owned = viewer ? worldState.entities.ownedBy(viewer.id) : [];
  const eyes = viewer && radius !== undefined ? sight.eyes?.(world, viewer) : undefined;

  for (const table of worldState.entities.tables) {
    if (everything || (Array.isArray(wholeKinds) && wholeKinds.includes(table.kind.name))) {
      for (const row of table.rows) out.push(row.slot);
      continue;
    }
    if (!viewer) continue;
    const start = out.length;
    if (typeof radius !== "number" || !table.kind.placed) {
      for (const row of table.rows) out.push(row.slot);
    } else if (eyes) {
      for (const { x, y, z = 0 } of eyes) table.collectNear(x, y, z, radius, out);
    } else {
      for (const { kind, cells, base } of owned) {
        if (kind.placed) {
          table.collectNear(cells[base], cells[base + 1], cells[base + 2], radius, out);
        }
      }
    }
    if (!sight.visible) continue;
    let kept = start;
    for (let i = start; i < out.length; i++) {
      requireSameRows(worldState, version, "sight");
      const row = worldState.entities.at(out.slots[i]);
      if (row.owner === viewer.id || sight.visible(world, viewer, row.handle as Entity<Schema>)) {
        out.slots[kept++] = row.slot;
      }
    }
    out.length = kept;
  }
  requireSameRows(worldState, version, "sight");
  leave(simulation, caller, viewer);
  if (everything) return;
  for (const row of owned) out.push(row.slot);
}

/** The test of {@link collectSeen}, for one removed row that the viewer did not own. */
export function seesRemoved(
  simulation: Simulation,
  viewer: SeatHolder | null,
  { kind, handle }: Row,
  lostEyes: Iterable<Row>,
): boolean {
  const { worldState, world } = simulation;
  const { sight = {} } = worldState.rules;
  const wholeKinds = viewer ? sight.always : sight.spectators;
  if (Array.isArray(wholeKinds) && wholeKinds.includes(kind.name)) return true;
  if (!viewer) return false;
  const radius = radiusOf(simulation, viewer);
  if (radius !== undefined && kind.placed) {
    const { x, y, z = 0 } = handle as Point;
    const isNear = (eye: Point): boolean =>
      (eye.x - x) ** 2 + (eye.y - y) ** 2 + ((eye.z ?? 0) - z) ** 2 <= radius ** 2;
    const anyNear = (rows: Iterable<Row>): boolean => {
      for (const { kind, handle } of rows) if (kind.placed && isNear(handle as Point)) return true;
      return false;
    };
    const inRange = sight.eyes?.(world, viewer).some(isNear) ??
      (anyNear(worldState.entities.ownedBy(viewer.id)) || anyNear(lostEyes));
    if (!inRange) return false;
  }
  try {
    return !sight.visible || sight.visible(world, viewer, handle as Entity<Schema>);
  } catch {
    // It was written for living entities, and may look up an owner or a parent that has gone too.
    return false;
  }
}

/** The chunks of a grid that a player or spectator may see, or `undefined` for all. Some may come twice. */
export function chunksSeen(
  { worldState, world }: Simulation,
  viewer: SeatHolder | null,
  grid: GridLayout,
): number[] | undefined {
  const { sight } = worldState.rules;
  if (grid.spec.cell.visibility === "secret") return [];
  if (!viewer) {
    return !sight || sight.spectators === "everything" ||
        Array.isArray(sight.spectators) && sight.spectators.includes(grid.name)
      ? undefined
      : [];
  }
  const rule = sight?.grids?.[grid.name];
  if (!rule) return undefined;
  const areas: unknown = rule(world, viewer), chunks: number[] = [];
  const isArea = (area: GridArea): boolean =>
    Number.isFinite(area?.x + area?.y + (area?.z ?? 0)) && area.radius >= 0;
  // A slip must not be taken for no limit, which would show the whole grid.
  if (!Array.isArray(areas) || !areas.every(isArea)) {
    throw new ValueError(
      `sight.grids.${grid.name}() must return a list of {x, y, radius}, but gave ${show(areas)}`,
    );
  }
  const side = 1 << grid.shift, [across, up] = grid.counts;
  for (const { x, y, z = 0, radius } of areas as GridArea[]) {
    const [[x0, x1], [y0, y1], [z0, z1]] = [x, y, grid.axes === 2 ? 0 : z].map((
      at,
      axis,
    ) => [
      Math.max(0, Math.floor((at - radius) / side)),
      Math.min(grid.counts[axis] - 1, Math.floor((at + radius) / side)),
    ]);
    for (let k = z0; k <= z1; k++) {
      for (let j = y0; j <= y1; j++) {
        for (let i = x0; i <= x1; i++) chunks.push(i + across * (j + up * k));
      }
    }
  }
  return chunks;
}

/** The same game, but that its spectators see every entity. Players see what they always did. */
export function withOpenSight(game: Game): Game {
  const rules = game["~rules"];
  if (!rules.sight) return game;
  return { ...game, "~rules": { ...rules, sight: { ...rules.sight, spectators: "everything" } } };
}
