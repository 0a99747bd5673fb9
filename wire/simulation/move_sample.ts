/**
 * Tells whether two programs have the same `move`. Their source cannot, since a bundler rewrites it and
 * it may read constants from anywhere. So both run a second from the same state, and compare.
 *
 * @module
 */
import type { Data } from "../schema/codec.ts";
import type { Layout } from "../schema/layout.ts";
import { Row } from "../schema/row.ts";
import { createMover, searchesOf } from "./move_context.ts";

/** A player's entities past this many are left out. */
export const SAMPLED_ENTITIES_MAX = 32;

/** The room that `move` is to think that it is in. */
export interface MoveSetting {
  readonly layout: Layout;
  readonly level: unknown;
  readonly options: Data;
  readonly tick: number;
}

/** Runs a second of one input on copies of a player's entities, with no secret fields, events or grids. Gives them, and then what they spawned. Throws what `move` throws. */
export function sampleMove(
  { layout, ...setting }: MoveSetting,
  entities: readonly Data[],
  input: Data,
): Data[] {
  const rows = entities.map((entity) => {
    const row = new Row(
      layout.kinds.require(entity.kind as string),
      entity.id as number,
      entity.owner as number,
    );
    row.assign(entity);
    return row;
  });
  const all = (kind: string): object[] =>
    rows.filter((row) => row.kind.name === kind).map((row) => row.handle);
  const spawned: Row[] = [];
  const spawn = (kind: string, fields: Data = {}): object => {
    const row = new Row(layout.kinds.require(kind), 0, null);
    row.assign(fields);
    if (spawned.length < SAMPLED_ENTITIES_MAX) spawned.push(row);
    return row.handle;
  };
  const world = {
    ...setting,
    ...searchesOf(layout, all),
    dt: layout.tickMs / 1000,
    grid: () => ({ get() {} }),
    spawn,
  };
  const move = createMover(world, () => {});
  for (; world.tick < setting.tick + layout.tickRate; world.tick++) {
    for (const row of rows) move(row, input);
  }
  return [...rows, ...spawned].map((row) => row.copy(row.kind.ownerColumns));
}
