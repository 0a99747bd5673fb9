import type { Game } from "../../arena/game/game.ts";
import type { Room } from "../../arena/room/room.ts";
import type { Frame, Outcome } from "../../arena/save/journal.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { RoomEvent } from "../hooks/hooks.ts";
import { buildOf } from "../store/build.ts";
import type { Piece, RoomMeta, RoomPhase, RoomWrite } from "../store/store.ts";
import { CheckpointPolicy } from "./checkpoint_policy.ts";
import { encodeEvent, encodeRecord, type RoomRecord } from "./formats.ts";
import { HeldOutput } from "./held_output.ts";
import type { Storage } from "./storage.ts";
import type { Writable, WriteOutcome } from "./store_writer.ts";
import type { Probation } from "./probation.ts";
import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import {
  isLedgerEvent,
  type LedgerEvent,
  type OutboxEvent,
  type RoomLedger,
  scoreId,
} from "./room_ledger.ts";
import type { SlowRoomSummary } from "../store/players/slow_room_table.ts";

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
/** More than one owner will write, so that a later owner's summaries always count as newer. */
const SUMMARIES_PER_EPOCH = 2 ** 28;

/**
 * ```text
 * opening -> running -> stopping              -> closed
 *                    -> failing -> finished    -> closed
 *                    -> finished or set_aside -> closed
 * ```
 *
 * A room that is `stopping` stays live in the store, for another process to carry on. One that is
 * `failing` is having its last good state rebuilt, and writes nothing meanwhile. Nor does a closed
 * persister, and losing the room to another owner closes it from any state.
 */
type PersisterState =
  | "opening"
  | "running"
  | "stopping"
  | "failing"
  | Exclude<RoomPhase, "live">
  | "closed";

/** The room that a persister follows. */
export interface PersistedRoom {
  readonly room: Room;
  readonly options: JsonObject | undefined;
  readonly lostTick: number;
  readonly probation: Probation;
  queuedAtMs(): RoomRecord["queuedAtMs"];
  /** For a slow room: what the player database is to have of it now. */
  summary(): SlowRoomSummary;
  /** Runs what calls the game's code. If that throws or has to be stopped, the room ends. */
  guarded(work: () => void): void;
  /** Another owner has the room now. */
  stale(): void;
}

/** Follows one room, gathers what the store must have of it, and holds back what depends on that. */
export class RoomPersister implements Writable {
  /** Resolves when nothing more will be written. */
  readonly finished: Promise<void>;
  readonly #finish: () => void;
  /** Absent for a player-hosted room, whose world is not here. */
  readonly #policy: CheckpointPolicy | undefined;
  readonly #output: HeldOutput | undefined;
  #state: PersisterState = "opening";
  #meta!: RoomMeta;
  #source: PersistedRoom | undefined;
  #events: OutboxEvent[] = [];
  #ledger: RoomLedger | undefined;
  /** Told once everything so far has been stored, or will never be. */
  #awaiting: ((stored: boolean) => void)[] = [];
  #covered: ((stored: boolean) => void)[] = [];
  #recordChanged = false;
  #storedRecord: Uint8Array | undefined;
  #recordDueAtMs = -Infinity;

  /** Whether anything urgent has happened since the last `take`. */
  #changed = false;
  readonly #slow: boolean;
  #summaries = 0;
  #inFlight: { write: RoomWrite; events: OutboxEvent[] } | undefined;

