import type { Game } from "../../arena/game/game.ts";
import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import { decodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import type { Frame } from "../../arena/save/journal.ts";
import { decodeFrames } from "../../arena/save/journal_format.ts";
import { type RecoveredWorld, restoreUpgraded } from "../../arena/save/migration.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { buildOf } from "../store/build.ts";
import type { Piece } from "../store/store.ts";
import { complete } from "../../arena/sim/work.ts";

/**
 * Rebuilds a world from its newest checkpoint and, if this code wrote it, the journal after that.
 * Throws if the data is damaged or the game cannot take it.
 */
export function recover(game: Game, [first, ...journal]: readonly Piece[]): RecoveredWorld {
  if (!first) throw new FormatError("damaged", "The room has no checkpoint");
  const saved = decodeCheckpoint(first.bytes);
  const build = buildOf(game);
  if (first.build === build && (saved.version ?? 1) === (game["~rules"].version ?? 1)) {
    const frames = journal.flatMap(({ bytes }) => decodeFrames(bytes));
    if (frames.some(({ tick }, index) => tick !== saved.tick + 1 + index)) {
      throw new FormatError("damaged", "The journal is damaged: it skips a tick");
    }
    const simulation = rerun(game, saved, frames);
    if (simulation) return { simulation, botMemories: saved.botMemories };
  }
  return complete(restoreUpgraded(game, saved));
}

/** Gives nothing if the frames do not run as they did, as when the build hash missed a change. */
function rerun(game: Game, saved: Checkpoint, frames: readonly Frame[]): Simulation | undefined {
  let simulation: Simulation | undefined;
  try {
    simulation = Simulation.restore(game, saved);
    if (frames.every((frame) => !simulation!.step(frame).closed)) return simulation;
  } catch {
    // The caller's own restore reports a checkpoint that cannot be used at all.
  }
  simulation?.worldState.free();
}
