import type { Stream } from "./jetstream/stream.ts";

/** The most that one message carries: a quarter of what NATS allows by default. */
export const CHUNK_BYTES = 256 << 10;

/** Bytes that are kept in messages of their own: their length, then each message's number. */
export type BlobRef = readonly [size: number, ...seqs: number[]];

/** Bytes, in place or as a blob. */
export type Payload = Uint8Array | BlobRef;

/** A message was deleted after its number was read, as when a newer checkpoint replaced it. */
export class MissingMessage extends Error {
  override readonly name = "MissingMessage";
}

export function sizeOf(payload: Payload): number {
  return payload instanceof Uint8Array ? payload.length : payload[0];
}

export function seqsOf(payload: Payload | null | undefined): number[] {
  return !payload || payload instanceof Uint8Array ? [] : payload.slice(1);
}

/** Stores bytes of any length. They mean nothing until a commit refers to them. */
export class Blobs {
  readonly #deleting = new Set<Promise<unknown>>();

  constructor(private readonly stream: Stream) {}

  /** One chunk at a time, so that a large world does not hold up a lease on the same connection. */
  async put(subject: string, bytes: Uint8Array): Promise<BlobRef> {
    const seqs = [];
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      seqs.push(await this.stream.add(subject, bytes.subarray(at, at + CHUNK_BYTES)));
    }
    return [bytes.length, ...seqs];
  }

  /** `owner` begins the subject that it was put under. Throws a {@link MissingMessage}. */
  async get(owner: string, payload: Payload): Promise<Uint8Array> {
    if (payload instanceof Uint8Array) return payload;
    const bytes = new Uint8Array(sizeOf(payload));
    for (const [index, seq] of seqsOf(payload).entries()) {
      const chunk = await this.stream.at(seq);
      if (!chunk || !isOwned(owner, chunk.subject)) {
        throw new MissingMessage(`Message ${seq} of the history stream is missing`);
      }
      bytes.set(chunk.bytes, index * CHUNK_BYTES);
    }
    return bytes;
  }

  /** Deletes blobs in the background. Any that this misses go when their room does. */
  discard(owner: string, ...payloads: (Payload | null | undefined)[]): void {
    for (const seq of payloads.flatMap(seqsOf)) {
      const deleting: Promise<unknown> = this.stream.delete(seq, (it) => isOwned(owner, it)).catch(
        () => {},
      )
        .then(() => this.#deleting.delete(deleting));
      this.#deleting.add(deleting);
    }
  }

  /** Resolves when the deletions that are under way have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.#deleting);
  }
}

function isOwned(owner: string, subject: string): boolean {
  return subject.split(".")[0] === owner;
}
