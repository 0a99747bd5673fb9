import type { Bucket, Directory, DirectoryEntry } from "../directory.ts";
import type { NatsClient } from "./jetstream/client.ts";
import { SubjectCache } from "./jetstream/subject_cache.ts";
import { Stream, type StreamMessage, token } from "./jetstream/stream.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder();
/** Begins a message that says its entry is removed. No UTF-8 has this byte. */
const TOMBSTONE = 0xff;

/**
 * A directory in a stream that keeps one message for each subject. A revision is that message's
 * sequence number. An entry is removed by a compare-and-set like any other, of a tombstone, which
 * is then deleted so that the stream holds only what is open.
 */
export class NatsDirectory implements Directory {
  readonly #stream: Stream;
  readonly #buckets: Record<Bucket, SubjectCache<DirectoryEntry | undefined>>;
  #stopListening: (() => void) | undefined;

  /** `release` gives up its share of the client. */
  constructor(private readonly client: NatsClient, private readonly release: () => Promise<void>) {
    const stream = this.#stream = new Stream(client, "directory");
    this.#buckets = {
      nodes: new SubjectCache(stream, "nodes.*", entryOf),
      rooms: new SubjectCache(stream, "rooms.*", entryOf),
    };
  }

  async get(bucket: Bucket, key: string): Promise<DirectoryEntry | undefined> {
    const message = await this.#stream.last(`${bucket}.${token(key)}`);
    return message && entryOf(message);
  }

  async list(bucket: Bucket): Promise<DirectoryEntry[]> {
    return (await this.#buckets[bucket].read()).filter((it) => it !== undefined);
  }

  async put(bucket: Bucket, key: string, value: string, expected = 0): Promise<number | undefined> {
    const [subject, bytes] = [`${bucket}.${token(key)}`, encoder.encode(value)];
    const revision = await this.#stream.compareAndSet(subject, bytes, expected);
    if (revision !== undefined || expected !== 0) return revision;
    const last = await this.#stream.last(subject);
    if (last && entryOf(last)) return undefined;
    if (last) await this.#stream.delete(last.seq, (it) => it === subject);
    return await this.#stream.compareAndSet(subject, bytes, 0);
  }

  async remove(bucket: Bucket, key: string, expected: number): Promise<boolean> {
    // Random, so that a remover whose answer was lost can tell its own from a rival's.
    const tombstone = Uint8Array.of(TOMBSTONE, ...crypto.getRandomValues(new Uint8Array(4)));
    const subject = `${bucket}.${token(key)}`;
    const seq = await this.#stream.compareAndSet(subject, tombstone, expected);
    if (seq === undefined) return false;
    // If it stays, the next to make this entry deletes it.
    await this.#stream.delete(seq, (it) => it === subject).catch(() => {});
    return true;
  }

  async listen(answer: (request: string) => Promise<string>): Promise<string> {
    const { connection, name } = this.client;
    const address = `${name}.ask.${crypto.randomUUID()}`;
    const subscription = connection.subscribe(address, {
      callback(error, message) {
        if (error) return;
        // If the answer cannot be sent, the asker's own deadline tells it so.
        answer(message.string()).then((text) => message.respond(text)).catch(() => {});
      },
    });
    this.#stopListening = () => subscription.unsubscribe();
    await connection.flush();
    return address;
  }

  async ask(address: string, request: string, timeoutMs: number): Promise<string> {
    const reply = await this.client.connection.request(address, request, { timeout: timeoutMs });
    return reply.string();
  }

  close(): Promise<void> {
    this.#stopListening?.();
    return this.release();
  }
}

function entryOf({ subject, seq, bytes }: StreamMessage): DirectoryEntry | undefined {
  if (bytes[0] === TOMBSTONE) return undefined;
  const key = subject.slice(subject.indexOf(".") + 1);
  return { key, value: decoder.decode(bytes), revision: seq };
}
