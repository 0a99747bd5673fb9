import type { QueueStatus, Transfer } from "../../client/mod.ts";
import { type Dial, type Format, GameSession, SessionError } from "tickwire/client";
import { connect as connectHere } from "tickwire/host";
import { serverUrl } from "../dom.ts";
import type { GameView } from "../game_view.ts";
import type { Destination } from "./route.ts";

/** What a {@link CurrentRoom} needs from the page, and what it tells it. */
export interface CurrentRoomListener {
  readonly dial: Dial;
  viewOf(game: string): GameView;
  /** The name to ask for. */
  name(): string | undefined;
  /** Whether the server starts this room afresh whenever it ends. */
  isStanding(destination: Destination): boolean;
  /** There is a new session to draw. */
  arrived(session: GameSession, destination: Destination): void;
  /** The page has been sent on to another room. A `status` comes while a queue keeps it waiting. */
  travelling(status?: QueueStatus): void;
  /** Something has happened that the next session would not tell of. */
  note(words: string): void;
  /** There is no session. If `retrying`, another attempt follows by itself. */
  failed(error: unknown, retrying: boolean): void;
}

/** Whether the visitor wants a seat. `"either"` leaves it to the game's view. */
type SeatChoice = "play" | "watch" | "either";

const RETRY_MIN_MS = 500;
const RETRY_MAX_MS = 5_000;
/** The server is away, or came back without our seat. */
const PASSING_CODES = ["socket_failed", "restarting", "bad_token", "too_slow"];
/** The room is gone, which a standing room never is for long. */
const ROOM_GONE_CODES = ["no_such_room", "room_closed", "room_failed"];

/** Keeps the page in a room: one session at a time, replaced when the seat or format changes. */
export class CurrentRoom {
  session: GameSession | undefined;
  destination: Destination | undefined;
  format: Format = "compact";
  readonly #host: CurrentRoomListener;
  #seat: SeatChoice = "either";
  #attempt = new AbortController();
  #retryMs = RETRY_MIN_MS;

  constructor(host: CurrentRoomListener) {
    this.#host = host;
  }

  /** Leaves this room for another. */
  go(destination: Destination): void {
    // A game offline is kept by its seat, and is there when the visitor comes back.
    const keepSeat = this.destination?.home === "offline";
    this.destination = destination;
    // Only a room that exists and is public can be watched.
    const mustPlay = destination.play || destination.room === undefined || destination.private;
    this.#seat = mustPlay ? "play" : destination.watch ? "watch" : "either";
    this.#connect({ keepSeat });
  }

  /** Asks for a seat in this room, or gives one up. */
  setSeat(seat: "play" | "watch"): void {
    if (!this.destination) return;
    this.destination = { ...this.destination, watch: false };
    this.#seat = seat;
    this.#connect();
  }

  /** Connects again in another format, in the same seat. */
  setFormat(format: Format): void {
    if (format === this.format) return;
    this.format = format;
    this.#connect({ keepSeat: true });
  }

  /** Tries again after a failure. */
  retry(): void {
    this.#connect();
  }

  async #connect(leaving?: { keepSeat: boolean }, open = this.#open.bind(this)): Promise<void> {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    const { signal } = this.#attempt;
    this.session?.disconnect(leaving);
    this.session = undefined;
    if (!this.destination) return;
    try {
      const session = await open(this.destination, signal);
      if (signal.aborted) return void session.disconnect();
      this.session = session;
      const { id: room, host: home, variation } = session.room;
      if (this.destination.home !== "offline") {
        this.destination = {
          ...this.destination,
          room,
          home,
          variation,
          create: false,
          invited: false,
          code: undefined,
          queue: undefined,
        };
      }
      this.#retryMs = RETRY_MIN_MS;
      session.on(
        "disconnected",
        ({ reason }) =>
          reason?.transfer ? this.#follow(session, reason.transfer) : this.#fail(reason, signal),
      );
      this.#host.arrived(session, this.destination);
    } catch (error) {
      this.#fail(error, signal);
    }
  }

  #follow(session: GameSession, { game, room }: Transfer): void {
    // Should the room have ended by a reload, it must not come back as a public one.
    this.destination = { game, room, private: true };
    this.#seat = "play";
    this.#host.travelling();
    const onQueue = (status: QueueStatus): void => this.#host.travelling(status);
    this.#connect(
      undefined,
      async (_, signal) => {
        const view = this.#host.viewOf(game);
        await view.prepare?.();
        return await session.follow(view.schema ?? game, { signal, onQueue, format: this.format });
      },
    );
  }

  async #open(destination: Destination, signal: AbortSignal): Promise<GameSession> {
    const view = this.#host.viewOf(destination.game);
    const { home = "server", room, variation } = destination;
    await view.prepare?.();
    signal.throwIfAborted();
    const common = { name: this.#host.name(), format: this.format, variation, signal };
    if (home === "offline") {
      if (!view.game) throw new SessionError("unknown_game", "This page cannot run that game");
      // A saved game is found by its room, and must not be resumed as another variation.
      return connectHere(view.game, { ...common, room: `offline-${variation ?? 0}` });
    }
    const connect = (role: "auto" | "create" | "join" | "watch"): Promise<GameSession> => {
      const options = {
        ...common,
        url: serverUrl(),
        room,
        private: destination.private && !destination.queue,
        queue: destination.queue,
        onQueue: (status: QueueStatus) => this.#host.travelling(status),
        code: destination.code,
        guest: view.guest,
        role,
        reconnectMs: Infinity,
        dial: this.#host.dial,
      };
      return view.game
        ? connectHere(view.game, { ...options, host: home })
        : GameSession.connect(view.schema ?? destination.game, options);
    };

    if (this.#seat === "watch" || (this.#seat === "either" && view.watchFirst)) {
      try {
        const session = await connect("watch");
        if (this.#seat === "watch" || !view.wantsSeat?.(session)) return session;
        session.disconnect();
      } catch (error) {
        // A room that is absent or private opens only to a player.
        const closed = error instanceof SessionError && error.code === "no_such_room";
        if (!closed || destination.watch) throw error;
      }
    }
    if (destination.create) return connect("create");
    if (home === "server" && destination.invited && !this.#host.isStanding(destination)) {
      try {
        return await connect("join");
      } catch (error) {
        if (!(error instanceof SessionError && error.code === "no_such_room")) throw error;
        this.#host.note("The room that you were invited to has ended, so this is a new one.");
      }
    }
    if (home === "server") return connect("auto");
    // Following a link to a hosted room that has ended must not make the visitor its host.
    return connect(room === undefined ? "create" : "join");
  }

  #fail(error: unknown, signal: AbortSignal): void {
    if (signal.aborted) return;
    const code = error instanceof SessionError ? error.code : "";
    const retrying = PASSING_CODES.includes(code) ||
      (ROOM_GONE_CODES.includes(code) && this.destination !== undefined &&
        this.#host.isStanding(this.destination));
    this.#host.failed(error, retrying);
    if (!retrying) return;
    // Spread out, so that a restarted server is not met by every page at once.
    setTimeout(() => signal.aborted || this.#connect(), this.#retryMs * (0.5 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, RETRY_MAX_MS);
  }
}
