import type { SeatRequest } from "../../arena/room/room_types.ts";
import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { copyJson, type Json, type JsonObject } from "../../wire/json.ts";
import { LIMITS } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { LATE, within } from "../base/time.ts";

/** Someone who asks for a new seat, or to watch. */
export interface AuthRequest {
  /** The game's name. */
  readonly game: string;
  /** The room's id, or `null` for a match, whose room is not yet chosen. */
  readonly room: string | null;
  /** Whatever the client sent as `auth`. */
  readonly auth: Json | undefined;
  /** The name that it asked for. */
  readonly name: string | undefined;
  /** The headers of its request. */
  readonly headers: Headers;
  /** Its address, as seen through any trusted proxies. */
  readonly address: string;
}

/** Something that happened in a room: an event that its game emitted, or its end. */
export type RoomEvent =
  & {
    /** Unique across rooms, so that the event can be recorded once. */
    readonly id: string;
    /** The game's name. */
    readonly game: string;
    /** The room's id. */
    readonly room: string;
    /** Who ran the game. A player host can make up any event or result, so do not pay out on one. */
    readonly host: "server" | "player";
    /** The tick that it happened on. */
    readonly tick: number;
  }
  & ({
    readonly type: "game_event";
    readonly name: string;
    readonly data: JsonObject;
    readonly result?: undefined;
  } | {
    readonly type: "room_closed" | "room_failed";
    readonly name?: undefined;
    readonly data?: undefined;
    /** What the game gave to `world.close`, or `null`. */
    readonly result: Json;
  });

/** Where a server meets your accounts and records. A game module may export these too. */
export interface Hooks {
  /**
   * Decides who may come in. Its result, which must be JSON, becomes `player.data`. To refuse,
   * throw or return `false`. It has `limits.authenticateMs`, 5 s by default, and is not asked again
   * when a token resumes a seat.
   */
  authenticate?(request: AuthRequest): unknown;
  /**
   * Hears each event and each room's end, in order, once it is stored. After a crash it may hear
   * one again, with the same `id`. If it throws, it is given a game's event up to four more times,
   * and the end of a room that this server ran until it takes it.
   */
  onEvent?(event: RoomEvent): unknown;
}

/** The waits before an event is given again to a hook that threw. */
const RETRY_DELAYS_MS = [1000, 4000, 15_000, 60_000];
/** Retries that may be waiting at once. Past this, a throw is the end of its event. */
const RETRIES_MAX = 20_000;

/** Calls an author's hooks so that nothing they do can harm a room. */
export class HookRunner {
  readonly #hooks: Hooks;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #authenticateMs: number;
  readonly #deliveries = new Set<Promise<unknown>>();
  /** What cancels each retry that is waiting; nothing once the server has closed. */
  #retries: Set<() => void> | undefined = new Set();

  constructor(hooks: Hooks, clock: Clock, log: Logger, { authenticateMs } = LIMITS) {
    this.#authenticateMs = authenticateMs;
    this.#hooks = hooks;
    this.#clock = clock;
    this.#log = log;
  }

  /** Whether there is an `onEvent` hook. */
  get listens(): boolean {
    return this.#hooks.onEvent !== undefined;
  }

  /**
   * Makes an applicant of a peer. Throws a `Refusal` if the hook turns them away. The hook is not
   * asked if another node has `forwarded` for what it gave there.
   */
  async authenticate(
    peer: Peer,
    { game, room, auth, name }: Omit<AuthRequest, "headers" | "address">,
    forwarded?: Json,
  ): Promise<SeatRequest> {
    const { headers, address } = peer;
    const request = { game, room, auth, name, headers, address };
    const data = forwarded === undefined ? await this.#ask(request) : forwarded;
    return { name, data, address: peer.network, cookie: peer.session !== undefined };
  }

  /**
   * Delivers an event once the running code has returned, so that the hook may call back in.
   * `done` is called when the hook has taken it, or has thrown for the last time.
   */
  tell(event: RoomEvent, done?: () => void, attempt = 0): void {
    const { game, room, id } = event;
    const delivery = Promise.resolve()
      .then(() => this.#hooks.onEvent?.(event))
      .then(done, (error) => {
        const retries = this.#retries;
        // A match's result has to outlast a long outage of the author's database.
        const isResult = event.type !== "game_event" && event.host === "server";
        const again = (isResult || attempt < RETRY_DELAYS_MS.length) &&
          (retries?.size ?? 0) < RETRIES_MAX;
        this.#log.error("The onEvent hook threw", { game, room, id, again, error });
        if (!again) return done?.();
        if (!retries) return;
        const cancel = this.#clock.after(RETRY_DELAYS_MS[attempt] ?? RETRY_DELAYS_MS.at(-1), () => {
          retries.delete(cancel);
          this.tell(event, done, attempt + 1);
        });
        retries.add(cancel);
      })
      .finally(() => this.#deliveries.delete(delivery));
    this.#deliveries.add(delivery);
  }

  /** Retries no more, and resolves when `onEvent` has finished with what it is working on. */
  async close(): Promise<void> {
    for (const cancel of this.#retries ?? []) cancel();
    this.#retries = undefined;
    await Promise.all(this.#deliveries);
  }

  async #ask(request: AuthRequest): Promise<Json> {
    if (!this.#hooks.authenticate) return null;
    const where = { game: request.game, address: request.address };
    const asking = Promise.try(() => this.#hooks.authenticate?.(request));
    const answer = await within(this.#clock, this.#authenticateMs, asking).catch((error) => {
      // What was thrown may describe the author's systems, so the client is not told it.
      this.#log.info("The authenticate hook threw", { ...where, error });
      return false;
    });
    if (answer === LATE) {
      this.#log.warn("The authenticate hook did not answer in time", where);
      const message = `Authentication took more than ${this.#authenticateMs} ms (authenticateMs)`;
      throw new Refusal("unauthorized", message, { retry: true });
    }
    try {
      if (answer !== false) return copyJson(answer ?? null, "authenticate()") as Json;
    } catch (error) {
      this.#log.error("The authenticate hook must return JSON", { ...where, error });
    }
    throw new Refusal("unauthorized", "The server did not accept your credentials");
  }
}
