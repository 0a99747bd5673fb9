import type {
  Piece,
  Retention,
  RoomFacts,
  RoomFilter,
  RoomSummary,
  RoomWrite,
  Store,
  StoredEvent,
  StoredRoom,
} from "../store.ts";
import { systemClock, within } from "../../base/time.ts";
import { Blobs, MissingMessage } from "./blobs.ts";
import { type Card, Catalogue } from "./room_index.ts";
import { adding, type Commit, following, origin, standingOf, summaryOf } from "./commits.ts";
import { EventQueue } from "./event_queue.ts";
import type { Link } from "./jetstream/client.ts";
import { pooled } from "../../base/concurrency.ts";
import { prune } from "./prune.ts";
import { type LogServices, RoomLog } from "./room_log.ts";
import { Stream, token } from "./jetstream/stream.ts";

/** Rooms whose writes are in flight at once. */
const WRITES_MAX = 256;
/** How far a card's tick, size and time may fall behind. Its seats are rewritten as they change. */
const CARD_MS = 10_000;
/** A room that has not been written for this long is forgotten, which costs its next write a read. */
const FORGET_MS = 10 * 60_000;
/** Times that a read starts again because the room changed under it. */
const REREADS_MAX = 5;
/** How long closing waits for deletions that are under way. */
const CLOSE_MS = 300;

/** A room that this process has written or taken over. */
interface Held {
  readonly log: RoomLog;
  card?: Card;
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
  readonly #services: LogServices;
  readonly #catalogue: Catalogue;
  readonly #release: () => Promise<void>;
  /** By instance, the least recently used first. */
  readonly #held = new Map<string, Held>();

  /** `release` gives up its share of the link. */
  constructor(link: Link, release: () => Promise<void>) {
    const index = this.#index = new Stream(link, "index");
    const history = new Stream(link, "history");
    const blobs = new Blobs(history);
    this.#services = { history, blobs, events: new EventQueue(index, blobs) };
    this.#catalogue = new Catalogue(index);
    this.#release = release;
  }

