import type { Game } from "../../arena/game/game.ts";
import { Cursor } from "../../arena/replay/cursor.ts";
import type { Recording } from "../../arena/replay/recording.ts";
import type { Work } from "../../arena/sim/work.ts";

/** How many of a room's latest matches are remembered. */
const MATCHES_MAX = 20;

/** The ticks after `fromTick`, up to the one on which the game said that the match was over. */
export interface MatchSpan {
  readonly fromTick: number;
  readonly toTick: number;
  readonly durationMs: number;
}

/**
 * Finds the finished matches in a room that plays one after another, by running its journal and
 * asking the game. Nothing is stored for this, and no tick is run for it twice.
 */
export class MatchFinder {
  /** Oldest first. */
  found: readonly MatchSpan[] = [];
  #tick = -1;
  /** Where the match in progress began; nothing between matches. */
  #from: { readonly tick: number; readonly timeMs: number } | undefined;

  /** Reads on from where it last stopped. */
  *scan(game: Game, isOver: (state: unknown) => boolean, part: Recording): Work<void> {
    const [start] = part.keyframes;
    if (part.head.lastTick <= this.#tick) return;
    const cursor = new Cursor(game, part);
    try {
      if (start.tick > this.#tick) {
        this.#from = isOver(cursor.simulation.worldState.state) ? undefined : start;
      }
      cursor.approach(({ tick }) => tick > this.#tick);
      while (cursor.next) {
        cursor.step();
        // A run that has diverged could call a match over that is still being played.
        if (cursor.diverged) return;
        const { tick, timeMs, state } = cursor.simulation.worldState;
        if (tick > this.#tick) this.#note(tick, timeMs, isOver(state));
        yield;
      }
    } finally {
      cursor.free();
    }
  }

  #note(tick: number, timeMs: number, over: boolean): void {
    this.#tick = tick;
    if (over && this.#from) {
      const durationMs = timeMs - this.#from.timeMs;
      const span = { fromTick: this.#from.tick, toTick: tick, durationMs };
      this.found = [...this.found, span].slice(-MATCHES_MAX);
    }
    this.#from = over ? undefined : this.#from ?? { tick, timeMs };
  }
}
