import { type Clock, type Dial, GameSession, type Socket, webSocketDial } from "tickwire/client";
import type { PlaybackControl, PlaybackStatus } from "../../wire/protocol/api_types.ts";
import { serverUrl } from "../dom.ts";
import type { GameView } from "../game_view.ts";

/**
 * Works a replay on the server. The session that shows it is an ordinary one: it is handed a socket
 * that also carries the controls, and a clock that runs at the replay's speed.
 */
export class ReplayClient {
  status: PlaybackStatus | undefined;
  readonly #onStatus: (status: PlaybackStatus) => void;
  #socket: Socket | undefined;
  /** The session's time and the page's, when the last status came. */
  #anchor = { sessionMs: 0, pageMs: 0 };

  constructor(onStatus: (status: PlaybackStatus) => void) {
    this.#onStatus = onStatus;
  }

  /** The room's time on show, which moves on between statuses. */
  get timeMs(): number {
    return this.status ? Math.min(this.status.endMs, this.status.timeMs + this.#sinceStatusMs) : 0;
  }

  connect(view: GameView, game: string, id: string, adminToken?: string): Promise<GameSession> {
    const options = {
      url: new URL("replay", serverUrl()),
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

  send(control: PlaybackControl): void {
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
        const event = typeof data === "string" ? JSON.parse(data) : undefined;
        if (event?.type === "playback") {
          this.#anchor = { sessionMs: this.#clock.now(), pageMs: performance.now() };
          this.#onStatus(this.status = event);
        }
        // The session ignores a status, but takes it as a sign of life.
        listener.message(data);
      },
    });
}
