import type {
  Piece,
  QueuedEvent,
  Retention,
  RoomFilter,
  RoomMeta,
  RoomSummary,
  RoomWrite,
  Store,
  StoredEvent,
  StoredRoom,
} from "../store.ts";
import { systemClock, within } from "../../base/time.ts";
import { Blobs, MissingMessage } from "./blobs.ts";
import { type IndexEntry, RoomIndex } from "./room_index.ts";
import { adding, type Commit, following, origin, progressOf, summaryOf } from "./commits.ts";
import { EventQueue } from "./event_queue.ts";
import type { NatsClient } from "./jetstream/client.ts";
import { pooled } from "../../base/concurrency.ts";
import { prune } from "./prune.ts";
import { type LogStreams, RoomLog } from "./room_log.ts";
import { Stream, token } from "./jetstream/stream.ts";

/** Rooms whose writes are in flight at once. */
const WRITES_MAX = 256;
/** How far an index entry's tick, size and time may fall behind. Its seats are rewritten as they change. */
const INDEX_LAG_MS = 10_000;
/** A room that has not been written for this long is forgotten, which costs its next write a read. */
const FORGET_MS = 10 * 60_000;
/** Times that a read starts again because the room changed under it. */
const REREADS_MAX = 5;
/** How long closing waits for deletions that are under way. */
const CLOSE_MS = 300;

/** A room that this process has written or taken over. */
interface CachedRoom {
  readonly log: RoomLog;
  entry?: IndexEntry;
  usedAtMs: number;
}

/**
 * A store in JetStream. A write is one commit, appended only if the room's last commit is the one
 * that its writer knows. A takeover is a commit too, so whatever the old owner sends after it is
 * refused by JetStream itself. All else is either stored before the commit that refers to it, or
 * follows from the last commit and is done again by whoever finds it undone.
 */
export class NatsStore implements Store {
  readonly #index: Stream;
  readonly #streams: LogStreams;
  readonly #roomIndex: RoomIndex;
  /** By instance, the least recently used first. */
  readonly #held = new Map<string, CachedRoom>();

  /** `release` gives up its share of the client. */
  constructor(client: NatsClient, private readonly release: () => Promise<void>) {
    const index = this.#index = new Stream(client, "index");
    const history = new Stream(client, "history");
    const blobs = new Blobs(history);
    this.#streams = { history, blobs, events: new EventQueue(index, blobs) };
    this.#roomIndex = new RoomIndex(index);
  }