  async write(writes: readonly RoomWrite[]): Promise<string[]> {
    const stale = new Set<RoomWrite>();
    // Order matters only among the writes to one id.
    const queues = Map.groupBy(writes, ({ facts }) => `${facts.game}/${facts.room}`).values();
    await pooled(queues, WRITES_MAX, async (queue) => {
      for (const write of queue) if (!await this.#apply(write)) stale.add(write);
    });
    return writes.filter((it) => stale.has(it)).map(({ facts }) => facts.instance);
  }

  async find(game: string, room: string): Promise<StoredRoom | undefined> {
    const card = await this.#catalogue.holder(game, room);
    if (!card) return undefined;
    const log = this.#logOf(card.summary.instance);
    return await reread(
      log,
      async (head) => head?.phase === "live" ? await this.#load(card, log, head) : undefined,
    );
  }

  async takeOver(game: string, room: string): Promise<StoredRoom | undefined> {
    const card = await this.#catalogue.holder(game, room);
    const log = card && await this.#liveLog(card);
    const head = await log?.change((head) =>
      head?.phase === "live" ? following(head, { epoch: head.epoch + 1 }) : undefined
    );
    if (!card || !log || !head) return undefined;
    const stored = await this.#load(card, log, head);
    this.#hold(card.summary.instance, { log, card, usedAtMs: 0 });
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

  pendingEvents(limit: number): Promise<StoredEvent[]> {
    return this.#services.events.oldest(limit);
  }

  acknowledge(eventIds: readonly string[]): Promise<void> {
    return this.#services.events.remove(eventIds);
  }

  async secret(name: string, fresh: Uint8Array): Promise<Uint8Array> {
    const subject = `secret.${token(name)}`;
    let why = "it can be neither read nor made";
    // A node that gave up during an election would go on with a key that no other has.
    for (let tries = 0; tries < REREADS_MAX; tries++) {
      try {
        const stored = await this.#index.last(subject);
        if (stored) return stored.bytes;
        if (await this.#index.swap(subject, fresh, 0) !== undefined) return fresh;
      } catch (error) {
        why = (error as Error).message;
      }
    }
    throw new Error(why);
  }

  async prune(retention: Retention, nowMs: number): Promise<void> {
    const live = await this.#candidates({ phase: "live" });
    const logOf = (instance: string): RoomLog => this.#logOf(instance);
    await prune({ catalogue: this.#catalogue, live, logOf }, retention, nowMs);
    for (const { instance, bytes } of live) {
      if (bytes > retention.roomBytes) await this.#held.get(instance)?.log.refresh();
    }
  }

  async close(): Promise<void> {
    await within(systemClock, CLOSE_MS, this.#services.blobs.idle());
    await this.#release();
  }

  /** False, with the room unchanged, if the write is stale. */
  async #apply(write: RoomWrite): Promise<boolean> {
    const { facts } = write;
    const held = this.#hold(facts.instance);
    const { log } = held;
    const owns = (head: Commit): boolean => head.epoch === facts.epoch && head.phase === "live";
    if (!log.head || !owns(log.head)) await log.refresh();
    const isNew = !log.head && facts.epoch === 1;
    if (isNew) held.card = await this.#claim(facts);
    if (isNew ? held.card : log.head && owns(log.head)) {
      const { parts, events, record } = await log.stow(write);
      const committed = await log.change(async (last) => {
        if (last ? !owns(last) : !isNew) return undefined;
        const head = last ?? origin(facts);
        return {
          ...adding(head, parts, await log.overtaken(head, parts)),
          ...standingOf(facts),
          record: facts.phase === "finished" ? null : record ?? head.record,
          events,
        };
      });
      if (committed) return await this.#afterCommit(write, held, isNew).then(() => true);
      this.#services.blobs.discard(record, events, ...parts.map((part) => part[3]));
    }
    this.#held.delete(facts.instance);
    // A room's end is written again if its answer was lost, or if what follows it failed.
    const repeated = log.head?.epoch === facts.epoch && log.head.phase === facts.phase &&
      facts.phase !== "live";
    if (repeated) await this.#retire(facts, log);
    return repeated;
  }

  async #afterCommit({ facts, record }: RoomWrite, held: Held, isNew: boolean): Promise<void> {
    const { log, card } = held;
    if (facts.phase !== "live") {
      this.#held.delete(facts.instance);
      return await this.#retire(facts, log);
    }
    await log.fileEvents();
    const listed = card?.summary;
    const current = listed && (isNew || !record) && listed.epoch === facts.epoch &&
      listed.players === facts.players && listed.freeSeats === facts.freeSeats &&
      facts.updatedAtMs - listed.updatedAtMs < CARD_MS;
    if (current || log.head?.epoch !== facts.epoch) return;
    // The write is stored whatever becomes of this, and the next one tries again.
    held.card = await this.#catalogue.update(summaryOf(facts, log.head), card)
      .catch(() => undefined);
  }

  /** Takes an id for a new room, unless a live one has it. The room exists from its first commit. */
  async #claim(facts: RoomFacts): Promise<Card | undefined> {
    for (let race = 0; race < REREADS_MAX; race++) {
      const holder = await this.#catalogue.holder(facts.game, facts.room);
      if (holder?.summary.instance === facts.instance) return holder;
      if (holder && await this.#liveLog(holder)) return undefined;
      const card = await this.#catalogue.hold({ ...facts, phase: "live", bytes: 0 }, 0);
      if (card) return card;
    }
  }

  /** The log of an id's holder, if that is live. If not, it does what is left to free the id. */
  async #liveLog({ summary }: Card): Promise<RoomLog | undefined> {
    const log = this.#logOf(summary.instance);
    await log.refresh();
    // Its maker has died or is slow. An empty first commit makes sure that it comes no further.
    await log.change((head) => head ? undefined : origin({ ...summary, phase: "finished" }));
    if (log.head?.phase === "live") return log;
    await this.#retire(summary, log);
  }

  async #retire(facts: RoomFacts, log: RoomLog): Promise<void> {
    await log.fileEvents();
    if (log.head) await this.#catalogue.retire(summaryOf(facts, log.head));
  }

  async #load({ summary }: Card, log: RoomLog, head: Commit): Promise<StoredRoom> {
    const [record, pieces] = await Promise.all([
      this.#services.blobs.get(head.record ?? [0]),
      log.tail(head).then((parts) => log.open(parts)),
    ]);
    return { facts: summaryOf(summary, head), record, pieces };
  }

  /** At least the rooms that match, each once. */
  async #candidates({ instance, phase }: RoomFilter): Promise<RoomSummary[]> {
    const ended = instance === undefined ? undefined : await this.#catalogue.past(instance);
    if (ended) return [ended.summary];
    const rooms = new Map<string, RoomSummary>();
    // The live come first: a room that ends in between is then seen twice, rather than never.
    for (const { summary } of !phase || phase === "live" ? await this.#catalogue.all("live") : []) {
      const head = summary.instance === instance
        ? await this.#logOf(instance).refresh()
        : this.#held.get(summary.instance)?.log.head;
      const newer = head && head.epoch >= summary.epoch;
      rooms.set(summary.instance, newer ? summaryOf(summary, head) : summary);
    }
    if (phase === "live" || instance !== undefined && rooms.has(instance)) {
      return [...rooms.values()];
    }
    for (const { summary } of await this.#catalogue.all("past")) {
      rooms.set(summary.instance, summary);
    }
    return [...rooms.values()];
  }

  /** Notes that a room is in use, and forgets those that have not been for long. */
  #hold(instance: string, known = this.#held.get(instance)): Held {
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
    return new RoomLog(instance, this.#services);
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
