import { isRecord } from "../../wire/json.ts";
import type { SimEvent, StateChangedEvent } from "../../wire/protocol/sim_events.ts";
import type { Timing } from "../../wire/protocol/snapshot.ts";
import type { ReplicatedEntity } from "./replicated_entity.ts";

/** One broadcast, read in full, whichever format it came in. */
export class Broadcast {
  readonly created: ReplicatedEntity[] = [];
  readonly removed: {
    readonly replica: ReplicatedEntity;
    readonly reason: "destroyed" | "hidden";
  }[] = [];
  /** Entities that moved or changed. */
  readonly touched: ReplicatedEntity[] = [];
  readonly states: StateChangedEvent[] = [];
  /** Events, actions, results and warnings, in order. */
  readonly messages: SimEvent[] = [];
  timing: Timing | undefined = undefined;

  /** `full` marks the one that follows a `hello`, and replaces all that was known. */
  constructor(readonly full: boolean, public tick: number, public timeMs: number) {}
}

/** Reads the messages after one `hello`. It throws a `WireError` for any that makes no sense. */
export interface BroadcastReader {
  /** Gives a batch if this message completes one. */
  read(message: SimEvent | Uint8Array): Broadcast | undefined;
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
