/**
 * A room's history is a run of commits on one subject. Each holds what one write added, and all that
 * the next write needs to know, so the last alone says who owns the room and where to start reading.
 * docs/nats.md gives the layout. Stored data must open for ever, so only ever add to it.
 *
 * @module
 */
import { seal, type StoredFormat, unseal } from "../../../wire/storage/envelope.ts";
import type { Piece, RoomMeta, RoomSummary } from "../store.ts";
import { type BlobRef, type Payload, sizeOf } from "./blobs.ts";
import type { StreamMessage } from "./jetstream/stream.ts";

const COMMIT: StoredFormat = { noun: "commit", magic: "TWNC", version: 1 };

/** A piece, as a commit holds it. */
export type Part = readonly [kind: Piece["kind"], tick: number, build: string, data: Payload];

/** The facts that change as a room is played. */
export type RoomProgress = Pick<
  RoomMeta,
  "epoch" | "phase" | "updatedAtMs" | "tick" | "players" | "freeSeats"
>;

export interface Commit extends RoomProgress {
  /** Its message's number: 0 until it is stored. */
  readonly seq: number;
  /** The size of the retained history. */
  readonly bytes: number;
  /** The tick of the history's last piece, or -1. */
  readonly lastTick: number;
  /** The commit at which the retained history starts, and the part of it. A 0 is this commit. */
  readonly startSeq: number;
  readonly startPart: number;
  /** The commit that holds the newest checkpoint. A 0 is this commit. */
  readonly baseSeq: number;
  readonly record: BlobRef | null;
  /** The data of the one `"latest"` checkpoint that has not been replaced. */
  readonly latest: BlobRef | null;
  readonly parts: readonly Part[];
  /** Events that have yet to be copied to the index, packed. */
  readonly events: Payload | null;
}

/** In this order, after a random number. Names would outweigh the frames of a small room. */
const FIELDS = [
  ...["epoch", "phase", "updatedAtMs", "tick", "players", "freeSeats", "bytes", "lastTick"],
  ...["startSeq", "startPart", "baseSeq", "record", "latest", "parts", "events"],
] as readonly (keyof Commit)[];

/** The random number lets a writer tell its own commit from a rival's that says the same. */
export function encodeCommit(commit: Commit): Uint8Array {
  const [nonce] = crypto.getRandomValues(new Uint32Array(1));
  return seal(COMMIT, [nonce, ...FIELDS.map((field) => commit[field])]);
}

/** Throws a `FormatError`. */
export function decodeCommit({ seq, bytes }: StreamMessage): Commit {
  const values = unseal(COMMIT, bytes).value as unknown[];
  const fields = Object.fromEntries(FIELDS.map((field, at) => [field, values[at + 1]]));
  return numbered(fields as unknown as Commit, seq);
}

/** A commit that has been stored as message `seq`. */
export function numbered(commit: Commit, seq: number): Commit {
  return { ...commit, seq, startSeq: commit.startSeq || seq, baseSeq: commit.baseSeq || seq };
}

export function progressOf(from: RoomProgress): RoomProgress {
  const { epoch, phase, updatedAtMs, tick, players, freeSeats } = from;
  return { epoch, phase, updatedAtMs, tick, players, freeSeats };
}

/** What a room's first commit follows. */
export function origin(progress: RoomProgress): Commit {
  return {
    ...progressOf(progress),
    ...{ seq: 0, bytes: 0, lastTick: -1, startSeq: 0, startPart: 0, baseSeq: 0 },
    ...{ record: null, latest: null, parts: [], events: null },
  };
}

/** A commit that follows `head` and adds nothing to the history. */
export function following(head: Commit, changes: Partial<Commit> = {}): Commit {
  return { ...head, seq: 0, parts: [], events: null, ...changes };
}

export function summaryOf(meta: RoomMeta, head: Commit): RoomSummary {
  return { ...meta, ...progressOf(head), bytes: head.bytes };
}

export function bytesOf(parts: readonly Part[]): number {
  return parts.reduce((sum, part) => sum + sizeOf(part[3]), 0);
}

/** Adds a part to a history, in place. A checkpoint discards later ticks, and the last `"latest"`. */
export function extend(history: Part[], part: Part): void {
  const [kind, tick] = part;
  if (kind !== "journal") {
    while (history.length > 0 && history.at(-1)![1] > tick) history.pop();
    const newest = history.findLastIndex(([kind]) => kind !== "journal");
    if (history[newest]?.[0] === "latest") history.splice(newest, 1);
  }
  history.push(part);
}

/**
 * The commit that adds parts to `head`. `overtaken` is what the history holds of ticks later than a
 * checkpoint among them. Frames that it has already are left out: a write that failed may have been
 * stored all the same, and is then made again.
 */
export function adding(head: Commit, added: readonly Part[], overtaken: readonly Part[]): Commit {
  const history = overtaken.filter(([kind]) => kind !== "latest");
  const earlierBytes = head.bytes - bytesOf(history);
  const parts: Part[] = [];
  let { lastTick, baseSeq, latest } = head;
  let replacedBytes = 0;
  for (const part of added) {
    const [kind, tick, , data] = part;
    if (kind === "journal" && tick <= lastTick) continue;
    if (kind !== "journal") {
      replacedBytes = head.latest ? sizeOf(head.latest) : 0;
      latest = kind === "latest" ? data as BlobRef : null;
      baseSeq = 0;
    }
    extend(history, part);
    parts.push(part);
    lastTick = tick;
  }
  const bytes = earlierBytes - replacedBytes + bytesOf(history);
  return following(head, { bytes, lastTick, baseSeq, latest, parts });
}
