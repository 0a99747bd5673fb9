/**
 * Reads a room's stored history as recordings.
 *
 * @module
 */
import { decodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import type { Game } from "../../arena/game/game.ts";
import { decodeFrames } from "../../arena/save/journal_format.ts";
import { Cursor } from "../../arena/replay/cursor.ts";
import { type Keyframe, keyframeOf, type Recording } from "../../arena/replay/recording.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import type { Piece, RoomMeta } from "../store/store.ts";
import type { Work } from "../../arena/sim/work.ts";

/**
 * One recording for each stretch that follows from its own first checkpoint. A room has more than
 * one if its code changed, or if the disk failed for a while.
 */
export function* partsOf(game: Game, room: RoomMeta, pieces: readonly Piece[]): Work<Recording[]> {
  const stretches: Piece[][] = [];
  pieces.forEach((piece, at) => {
    const last = pieces[at - 1];
    const follows = piece.kind === "journal" ||
      (piece.tick === last?.tick && piece.build === last.build);
    if (follows) stretches.at(-1)?.push(piece);
    else stretches.push([piece]);
  });
  const parts = [];
  for (const stretch of stretches) {
    if (stretch.at(-1)!.tick > stretch[0].tick) parts.push(yield* read(game, room, stretch));
  }
  return parts;
}

/** The ticks after `fromTick`, up to `toTick`, as a recording of their own. */
export function* excerpt(
  game: Game,
  whole: Recording,
  fromTick: number,
  toTick: number,
): Work<Recording> {
  const cursor = new Cursor(game, whole);
  try {
    cursor.approach(({ tick }) => tick > fromTick);
    while (cursor.simulation.worldState.tick < fromTick) yield void cursor.step();
    const start = keyframeOf(cursor.simulation.worldState.save());
    const later = whole.keyframes.filter(({ tick }) => tick > start.tick && tick <= toTick);
    const lastTimeMs = whole.framesAfter(toTick - 1).next().value.timeMs;
    return {
      head: { ...whole.head, lastTick: toTick, lastTimeMs },
      keyframes: [start, ...later],
      *framesAfter(tick) {
        for (const frame of whole.framesAfter(tick)) {
          if (frame.tick > toTick) return;
          yield frame;
        }
      },
    };
  } finally {
    cursor.free();
  }
}

function* read(game: Game, room: RoomMeta, stretch: readonly Piece[]): Work<Recording> {
  const layout = game.schema["~layout"];
  const journal = stretch.filter(({ kind }) => kind === "journal");
  const keyframes: Keyframe[] = [];
  for (const { kind, tick, bytes } of stretch) {
    if (kind === "journal" || tick === keyframes.at(-1)?.tick) continue;
    const load: Keyframe["load"] = () => decodeCheckpoint(bytes);
    keyframes.push({
      tick,
      load,
      timeMs: layout.tickRate > 0 ? layout.timeOf(tick) : load().timeMs,
    });
    yield;
  }
  const last = decodeFrames(journal.at(-1)!.bytes).at(-1)!;
  return {
    head: {
      game: room.game,
      room: room.room,
      build: stretch[0].build,
      startedAtMs: room.startedAtMs,
      tickRate: layout.tickRate,
      lastTick: last.tick,
      lastTimeMs: last.timeMs,
    },
    keyframes,
    *framesAfter(tick) {
      for (const piece of journal) {
        if (piece.tick <= tick) continue;
        for (const frame of decodeFrames(piece.bytes)) {
          if (frame.tick <= tick) continue;
          if (frame.tick > ++tick) {
            throw new FormatError("damaged", `The journal is damaged: tick ${tick} is missing`);
          }
          yield frame;
        }
      }
    },
  };
}
