/**
 * Tells whether two programs have the same `move`. Their source cannot, since a bundler rewrites it and
 * it may read constants from anywhere. So both run one tick from the same state, and compare.
 *
 * @module
 */
import type { Data } from "./codec.ts";
import type { Layout } from "./layout.ts";
import { Row, teleport } from "./row.ts";

/** A player's entities past this many are left out. */
export const SAMPLED_ENTITIES_MAX = 32;

/** The room that `move` is to think that it is in. */
export interface MoveSetting {
  readonly layout: Layout;
  readonly level: unknown;
  readonly options: Data;
  readonly tick: number;
}

/** Runs one tick on copies of a player's entities, with no secret fields, events or spawns. Throws what `move` throws. */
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
  const owned = (kind: string): object[] =>
    rows.filter((row) => row.kind.name === kind).map((row) => row.handle);
  const context = { ...setting, dt: layout.tickMs / 1000, owned, teleport, emit() {}, spawn() {} };
  for (const row of rows) row.kind.move?.(row.handle, input, context);
  return rows.map((row) => row.copy(row.kind.ownerColumns));
}