  constructor(game: Game, host: RoomMeta["host"], private readonly storage: Storage) {
    const { tickRate } = game.schema;
    ({ promise: this.finished, resolve: this.#finish } = Promise.withResolvers<void>());
    this.#slow = game.schema["~layout"].slow;
    if (host === "player") return;
    this.#policy = new CheckpointPolicy(buildOf(game), tickRate);
    if (tickRate === 0) this.#output = new HeldOutput();
  }

  get epoch(): number {
    return this.#meta.epoch;
  }

  /** Starts writing. A room that is only to be set aside has no source. */
  follow(meta: RoomMeta, ledger: RoomLedger | undefined, source?: PersistedRoom): void {
    this.#ledger = ledger;
    this.#meta = meta;
    this.#source = source;
    this.#state = "running";
    if (this.#policy) this.#policy.tick = meta.tick;
    this.recordChanged(true);
  }

  /** In a turn-based room, a connection that shows nothing before it is stored. */
  guard(connection: Connection): Connection {
    return this.#output?.wrap(connection) ?? connection;
  }

  frame(frame: Frame): void {
    this.#policy!.addFrame(frame);
    // Until a loaded room is proven, the store is kept within a tick of any that kills the process.
    this.#requestWrite(this.#output !== undefined || this.#source?.probation.proven === false);
  }

  /** Takes the profiles and scores of a final tick. */
  outcome(outcome: Outcome, id: string, tick: number): void {
    if (!this.#ledger?.note(outcome, id, tick)) return;
    const scorers = outcome.scores.map(({ account }) => account);
    if (scorers.length > 0) {
      this.storage.ledger?.scores.add(scoreId(id, scorers.length - 1), scorers);
    }
    this.#policy!.requireCheckpoint();
    this.#requestWrite(outcome.released.length > 0);
  }

  /** Stores an event at once, with a checkpoint of the final tick that led to it. */
  bind(event: LedgerEvent, tick: number): void {
    this.#ledger!.add(tick, event);
    this.#policy!.requireCheckpoint();
    this.#requestWrite(true);
  }

  /** Stores a checkpoint of the last final tick. Says whether that was done. */
  sync(): Promise<boolean> {
    if (this.#state !== "running") return Promise.resolve(false);
    this.#policy!.requireCheckpoint();
    this.#requestWrite(true);
    return new Promise((resolve) => this.#awaiting.push(resolve));
  }

  /** The room's ticks have taken this much more. */
  spend(cpuMs: number): void {
    this.#policy?.spend(cpuMs);
  }

  /** Stores the room afresh, in case the store has lost what it acknowledged. */
  rewrite(): void {
    if (this.#state !== "running") return;
    this.#policy?.requireCheckpoint();
    this.#storedRecord = undefined;
    this.recordChanged(false);
  }

  /** One that is `binding` is stored with a checkpoint, so that no recovery goes back before it. */
  event(event: RoomEvent, binding = false): void {
    const { outbox } = this.storage;
    if (!outbox.listens || this.#state === "closed") return;
    if (binding) this.#policy?.requireCheckpoint();
    if (event.type === "game_event" && this.#events.length >= UNWRITTEN_EVENTS_MAX) {
      return outbox.deliverUnstored(event);
    }
    this.#events.push(event);
    this.#requestWrite(false);
  }

  /** The seats, or a relay's state, may have changed. */
  recordChanged(urgent: boolean): void {
    this.#recordChanged = true;
    this.#requestWrite(urgent);
  }

  /** Saves the world, unless it is saved and this is not `forced`. Throws what the game throws. */
  checkpoint(forced = false): void {
    if (this.#phase !== "live" || this.#state === "failing" || !(forced || this.#policy?.unsaved)) {
      return;
    }
    const { clock } = this.storage.runtime;
    const startMs = clock.now();
    const checkpoint = this.#source?.room.backend.checkpoint();
    if (!checkpoint) return;
    this.#policy!.addCheckpoint(checkpoint);
    this.#policy!.checkpointTook(clock.now() - startMs);
    this.#events.push(...this.#ledger?.take(checkpoint) ?? []);
  }

  /** The room has failed. Gives what its last good tick can be rebuilt from; {@link end} follows. */
  failing(): Piece[] {
    if (this.#state !== "closed") this.#state = "failing";
    return this.#policy?.tail() ?? [];
  }

  /** Saves the world as it ends, for a replay to be checked against. */
  closing(): void {
    try {
      this.checkpoint();
    } catch {
      // The room's result matters more than its recording's last checkpoint.
    }
  }

  /** Has the room written even if nothing is new, so that the store knows when it last ran. */
  stopping(): void {
    if (this.#state !== "running") return;
    this.#state = "stopping";
    this.#storedRecord = undefined;
    this.recordChanged(true);
  }

  /** A room that did not close in good order gives its last good world, if it has one. */
  end(phase: Exclude<RoomPhase, "live">, lastGood?: Pick<Checkpoint, "tick" | "seats">): void {
    this.#events.push(...this.#ledger?.take(lastGood, true) ?? []);
    if (this.#state !== "closed") this.#state = phase;
    this.#requestWrite(true);
  }

  take(): RoomWrite | undefined {
    if (this.#state === "closed") return undefined;
    if (this.#state === "running" && this.#policy?.wantsCheckpoint) {
      this.#source?.guarded(() => this.checkpoint());
    }
    this.#changed = false;
    this.#output?.cover();
    if (this.#state === "failing" || this.#isClosed) return undefined;
    if (this.#slow) this.#summarise();
    // With no checkpoint to go with them, profiles and scores could be rewound.
    const events = this.#policy?.broken && this.#phase === "live" ? [] : this.#events.splice(0);
    this.#covered = this.#awaiting.splice(0);
    try {
      const write = this.#gather(events);
      if (write) this.#inFlight = { write, events };
      return write;
    } catch (error) {
      const { game, room } = this.#meta;
      this.storage.runtime.log.error("A room could not be encoded for the store", {
        game,
        room,
        error,
      });
      this.#deliverUnstored(events);
    }
  }

  done(outcome: WriteOutcome): void {
    const { outbox, writer } = this.storage;
    const { write, events = [] } = this.#inFlight ?? {};
    this.#inFlight = undefined;
    for (const resolve of this.#covered.splice(0)) {
      resolve(outcome === "stored" && write !== undefined);
    }
    if (outcome === "stale") {
      this.disown();
      return this.#source?.stale();
    }
    if (this.#changed && writer.prompt) this.#output?.releaseCovered();
    else this.#output?.release();
    const last = this.#state === "stopping" && !this.#changed;
    if (!write) return last ? this.abort() : undefined;
    const ended = write.meta.phase !== "live";
    if (outcome === "stored") {
      this.#storedRecord = write.record ?? this.#storedRecord;
      for (const event of events) {
        if (isLedgerEvent(event)) this.#ledger!.stored(event);
        outbox.deliver(event);
      }
      if (ended || last) this.abort();
      return;
    }
    // Another node may yet carry the room on from before these, and give their ids to other events.
    if (this.storage.shared && !ended) this.#events = events.concat(this.#events);
    else this.#deliverUnstored(events);
    if (ended && writer.backlog >= BACKLOG_ROOMS_MAX) return this.abort();
    this.#policy?.putBack(write.pieces);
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
    this.#state = "closed";
    this.#output?.release();
    for (const resolve of this.#awaiting.splice(0)) resolve(false);
    this.#finish();
  }

  /** Profiles and scores never leave a room unstored, and wait for the next write. */
  #deliverUnstored(events: readonly OutboxEvent[]): void {
    for (const event of events) {
      if (!isLedgerEvent(event)) this.storage.outbox.deliverUnstored(event);
    }
    this.#events = [...events.filter(isLedgerEvent), ...this.#events];
  }

  /** Each summary replaces any that is still unwritten. */
  #summarise(): void {
    const { game, room, instance, epoch } = this.#meta;
    const revision = epoch * SUMMARIES_PER_EPOCH + this.#summaries++;
    const summary = this.#phase === "live" ? this.#source?.summary() : undefined;
    const write = { game, room, instance, revision, atMs: this.storage.runtime.dateMs(), summary };
    this.#events = this.#events.filter(({ type }) => type !== "slow_room");
    this.#events.push({
      type: "slow_room",
      id: `${instance}:summary:${revision}`,
      game,
      host: "server",
      write,
    });
  }

  get #isClosed(): boolean {
    return this.#state === "closed";
  }

  get #phase(): RoomPhase {
    return this.#state === "finished" || this.#state === "set_aside" ? this.#state : "live";
  }

  #gather(events: readonly OutboxEvent[]): RoomWrite | undefined {
    const phase = this.#phase;
    const record = phase === "live" ? this.#newRecord() : undefined;
    const pieces = this.#policy?.take() ?? [];
    if (phase === "live" && !record && pieces.length + events.length === 0) return undefined;
    const { players = 0, freeSeats = 0, backend } = this.#source?.room ?? {};
    const tick = this.#policy?.tick ?? backend?.tick ?? this.#meta.tick;
    const meta = {
      ...this.#meta,
      phase,
      updatedAtMs: this.storage.runtime.dateMs(),
      tick,
      players,
      freeSeats,
    };
    return { meta, record, pieces, events: events.map(encodeEvent) };
  }

  #newRecord(): Uint8Array | undefined {
    if (!this.#recordChanged || !this.#source) return undefined;
    const nowMs = this.storage.runtime.clock.now();
    if (nowMs < this.#recordDueAtMs && this.#state !== "stopping") {
      return void this.#requestWrite(false);
    }
    this.#recordChanged = false;
    const { room, options, lostTick, probation } = this.#source;
    const state = room.backend.relayState, relay = state && { state, options };
    const record = encodeRecord({
      ...room.saveRoster(),
      ...probation.saved,
      lostTick,
      relay,
      queuedAtMs: this.#source.queuedAtMs(),
    });
    if (relay && record.length > PACED_RECORD_BYTES) {
      this.#recordDueAtMs = nowMs + record.length / RECORD_BYTES_PER_MS;
    }
    const stored = this.#storedRecord;
    const same = stored?.length === record.length && stored.every((it, at) => it === record[at]);
    return same ? undefined : record;
  }

  #requestWrite(urgent: boolean): void {
    const { writer } = this.storage;
    if (this.#state === "opening" || this.#state === "closed") return;
    if (!urgent) return writer.later(this);
    this.#changed = true;
    if (writer.prompt) this.#output?.hold();
    writer.soon(this);
  }
}
