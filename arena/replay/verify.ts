/**
 * Runs a recording's journal again, to check it against its evidence or to give it more.
 *
 * @module
 */
import { show } from "../../wire/errors.ts";
import { pack } from "../../wire/storage/pack.ts";
import type { Checkpoint } from "../save/checkpoint.ts";
import { compareCheckpoints, type Divergence } from "../save/compare.ts";
import type { Game } from "../game/game.ts";
import { isFailed, type Outcome } from "../save/journal.ts";
import { Simulation } from "../sim/simulation.ts";
import { keyframeOf, type Recording } from "./recording.ts";
import { countSums, findMismatch, type Mismatch, sumsOf, tracedFields } from "./trace.ts";
import type { Work } from "../sim/work.ts";

/** Where a run first parted from its recording. */
export interface Finding {
  readonly tick: number;
  /** The last tick known to agree: the one before `tick`, if the recording has a trace. */
  readonly agreedTick: number;
  /** Its `id` is absent if the evidence cannot tell which entity of the kind it is. */
  readonly entity?: { readonly kind: string; readonly id?: number };
  readonly field?: string;
  /** The values at the next keyframe, unless the runs agree again by then. */
  readonly values?: Divergence;
  /** What the game threw, or why it cannot take the recording at all. */
  readonly error?: unknown;
}

/** A recording gets a keyframe this often, until it would have too many or they grow too large. */
const KEYFRAME_EVERY_MS = 10_000;
const KEYFRAMES_MAX = 64;
const KEYFRAME_BYTES_MAX = 4 << 20;

/** Runs the match again. Gives nothing if every tick agrees with the recording. */
export function* verify(game: Game, recording: Recording): Work<Finding | undefined> {
  const { trace, keyframes: [start] } = recording;
  if (!trace) return yield* rerun(game, recording, () => {});
  const expected = new Uint8Array(trace.changes.length);
  let first: (Mismatch & { tick: number }) | undefined;
  const later = yield* rerun(game, recording, (world, outcome) => {
    if (first) return true;
    trace.changes.forEach((changes, sum) => expected[sum] += changes[world.tick - start.tick - 1]);
    const actual = sumsOf(trace.followed, world, outcome);
    const mismatch = findMismatch(trace.followed, expected, actual, world);
    first = mismatch && { ...mismatch, tick: world.tick };
    return first !== undefined;
  });
  if (!first) return later && { ...later, agreedTick: Math.max(start.tick, later.tick - 1) };
  const { tick, kind, field, ids } = first;
  const values = later?.values;
  const alone = ids.length > 0 && first.certain;
  const id = alone ? ids[0] : ids.find((it) => it === values?.entity?.id);
  return { tick, agreedTick: tick - 1, field, values, ...kind && { entity: { kind, id } } };
}

/**
 * Gives a recording a trace and regular keyframes, by running it. If that run does not reach the
 * keyframes that the recording came with, its trace would be wrong, and this says where they differ.
 */
export function* annotate(game: Game, recording: Recording): Work<Recording | Finding> {
  const { head, keyframes: [start] } = recording;
  const followed = tracedFields(start.load());
  const ticks = head.lastTick - start.tick;
  const changes = Array.from({ length: countSums(followed) }, () => new Uint8Array(ticks));
  const [last] = recording.framesAfter(Math.max(start.tick, head.lastTick - 1));
  const lastGoodTick = head.lastTick - Number(last !== undefined && isFailed(last));
  const spanMs = head.lastTimeMs - start.timeMs;
  const keyframes = [start];
  let previous: Uint8Array = new Uint8Array(changes.length);
  let nextAtMs = start.timeMs + Math.max(KEYFRAME_EVERY_MS, spanMs / KEYFRAMES_MAX);
  const finding = yield* rerun(game, recording, (world, outcome) => {
    const sums = sumsOf(followed, world, outcome);
    sums.forEach((sum, at) => changes[at][world.tick - start.tick - 1] = sum - previous[at]);
    previous = sums;
    if (world.timeMs < nextAtMs && world.tick < lastGoodTick) return;
    keyframes.push(keyframeOf(world));
    const share = Math.max(1 / KEYFRAMES_MAX, pack(world).length / KEYFRAME_BYTES_MAX);
    nextAtMs = world.timeMs + Math.max(KEYFRAME_EVERY_MS, spanMs * share);
  }, false);
  return finding ?? { ...recording, keyframes, trace: { followed, changes } };
}

/** A finding in words. */
export function describeFinding(finding: Finding): string {
  const { tick, agreedTick, values, error } = finding;
  if ("error" in finding) {
    const message = error instanceof Error ? error.message : show(error);
    return `The game threw on tick ${tick}: ${message}`;
  }
  const when = agreedTick + 1 >= tick ? `at tick ${tick}` : `in ticks ${agreedTick + 1} to ${tick}`;
  const lines = [`First divergence ${when}: ${place(finding)}`];
  if (values) {
    const [recorded, now] = [values.expected, values.actual].map(show);
    lines.push(`At tick ${values.tick}, ${place(values)} was ${recorded} and is now ${now}`);
  }
  return lines.join("\n");
}

function place({ entity, field }: Pick<Finding, "entity" | "field">): string {
  if (!entity) return String(field);
  const which = entity.id === undefined ? `some ${entity.kind}` : `${entity.kind} ${entity.id}`;
  return `${which}, field ${field}`;
}

/** Stops at the first keyframe that differs, or at the first after `onTick` has said to. */
function* rerun(
  game: Game,
  recording: Recording,
  onTick: (world: Checkpoint, outcome: Outcome) => boolean | void,
  runFailed = true,
): Work<Finding | undefined> {
  const { keyframes } = recording;
  let simulation: Simulation | undefined;
  let { tick } = keyframes[0];
  let next = 1;
  const guarded = <T>(run: () => T): { value: T } | Finding => {
    try {
      return { value: run() };
    } catch (error) {
      return { tick, agreedTick: keyframes[next - 1].tick, error };
    }
  };
  try {
    // Only the game's own throws are findings. Damage to the recording is the caller's to report.
    const start = keyframes[0].load();
    const restored = guarded(() => simulation = Simulation.restore(game, start));
    if (!("value" in restored)) return restored;
    const running = restored.value;
    for (const frame of recording.framesAfter(tick)) {
      tick = frame.tick;
      if (isFailed(frame)) {
        // Nothing was recorded of its outcome, so code that no longer throws here has passed.
        const ran = runFailed ? guarded(() => running.step(frame)) : undefined;
        return !ran || "value" in ran ? undefined : ran;
      }
      const ran = guarded(() => ({
        outcome: running.step(frame),
        world: running.worldState.save(),
      }));
      if (!("value" in ran)) return ran;
      const enough = onTick(ran.value.world, ran.value.outcome);
      if (keyframes[next]?.tick === tick) {
        const values = compareCheckpoints(keyframes[next].load(), ran.value.world);
        if (values) {
          const { entity, field } = values;
          return { tick, agreedTick: keyframes[next - 1].tick, entity, field, values };
        }
        if (enough) return undefined;
        next++;
      }
      yield;
    }
  } finally {
    simulation?.worldState.free();
  }
}
