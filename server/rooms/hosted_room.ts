import type { Game } from "../../arena/game/game.ts";
import { Arena, type FinalEvent } from "../../arena/arena.ts";
import { type OpenOptions, openRoom, roomFor } from "../../arena/room/open_room.ts";
import type { Room } from "../../arena/room/room.ts";
import type { JoinRequest, Link, SeatRequest } from "../../arena/room/room_types.ts";
import type { Clock } from "../../wire/clock.ts";
import { type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import { entropy } from "../base/entropy.ts";
import { type Meters, RoomMeter } from "../metrics/meters.ts";
import type { Quotas } from "../gateway/quotas.ts";
import type { ClientNetwork } from "../net/peer.ts";
import { restarting } from "../base/refusals.ts";
import { type HostKind, openRelay } from "../relay/open_relay.ts";
import { Relay } from "../relay/relay.ts";
import type { Receiver } from "../net/transport.ts";
import type { RoomRecord } from "../persistence/formats.ts";
import type { RecoveredWorld } from "../persistence/recover.ts";
import type { RoomMeta } from "../store/store.ts";
import { type Overruns, TickBudget } from "./overruns.ts";
import { BEAT_MS, ScheduledTask, type Scheduler } from "./scheduler.ts";
import { RoomPersister, type ScribeServices } from "../persistence/room_persister.ts";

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
export interface RoomServices extends ScribeServices {
  readonly clock: Clock;
  readonly scheduler: Scheduler;
  readonly quotas: Quotas;
  readonly overruns: Overruns;
  readonly meters: Meters;
  /** Overrides each game's own ration. */
  readonly seatsPerAddress: number | undefined;
  readonly hostWaitMs: number | undefined;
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
  Room<Arena | Relay>,
  "players" | "spectators" | "freeSeats" | "whyNoSeat" | "seatStatuses" | "backend"
>;

/**
 * A room on this server's clock. Every call that can change the room goes through here, so that
 * its alarm is always set for its `wakeAtMs`.
 */
export class HostedRoom {
  /** A class rather than closures, which would be three more objects to fetch for each message. */
  static readonly #Receiver = class implements Receiver {
    constructor(readonly room: HostedRoom, readonly link: Link) {}

    get hosting(): boolean {
      return this.link.hosting;
    }

    receive(data: string | Uint8Array, arrivedAtMs?: number): void {
      const { room, link } = this;
      if (room.#gone) return;
      link.receive(data, room.#nowMs(arrivedAtMs));
      room.#reschedule();
    }

    closed(): void {
      const { room, link } = this;
      if (room.#gone) return;
      link.closed(room.#nowMs());
      room.#services.log.debug("A client left a room", { ...room.#where, player: link.player });
      room.#reschedule();
    }
  };

  readonly game: Game;
  readonly creation: RoomSpec;
  readonly meter: RoomMeter;
  readonly #services: RoomServices;
  readonly #room: Room<Arena | Relay>;
  readonly #task = new ScheduledTask((nowMs) => this.#advance(nowMs));
  readonly #persister: RoomPersister;
  readonly #budget: TickBudget;
  readonly #lostTick: number;
  readonly #onGone: (written: Promise<void>) => void;
  #advancedToMs = -Infinity;
  #gone = false;

  /**
   * Throws a `Refusal` if the options are bad or the game cannot start. `onGone` is told when the
   * room has stopped here, with a promise that the store has heard the last of it.
   */
  constructor(
    game: Game,
    creation: RoomSpec,
    services: RoomServices,
    onGone: (written: Promise<void>) => void,
    restored?: RestoredRoom,
  ) {
    this.game = game;
    this.creation = creation;
    this.#services = services;
    this.#onGone = onGone;
    this.#budget = new TickBudget(services.overruns, this.#where, game.schema.tickRate);
    this.meter = new RoomMeter(services.meters, game.schema);
    const persister = this.#persister = new RoomPersister(game, creation.host, services);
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
      services.log.error("A game's world cannot be saved", { ...this.#where, error });
      throw new Refusal("room_failed", "The game hit an error, and the room could not start");
    }
    this.meter.totals.roomsOpened++;
    const { host } = creation;
    services.log.debug(restored ? "A room resumed" : "A room opened", { ...this.#where, host });
    this.#reschedule();
  }

  get status(): RoomStatus {
    return this.#room;
  }

  get tick(): number {
    return this.#room.backend.tick;
  }

  /** Seats a connection or lets it watch, and gives its inbox. Throws a `Refusal`. */
  admit(connection: Connection, admission: JoinRequest): Receiver {
    this.#requireRunning();
    const link = this.#room.admit(this.#persister.guard(connection), admission, this.#nowMs());
    this.#reschedule();
    this.#services.log.debug("A client entered a room", { ...this.#where, player: link.player });
    return new HostedRoom.#Receiver(this, link);
  }

  reserve(applicant: SeatRequest): { token: string } | { why: WatchReason } {
    this.#requireRunning();
    const outcome = this.#room.reserve(applicant, this.#nowMs());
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
    const { backend } = this.#room;
    if (backend instanceof Arena) this.meter.collect(backend.counts);
  }

  close(): void {
    try {
      this.#room.close();
    } catch (error) {
      this.#services.log.error("A room failed to close", { ...this.#where, error });
      this.#end(undefined);
    }
  }

  /** Stops the room where it is and has it stored, with no word to its game or its clients. */
  suspend(): void {
    const { backend } = this.#room;
    if (backend instanceof Arena) {
      backend.settle(this.#nowMs());
      backend.guarded(() => this.#persister.checkpoint());
    }
    this.#persister.stopping();
    this.#halt();
  }

  /** A room that was suspended may have another owner, and must write nothing more. */
  disown(): void {
    this.#persister.disown();
  }

  /** Tells this room from earlier and later ones with its id. */
  get instance(): string {
    const { backend } = this.#room;
    return backend instanceof Relay
      ? backend.state.instance
      : backend.simulation.worldState.settings.instance;
  }

  get #where(): { game: string; room: string } {
    return { game: this.game.schema.name, room: this.creation.id };
  }

  #open(restored: RestoredRoom | undefined): Room<Arena | Relay> {
    const { game, creation } = this;
    const { log, seatsPerAddress, hostWaitMs } = this.#services;
    const { record, world } = restored ?? {};
    const { backlogBytes, backlogMs, messageDepth, spectatorsPerRoom } =
      this.#services.quotas.limits;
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
      claims: record?.claims,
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
    this.#services.log.warn("A room has another owner, and stops here", this.#where);
    this.#halt();
    this.#room.abandon(restarting());
  }

  #halt(): void {
    if (this.#gone) return;
    this.#gone = true;
    this.#budget.close();
    this.collect();
    this.#reschedule();
    this.#onGone(this.#persister.finished);
    const { backend } = this.#room;
    if (backend instanceof Arena) backend.guarded(() => backend.simulation.worldState.free());
  }

  /** A tick may run a little ahead of the clock, and the room's time must not go back after it. */
  #nowMs(clockMs: number = this.#services.clock.now()): number {
    return Math.max(clockMs, this.#advancedToMs);
  }

  #advance(nowMs: number): void {
    const { clock } = this.#services;
    const { backend, backend: { tick }, wakeAtMs } = this.#room;
    const startMs = clock.now();
    try {
      this.#room.advance(this.#advancedToMs = Math.max(nowMs, this.#advancedToMs));
    } catch (error) {
      // The arena catches a game's faults, so this one is ours. It still ends one room alone.
      this.#services.log.error("A room failed", { ...this.#where, error });
      this.close();
    }
    const endMs = clock.now();
    if (!this.#gone) this.#budget.spend(nowMs, endMs);
    if (backend.tick !== tick) this.meter.ticked(wakeAtMs, startMs, endMs);
    this.#reschedule();
  }

  #reschedule(): void {
    const atMs = this.#gone ? Infinity : Math.max(this.#room.wakeAtMs, this.#budget.restsUntilMs);
    this.#services.scheduler.set(this.#task, atMs);
  }

  #end(why: Refusal | undefined): void {
    if (this.#gone) return;
    this.#halt();
    const failed = why?.code !== "room_closed";
    if (failed) this.meter.totals.roomsFailed++;
    this.#services.log.debug("A room ended", { ...this.#where, tick: this.tick, failed });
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
