import type { Arena, FinalEvent } from "../arena/arena.ts";
import type { Game } from "../arena/game/game.ts";
import { type Creation, openRoom } from "../arena/room/open_room.ts";
import type { Room } from "../arena/room/room.ts";
import type { RoomClient } from "../arena/room/room_client.ts";
import type { Checkpoint } from "../arena/save/checkpoint.ts";
import type { Frame } from "../arena/save/journal.ts";
import { type Clock, WakeTimer } from "../wire/clock.ts";
import type { Json } from "../wire/json.ts";
import { parseMessage, readJoin } from "../wire/protocol/client_messages.ts";
import { closeWithError, Refusal } from "../wire/protocol/connection.ts";
import type { Accept } from "./simulated_link.ts";

/** One real room, with the little that a server adds: sockets and a timer. */
export class SimulatedServer {
  readonly room: Room<Arena>;
  /** The world before its first tick, and every final tick since: a recording. */
  readonly start: Checkpoint;
  readonly frames: Frame[] = [];
  readonly events: FinalEvent[] = [];
  ended: Refusal | undefined;
  fault: { readonly error: unknown } | undefined;
  readonly #clock: Clock;
  readonly #timer: WakeTimer;

  constructor(game: Game, creation: Creation, clock: Clock, random: () => number) {
    this.#clock = clock;
    this.#timer = new WakeTimer(clock, (atMs) => {
      this.room.advance(Math.max(atMs, clock.now()));
      this.reschedule();
    });
    try {
      this.room = openRoom(game, creation, {
        entropy: (bytes) => Uint8Array.from({ length: bytes }, () => random() * 256),
        emptyMs: Infinity,
        onFrame: (frame) => this.frames.push(frame),
        onEvent: (event) => this.events.push(event),
        onFault: (error, frame) => {
          this.fault ??= { error };
          if (frame) this.frames.push(frame);
        },
        onWriteInView: (message) => this.fault ??= { error: new Error(message) },
        onEnded: (why) => this.ended = why,
      }, clock.now());
    } catch (refusal) {
      throw this.fault?.error ?? refusal;
    }
    this.start = this.room.backend.checkpoint();
  }

  /** Accepts the sockets of one client, for whom `authenticate` would have given `data`. */
  acceptor(data: Json | undefined): Accept {
    return (connection) => {
      let client: RoomClient | undefined;
      return {
        message: (message) => {
          try {
            if (client) this.room.receive(client, message, this.#clock.now());
            else {
              const join = readJoin(parseMessage(String(message)));
              const admission = {
                ...join,
                data,
                watch: join.role === "watch",
                address: null,
                cookie: true,
              };
              client = this.room.admit(connection, admission, this.#clock.now());
            }
          } catch (error) {
            if (!(error instanceof Refusal)) throw error;
            closeWithError(connection, error);
          }
          this.reschedule();
        },
        close: () => {
          if (client) this.room.disconnect(client, this.#clock.now());
          this.reschedule();
        },
      };
    };
  }

  /** Call after anything is done to the room. */
  reschedule(): void {
    this.#timer.set(this.room.wakeAtMs);
  }
}
