import { pack, unpack } from "../../../wire/storage/pack.ts";
import type { Piece, RoomWrite, StoredEvent } from "../store.ts";
import {
  type BlobRef,
  type Blobs,
  CHUNK_BYTES,
  MissingMessage,
  type Payload,
  seqsOf,
} from "./blobs.ts";
import {
  bytesOf,
  type Commit,
  decodeCommit,
  encodeCommit,
  extend,
  following,
  numbered,
  type Part,
} from "./commits.ts";
import type { EventQueue } from "./event_queue.ts";
import { type Stream, token } from "./jetstream/stream.ts";

/** Times that one change may lose a race. An owner commits a few times a second at most. */
const RACES_MAX = 50;

/** What every room's log uses. */
export interface LogStreams {
  readonly history: Stream;
  readonly blobs: Blobs;
  readonly events: EventQueue;
}

/** The bytes of a write, with whatever will not travel in its commit already stored. */
export interface Upload {
  readonly record: BlobRef | undefined;
  readonly parts: readonly Part[];
  readonly events: Payload | null;
}

/** The commits of one room instance. */
export class RoomLog {
  /** The last commit that it has seen. JetStream, and not this, decides whether it is the last. */
  head: Commit | undefined;
  /** Whether commits that it had seen, or their blobs, may be gone. Only a checkpoint mends that. */
  incomplete = false;
  readonly #prefix: string;

  constructor(instance: string, private readonly streams: LogStreams) {
    this.#prefix = token(instance);
  }

  /** Reads the last commit. */
  async refresh(): Promise<Commit | undefined> {
    const message = await this.streams.history.last(`${this.#prefix}.log`);
    // NATS lost writes, or a new leader has yet to apply them. In that case the next commit fails.
    if ((message?.seq ?? 0) < (this.head?.seq ?? 0)) this.incomplete = true;
    return this.head = message && decodeCommit(message);
  }

  /**
   * Appends what `next` makes of the last commit, provided that it is still the last, and otherwise
   * asks again. This is the only way in which a room changes. Gives nothing if `next` does.
   */
  async change(
    next: (head: Commit | undefined) => Commit | undefined | Promise<Commit | undefined>,
  ): Promise<Commit | undefined> {
    const { history, events } = this.streams;
    for (let race = 0; race < RACES_MAX; race++) {
      const { head } = this;
      const commit = await next(head);
      if (!commit) return undefined;
      // Only the last commit is looked at for events, so its events are queued before another follows.
      if (head?.events) await events.add(unpack(await this.read(head.events)) as StoredEvent[]);
      const seq = await history.compareAndSet(
        `${this.#prefix}.log`,
        encodeCommit(commit),
        head?.seq ?? 0,
      );
      if (seq !== undefined) {
        const inUse = new Set(
          [commit.record, commit.latest, ...commit.parts.map((it) => it[3])].flatMap(seqsOf),
        );
        for (const field of ["record", "latest"] as const) {
          if (!seqsOf(head?.[field]).some((it) => inUse.has(it))) this.discard(head?.[field]);
        }
        return this.head = numbered(commit, seq);
      }
      await this.refresh();
    }
    throw new Error(`A room's commit lost ${RACES_MAX} races in a row`);
  }

