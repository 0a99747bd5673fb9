/**
 * A recording as one file. docs/replays.md gives the format.
 *
 * @module
 */
import { FormatError, seal, type StoredFormat, unseal } from "../../wire/storage/envelope.ts";
import { isRecord } from "../../wire/json.ts";
import { pack, unpack } from "../../wire/storage/pack.ts";
import { decodeCheckpoint, encodeCheckpoint } from "../save/checkpoint_format.ts";
import type { Frame } from "../save/journal.ts";
import { decodeFrames, encodeFrames } from "../save/journal_format.ts";
import { type Recording, type RecordingHead, recordingOf } from "./recording.ts";
import { countSums, type Trace, type TracedFields } from "./trace.ts";
import { complete, type Work } from "../sim/work.ts";

const FORMAT: StoredFormat = { noun: "recording", magic: "TWRC", version: 1 };

export const RECORDING_EXTENSION = ".twrec";
/** The most that a file's body may come to uncompressed. */
const BODY_BYTES_MAX = 256 << 20;
/** The journal is sealed in runs of this many ticks, each of which is quick to encode. */
const RUN_TICKS = 1024;

interface Body {
  readonly checkpoints: readonly Uint8Array[];
  readonly journal: readonly Uint8Array[];
  readonly trace?: Trace;
}

/** Does long work: at once, or between a server's ticks. */
export type Runner = <T>(work: Work<T>) => T | Promise<T>;

export async function encodeRecording(
  recording: Recording,
  run: Runner = complete,
): Promise<Uint8Array<ArrayBuffer>> {
  const packed = await run(packBody(recording));
  const body = await through(new CompressionStream("deflate"), packed, () => run(pause()));
  return seal(FORMAT, { head: recording.head, body }) as Uint8Array<ArrayBuffer>;
}

/** Rejects with a `FormatError`. Whether the recording suits a game shows when it is run. */
export async function decodeRecording(bytes: Uint8Array): Promise<Recording> {
  const { value } = unseal(FORMAT, bytes);
  try {
    const { head, body } = value as { head: RecordingHead; body: Uint8Array };
    need("head", isRecord(head) && typeof head.game === "string" && head.tickRate >= 0);
    const unpacked = unpack(await through(new DecompressionStream("deflate"), body));
    return assemble(head, unpacked as Body);
  } catch (error) {
    if (error instanceof FormatError) throw error;
    // The checksum was right, so this was made by hand. Any throw means a part of the wrong shape.
    throw new FormatError("damaged", `The recording is damaged: ${(error as Error).message}`);
  }
}

function* pause(): Work<void> {
  yield;
}

function* packBody(recording: Recording): Work<Uint8Array> {
  const { head, keyframes, trace } = recording;
  const journal = [];
  const run: Frame[] = [];
  for (const frame of recording.framesAfter(keyframes[0].tick)) {
    if (run.push(frame) === RUN_TICKS || frame.tick === head.lastTick) {
      journal.push(encodeFrames(run.splice(0), head.tickRate));
    }
    yield;
  }
  const checkpoints = [];
  for (const keyframe of keyframes) {
    checkpoints.push(encodeCheckpoint({ ...keyframe.load(), botMemories: undefined }));
    yield;
  }
  return pack({ checkpoints, journal, trace } satisfies Body);
}

function assemble(head: RecordingHead, { journal, trace, ...body }: Body): Recording {
  const checkpoints = body.checkpoints.map(decodeCheckpoint);
  const ticks = checkpoints.map(({ tick }) => tick);
  need("checkpoints", ticks.every((tick, at) => tick > (ticks[at - 1] ?? -1)));
  const frames = journal.flatMap(decodeFrames);
  need("journal", frames.every(({ tick }, at) => tick === ticks[0] + at + 1));
  need("length", ticks.at(-1)! <= head.lastTick && frames.length === head.lastTick - ticks[0]);
  need(
    "trace",
    !trace ||
      (isTracedFields(trace.followed) && trace.changes.length === countSums(trace.followed) &&
        trace.changes.every((it) => it instanceof Uint8Array && it.length === frames.length)),
  );
  return recordingOf(head, checkpoints, frames, trace);
}

/** These names are looked up in a world's tables, where "constructor" would find something. */
function isTracedFields(followed: TracedFields): boolean {
  const isName = (it: unknown): boolean => typeof it === "string" && !(it in Object.prototype);
  return Object.entries(followed).every(([kind, fields]) => isName(kind) && fields.every(isName));
}

function need(part: string, ok: boolean): void {
  if (ok) return;
  throw new FormatError("damaged", `The recording is damaged: its ${part} cannot be right`);
}

async function through(
  transform: CompressionStream | DecompressionStream,
  bytes: Uint8Array,
  betweenPieces?: () => unknown,
): Promise<Uint8Array> {
  // Deno compresses each piece on the thread that ticks the rooms, so the pieces are small.
  const pieceBytes = 16_384;
  let at = 0;
  const source = new ReadableStream<BufferSource>({
    async pull(controller) {
      await betweenPieces?.();
      if (at >= bytes.length) return controller.close();
      controller.enqueue(bytes.slice(at, at += pieceBytes));
    },
  });
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  let length = 0;
  for await (const piece of source.pipeThrough(transform)) {
    length += piece.length;
    if (length > BODY_BYTES_MAX) throw new RangeError(`it is over ${BODY_BYTES_MAX} bytes long`);
    pieces.push(piece);
  }
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}
