import { Arena } from "../../arena/arena.ts";
import type { Game } from "../../arena/game/game.ts";
import type { Frame } from "../../arena/save/journal.ts";
import type { Room } from "../../arena/room/room.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { RoomEvent } from "../hooks/hooks.ts";
import type { Logger } from "../base/log.ts";
import type { Relay } from "../relay/relay.ts";
import { buildOf } from "../store/build.ts";
import { CheckpointPolicy } from "./checkpoint_policy.ts";
import type { EventOutbox } from "./event_outbox.ts";
import { encodeEvent, encodeRecord } from "./formats.ts";
import type { RoomMeta, RoomPhase, RoomWrite } from "../store/store.ts";
import type { StoreWriter, Writable, WriteOutcome } from "./store_writer.ts";
import { HeldOutput } from "./held_output.ts";

/** While the store fails, a room's end is kept for it only if fewer rooms than this are waiting. */
const BACKLOG_ROOMS_MAX = 10_000;
/** Events that one room holds for a write. Any more are delivered without being stored. */
const UNWRITTEN_EVENTS_MAX = 10_000;
/**
 * A relay's record holds its host's checkpoint, and any change writes all of it. So that a few bytes
 * from a client cannot cost megabytes each time, a record over this size is written at this pace.
 */
const PACED_RECORD_BYTES = 64 << 10;
const RECORD_BYTES_PER_MS = 256;

/** What every scribe of one server shares. */
export interface ScribeServices {
  readonly writer: StoreWriter;
  readonly outbox: EventOutbox;
  readonly clock: Clock;
  readonly log: Logger;
  /** Present where other servers share the store. */
  readonly ownership?: object;
}

/** The room that a scribe follows. */
export interface Subject {
  readonly room: Room<Arena | Relay>;
  readonly options: JsonObject | undefined;
  readonly lostTick: number;
  /** Another owner has the room now. */
  stale(): void;
}

/** Follows one room, gathers what the store must have of it, and holds back what depends on that. */
export class RoomPersister implements Writable {
  /** Resolves when nothing more will be written. */
  readonly finished: Promise<void>;
  readonly #finish: () => void;
  readonly #services: ScribeServices;
  readonly #policy: CheckpointPolicy;
  readonly #output: HeldOutput | undefined;
  #meta!: RoomMeta;
  #subject: Subject | undefined;
  #events: RoomEvent[] = [];
  #recordChanged = false;
  #storedRecord: Uint8Array | undefined;
  #recordDueAtMs = -Infinity;
  #phase: RoomPhase = "live";
  /** Whether anything has happened since the last `take`. */
  #changed = false;
  #inFlight: { write: RoomWrite; events: RoomEvent[] } | undefined;
  #stopping = false;
  #over = false;