  async write(writes: readonly RoomWrite[]): Promise<string[]> {
    const stale = new Set<RoomWrite>();
    // Order matters only among the writes to one id.
    const queues = Map.groupBy(writes, ({ meta }) => `${meta.game}/${meta.room}`).values();
    await pooled(queues, WRITES_MAX, async (queue) => {
      for (const write of queue) if (!await this.#apply(write)) stale.add(write);
    });
    return writes.filter((it) => stale.has(it)).map(({ meta }) => meta.instance);
  }

  async find(game: string, room: string): Promise<StoredRoom | undefined> {
    const entry = await this.#roomIndex.holder(game, room);
    if (!entry) return undefined;
    const log = this.#logOf(entry.summary.instance);
    return await reread(
      log,
      async (head) => head?.phase === "live" ? await this.#load(entry, log, head) : undefined,
    );
  }

  async takeOver(game: string, room: string): Promise<StoredRoom | undefined> {
    const entry = await this.#roomIndex.holder(game, room);
    const log = entry && await this.#liveLog(entry);
    const head = await log?.change((head) =>
      head?.phase === "live" ? following(head, { epoch: head.epoch + 1 }) : undefined
    );
    if (!entry || !log || !head) return undefined;
    const stored = await this.#load(entry, log, head);
    this.#hold(entry.summary.instance, { log, entry, usedAtMs: 0 });
    return stored;
  }

  async list({ limit = Infinity, ...filter }: RoomFilter = {}): Promise<RoomSummary[]> {
    const tests = Object.entries(filter).filter(([, value]) => value !== undefined);
    return (await this.#candidates(filter))
      .filter((room) => tests.every(([key, value]) => room[key as keyof RoomSummary] === value))
      .reverse().sort((a, b) => b.startedAtMs - a.startedAtMs).slice(0, limit);
  }

  history(instance: string): Promise<Piece[]> {
    const log = this.#logOf(instance);
    return reread(log, async (head) => head ? await log.open(await log.whole(head)) : []);
  }

  pendingEvents(limit: number, after = 0): Promise<QueuedEvent[]> {
    return this.#streams.events.oldest(limit, after);
  }

  pendingEvent(id: string): Promise<StoredEvent | undefined> {
    return this.#streams.events.get(id);
  }

  acknowledge(eventIds: readonly string[]): Promise<void> {
    return this.#streams.events.remove(eventIds);
  }

  async secret(name: string, fresh: Uint8Array): Promise<Uint8Array> {
    const subject = `secret.${token(name)}`;
    let why = "it can be neither read nor made";
    // A node that gave up during an election would go on with a key that no other has.
    for (let tries = 0; tries < REREADS_MAX; tries++) {
      try {
        const stored = await this.#index.last(subject);
        if (stored) return stored.bytes;
        if (await this.#index.compareAndSet(subject, fresh, 0) !== undefined) return fresh;
      } catch (error) {
        why = (error as Error).message;
      }
    }
    throw new Error(why);
  }

  async prune(retention: Retention, nowMs: number): Promise<void> {
    const live = await this.#candidates({ phase: "live" });
    const logOf = (instance: string): RoomLog => this.#logOf(instance);
    await prune({ roomIndex: this.#roomIndex, live, logOf }, retention, nowMs);
    for (const { instance, bytes } of live) {
      if (bytes > retention.roomBytes) await this.#held.get(instance)?.log.refresh();
    }
  }

  async close(): Promise<void> {
    await within(systemClock, CLOSE_MS, this.#streams.blobs.idle());
    await this.release();
  }

  /** False, with the room unchanged, if the write is stale. */
  async #apply(write: RoomWrite): Promise<boolean> {
    const { meta } = write;
    const held = this.#hold(meta.instance);
    const { log } = held;
    // Where writes were lost, this owner's takeover may be among them.
    const owns = ({ epoch, phase }: Commit): boolean =>
      phase === "live" && (epoch === meta.epoch || log.incomplete && epoch < meta.epoch);
    if (!log.head || !owns(log.head)) await log.refresh();
    const mending = log.incomplete;
    if (mending) write = selfContained(write);
    const isNew = !log.head && (meta.epoch === 1 || mending);
    if (isNew) held.entry = await this.#claim(meta);
    if (isNew ? held.entry : log.head && owns(log.head)) {
      const { reconnects } = this.#index;
      const { parts, events, record } = await log.upload(write);
      const committed = await log.change(async (last) => {
        if (log.incomplete && !mending) return undefined;
        if (!last && !isNew) throw lostWrites();
        if (last ? !owns(last) : !isNew) return undefined;
        const head = last ?? origin(meta);
        return {
          ...adding(head, parts, await log.overtaken(head, parts)),
          ...progressOf(meta),
          record: meta.phase === "finished" ? null : record ?? head.record,
          events,
        };
      });
      if (committed) {
        // Blobs that were acknowledged before a reconnection may be gone, though their commit is not.
        log.incomplete = reconnects !== this.#index.reconnects;
        if (mending && !isNew) held.entry = undefined;
        return await this.#afterCommit(write, held, isNew).then(() => true);
      }
      log.discard(record, events, ...parts.map((part) => part[3]));
      if (log.incomplete && !mending) return await this.#apply(write);
    }
    this.#held.delete(meta.instance);
    // A room's end is written again if its answer was lost, or if what follows it failed.
    const repeated = log.head?.epoch === meta.epoch && log.head.phase === meta.phase &&
      meta.phase !== "live";
    if (repeated) await this.#retire(meta, log);
    return repeated;
  }

  async #afterCommit({ meta, record }: RoomWrite, held: CachedRoom, isNew: boolean): Promise<void> {
    const { log, entry } = held;
    if (meta.phase !== "live") {
      this.#held.delete(meta.instance);
      return await this.#retire(meta, log);
    }
    await log.queueEvents();
    const listed = entry?.summary;
    const current = listed && (isNew || !record) && listed.epoch === meta.epoch &&
      listed.players === meta.players && listed.freeSeats === meta.freeSeats &&
      meta.updatedAtMs - listed.updatedAtMs < INDEX_LAG_MS;
    if (current || log.head?.epoch !== meta.epoch) return;
    // The write is stored whatever becomes of this, and the next one tries again.
    held.entry = await this.#roomIndex.update(summaryOf(meta, log.head), entry)
      .catch(() => undefined);
  }

  /** Takes an id for a new room, unless a live one has it. The room exists from its first commit. */
  async #claim(meta: RoomMeta): Promise<IndexEntry | undefined> {
    for (let race = 0; race < REREADS_MAX; race++) {
      const holder = await this.#roomIndex.holder(meta.game, meta.room);
      if (holder?.summary.instance === meta.instance) return holder;
      if (holder && await this.#liveLog(holder)) return undefined;
      const entry = await this.#roomIndex.hold({ ...meta, phase: "live", bytes: 0 }, 0);
      if (entry) return entry;
    }
  }

  /** The log of an id's holder, if that is live. If not, it does what is left to free the id. */
  async #liveLog({ summary }: IndexEntry): Promise<RoomLog | undefined> {
    const log = this.#logOf(summary.instance);
    await log.refresh();
    // With no commit yet, its creator is dead or slow. An empty first commit fences it off.
    await log.change((head) => head ? undefined : origin({ ...summary, phase: "finished" }));
    if (log.head?.phase === "live") return log;
    await this.#retire(summary, log);
  }

  async #retire(meta: RoomMeta, log: RoomLog): Promise<void> {
    await log.queueEvents();
    if (log.head) await this.#roomIndex.retire(summaryOf(meta, log.head));
  }

  async #load({ summary }: IndexEntry, log: RoomLog, head: Commit): Promise<StoredRoom> {
    const [record, pieces] = await Promise.all([
      log.read(head.record ?? [0]),
      log.tail(head).then((parts) => log.open(parts)),
    ]);
    return { meta: summaryOf(summary, head), record, pieces };
  }

  /** At least the rooms that match, each once. */
  async #candidates({ instance, phase }: RoomFilter): Promise<RoomSummary[]> {
    const ended = instance === undefined ? undefined : await this.#roomIndex.past(instance);
    if (ended) return [ended.summary];
    const rooms = new Map<string, RoomSummary>();
    // The live come first: a room that ends in between is then seen twice, rather than never.
    for (const { summary } of !phase || phase === "live" ? await this.#roomIndex.all("live") : []) {
      const head = summary.instance === instance
        ? await this.#logOf(instance).refresh()
        : this.#held.get(summary.instance)?.log.head;
      const newer = head && head.epoch >= summary.epoch;
      rooms.set(summary.instance, newer ? summaryOf(summary, head) : summary);
    }
    if (phase === "live" || instance !== undefined && rooms.has(instance)) {
      return [...rooms.values()];
    }
    for (const { summary } of await this.#roomIndex.all("past")) {
      rooms.set(summary.instance, summary);
    }
    return [...rooms.values()];
  }

