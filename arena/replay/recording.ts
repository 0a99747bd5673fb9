/**
 * A match as data: a checkpoint and the journal after it, with evidence of what they led to.
 *
 * @module
 */
import type { Checkpoint } from "../save/checkpoint.ts";
import type { Frame } from "../save/journal.ts";
import type { Trace } from "./trace.ts";
import type { Arrival } from "../game/travel_types.ts";

/** What can be told of a recording without running it. */
export interface RecordingHead {
  readonly game: string;
  readonly room: string;
  /** The hash of the code that played it, or `null` where that is not known. */
  readonly build: string | null;
  /** Milliseconds since 1970, or `null` for a simulated match. */
  readonly startedAtMs: number | null;
  /** Ticks a second, or 0 for a turn-based game. */
  readonly tickRate: number;
  readonly lastTick: number;
  /** The room's time at `lastTick`. */
  readonly lastTimeMs: number;
}

/** The world as it was at the end of a tick. It is unpacked only when needed. */
export interface Keyframe {
  readonly tick: number;
  readonly timeMs: number;
  load(): Checkpoint;
}

export interface Recording {
  readonly head: RecordingHead;
  /** By rising tick. The first is where the recording starts; the rest are to check and to seek. */
  readonly keyframes: readonly Keyframe[];
  readonly trace?: Trace;
  /** The journal from the tick after `tick` to the last, with no gap. */
  framesAfter(tick: number): IterableIterator<Frame>;
}

export function keyframeOf(checkpoint: Checkpoint): Keyframe {
  return { tick: checkpoint.tick, timeMs: checkpoint.timeMs, load: () => checkpoint };
}

/** A recording whose parts are all in memory. `frames` follow on from the first checkpoint. */
export function recordingOf(
  head: Omit<RecordingHead, "lastTick" | "lastTimeMs">,
  checkpoints: readonly Checkpoint[],
  frames: readonly Frame[],
  trace?: Trace,
): Recording {
  const [start] = checkpoints;
  const last = frames.at(-1) ?? start;
  return {
    head: { ...head, lastTick: last.tick, lastTimeMs: last.timeMs },
    keyframes: checkpoints.map(keyframeOf),
    trace,
    *framesAfter(tick) {
      for (let at = tick - start.tick; at < frames.length; at++) yield frames[at];
    },
  };
}

const ANONYMOUS = { data: null, account: undefined, profile: undefined };

/** The room that someone came from may be private, and its id would let anyone in. */
function anonymous({ from, queue }: Arrival): Arrival {
  return { from: from && { game: from.game, room: "" }, queue, data: null };
}

/** The same match as if no player had `data`, an account or a stored profile. */
export function withoutPlayerData(recording: Recording): Recording {
  return {
    head: recording.head,
    keyframes: recording.keyframes.map((keyframe) => ({
      ...keyframe,
      load() {
        const checkpoint = keyframe.load();
        return {
          ...checkpoint,
          seats: checkpoint.seats.map((seat) => ({ ...seat, ...ANONYMOUS })),
        };
      },
    })),
    *framesAfter(tick) {
      for (const frame of recording.framesAfter(tick)) {
        const entries = frame.entries.filter((it) => it.type !== "profile").map((it) =>
          it.type === "seat"
            ? { ...it, ...ANONYMOUS, arrival: it.arrival && anonymous(it.arrival) }
            : it
        );
        yield { ...frame, entries };
      }
    },
  };
}