  /** Throws a `MissingMessage`. */
  read(payload: Payload): Promise<Uint8Array> {
    return this.streams.blobs.get(this.#prefix, payload);
  }

  discard(...payloads: (Payload | null | undefined)[]): void {
    this.streams.blobs.discard(this.#prefix, ...payloads);
  }

  /** Copies the last commit's events to the queue, and notes that it has. */
  async queueEvents(): Promise<void> {
    await this.change((head) => head?.events ? following(head) : undefined);
  }

  /** Stores what is too large for a commit, and what must be deleted when it is replaced. */
  async upload({ meta, record, pieces, events }: RoomWrite): Promise<Upload> {
    const put = (bytes: Uint8Array): Promise<BlobRef> =>
      this.streams.blobs.put(`${this.#prefix}.blob`, bytes);
    let spareBytes = CHUNK_BYTES;
    const payload = async (bytes: Uint8Array): Promise<Payload> => {
      if (bytes.length > spareBytes) return await put(bytes);
      spareBytes -= bytes.length;
      return bytes;
    };
    const parts: Part[] = [];
    for (const { kind, tick, build, bytes } of pieces) {
      parts.push([kind, tick, build, await (kind === "latest" ? put(bytes) : payload(bytes))]);
    }
    return {
      parts,
      events: events.length > 0 ? await payload(pack(events)) : null,
      record: record && meta.phase !== "finished"
        ? await this.streams.blobs.put(`${this.#prefix}.record`, record)
        : undefined,
    };
  }

  /** The retained history as of `head`. */
  whole(head: Commit): Promise<Part[]> {
    return this.#read(head, head.startSeq);
  }

  /** The newest checkpoint as of `head`, and the journal after it. */
  async tail(head: Commit): Promise<Part[]> {
    const parts = await this.#read(head, head.baseSeq);
    const newest = parts.findLastIndex(([kind]) => kind !== "journal");
    return newest < 0 ? [] : parts.slice(newest);
  }

  /** What the history holds of ticks later than a checkpoint in `added`. Nearly always nothing. */
  async overtaken(head: Commit, added: readonly Part[]): Promise<Part[]> {
    const tick = Math.min(...added.filter(([kind]) => kind !== "journal").map((it) => it[1]));
    if (tick >= head.lastTick) return [];
    const tail = await this.tail(head);
    return (tail[0]?.[1] <= tick ? tail : await this.whole(head)).filter((it) => it[1] > tick);
  }

  /** Throws a `MissingMessage`. */
  async open(parts: readonly Part[]): Promise<Piece[]> {
    const pieces = [];
    for (const [kind, tick, build, data] of parts) {
      pieces.push({ kind, tick, build, bytes: await this.read(data) });
    }
    return pieces;
  }

  /** Cuts the history at the earliest retained checkpoint that makes it fit, or else at the last. */
  async shorten(keptBytes: number): Promise<void> {
    const { history } = this.streams;
    const seen = await this.refresh();
    const cut = seen && await this.#findCut(seen, seen.bytes - keptBytes);
    if (!cut || cut.bytes === 0) return;
    const { commit: { seq: startSeq, parts }, startPart } = cut;
    const done = await this.change((head) =>
      head?.startSeq === seen.startSeq && head.startPart === seen.startPart
        ? following(head, { startSeq, startPart, bytes: head.bytes - cut.bytes })
        : undefined
    );
    if (!done) return;
    const blobSeqs = parts.slice(startPart).flatMap((part) => seqsOf(part[3]));
    await history.purge(`${this.#prefix}.log`, startSeq);
    await history.purge(`${this.#prefix}.blob`, Math.min(startSeq, ...blobSeqs));
  }

  /** Deletes every message of the instance. */
  erase(): Promise<void> {
    return this.streams.history.purge(`${this.#prefix}.*`);
  }

  /** Reads no more than is to be cut. */
  async #findCut(
    head: Commit,
    excessBytes: number,
  ): Promise<{ commit: Commit; startPart: number; bytes: number } | undefined> {
    const messages = this.streams.history.walk(`${this.#prefix}.log`, head.startSeq, head.seq);
    const parts: Part[] = [];
    let cut;
    for await (const message of messages) {
      const commit = decodeCommit(message);
      for (const [at, part] of commit.parts.entries()) {
        if (commit.seq === head.startSeq && at < head.startPart) continue;
        extend(parts, part);
        if (part[0] !== "checkpoint") continue;
        cut = { commit, startPart: at, bytes: bytesOf(parts) - bytesOf([part]) };
        if (cut.bytes >= excessBytes) return cut;
      }
    }
    return cut;
  }

  async #read(head: Commit, fromSeq: number): Promise<Part[]> {
    const messages = await this.streams.history.scan(
      `${this.#prefix}.log`,
      fromSeq,
      head.seq - 1,
    );
    const commits = [...messages.map(decodeCommit), head];
    if (commits[0].seq !== fromSeq) throw new MissingMessage(`Commit ${fromSeq} is missing`);
    const history: Part[] = [];
    for (const { seq, parts } of commits) {
      for (const part of parts.slice(seq === head.startSeq ? head.startPart : 0)) {
        extend(history, part);
      }
    }
    return history;
  }
}
