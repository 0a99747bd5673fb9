import type { Checkpoint } from "../arena/save/checkpoint.ts";
import type { Game } from "../arena/game/game.ts";
import type { Frame } from "../arena/save/journal.ts";
import { decodeRecording, encodeRecording } from "../arena/replay/file.ts";
import { recordingOf } from "../arena/replay/recording.ts";
import { annotate, describeFinding, verify } from "../arena/replay/verify.ts";
import { complete } from "../arena/sim/work.ts";

/**
 * Runs a recorded match again under a game's present rules, with no sockets. Rejects, naming the
 * first tick, entity and field to differ, unless every tick comes out as it was recorded.
 *
 * ```ts
 * import { defineGame, defineSchema } from "tickwire";
 * import { assertRecording, simulate } from "tickwire/testing";
 *
 * const game = defineGame(defineSchema({ name: "empty", tickRate: 30 }), { seats: 2 });
 * const match = simulate(game);
 * match.join();
 * match.step(60);
 * await assertRecording(game, await match.record());
 * ```
 */
export async function assertRecording(game: Game, file: Uint8Array): Promise<void> {
  const recording = await decodeRecording(file);
  if (recording.head.game !== game.schema.name) {
    throw new Error(`The recording is of ${recording.head.game}, not of ${game.schema.name}`);
  }
  const finding = complete(verify(game, recording));
  if (!finding) return;
  const message = `The game no longer plays this recording as it was. ${describeFinding(finding)}`;
  throw new Error(message, "error" in finding ? { cause: finding.error } : {});
}

/** The file of a simulated match. `end` is its world after `frames`, if it still has one. */
export async function recordMatch(
  game: Game,
  start: Checkpoint,
  frames: readonly Frame[],
  end: Checkpoint | undefined,
): Promise<Uint8Array<ArrayBuffer>> {
  const { name, tickRate } = game.schema;
  const head = { game: name, room: start.settings.id, build: null, startedAtMs: null, tickRate };
  const checkpoints = end && end.tick > start.tick ? [start, end] : [start];
  const annotated = complete(annotate(game, recordingOf(head, checkpoints, [...frames])));
  if ("head" in annotated) return await encodeRecording(annotated);
  throw new Error(`Cannot record a match that does not repeat. ${describeFinding(annotated)}`);
}
