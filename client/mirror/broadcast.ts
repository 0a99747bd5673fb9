import { isRecord, type JsonObject } from "../../wire/json.ts";
import type { SimEvent, StateChangedEvent } from "../../wire/protocol/sim_events.ts";
import type { Timing } from "../../wire/encoding/snapshot.ts";
import type { ReplicatedEntity } from "./replicated_entity.ts";
import type { ChunkChange, ChunkSource } from "../../wire/encoding/grid_chunks.ts";
import type { SourceMeter } from "../measurement.ts";
import type { GridLayout } from "../../wire/schema/grid.ts";

/** One broadcast, read in full, whichever format it came in. */
export class Broadcast {
  created: ReplicatedEntity[] = [];
  removed: {
    readonly replica: ReplicatedEntity;
    readonly reason: "destroyed" | "hidden";
  }[] = [];
  /** Entities that moved or changed. */
  readonly touched: ReplicatedEntity[] = [];
  readonly states: StateChangedEvent[] = [];
  /** The whole state, where it came as a patch. What did not change in it is the same object as in the last. */
  state: JsonObject | undefined = undefined;
  readonly chunks: ChunkChange[] = [];
  /** While a world streams in: the part that this was, and how many entities and chunks are still to come. */
  progress: { readonly part: number; readonly missing: number } | undefined = undefined;
  /** Events, actions, results and warnings, in order. */
  readonly messages: SimEvent[] = [];
  timing: Timing | undefined = undefined;
  /** The section for shared prediction, which reads it. */
  shared: Uint8Array | undefined = undefined;

  /** `full` marks the one that follows a `hello`, and replaces all that was known. */
  constructor(readonly full: boolean, public tick: number, public timeMs: number) {}
}

/** Reads the messages after one `hello`. It throws a `WireError` for any that makes no sense. */
export interface BroadcastReader {
  /** Gives a batch if this message completes one. */
  read(message: SimEvent | Uint8Array, meter?: SourceMeter): Broadcast | undefined;
}

/** The chunks that a reader has read, against which it reads the next. */
export class ReadChunks {
  readonly #grids = new Map<GridLayout, Uint8Array[]>();
  readonly of: ChunkSource = (grid, index) => this.#grids.get(grid)?.[index];

  add(changes: readonly ChunkChange[], broadcast: Broadcast): void {
    for (const change of changes) {
      if (!this.#grids.has(change.grid)) this.#grids.set(change.grid, []);
      this.#grids.get(change.grid)![change.index] = change.after;
      broadcast.chunks.push(change);
    }
  }
}

/** Whether a `state_changed` has the shape that the mirror takes apart. */
export function isStateChange({ state, removed }: StateChangedEvent): boolean {
  return isRecord(state) && Array.isArray(removed) && removed.every((it) => typeof it === "string");
}

/** The room time nearest `nearMs` whose low 32 bits are `wrappedMs`. */
export function unwrapTime(wrappedMs: number, nearMs: number): number {
  const near = Math.round(nearMs);
  return near + (wrappedMs - near | 0);
}
