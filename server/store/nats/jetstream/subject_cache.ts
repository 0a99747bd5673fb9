import type { Stream, StreamMessage } from "./stream.ts";

/**
 * A copy of some subjects of a stream that keeps one message for each. Reading it fetches only what
 * has been written since it was last read.
 */
export class SubjectCache<Value> {
  readonly #values = new Map<string, Value>();
  #seen = { created: "", lastSeq: 0, reconnects: 0 };
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<Value[]> | undefined;

  constructor(
    private readonly stream: Stream,
    private readonly filter: string,
    private readonly decode: (message: StreamMessage) => Value,
  ) {}

  /** As of this call or later, least recently written first. Callers who wait share one fetch. */
  read(): Promise<Value[]> {
    return this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      const fetching = this.#fetch();
      this.#running = fetching.catch(() => {});
      return fetching;
    });
  }

  async #fetch(): Promise<Value[]> {
    const { reconnects } = this.stream;
    const { subjects, firstSeq, lastSeq, created } = await this.stream.survey(this.filter);
    // A stream that was made again counts from 1, and one that lost writes uses their numbers again.
    const continues = created === this.#seen.created && lastSeq >= this.#seen.lastSeq &&
      reconnects === this.#seen.reconnects;
    if (!continues) this.#values.clear();
    const fromSeq = Math.max(firstSeq, continues ? this.#seen.lastSeq + 1 : 1);
    const messages = subjects.size > 0 ? await this.stream.scan(this.filter, fromSeq, lastSeq) : [];
    for (const message of messages) this.#keep(message);
    for (const subject of this.#values.keys()) {
      if (!subjects.has(subject)) this.#values.delete(subject);
    }
    // One that was rewritten during the scan has moved past the scan's end.
    for (const subject of subjects) {
      if (!this.#values.has(subject)) this.#keep(await this.stream.last(subject));
    }
    this.#seen = { created, lastSeq, reconnects };
    return [...this.#values.values()];
  }

  #keep(message: StreamMessage | undefined): void {
    if (!message) return;
    this.#values.delete(message.subject);
    this.#values.set(message.subject, this.decode(message));
  }
}
