import type { MoveSampleEvent } from "../../wire/protocol/sim_events.ts";
import { type MoveSetting, sampleMove } from "../../wire/simulation/move_sample.ts";
import { errorBetween } from "./predicted_body.ts";

/** Corrections within {@link WINDOW_MS} that are more than a bump or a late input would explain. */
const SUSPICIOUS_CORRECTIONS = 4;
const WINDOW_MS = 5000;
/** The wait between two samples doubles from the first to the second, since a game of collisions is always being corrected. */
const ASK_GAP_MS = 2000, ASK_GAP_MAX_MS = 60_000;

/** Finds out whether corrections come from a `move` that is not the server's, as after a deploy. */
export class StaleMoveCheck {
  #correctedAtMs: number[] = [];
  #askedAtMs = -Infinity;
  #gapMs = ASK_GAP_MS / 2;

  /** A prediction was wrong. Says whether to ask the server for a sample. */
  noteCorrection(nowMs: number): boolean {
    this.#correctedAtMs = [...this.#correctedAtMs.slice(1 - SUSPICIOUS_CORRECTIONS), nowMs];
    const isSuspicious = this.#correctedAtMs.length === SUSPICIOUS_CORRECTIONS &&
      nowMs - this.#correctedAtMs[0] < WINDOW_MS;
    if (!isSuspicious || nowMs - this.#askedAtMs < this.#gapMs) return false;
    this.#gapMs = Math.min(ASK_GAP_MAX_MS, 2 * this.#gapMs);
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
      const column = (move || at >= before.length) &&
        ownerColumns.find(({ name }) =>
          name in after[at] && errorBetween(entity[name], after[at][name]) > tolerance
        );
      if (column) return column.path;
    }
  } catch {
    // A `move` that throws has been reported already, and a player host's sample may be anything.
  }
}
