/**
 * A few bytes a tick that say where two runs of a match first part. A checkpoint for every tick
 * would be far too large, and one hash a tick would name only the tick. So each value in the world
 * is hashed into two sums, as a cell is in a row and a column:
 *
 * ```text
 *              x  z  health ...
 * lane 0       .  .  .            a lane is every 16th entity
 * lane 1       .  .  X     <- this sum differs
 *                    ^ and so does this one: it is that entity's health
 * ```
 *
 * A sum is one byte, so a single changed value slips past both once in 65,536 ticks. Recordings
 * hold these sums, so the hash never changes.
 *
 * @module
 */
import { type Checkpoint, type SavedTable, savedValue } from "../save/checkpoint.ts";
import type { Outcome } from "../save/journal.ts";

/** The fields that are followed, by kind: those of the schema that was recorded. */
export type TracedFields = Readonly<Record<string, readonly string[]>>;

export interface Trace {
  readonly followed: TracedFields;
  /** For each sum, its value at each tick, less its value at the tick before. */
  readonly changes: readonly Uint8Array[];
}

/** Where sums differ. */
export interface Mismatch {
  readonly field: string;
  readonly kind?: string;
  /** The entities in the lanes that differ. */
  readonly ids: readonly number[];
  /** Whether each has its lane to itself, so that all of them differ. */
  readonly certain: boolean;
}

const LANES = 16;
const PARTS = ["state", "timers", "seats", "locked", "drawn", "nextId", "events"] as const;
/** Stands for an entity's id, owner and count of teleports. */
const EXISTS = "(exists)";

const float = new DataView(new ArrayBuffer(8));

export function tracedFields({ tables }: Checkpoint): TracedFields {
  return Object.fromEntries(
    Object.entries(tables).map(([kind, { fields }]) => [kind, Object.keys(fields)]),
  );
}

/** The sums are the entities' lanes, one lane for all the parts, each kind's fields, and each part. */
export function countSums(followed: TracedFields): number {
  return LANES + 1 + columnsOf(followed).length;
}

/** The sums of a world after a tick. */
export function sumsOf(followed: TracedFields, world: Checkpoint, outcome: Outcome): Uint8Array {
  const sums = new Uint8Array(countSums(followed));
  let column = LANES + 1;
  const add = (lane: number, value: unknown): void => {
    const hash = hashOf(mix(column, lane), value);
    sums[lane] += hash >>> 24;
    sums[column] += hash >>> 16;
  };
  for (const [kind, fields] of Object.entries(followed)) {
    const table: SavedTable | undefined = world.tables[kind];
    table?.ids.forEach((id, at) => add(at % LANES, [id, table.owners[at], table.teleports[at]]));
    column++;
    for (const field of fields) {
      const values = table?.fields[field];
      if (values) table.ids.forEach((id, at) => add(at % LANES, [id, savedValue(values, at)]));
      column++;
    }
  }
  const parts = {
    ...world,
    // Inputs and `data` come straight from the journal, so they could never differ.
    seats: world.seats.map(({ id, name, bot, connected }) => [id, name, bot, connected]),
    events: outcome.events.map(({ name, data }) => [name, data]),
    // With the state, so that recordings of games without grids keep their sums.
    ...world.grids &&
      {
        state: [
          world.state,
          Object.values(world.grids).map(({ chunks }) => chunks.map(hashOfChunk)),
        ],
      },
  };
  for (const part of PARTS) {
    add(LANES, parts[part]);
    column++;
  }
  return sums;
}

/** Says where `actual`, the sums of `world`, differ from `expected`, if they do. */
export function findMismatch(
  followed: TracedFields,
  expected: Uint8Array,
  actual: Uint8Array,
  world: Checkpoint,
): Mismatch | undefined {
  const differs = (sum: number): boolean => expected[sum] !== actual[sum];
  if (!expected.some((_, sum) => differs(sum))) return undefined;
  const columns = columnsOf(followed).filter((_, at) => differs(LANES + 1 + at));
  const column = columns.at(0);
  if (!column?.kind) return { field: column?.field ?? "(unknown)", ids: [], certain: false };
  const all = [...world.tables[column.kind]?.ids ?? []];
  const ids = all.filter((_, at) => differs(at % LANES));
  const kinds = new Set(columns.map(({ kind }) => kind).filter(Boolean));
  // Kinds share the lanes, and an entity that is missing leaves a lane that points at another.
  const certain = all.length <= LANES && kinds.size === 1 && column.field !== EXISTS;
  return { ...column, ids, certain };
}

function columnsOf(followed: TracedFields): { kind?: string; field: string }[] {
  const ofKinds = Object.entries(followed)
    .flatMap(([kind, fields]) => [EXISTS, ...fields].map((field) => ({ kind, field })));
  return [...ofKinds, ...PARTS.map((field) => ({ field }))];
}

/** Equal JSON hashes alike, whatever the order of its keys or the sign of its zeros. */
/** A chunk never changes once it is in a checkpoint. */
const chunkHashes = new WeakMap<Uint8Array, number>();

function hashOfChunk(chunk: Uint8Array | null): number {
  if (chunk && !chunkHashes.has(chunk)) chunkHashes.set(chunk, chunk.reduce(mix, 0));
  return chunk ? chunkHashes.get(chunk)! : 0;
}

function hashOf(hash: number, value: unknown): number {
  if (typeof value === "number") {
    float.setFloat64(0, value + 0);
    return mix(mix(hash, float.getInt32(0)), float.getInt32(4));
  }
  if (Array.isArray(value)) return value.reduce<number>(hashOf, mix(hash, value.length));
  if (typeof value === "object" && value !== null) {
    let sum = 0;
    for (const [key, item] of Object.entries(value)) {
      if (item !== undefined) sum = sum + hashOf(hashOf(0, key), item) | 0;
    }
    return mix(hash, sum);
  }
  const text = String(value);
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return mix(hash, typeof value === "string" ? -1 : -2);
}

function mix(hash: number, word: number): number {
  hash = Math.imul(hash ^ word, 0x9e3779b1) + 1 | 0;
  hash = Math.imul(hash ^ hash >>> 15, 0x85ebca6b);
  return hash ^ hash >>> 13;
}
