import type { Checkpoint } from "../arena/save/checkpoint.ts";
import { compareCheckpoints, compareValues, type Divergence } from "../arena/save/compare.ts";
import type { Game } from "../arena/game/game.ts";
import { type Frame, isFailed } from "../arena/save/journal.ts";
import { Simulation } from "../arena/sim/simulation.ts";
import { pack, unpack } from "../wire/storage/pack.ts";

/**
 * Runs a journal twice in step: once straight through, and once in a world that is thrown away and
 * restored from bytes before every tick. Chance from outside makes the two differ, and so does
 * anything kept where a checkpoint cannot see it. Both must then end at `end`, if that is given.
 */
export function findDivergence(
  game: Game,
  start: Checkpoint,
  frames: readonly Frame[],
  end?: Checkpoint,
): Divergence | undefined {
  const straight = Simulation.restore(game, start);
  let saved = start;
  try {
    for (const frame of frames) {
      if (isFailed(frame)) break;
      const restored = Simulation.restore(game, unpack(pack(saved)) as Checkpoint);
      const [expected, actual] = [straight, restored].map((simulation) => simulation.step(frame));
      saved = restored.worldState.save();
      restored.worldState.free();
      const divergence = compareCheckpoints(straight.worldState.save(), saved);
      if (divergence) return divergence;
      const difference = compareValues(expected, actual, "outcome");
      if (difference) return { tick: frame.tick, ...difference };
    }
    return end && compareCheckpoints(end, saved);
  } finally {
    straight.worldState.free();
  }
}
