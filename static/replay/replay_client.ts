import { type Clock, type Dial, GameSession, type Socket, webSocketDial } from "tickwire/client";
import type { GameView } from "../game_view.ts";

/** The server's `playback` message: where a replay is. */
export interface Status {
  readonly tick: number;
  readonly timeMs: number;
  readonly startMs: number;
  readonly endMs: number;
  readonly paused: boolean;
  readonly ended: boolean;
  readonly speed: number;
  readonly eyes: number | null;
  readonly otherCode: boolean;
  readonly diverged: boolean;
  readonly players: readonly { player: number; name: string; bot: boolean }[];
  readonly state?: unknown;
}

/** The client's `playback` message. What is left out stays as it is. */
export type Control =
  & Partial<Pick<Status, "paused" | "speed" | "timeMs" | "tick" | "eyes">>
  & { readonly inspect?: boolean };

const STATUS_START = '{"type":"playback"';

/**
 * Works a replay on the server. The session that shows it is an ordinary one: it is handed a socket
 * that also carries the controls, and a clock that runs at the replay's speed.
 */
export class ReplayClient {
  status: Status | undefined;
  readonly #onStatus: (status: Status) => void;
  #socket: Socket | undefined;
  /** The session's time and the page's, when the last status came. */
  #anchor = { sessionMs: 0, pageMs: 0 };

  constructor(onStatus: (status: Status) => void) {
    this.#onStatus = onStatus;
  }

  /** The room's time on show, which moves on between statuses. */
  get timeMs(): number {
    return this.status ? Math.min(this.status.endMs, this.status.timeMs + this.#sinceStatusMs) : 0;
  }

  connect(view: GameView, game: string, id: string, adminToken?: string): Promise<GameSession> {
    const options = {
      url: `${location.origin}/replay`,
      room: id,
      role: "watch",
      auth: adminToken === undefined ? undefined : { adminToken },
      // A plain session does not predict, so a player's own body moves as it was recorded.
      format: "plain",
      reconnectMs: 0,
      dial: this.#dial,
      clock: this.#clock,
    } as const;
    return GameSession.connect(view.schema ?? game, options);
  }

  send(control: Control): void {
    this.#socket?.send(JSON.stringify({ type: "playback", ...control }));
  }

  get #sinceStatusMs(): number {
    const rate = this.status?.paused === false ? this.status.speed : 0;
    return (performance.now() - this.#anchor.pageMs) * rate;
  }

  /** Its timers keep real time, since they watch over a real socket. */
  readonly #clock: Clock = {
    now: () => this.#anchor.sessionMs + this.#sinceStatusMs,
    after(delayMs, callback) {
      const timer = setTimeout(callback, Math.max(4, delayMs));
      return () => clearTimeout(timer);
    },
  };

  readonly #dial: Dial = (url, listener) =>
    this.#socket = webSocketDial(url, {
      ...listener,
      message: (data) => {
        if (typeof data === "string" && data.startsWith(STATUS_START)) {
          this.#anchor = { sessionMs: this.#clock.now(), pageMs: performance.now() };
          this.#onStatus(this.status = JSON.parse(data));
        }
        // The session ignores a status, but takes it as a sign of life.
        listener.message(data);
      },
    });
}