  /** Notes that a room is in use, and forgets those that have not been for long. */
  #hold(instance: string, known = this.#held.get(instance)): CachedRoom {
    const held = known ?? { log: this.#logOf(instance), usedAtMs: 0 };
    held.usedAtMs = performance.now();
    this.#held.delete(instance);
    this.#held.set(instance, held);
    for (const [other, { usedAtMs }] of this.#held) {
      if (held.usedAtMs - usedAtMs < FORGET_MS) break;
      this.#held.delete(other);
    }
    return held;
  }

  #logOf(instance: string): RoomLog {
    return new RoomLog(instance, this.#streams);
  }
}

/** Reads a room that its owner may be changing, or that retention may be cutting. */
async function reread<T>(log: RoomLog, read: (head: Commit | undefined) => Promise<T>): Promise<T> {
  for (let tries = 1;; tries++) {
    try {
      return await read(await log.refresh());
    } catch (error) {
      if (!(error instanceof MissingMessage) || tries === REREADS_MAX) throw error;
    }
  }
}

function lostWrites(): Error {
  return new Error("NATS has lost writes that it acknowledged, so rooms are stored afresh");
}

/** A write cut down to what needs nothing before it. Throws if that would not carry the room on. */
function selfContained(write: RoomWrite): RoomWrite {
  const { meta, record, pieces } = write;
  const at = pieces.findIndex(({ kind }) => kind !== "journal");
  if (meta.phase === "live" && (!record || at < 0 && meta.host === "server")) throw lostWrites();
  // Retained, because the history starts again here.
  return {
    ...write,
    pieces: at < 0 ? [] : [{ ...pieces[at], kind: "checkpoint" }, ...pieces.slice(at + 1)],
  };
}
