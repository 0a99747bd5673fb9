import { seal, type StoredFormat, unseal } from "../../../wire/storage/envelope.ts";
import type { QueuedEvent, StoredEvent } from "../store.ts";
import { type Blobs, CHUNK_BYTES, MissingMessage, type Payload } from "./blobs.ts";
import { pooled } from "../../base/concurrency.ts";
import { type Stream, type StreamMessage, token } from "./jetstream/stream.ts";

const QUEUED: StoredFormat = { noun: "queued event", magic: "TWNE", version: 1 };
const IN_FLIGHT_MAX = 32;
/** Where an event that is too large for a message is kept, in the history stream. */
const LARGE_SUBJECT = "events";

/** Events that wait for the `onEvent` hook, one subject for each. They outlive their rooms. */
export class EventQueue {
  constructor(private readonly index: Stream, private readonly blobs: Blobs) {}

  /** One whose id is already waiting is ignored. */
  async add(events: readonly StoredEvent[]): Promise<void> {
    const payloads: [string, Payload][] = [];
    for (const { id, bytes } of events) {
      const large = bytes.length > CHUNK_BYTES;
      payloads.push([id, large ? await this.blobs.put(LARGE_SUBJECT, bytes) : bytes]);
    }
    await pooled(payloads, IN_FLIGHT_MAX, async ([id, data]) => {
      const seq = await this.index.compareAndSet(
        `event.${token(id)}`,
        seal(QUEUED, [id, data]),
        0,
      );
      if (seq === undefined) this.blobs.discard(LARGE_SUBJECT, data);
    });
  }

  async oldest(limit: number, after: number): Promise<QueuedEvent[]> {
    const events: QueuedEvent[] = [];
    for await (const message of this.index.walk("event.*", after + 1)) {
      if (events.length >= limit) break;
      const [id, data] = decode(message);
      try {
        events.push({ seq: message.seq, id, bytes: await this.blobs.get(LARGE_SUBJECT, data) });
      } catch (error) {
        // Another node has just acknowledged it.
        if (!(error instanceof MissingMessage)) throw error;
      }
    }
    return events;
  }

  async get(id: string): Promise<StoredEvent | undefined> {
    const message = await this.index.last(`event.${token(id)}`);
    return message && { id, bytes: await this.blobs.get(LARGE_SUBJECT, decode(message)[1]) };
  }

  remove(ids: readonly string[]): Promise<void> {
    return pooled(ids, IN_FLIGHT_MAX, async (id) => {
      const message = await this.index.last(`event.${token(id)}`);
      if (!message || !await this.index.delete(message.seq, (it) => it === message.subject)) return;
      this.blobs.discard(LARGE_SUBJECT, decode(message)[1]);
    });
  }
}

function decode({ bytes }: StreamMessage): [id: string, data: Payload] {
  return unseal(QUEUED, bytes).value as [string, Payload];
}
