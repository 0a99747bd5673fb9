/**
 * What `move` is given. A server, a predicting client and a sample of `move` each have a world of
 * their own, and make the context from it here.
 *
 * @module
 */

import type { Data } from "../schema/codec.ts";
import type { Point } from "../schema/fields.ts";
import type { Layout } from "../schema/layout.ts";
import { type Row, teleport } from "../schema/row.ts";
import type { Identity } from "../schema/schema_types.ts";

/** The part of a world that predicted code can reach, with its types erased. */
export interface PredictableWorld {
  readonly dt: number;
  readonly tick: number;
  readonly level: unknown;
  readonly options: Data;
  all(kind: string): readonly object[];
  near(kind: string, centre: Point, radius: number): readonly object[];
  get(id: number, kind?: string): object | undefined;
  owned(player: number, kind: string): readonly object[];
  grid(name: string): object;
  spawn(kind: string, fields?: Data, options?: { owner?: number | null }): object;
}

/** Gives what runs one row's `move`. */
export function createMover(
  world: PredictableWorld,
  emit: (name: string, data: unknown, moved: Row) => void,
): (row: Row, input: Data) => void {
  let moved: Row;
  const context = {
    dt: world.dt,
    tick: 0,
    level: world.level,
    options: world.options,
    all: (kind: string) => world.all(kind),
    near: (kind: string, centre: Point, radius: number) => world.near(kind, centre, radius),
    get: (id: number, kind?: string) => world.get(id, kind),
    grid: (name: string) => world.grid(name),
    owned: (kind: string) => world.owned(moved.owner!, kind),
    emit: (name: string, data: unknown) => emit(name, data, moved),
    teleport,
    spawn: (kind: string, fields?: Data) => void world.spawn(kind, fields, { owner: moved.owner }),
  };
  return (row, input) => {
    moved = row;
    context.tick = world.tick;
    row.kind.move?.(row.handle, input, context);
  };
}

/** The searches of a world that has no index, from its list of each kind. */
export function searchesOf(
  layout: Layout,
  all: PredictableWorld["all"],
): Pick<PredictableWorld, "all" | "near" | "get" | "owned"> {
  const list = all as (kind: string) => readonly (Point & Identity)[];
  return {
    all,
    near: (kind, { x, y, z = 0 }, radius) =>
      list(kind).filter((it) =>
        (it.x - x) ** 2 + (it.y - y) ** 2 + ((it.z ?? 0) - z) ** 2 <= radius * radius
      ),
    get: (id, kind) =>
      (kind ? [kind] : [...layout.kinds.keys()]).flatMap(list).find((it) => it.id === id),
    owned: (player, kind) => list(kind).filter(({ owner }) => owner === player),
  };
}
