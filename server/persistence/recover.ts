import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import type { Frame } from "../../arena/save/journal.ts";
import type { Game } from "../../arena/game/game.ts";
import type { LastGoodState } from "../hooks/hooks.ts";
import type { Piece } from "../store/store.ts";
import {
  plainWorld,
  type RecoveredWorld,
  restoreUpgraded,
  upgradeCheckpoint,
} from "../../arena/save/migration.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import type { Work } from "../../arena/sim/work.ts";
import { decodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { decodeFrames } from "../../arena/save/journal_format.ts";
import { isBuildOf } from "../store/build.ts";
import type { Data, RecordCodec } from "../../wire/schema/codec.ts";
import { sameJson } from "../../wire/json.ts";

/** Entities that a failed room's event may list. */
const REPORTED_ENTITIES_MAX = 10_000;

/**
 * Rebuilds a world from its newest checkpoint and, if this code wrote it, the journal after that.
 * With `anyBuild`, the journal is run if it fits the schema. Throws if the data is damaged or the game cannot take it.
 */
export function* recover(
  game: Game,
  [first, ...journal]: readonly Piece[],
  anyBuild = false,
): Work<RecoveredWorld> {
  if (!first) throw new FormatError("damaged", "The room has no checkpoint");
  const saved = decodeCheckpoint(first.bytes);
  yield;
  const sameBuild = isBuildOf(game, first.build);
  if ((sameBuild || anyBuild) && (saved.version ?? 1) === (game["~rules"].version ?? 1)) {
    const frames: Frame[] = [];
    for (const { bytes } of journal) {
      for (const frame of decodeFrames(bytes)) frames.push(frame);
      yield;
    }
    if (frames.some(({ tick }, index) => tick !== saved.tick + 1 + index)) {
      throw new FormatError("damaged", "The journal is damaged: it skips a tick");
    }
    const fits = sameBuild || fitsSchema(game, saved, frames);
    const simulation = fits ? yield* rerun(game, saved, frames) : undefined;
    if (simulation) return { simulation, botMemories: saved.botMemories };
  }
  return yield* restoreUpgraded(game, saved);
}

/** The world after the last of these pieces, for the event of a room that has failed. */
export function* rebuildLastGood(game: Game, pieces: readonly Piece[]): Work<Checkpoint> {
  const { simulation: { worldState } } = yield* recover(game, pieces);
  try {
    return worldState.save();
  } finally {
    worldState.free();
  }
}

/** As {@link rebuildLastGood}, from the checkpoint alone, so that no game code runs. */
export function lastCheckpointed([first]: readonly Piece[]): Checkpoint | undefined {
  try {
    return decodeCheckpoint(first.bytes);
  } catch {
    return undefined; // The log has said that the room is damaged.
  }
}

/** Whether nothing that a checkpoint and its journal hold would need upgrading. */
function fitsSchema(game: Game, saved: Checkpoint, frames: readonly Frame[]): boolean {
  const { input, actions, commands } = game.schema["~layout"];
  const fits = (codec: RecordCodec, data: Data): boolean =>
    sameJson(data, codec.accept(data, "data"));
  try {
    const { state, timeMs } = upgradeCheckpoint(game, saved);
    return timeMs === saved.timeMs && sameJson(state, saved.state) &&
      frames.every(({ entries }) =>
        entries.every((entry) => {
          if (entry.type === "input") return fits(input, entry.input);
          if (entry.type === "action") return fits(actions.require(entry.name).codec, entry.data);
          return entry.type !== "command" || fits(commands.require(entry.name), entry.data);
        })
      );
  } catch {
    return false;
  }
}

export function lastGoodOf(saved: Checkpoint): LastGoodState {
  const count = Object.values(saved.tables).reduce((sum, { ids }) => sum + ids.length, 0);
  const listed = count <= REPORTED_ENTITIES_MAX;
  const { state, entities } = plainWorld(listed ? saved : { ...saved, tables: {} });
  const players = saved.seats.map((
    { id, occupant = 0, account = null, name, bot, connected, data, profile },
  ) => (
    { id, occupant, account, name, bot, connected, data, profile: profile?.data ?? {} }
  ));
  return { tick: saved.tick, state, players, ...listed && { entities } };
}

/** Gives nothing if the frames do not run as they did, as when the build hash missed a change. */
function* rerun(
  game: Game,
  saved: Checkpoint,
  frames: readonly Frame[],
): Work<Simulation | undefined> {
  let simulation: Simulation | undefined;
  let agrees = false;
  try {
    simulation = yield* Simulation.restoring(game, saved);
    for (const frame of frames) {
      yield;
      if (simulation.step(frame).closed) return undefined;
    }
    agrees = true;
    return simulation;
  } catch (error) {
    // The caller's own restore reports a checkpoint that cannot be used at all.
    if (error instanceof Refusal) throw error;
  } finally {
    if (!agrees) simulation?.worldState.free();
  }
}
