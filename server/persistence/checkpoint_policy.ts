import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import { encodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import type { Frame } from "../../arena/save/journal.ts";
import { JournalWriter } from "../../arena/save/journal_format.ts";
import type { Piece } from "../store/store.ts";

/** Room time between checkpoints: a second for each KiB of the last one, within these bounds. */
const CHECKPOINT_MIN_MS = 10_000;
const CHECKPOINT_MAX_MS = 60_000;
/** Recovery runs at most about this many frames, however little time they span. */
const CHECKPOINT_FRAMES_MAX = 4000;
/** Nor does it take much more processor time than this, or ten times what a checkpoint takes. */
const CHECKPOINT_CPU_MS = 750;
/** One checkpoint in this many is retained for recordings. */
const RETAIN_EVERY = 6;
/** A turn-based world up to this size is saved with every write, so that new code loses no move. */
const SMALL_WORLD_BYTES = 32 << 10;
/** What one room keeps for a store that is failing. Past either, a checkpoint will replace it. */
const UNWRITTEN_FRAMES_MAX = 4000;
const UNWRITTEN_BYTES_MAX = 256 << 10;

/** Turns a room's frames into pieces of history, and decides when a checkpoint is worth its cost. */
export class CheckpointPolicy {
  /** The last tick that it has been given. */
  tick = 0;
  /** The frames since the last piece. */
  readonly #journal: JournalWriter;
  #pieces: Piece[] = [];
  #timeMs = 0;
  #saved = { tick: 0, timeMs: 0, bytes: 0 };
  /** When the last checkpoint that was due by time or by frames was made. */
  #regular = { tick: 0, timeMs: 0 };
  #regularCount = 0;
  /** Whether frames have been dropped, so that only a checkpoint can come next. */
  #broken = false;
  #required = false;
  /** Spent on ticks since the last checkpoint, and on that checkpoint. */
  #cpuMs = 0;
  #checkpointCpuMs = 0;
  /** The last checkpoint and the journal since, written or not. */
  #tail: Piece[] = [];

  constructor(private readonly build: string, private readonly tickRate: number) {
    this.#journal = new JournalWriter(tickRate);
  }

  /** Whether the world has changed since the last checkpoint. */
  get unsaved(): boolean {
    return this.#broken || this.#required || this.tick !== this.#saved.tick;
  }

  /** Whether the store cannot be brought up to date until there is a checkpoint. */
  get broken(): boolean {
    return this.#broken;
  }

  get wantsCheckpoint(): boolean {
    const cheap = this.tickRate === 0 && this.#saved.bytes <= SMALL_WORLD_BYTES;
    const costly = this.#cpuMs > Math.max(CHECKPOINT_CPU_MS, 10 * this.#checkpointCpuMs);
    return this.#broken || this.#required ||
      this.unsaved && (cheap || costly || this.#regularIsDue);
  }

  /** The next write must hold a checkpoint, which any code can carry on from. */
  requireCheckpoint(): void {
    this.#required = true;
  }

  spend(cpuMs: number): void {
    this.#cpuMs += cpuMs;
  }

  /** All that the checkpoint just added took, from saving the world on. */
  checkpointTook(cpuMs: number): void {
    this.#checkpointCpuMs = cpuMs;
  }

  /** What recovery would need to reach {@link tick}, or the last checkpoint if frames were dropped. */
  tail(): Piece[] {
    this.#sealFrames();
    return [...this.#tail];
  }

  addFrame(frame: Frame): void {
    this.tick = frame.tick;
    this.#timeMs = frame.timeMs;
    if (this.#broken) return;
    this.#journal.add(frame);
    if (this.#journal.count > UNWRITTEN_FRAMES_MAX) this.#drop();
  }

  /** Throws, having changed nothing, if the checkpoint cannot be encoded. */
  addCheckpoint(checkpoint: Checkpoint): void {
    const bytes = encodeCheckpoint(checkpoint);
    const { tick, timeMs } = checkpoint;
    if (this.#broken) this.#regularCount = 0;
    const regular = this.#regularCount === 0 || this.#regularIsDue;
    const retained = regular && this.#regularCount++ % RETAIN_EVERY === 0;
    if (regular) this.#regular = { tick, timeMs };
    this.#sealFrames();
    this.#pieces = this.#pieces.filter(({ kind }) => kind !== "latest");
    this.#pieces.push({
      kind: retained ? "checkpoint" : "latest",
      tick,
      build: this.build,
      bytes,
    });
    this.#saved = { tick, timeMs, bytes: bytes.length };
    this.#tail = this.#pieces.slice(-1);
    this.#cpuMs = 0;
    this.#required = false;
    this.tick = tick;
    this.#timeMs = timeMs;
    this.#broken = false;
  }

  take(): Piece[] {
    this.#sealFrames();
    return this.#pieces.splice(0);
  }

  /** Takes back pieces that could not be written. The store may have lost earlier ones too. */
  putBack(pieces: readonly Piece[]): void {
    if (this.#broken) return;
    this.#required = true;
    this.#pieces.unshift(...pieces);
    const bytes = this.#pieces.reduce((sum, piece) => sum + piece.bytes.length, 0);
    if (bytes > UNWRITTEN_BYTES_MAX) this.#drop();
  }

  get #regularIsDue(): boolean {
    const everyMs = Math.min(CHECKPOINT_MAX_MS, Math.max(CHECKPOINT_MIN_MS, this.#saved.bytes));
    return this.#timeMs - this.#regular.timeMs >= everyMs ||
      this.tick - this.#regular.tick >= CHECKPOINT_FRAMES_MAX;
  }

  #sealFrames(): void {
    if (this.#journal.count === 0) return;
    const bytes = this.#journal.seal();
    const piece: Piece = { kind: "journal", tick: this.tick, build: this.build, bytes };
    this.#pieces.push(piece);
    this.#tail.push(piece);
  }

  #drop(): void {
    this.#journal.clear();
    this.#pieces = [];
    this.#broken = true;
  }
}
