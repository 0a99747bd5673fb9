import { show } from "../../wire/errors.ts";
import { type Checkpoint, savedOwner, type SavedTable, savedValue } from "./checkpoint.ts";
import { GridLayout } from "../../wire/schema/grid.ts";
import type { SavedGrid } from "../../wire/simulation/grid_state.ts";
import { runsOf } from "../../wire/encoding/grid_chunks.ts";

/** The first place where two worlds differ. */
export interface Divergence {
  readonly tick: number;
  /** The entity, if the difference is in one. */
  readonly entity?: { readonly id: number; readonly kind: string };
  /** The entity's field, or a path such as `state.score`. */
  readonly field: string;
  readonly expected: unknown;
  readonly actual: unknown;
}

type Difference = Pick<Divergence, "field" | "expected" | "actual">;

/** What a checkpoint holds besides its tables, in the order that best explains a difference. */
const PARTS = ["state", "timers", "seats", "locked", "drawn", "nextId", "timeMs", "tick"] as const;

/** Compares two checkpoints of one game. A resource is opaque, so only its effects are compared. */
export function compareCheckpoints(
  expected: Checkpoint,
  actual: Checkpoint,
): Divergence | undefined {
  const { tick } = expected;
  for (const kind in expected.tables) {
    const found = compareTables(expected.tables[kind], own(actual.tables, kind));
    if (found) return { tick, entity: { id: found.id, kind }, ...found.difference };
  }
  for (const name in expected.grids) {
    const difference = compareGrids(name, expected.grids[name], own(actual.grids ?? {}, name));
    if (difference) return { tick, ...difference };
  }
  for (const part of PARTS) {
    const difference = compareValues(
      partOf(expected, part, expected),
      partOf(actual, part, expected),
      part,
    );
    if (difference) return { tick, ...difference };
  }
}

/**
 * Occupants are left out: where a recording has none, each restore numbers them afresh. So
 * are profiles, where the `recorded` world was stripped of them.
 */
function partOf(checkpoint: Checkpoint, part: typeof PARTS[number], recorded: Checkpoint): unknown {
  if (part !== "seats") return checkpoint[part];
  const stripped = recorded.seats.every(({ profile }) => !profile) && { profile: undefined };
  return checkpoint.seats.map((seat) => ({ ...seat, ...stripped, occupant: undefined }));
}

/** A divergence in words. */
export function describeDivergence({ tick, entity, field, expected, actual }: Divergence): string {
  const where = entity ? `${entity.kind} ${entity.id}, field ${field}` : field;
  return `tick ${tick}, ${where}: ${show(expected)} in one run and ${show(actual)} in the other`;
}

function compareTables(
  a: SavedTable,
  b: SavedTable | undefined,
): { id: number; difference: Difference } | undefined {
  for (let index = 0; index < Math.max(a.ids.length, b?.ids.length ?? 0); index++) {
    const id = Math.min(a.ids[index] ?? Infinity, b?.ids[index] ?? Infinity);
    if (!b || a.ids[index] !== b.ids[index]) {
      const expected = a.ids[index] === id;
      return { id, difference: { field: "(exists)", expected, actual: !expected } };
    }
    let difference = compareValues(savedOwner(a, index), savedOwner(b, index), "owner") ??
      compareValues(a.teleports[index], b.teleports[index], "(teleports)");
    for (const name in a.fields) {
      const column = own(b.fields, name);
      const other = column && savedValue(column, index);
      difference ??= compareValues(savedValue(a.fields[name], index), other, name);
    }
    if (difference) return { id, difference };
  }
}

function compareGrids(
  name: string,
  a: SavedGrid,
  b: SavedGrid | undefined,
): Difference | undefined {
  if (a === b) return undefined;
  const shape = compareValues({ ...a, chunks: 0 }, b && { ...b, chunks: 0 }, `grid ${name}`);
  if (shape) return shape;
  const grid = new GridLayout(name, a);
  for (let index = 0; index < grid.chunkCount; index++) {
    const before = a.chunks[index] ?? grid.blank;
    const [place, , code] = runsOf({ grid, index, before, after: b!.chunks[index] ?? grid.blank });
    if (place === undefined) continue;
    const field = `grid ${name} at ${
      Object.values(grid.cellOf(index, place)).slice(0, grid.axes).join(", ")
    }`;
    return {
      field,
      expected: grid.valueOfCode(grid.code(before, place)),
      actual: grid.valueOfCode(code),
    };
  }
}

/** A recording names its own kinds and fields, and could call one "constructor". */
function own<T>(record: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

/** The first difference between two JSON values. Numbers may differ by up to `tolerance`. */
export function compareValues(
  expected: unknown,
  actual: unknown,
  field: string,
  tolerance = 0,
): Difference | undefined {
  if (expected === actual) return undefined;
  if (
    typeof expected === "number" && typeof actual === "number" &&
    Math.abs(expected - actual) <= tolerance
  ) {
    return undefined;
  }
  if (typeof expected !== "object" || typeof actual !== "object" || !expected || !actual) {
    return { field, expected, actual };
  }
  const [a, b] = [expected, actual] as Record<string, unknown>[];
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const difference = compareValues(a[key], b[key], `${field}.${key}`, tolerance);
    if (difference) return difference;
  }
}
