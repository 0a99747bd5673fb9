import type { FinalEvent } from "../../arena/arena.ts";
import type { Game } from "../../arena/game/game.ts";
import { type OpenOptions, openRoom, roomFor } from "../../arena/room/open_room.ts";
import type { JoinRequest, Room, SeatRequest } from "../../arena/room/room.ts";
import type { RoomClient } from "../../arena/room/room_client.ts";
import type { RecoveredWorld } from "../../arena/save/migration.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { HostKind } from "../../wire/protocol/api_types.ts";
import { type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import { restarting } from "../base/refusals.ts";
import type { Runtime } from "../base/runtime.ts";
import { entropy } from "../base/secrets.ts";
import type { Quotas } from "../gateway/quotas.ts";
import { type Meters, RoomMeter } from "../metrics/meters.ts";
import type { ClientNetwork } from "../net/peer.ts";
import type { RoomRecord } from "../persistence/formats.ts";
import { RoomPersister } from "../persistence/room_persister.ts";
import type { Storage } from "../persistence/storage.ts";
import { openRelay } from "../relay/open_relay.ts";
import type { RoomMeta } from "../store/store.ts";
import { type Overruns, TickBudget } from "./overruns.ts";
import { BEAT_MS, ScheduledTask, type Scheduler } from "./scheduler.ts";

/** What a room's creator chose. */
export interface RoomSpec {
  readonly id: string;
  readonly variation: number;
  readonly options?: JsonObject;
  readonly private: boolean;
  readonly host: HostKind;
  /** The fingerprint of the creator's schema, if they gave one. */
  readonly schema?: string;
  /** Whom the room counts against, if a client asked for it. */
  readonly creator?: ClientNetwork;
}

/** What every room of one server shares. */
export interface RoomContext extends Runtime {
  readonly storage: Storage;
  readonly scheduler: Scheduler;
  readonly quotas: Quotas;
  readonly overruns: Overruns;
  readonly meters: Meters;
  /** Overrides each game's own. */
  readonly seatsPerAddress: number | undefined;
  readonly hostWaitMs: number | undefined;
  /** Whether to make costly checks of the games. */
  readonly dev?: boolean;
  /** Where other servers share the store: whether this one may run a room, by its key, just now. */
  readonly owns: ((key: string) => boolean) | undefined;
}

/** A room that the store had, read and ready to carry on. */
export interface RestoredRoom {
  readonly meta: RoomMeta;
  readonly record: RoomRecord;
  /** Absent for a player-hosted room. */
  readonly world?: RecoveredWorld;
}

/** The part of a `Room` that can be read without changing when it is next due. */
export type RoomStatus = Pick<
  Room,
  "players" | "spectators" | "freeSeats" | "whyNoSeat" | "dataOf" | "seatStatuses" | "backend"
>;

/**
 * A room on this server's clock. Every call that can change the room goes through here, so that
 * it is always scheduled for its `wakeAtMs`.
 */
export class HostedRoom {
  readonly game: Game;
  readonly creation: RoomSpec;
  readonly meter: RoomMeter;
  readonly #room: Room;
  readonly #wakeUp = new ScheduledTask((nowMs) => this.#advance(nowMs));
  readonly #persister: RoomPersister;
  readonly #budget: TickBudget;
  readonly #lostTick: number;
  #advancedToMs = -Infinity;
  #gone = false;

  /**
   * Throws a `Refusal` if the options are bad or the game cannot start. `onGone` is told when the
   * room has stopped here, with a promise of its last write.
   */
  constructor(
    game: Game,
    creation: RoomSpec,
    private readonly context: RoomContext,
    private readonly onGone: (written: Promise<void>) => void,
    restored?: RestoredRoom,
  ) {
    this.game = game;
    this.creation = creation;
    this.#budget = new TickBudget(context.overruns, this.#where, game.schema.tickRate);
    this.meter = new RoomMeter(context.meters, game.schema);
    const persister = this.#persister = new RoomPersister(game, creation.host, context.storage);
    const lostTick = this.#lostTick = restored?.record.lostTick ?? 0;
    const room = this.#room = this.#open(restored);
    const meta = restored?.meta ?? this.#firstMeta();
    persister.follow(meta, {
      room,
      options: creation.options,
      lostTick,
      stale: () => this.#yield(),
    });
    try {
      persister.checkpoint(true);
    } catch (error) {
      persister.abort();
      context.log.error("A game's world cannot be saved", { ...this.#where, error });
      throw new Refusal("room_failed", "The game hit an error, and the room could not start");
    }
    this.meter.totals.roomsOpened++;
    const { host } = creation;
    context.log.debug(restored ? "A room resumed" : "A room opened", { ...this.#where, host });
    this.#reschedule();
  }

  get status(): RoomStatus {
    return this.#room;
  }

  get tick(): number {
    return this.#room.backend.tick;
  }

  /** Seats a connection or lets it watch. Throws a `Refusal`. */
  admit(connection: Connection, request: JoinRequest): RoomClient {
    this.#requireRunning();
    const client = this.#room.admit(this.#persister.guard(connection), request, this.#nowMs());
    this.#reschedule();
    this.context.log.debug("A client entered a room", { ...this.#where, player: client.player });
    return client;
  }

  receive(client: RoomClient, data: string | Uint8Array, arrivedAtMs?: number): void {
    if (this.#gone) return;
    this.#room.receive(client, data, this.#nowMs(arrivedAtMs));
    this.#reschedule();
  }

  disconnect(client: RoomClient): void {
    if (this.#gone) return;
    this.#room.disconnect(client, this.#nowMs());
    this.context.log.debug("A client left a room", { ...this.#where, player: client.player });
    this.#reschedule();
  }

  reserve(request: SeatRequest): { token: string } | { why: WatchReason } {
    this.#requireRunning();
    const outcome = this.#room.reserve(request, this.#nowMs());
    this.#reschedule();
    return outcome;
  }

  /** Throws a `ValueError` for a command that the schema lacks, or data that does not fit it. */
  command(name: string, data: JsonObject): void {
    this.#requireRunning();
    this.#room.backend.command(name, data);
    this.#reschedule();
  }

  /** Takes a person's seat from them for good. */
  kick(player: number, reason: string): void {
    this.#room.kick(player, reason, this.#nowMs());
    this.#reschedule();
  }

  /** Brings its game's totals up to date with what its arena has counted. */
  collect(): void {
    const { counts } = this.#room.backend;
    if (counts) this.meter.collect(counts);
  }

  close(): void {
    try {
      this.#room.close();
    } catch (error) {
      this.context.log.error("A room failed to close", { ...this.#where, error });
      this.#end(undefined);
    }
  }

  /** Stops the room where it is and has it stored, without telling its game or its clients. */
  suspend(): void {
    this.#room.backend.settle(this.#nowMs());
    this.#persister.checkpointOrFail();
    this.#persister.stopping();
    this.#halt();
  }

  /** A suspended room may have another owner by now, so it must write nothing more. */
  disown(): void {
    this.#persister.disown();
  }

  get instance(): string {
    return this.#room.backend.instance;
  }

  get #where(): { game: string; room: string } {
    return { game: this.game.schema.name, room: this.creation.id };
  }

  #open(restored: RestoredRoom | undefined): Room {
    const { game, creation } = this;
    const { log, limits, seatsPerAddress, hostWaitMs, dev } = this.context;
    const { record, world } = restored ?? {};
    const { backlogBytes, backlogMs, messageDepth, spectatorsPerRoom } = limits;
    const persister = this.#persister;
    const options: OpenOptions = {
      entropy,
      ...seatsPerAddress !== undefined && { seatsPerAddress },
      ...standingRooms(game).includes(creation.id) && { emptyMs: Infinity },
      beatMs: BEAT_MS,
      backlogBytes,
      backlogMs,
      messageDepthMax: messageDepth,
      spectatorsMax: spectatorsPerRoom,
      roster: record,
      epoch: restored?.meta.epoch,
      ...dev && { onWriteInView: (message: string) => log.warn(message, this.#where) },
      botMemories: world?.botMemories,
      onClaimsChanged: () => persister.recordChanged(true),
      onFrame: (frame) => persister.frame(frame),
      onEvent: (event) => this.#announce(event),
      onClosing: () => persister.closing(),
      onFault: (error) => log.error("A game threw, which ends its room", { ...this.#where, error }),
      onEnded: (why) => this.#end(why),
    };
    if (world) return roomFor(world.simulation, options, this.#nowMs());
    if (creation.host === "server") return openRoom(game, creation, options, this.#nowMs());
    return openRelay(game, creation, {
      ...options,
      hostWaitMs,
      state: record?.relay?.state,
      onStateChanged: () => persister.recordChanged(false),
    }, this.#nowMs());
  }

  #firstMeta(): RoomMeta {
    const { variation, host, private: hidden } = this.creation;
    const nowMs = Date.now();
    return {
      ...this.#where,
      instance: this.instance,
      epoch: 1,
      variation,
      private: hidden,
      host,
      phase: "live",
      startedAtMs: nowMs,
      updatedAtMs: nowMs,
      tick: 0,
      players: 0,
      freeSeats: 0,
    };
  }

  #announce(event: FinalEvent): void {
    // A tick that is being played a second time must not reuse the ids that the first delivered.
    const again = this.#lostTick > 0 && event.tick <= this.#lostTick;
    const id = again ? `${event.id}:${this.#persister.epoch}` : event.id;
    this.#persister.event({
      type: "game_event",
      ...this.#where,
      host: this.creation.host,
      ...event,
      id,
    });
  }

  #requireRunning(): void {
    if (this.#gone && !this.#room.ended) throw restarting();
  }

  /** The store says that the room has another owner, whom its clients will find by asking again. */
  #yield(): void {
    // Whoever suspended a room sends its clients on.
    if (this.#gone && !this.#room.ended) return;
    this.context.log.warn("A room has another owner, and stops here", this.#where);
    this.#halt();
    this.#room.abandon(restarting());
  }

  #halt(): void {
    if (this.#gone) return;
    this.#gone = true;
    this.#budget.close();
    this.collect();
    this.#reschedule();
    this.onGone(this.#persister.finished);
    this.#room.backend.free();
  }

  /** A tick may run a little ahead of the clock, and the room's time must not go back after it. */
  #nowMs(clockMs: number = this.context.clock.now()): number {
    return Math.max(clockMs, this.#advancedToMs);
  }

  #advance(nowMs: number): void {
    const { clock } = this.context;
    const { backend, backend: { tick }, wakeAtMs } = this.#room;
    const startMs = clock.now();
    try {
      this.#room.advance(this.#advancedToMs = Math.max(nowMs, this.#advancedToMs));
    } catch (error) {
      // The arena catches a game's faults, so this one is ours. It still ends one room alone.
      this.context.log.error("A room failed", { ...this.#where, error });
      this.close();
    }
    const endMs = clock.now();
    if (!this.#gone) this.#budget.spend(nowMs, endMs);
    if (backend.tick !== tick) this.meter.ticked(wakeAtMs, startMs, endMs);
    this.#reschedule();
  }

  #reschedule(): void {
    const atMs = this.#gone ? Infinity : Math.max(this.#room.wakeAtMs, this.#budget.restsUntilMs);
    this.context.scheduler.set(this.#wakeUp, atMs);
  }

  #end(why: Refusal | undefined): void {
    if (this.#gone) return;
    this.#halt();
    const failed = why?.code !== "room_closed";
    if (failed) this.meter.totals.roomsFailed++;
    this.context.log.debug("A room ended", { ...this.#where, tick: this.tick, failed });
    this.#persister.end("finished");
    this.#persister.event({
      type: failed ? "room_failed" : "room_closed",
      id: `${this.instance}:end`,
      host: this.creation.host,
      ...this.#where,
      tick: this.tick,
      result: why?.extra.result ?? null,
    });
  }
}

/** The ids of a game's rooms that are always there. */
export function standingRooms(game: Game): readonly string[] {
  return game["~rules"].standingRooms ?? [];
}
