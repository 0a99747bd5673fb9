import type { BitReader } from "../wire/bits.ts";
import { isRecord } from "../wire/json.ts";
import type { SimEvent } from "../wire/protocol/sim_events.ts";
import type { Correction } from "./session_types.ts";

/** Entities that are counted apart for one field. */
const ENTITIES_MAX = 64;
/** A game may make up state keys for ever. Those past this many sources count as `"other"`. */
const SOURCES_MAX = 1024;

/** How often one field of one kind was predicted wrongly. */
export interface FieldCorrections {
  /** How many times. */
  readonly count: number;
  /** That count by entity id, for the first 64 entities. */
  readonly byEntity: Readonly<Record<number, number>>;
  /** The one with the greatest error, and its tick. */
  readonly worst: Correction & { readonly tick: number };
}

/** Where a session's bytes and corrections have come from, since `session.measure()`. */
export interface Measurement {
  /**
   * Bytes received, largest first, by their path in the schema: `entities.ball.position`, `state.log`,
   * `events.hit`. They add up to the rise in `stats.bytesReceived`, and may be fractions.
   */
  readonly bytesBySource: Readonly<Record<string, number>>;
  /** By kind and field, as in `ball.x`, the most frequent first. */
  readonly correctionsByField: Readonly<Record<string, FieldCorrections>>;
  /** Stops counting, and keeps the counts. */
  stop(): void;
}

/** One {@link Measurement}, as it is being counted. */
class Counts implements Measurement {
  readonly #bytes = new Map([["protocol", 0]]);
  readonly #corrections = new Map<string, FieldCorrections>();

  constructor(readonly stop: () => void) {}

  get bytesBySource(): Record<string, number> {
    return Object.fromEntries([...this.#bytes].sort(([, a], [, b]) => b - a));
  }

  get correctionsByField(): Record<string, FieldCorrections> {
    return Object.fromEntries([...this.#corrections].sort(([, a], [, b]) => b.count - a.count));
  }

  addBytes(source: string, bytes: number): void {
    const key = this.#bytes.has(source) || this.#bytes.size < SOURCES_MAX ? source : "other";
    this.#bytes.set(key, (this.#bytes.get(key) ?? 0) + bytes);
  }

  addCorrection(correction: Correction, tick: number): void {
    const { id, kind, field, error } = correction, key = `${kind}.${field}`;
    const { count = 0, byEntity = {}, worst } = this.#corrections.get(key) ?? {};
    const isCounted = id in byEntity || Object.keys(byEntity).length < ENTITIES_MAX;
    this.#corrections.set(key, {
      count: count + 1,
      byEntity: isCounted ? { ...byEntity, [id]: (byEntity[id] ?? 0) + 1 } : byEntity,
      worst: worst && worst.error >= error ? worst : { ...correction, tick },
    });
  }
}

/**
 * Tells a session's running measurements what it receives. A message first counts whole as `protocol`,
 * and whoever reads it then moves its parts to their sources.
 */
export class SourceMeter {
  readonly #running = new Set<Counts>();
  /** The bits that each reader had left when it was last asked. */
  readonly #remaining = new WeakMap<BitReader, number>();

  /** This, while anything is measured. Callers use `?.`, so that otherwise they do not even name a source. */
  get active(): this | undefined {
    return this.#running.size > 0 ? this : undefined;
  }

  start(): Measurement {
    const counts: Counts = new Counts(() => void this.#running.delete(counts));
    this.#running.add(counts);
    return counts;
  }

  received(bytes: number): void {
    for (const counts of this.#running) counts.addBytes("protocol", bytes);
  }

  attribute(source: string, bytes: number): void {
    for (const counts of this.#running) counts.addBytes(source, bytes);
    this.received(-bytes);
  }

  /** Gives `source` the bits read since the last call for this reader. With none, they stay `protocol`. */
  mark(from: BitReader, source?: string): void {
    const bits = (this.#remaining.get(from) ?? from.remaining) - from.remaining;
    this.#remaining.set(from, from.remaining);
    if (source && bits > 0) this.attribute(source, bits / 8);
  }

  /** For a message that came as JSON. `kindOf` looks up an entity that it names by id. */
  attributeJson(message: SimEvent, kindOf?: (id: number) => string | undefined): void {
    const whole = (source: string): void => this.attribute(source, JSON.stringify(message).length);
    const byKey = (prefix: string, record: unknown): void => {
      for (const [key, value] of Object.entries(isRecord(record) ? record : {})) {
        this.attribute(`${prefix}.${key}`, JSON.stringify([key, value]).length - 2);
      }
    };
    if (message.type === "game_event") whole(`events.${message.name}`);
    else if (message.type === "action") whole("actions");
    else if (message.type === "chunks_changed") whole("grids");
    else if (message.type === "entity_created") whole(`entities.${message.entity.kind}.created`);
    else if (message.type === "state_changed") byKey("state", message.state);
    else if (message.type === "hello") whole("hello");
    else if (message.type === "entities_changed") {
      for (const { id, ...fields } of message.changes) byKey(`entities.${kindOf?.(id)}`, fields);
    }
  }

  corrected(corrections: readonly Correction[], tick: number): void {
    for (const counts of this.#running) {
      // A teleport is one correction, whatever fields it changed.
      const teleported = corrections.filter((it) => it.field === "teleported").map(({ id }) => id);
      for (const it of corrections) {
        if (it.field === "teleported" || !teleported.includes(it.id)) {
          counts.addCorrection(it, tick);
        }
      }
    }
  }
}
