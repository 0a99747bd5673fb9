import type { Game } from "../../arena/game.ts";
import type { Arena } from "../../arena/arena.ts";
import { type OpenOptions, openRoom } from "../../arena/open_room.ts";
import type { Admission, Applicant, Room } from "../../arena/room.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Connection, Refusal } from "../../wire/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { WatchReason } from "../../wire/sim_events.ts";
import { entropy } from "../entropy.ts";
import type { HookRunner } from "../hooks.ts";
import type { Logger } from "../log.ts";
import { type Home, openRelay } from "../relay/open_relay.ts";
import { Relay } from "../relay/relay.ts";
import type { Inbox } from "../sockets/transport.ts";
import { Alarm, BEAT_MS, type Scheduler } from "./scheduler.ts";

/** What a room's creator chose. */
export interface Creation {
  readonly id: string;
  readonly variation: number;
  readonly options?: JsonObject;
  readonly private: boolean;
  readonly host: Home;
  /** The fingerprint of the creator's schema, if they gave one. */
  readonly schema?: string;
}

/** What every room of one server shares. */
export interface RoomServices {
  readonly clock: Clock;
  readonly scheduler: Scheduler;
  readonly hooks: HookRunner;
  readonly log: Logger;
  /** Overrides each game's own ration. */
  readonly seatsPerAddress: number | undefined;
  readonly hostWaitMs: number | undefined;
}

/** The part of a `Room` that can be read without changing when it is next due. */
export type RoomStatus = Pick<Room, "players" | "spectators" | "freeSeats" | "obstacle">;

/**
 * A room on this server's clock. Every call that can change the room goes through here, so that
 * its alarm is always set for its `wakeAtMs`.
 */
export class HostedRoom {
  readonly game: Game;
  readonly creation: Creation;
  readonly #services: RoomServices;
  readonly #room: Room<Arena | Relay>;
  readonly #alarm = new Alarm((nowMs) => this.#advance(nowMs));
  readonly #onGone: () => void;
  #advancedToMs = -Infinity;
  #gone = false;

  /** Throws a `Refusal` if the options are bad or the game cannot start. */
  constructor(game: Game, creation: Creation, services: RoomServices, onGone: () => void) {
    this.game = game;
    this.creation = creation;
    this.#services = services;
    this.#onGone = onGone;
    const { hooks, log, seatsPerAddress, hostWaitMs } = services;
    const options: OpenOptions = {
      entropy,
      beatMs: BEAT_MS,
      ...seatsPerAddress !== undefined && { seatsPerAddress },
      ...standingRooms(game).includes(creation.id) && { emptyMs: Infinity },
      onEvent: (event) =>
        hooks.tell({ type: "game_event", ...this.#where, host: creation.host, ...event }),
      onFault: (error) => log.error("A game threw, which ends its room", { ...this.#where, error }),
      onEnded: (why) => this.#end(why),
    };
    this.#room = creation.host === "player"
      ? openRelay(game, creation, { ...options, hostWaitMs }, this.#nowMs())
      : openRoom(game, creation, options, this.#nowMs());
    this.#reschedule();
  }

  get status(): RoomStatus {
    return this.#room;
  }

  get tick(): number {
    return this.#room.venue.tick;
  }

  /** Seats a connection or lets it watch, and gives its inbox. Throws a `Refusal`. */
  admit(connection: Connection, admission: Admission): Inbox {
    const link = this.#room.admit(connection, admission, this.#nowMs());
    this.#reschedule();
    return {
      receive: (data) => {
        link.receive(data, this.#nowMs());
        this.#reschedule();
      },
      closed: () => {
        link.closed(this.#nowMs());
        this.#reschedule();
      },
    };
  }

  reserve(applicant: Applicant): { token: string } | { why: WatchReason } {
    const outcome = this.#room.reserve(applicant, this.#nowMs());
    this.#reschedule();
    return outcome;
  }

  /** Throws a `ValueError` for a command that the schema lacks, or data that does not fit it. */
  command(name: string, data: JsonObject): void {
    this.#room.venue.command(name, data);
    this.#reschedule();
  }

  close(): void {
    try {
      this.#room.close();
    } catch (error) {
      this.#services.log.error("A room failed to close", { ...this.#where, error });
      this.#end(undefined);
    }
  }

  get #instance(): string {
    const { venue } = this.#room;
    return venue instanceof Relay ? venue.state.instance : venue.simulation.stage.settings.instance;
  }

  get #where(): { game: string; room: string } {
    return { game: this.game.schema.name, room: this.creation.id };
  }

  /** A tick may run a little ahead of the clock, and the room's time must not go back after it. */
  #nowMs(): number {
    return Math.max(this.#services.clock.now(), this.#advancedToMs);
  }

  #advance(nowMs: number): void {
    try {
      this.#room.advance(this.#advancedToMs = Math.max(nowMs, this.#advancedToMs));
    } catch (error) {
      // The arena catches a game's faults, so this one is ours. It still ends one room alone.
      this.#services.log.error("A room failed", { ...this.#where, error });
      this.close();
    }
    this.#reschedule();
  }

  #reschedule(): void {
    this.#services.scheduler.set(this.#alarm, this.#gone ? Infinity : this.#room.wakeAtMs);
  }

  #end(why: Refusal | undefined): void {
    if (this.#gone) return;
    this.#gone = true;
    this.#reschedule();
    this.#onGone();
    this.#services.hooks.tell({
      type: why?.code === "room_closed" ? "room_closed" : "room_failed",
      id: `${this.#instance}:end`,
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
