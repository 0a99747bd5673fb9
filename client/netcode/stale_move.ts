import type { MoveSampleEvent } from "../../wire/protocol/sim_events.ts";
import { type MoveSetting, sampleMove } from "../../wire/schema/move_sample.ts";
import { near } from "./predicted_body.ts";

/** Corrections within {@link WINDOW_MS} that are more than a bump or a late input would explain. */
const SUSPICIOUS_CORRECTIONS = 6;
const WINDOW_MS = 3000;
const ASK_GAP_MS = 2000;

/** Finds out whether corrections come from a `move` that is not the server's, as after a deploy. */
export class StaleMoveCheck {
  #correctedAtMs: number[] = [];
  #askedAtMs = -Infinity;

  /** A prediction was wrong. Says whether to ask the server for a sample. */
  noteCorrection(nowMs: number): boolean {
    this.#correctedAtMs = [...this.#correctedAtMs.slice(1 - SUSPICIOUS_CORRECTIONS), nowMs];
    const isSuspicious = this.#correctedAtMs.length === SUSPICIOUS_CORRECTIONS &&
      nowMs - this.#correctedAtMs[0] < WINDOW_MS;
    if (!isSuspicious || nowMs - this.#askedAtMs < ASK_GAP_MS) return false;
    this.#askedAtMs = nowMs;
    return true;
  }
}

/** The first field, as `kind.name`, in which this page's `move` differs from the server's sample. */
export function findStaleField(
  { tick, input, before, after }: MoveSampleEvent,
  setting: Omit<MoveSetting, "tick">,
  tolerance: number,
): string | undefined {
  try {
    for (const [at, entity] of sampleMove({ ...setting, tick }, before, input).entries()) {
      const { ownerColumns, move } = setting.layout.kinds.require(entity.kind as string);
      const column = move &&
        ownerColumns.find(({ name }) => !near(entity[name], after[at][name], tolerance));
      if (column) return column.path;
    }
  } catch {
    // A `move` that throws has been reported already, and a player host's sample may be anything.
  }
}