  constructor(game: Game, host: RoomMeta["host"], services: ScribeServices) {
    const { tickRate } = game.schema;
    ({ promise: this.finished, resolve: this.#finish } = Promise.withResolvers<void>());
    this.#services = services;
    this.#policy = new CheckpointPolicy(buildOf(game), tickRate);
    this.#output = tickRate === 0 && host === "server" ? new HeldOutput() : undefined;
  }

  get epoch(): number {
    return this.#meta.epoch;
  }

  /** Starts writing. A room that is only to be set aside has no subject. */
  follow(meta: RoomMeta, subject?: Subject): void {
    this.#meta = meta;
    this.#subject = subject;
    this.#policy.tick = meta.tick;
    this.recordChanged(true);
  }

  /** In a turn-based room, a connection that shows nothing before it is stored. */
  guard(connection: Connection): Connection {
    return this.#output?.wrap(connection) ?? connection;
  }

  frame(frame: Frame): void {
    this.#policy.addFrame(frame);
    this.#touch(this.#output !== undefined);
  }

  event(event: RoomEvent): void {
    const { outbox } = this.#services;
    if (!outbox.wanted || this.#over) return;
    if (this.#events.length >= UNWRITTEN_EVENTS_MAX) return outbox.deliverUnstored(event);
    this.#events.push(event);
    this.#touch(false);
  }

  /** The seats, or a relay's state, may have changed. */
  recordChanged(urgent: boolean): void {
    this.#recordChanged = true;
    if (this.#meta) this.#touch(urgent);
  }

  /** Saves the world, unless it is saved and this is not `forced`. Throws what the game throws. */
  checkpoint(forced = false): void {
    const backend = this.#subject?.room.backend;
    if (!(backend instanceof Arena) || this.#phase !== "live") return;
    if (forced || this.#policy.unsaved) this.#policy.addCheckpoint(backend.checkpoint());
  }

  /** Saves the world as it ends, for a replay to be checked against. */
  closing(): void {
    try {
      this.checkpoint();
    } catch {
      // The room's result matters more than its recording's last page.
    }
  }

  /** Has the room written even if nothing is new, so that the store knows when it last ran. */
  stopping(): void {
    this.#stopping = true;
    this.#storedRecord = undefined;
    this.recordChanged(true);
  }

  end(phase: Exclude<RoomPhase, "live">): void {
    this.#phase = phase;
    this.#touch(true);
  }

  take(): RoomWrite | undefined {
    if (this.#over) return undefined;
    const backend = this.#subject?.room.backend;
    if (backend instanceof Arena && this.#policy.wantsCheckpoint) {
      backend.guarded(() => this.checkpoint());
    }
    this.#changed = false;
    this.#output?.cover();
    const events = this.#events.splice(0);
    try {
      const write = this.#gather(events);
      if (write) this.#inFlight = { write, events };
      return write;
    } catch (error) {
      const { game, room } = this.#meta;
      this.#services.log.error("A room could not be encoded for the store", { game, room, error });
      for (const event of events) this.#services.outbox.deliverUnstored(event);
    }
  }

  done(outcome: WriteOutcome): void {
    const { outbox, writer } = this.#services;
    const { write, events = [] } = this.#inFlight ?? {};
    this.#inFlight = undefined;
    if (outcome === "stale") {
      this.disown();
      return this.#subject?.stale();
    }
    if (this.#changed && !writer.failing) this.#output?.releaseCovered();
    else this.#output?.release();
    const last = this.#stopping && !this.#changed;
    if (!write) return last ? this.abort() : undefined;
    const ended = write.meta.phase !== "live";
    if (outcome === "stored") {
      this.#storedRecord = write.record ?? this.#storedRecord;
      for (const event of events) outbox.deliver(event);
      if (ended || last) this.abort();
      return;
    }
    // Another node may yet carry the room on from before these, and give their ids to other events.
    if (this.#services.ownership && !ended) this.#events = events.concat(this.#events);
    else for (const event of events) outbox.deliverUnstored(event);
    if (ended && writer.backlog >= BACKLOG_ROOMS_MAX) return this.abort();
    this.#policy.putBack(write.pieces);
    this.#storedRecord = undefined;
    this.recordChanged(false);
  }

  stalled(): void {
    this.#output?.release();
  }

  /** Writes nothing more, and never shows what it was holding. */
  disown(): void {
    this.#output?.discard();
    this.abort();
  }

  /** Writes nothing more. */
  abort(): void {
    this.#over = true;
    this.#output?.release();
    this.#finish();
  }

  #gather(events: readonly RoomEvent[]): RoomWrite | undefined {
    const phase = this.#phase;
    const record = phase === "live" ? this.#newRecord() : undefined;
    const pieces = this.#policy.take();
    if (phase === "live" && !record && pieces.length + events.length === 0) return undefined;
    const { players = 0, freeSeats = 0, backend } = this.#subject?.room ?? {};
    const tick = !backend || backend instanceof Arena ? this.#policy.tick : backend.tick;
    const meta = { ...this.#meta, phase, updatedAtMs: Date.now(), tick, players, freeSeats };
    return { meta, record, pieces, events: events.map(encodeEvent) };
  }

  #newRecord(): Uint8Array | undefined {
    if (!this.#recordChanged || !this.#subject) return undefined;
    const nowMs = this.#services.clock.now();
    if (nowMs < this.#recordDueAtMs && !this.#stopping) return void this.#touch(false);
    this.#recordChanged = false;
    const { room, options, lostTick } = this.#subject;
    const relay = room.backend instanceof Arena
      ? undefined
      : { state: room.backend.state, options };
    const record = encodeRecord({ claims: room.saveClaims(), lostTick, relay });
    if (relay && record.length > PACED_RECORD_BYTES) {
      this.#recordDueAtMs = nowMs + record.length / RECORD_BYTES_PER_MS;
    }
    const stored = this.#storedRecord;
    const same = stored?.length === record.length && stored.every((it, at) => it === record[at]);
    return same ? undefined : record;
  }

  #touch(urgent: boolean): void {
    const { writer } = this.#services;
    if (this.#over) return;
    if (!urgent) return writer.later(this);
    this.#changed = true;
    if (!writer.failing) this.#output?.hold();
    writer.soon(this);
  }
}
