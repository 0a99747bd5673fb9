import { FormatError, seal, type StoredFormat, unseal } from "../../../wire/storage/envelope.ts";
import type { RoomMeta, RoomSummary } from "../store.ts";
import { SubjectCache } from "./jetstream/subject_cache.ts";
import { type Stream, type StreamMessage, token } from "./jetstream/stream.ts";

const SUMMARY: StoredFormat = { noun: "room summary", magic: "TWNS", version: 1 };
const RACES_MAX = 3;

/** A room's summary, and the number of the message that holds it. */
export interface IndexEntry {
  readonly summary: RoomSummary;
  readonly seq: number;
}

/**
 * Says which instance holds each room id, and lists rooms without reading their logs. An entry may be
 * behind its room's log, which is the truth.
 */
export class RoomIndex {
  readonly #caches: Record<"live" | "past", SubjectCache<IndexEntry | undefined>>;

  constructor(private readonly index: Stream) {
    this.#caches = {
      live: new SubjectCache(index, "live.>", readableEntry),
      past: new SubjectCache(index, "past.*", readableEntry),
    };
  }

  /** The instance that holds an id. */
  async holder(game: string, room: string): Promise<IndexEntry | undefined> {
    const message = await this.index.last(liveSubject({ game, room }));
    return message && entryOf(message);
  }

  /** Writes an id's entry if its last is number `expected`, or 0 for none. */
  async hold(summary: RoomSummary, expected: number): Promise<IndexEntry | undefined> {
    const seq = await this.index.compareAndSet(
      liveSubject(summary),
      seal(SUMMARY, summary),
      expected,
    );
    return seq === undefined ? undefined : { summary, seq };
  }

  /** Brings a live room's entry up to date, unless the id or the room has passed to another. */
  async update(
    summary: RoomSummary,
    known: IndexEntry | undefined,
  ): Promise<IndexEntry | undefined> {
    const written = known && await this.hold(summary, known.seq);
    if (written) return written;
    const entry = await this.holder(summary.game, summary.room);
    const ours = entry?.summary.instance === summary.instance &&
      entry.summary.epoch <= summary.epoch;
    return ours ? await this.hold(summary, entry.seq) : undefined;
  }

  /** Lists a room as one that has ended, and then frees its id. */
  async retire(summary: RoomSummary): Promise<void> {
    await this.index.add(pastSubject(summary.instance), seal(SUMMARY, summary));
    // An entry that stays is harmless: whoever next asks for the id retires it again.
    for (let race = 0; race < RACES_MAX; race++) {
      const entry = await this.holder(summary.game, summary.room);
      if (entry?.summary.instance !== summary.instance || await this.remove(entry)) return;
    }
  }

  /** The entry of an instance that has ended. */
  async past(instance: string): Promise<IndexEntry | undefined> {
    const message = await this.index.last(pastSubject(instance));
    return message && entryOf(message);
  }

  async all(bucket: "live" | "past"): Promise<IndexEntry[]> {
    return (await this.#caches[bucket].read()).filter((it) => it !== undefined);
  }

  /** False if the entry has been rewritten or removed since it was read. */
  remove({ seq, summary }: IndexEntry): Promise<boolean> {
    const subjects = [liveSubject(summary), pastSubject(summary.instance)];
    return this.index.delete(seq, (it) => subjects.includes(it));
  }
}

function liveSubject({ game, room }: Pick<RoomMeta, "game" | "room">): string {
  return `live.${token(game)}.${token(room)}`;
}

function pastSubject(instance: string): string {
  return `past.${token(instance)}`;
}

function entryOf({ bytes, seq }: StreamMessage): IndexEntry {
  return { summary: unseal(SUMMARY, bytes).value as RoomSummary, seq };
}

/** One entry that is damaged, or from a newer release, must not hide the rest. */
function readableEntry(message: StreamMessage): IndexEntry | undefined {
  try {
    return entryOf(message);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
  }
}
