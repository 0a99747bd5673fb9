import type { MsgRequest } from "@nats-io/jetstream";
import { codeOf, type NatsClient } from "./client.ts";

/** The streams of one cluster. docs/nats.md describes them. */
export type StreamName = "directory" | "index" | "history";

/** A stored message. Its subject is given without the stream's prefix. */
export interface StreamMessage {
  readonly subject: string;
  readonly seq: number;
  readonly bytes: Uint8Array;
}

/** JetStream's code for a wrong last sequence. */
const CONFLICT_CODE = 10071;
/** A small write that went unanswered is repeated this often, so a lease is renewed as an election ends. */
const AGAIN_MS = 400;
const SMALL_BYTES = 16 << 10;
/** Requests that one scan has in flight, and the sequence numbers that make another worthwhile. */
const LANES_MAX = 8;
const LANE_SEQS_MIN = 64;

/** Any text as one token of a subject. */
export function token(text: string): string {
  const escape = (it: string): string => `%${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[^\w/:-]/g, escape) || "%";
}

/** What JetStream calls a stream. */
export function titleOf(cluster: string, name: StreamName): string {
  return `${cluster}_${name}`.toUpperCase();
}

/**
 * One JetStream stream. Every read is a request to its leader. Direct gets and consumers are faster
 * in bulk, but may be served by a replica that lags, or be placed on the server that has just died,
 * which is when they would be needed.
 */
export class Stream {
  readonly #title: string;
  readonly #prefix: string;

  constructor(private readonly client: NatsClient, name: StreamName) {
    this.#title = titleOf(client.name, name);
    this.#prefix = `${client.name}.${name}.`;
  }

  get reconnects(): number {
    return this.client.reconnects;
  }

  /** Stores a message, perhaps more than once, and gives its sequence number. */
  async add(subject: string, bytes: Uint8Array): Promise<number> {
    const { jetstream } = this.client;
    return (await this.client.retry(() => jetstream.publish(this.#prefix + subject, bytes))).seq;
  }

  /**
   * Stores a message only if the subject's last is number `expected`, or if it has none and 0 is
   * expected. JetStream makes the test and the write in one step. Gives the new number, or nothing.
   */
  async compareAndSet(
    subject: string,
    bytes: Uint8Array,
    expected: number,
  ): Promise<number | undefined> {
    // With replicas, nats-server 2.9.10 tests a number other than 0 before the write is agreed, so
    // rivals in flight together all pass. It does test ids in order, and rivals share this one.
    const lax = expected > 0 && this.client.connection.info?.version.startsWith("2.9.") !== false;
    const msgID = lax ? `${subject}@${expected}` : undefined;
    const options = { expect: { lastSubjectSequence: expected }, msgID };
    let doubtful = false;
    try {
      const { seq, duplicate } = await this.client.retry((again) => {
        doubtful = again;
        const timeout = again && bytes.length < SMALL_BYTES ? AGAIN_MS : undefined;
        return this.client.jetstream.publish(this.#prefix + subject, bytes, {
          ...options,
          timeout,
        });
      });
      if (!duplicate) return seq;
    } catch (error) {
      if (codeOf(error) !== CONFLICT_CODE) throw error;
    }
    // What was in the way may be an earlier try, whose answer was lost.
    const next = doubtful ? await this.next(subject, expected + 1) : undefined;
    const same = next?.bytes.length === bytes.length &&
      next.bytes.every((it, at) => it === bytes[at]);
    return same ? next.seq : undefined;
  }

  at(seq: number): Promise<StreamMessage | undefined> {
    return this.#get({ seq });
  }

  last(subject: string): Promise<StreamMessage | undefined> {
    return this.#get({ last_by_subj: this.#prefix + subject });
  }

  /** The first message that matches `filter`, from number `seq` on. */
  next(filter: string, seq: number): Promise<StreamMessage | undefined> {
    // The client's types allow this only of direct gets, but servers have taken it since 2.9.
    return this.#get({ seq, next_by_subj: this.#prefix + filter } as MsgRequest);
  }

  /** The messages that match, from one number to another, fetched as they are wanted. */
  async *walk(filter: string, fromSeq: number, toSeq = Infinity): AsyncGenerator<StreamMessage> {
    for (let seq = fromSeq; seq <= toSeq;) {
      const message = await this.next(filter, seq);
      if (!message || message.seq > toSeq) return;
      yield message;
      seq = message.seq + 1;
    }
  }

  /** As {@link walk}, several stretches at once. */
  async scan(filter: string, fromSeq: number, toSeq: number): Promise<StreamMessage[]> {
    const span = toSeq - fromSeq + 1;
    const width = Math.max(LANE_SEQS_MIN, Math.ceil(span / LANES_MAX));
    const lanes = Array.from({ length: Math.ceil(span / width) }, (_, lane) => {
      const seq = fromSeq + lane * width;
      return Array.fromAsync(this.walk(filter, seq, Math.min(toSeq, seq + width - 1)));
    });
    return (await Promise.all(lanes)).flat();
  }

  /** The subjects that match and have a message, and the numbers that the stream spans. */
  async survey(
    filter: string,
  ): Promise<{ subjects: Set<string>; firstSeq: number; lastSeq: number; created: string }> {
    const { state, created } = await this.client.retry(() =>
      this.client.manager.streams.info(this.#title, { subjects_filter: this.#prefix + filter })
    );
    const subjects = Object.keys(state.subjects ?? {}).map((it) => it.slice(this.#prefix.length));
    const { first_seq: firstSeq, last_seq: lastSeq } = state;
    return { subjects: new Set(subjects), firstSeq, lastSeq, created };
  }

  /**
   * Deletes a message if its subject is `owned`, and says whether it did. A number alone will not
   * do: after losing writes, JetStream gives their numbers to other messages.
   */
  delete(seq: number, owned: (subject: string) => boolean): Promise<boolean> {
    const { streams } = this.client.manager;
    const isThere = async (): Promise<boolean> => {
      const found = await streams.getMessage(this.#title, { seq });
      return !!found && owned(found.subject.slice(this.#prefix.length));
    };
    return this.client.retry(async () => {
      if (!await isThere()) return false;
      // The code for a message that has gone is also that for a deletion that failed.
      return await streams.deleteMessage(this.#title, seq, false)
        .catch(async (error) => await isThere() ? Promise.reject(error) : false);
    });
  }

  /** Deletes the messages that match, or those of them before number `seq`. */
  async purge(filter: string, seq?: number): Promise<void> {
    // To JetStream 0 is no bound at all, and nothing comes before 1.
    if (seq !== undefined && seq <= 1) return;
    const options = { filter: this.#prefix + filter, ...seq && { seq } };
    await this.client.retry(() => this.client.manager.streams.purge(this.#title, options));
  }

  async #get(query: MsgRequest): Promise<StreamMessage | undefined> {
    const { streams } = this.client.manager;
    const found = await this.client.retry(() => streams.getMessage(this.#title, query));
    if (!found) return undefined;
    return { subject: found.subject.slice(this.#prefix.length), seq: found.seq, bytes: found.data };
  }
}
