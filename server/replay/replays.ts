import type { Game } from "../../arena/game/game.ts";
import { Playback } from "../../arena/replay/playback.ts";
import { isRecord } from "../../wire/json.ts";
import { type JoinMessage, requireSchema } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { restarting } from "../base/refusals.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Admin } from "../http/admin_token.ts";
import type { ClientSocket, SocketOwner } from "../join/client_socket.ts";
import type { Store } from "../store/store.ts";
import { BackgroundRunner, type BackgroundTask, type Duty } from "../base/background.ts";
import { RecordingRepository, REPLAY_LIMITS } from "./repository.ts";
import { isBuildOf } from "../store/build.ts";

/** What a `GameSession` dials when its URL ends in `/replay` and its room is a recording's id. */
const SOCKET_PATH = /^\/replay\/play\/[^/]+\/([^/]+)$/;

/** All replays and exports together get half of the time at most. */
export const REPLAY_DUTY: Duty = { sliceMs: 2, rest: 1 };

/** One socket that watches a recording. */
interface ReplaySession extends BackgroundTask {
  readonly socket: ClientSocket;
  readonly playback: Playback;
  readonly hosting: false;
}

/** Plays recordings to sockets. */
export class Replays implements SocketOwner<ReplaySession> {
  readonly sockets = new Set<ClientSocket>();
  readonly repository: RecordingRepository;
  readonly #background: BackgroundRunner;
  /** Those who count against the limits, and whether as the operator. A read outlasts its socket. */
  readonly #counted = new Map<ClientSocket, boolean>();

  constructor(
    store: Store,
    games: readonly Game[],
    readonly admin: Admin,
    readonly runtime: Runtime,
  ) {
    this.#background = new BackgroundRunner(runtime.clock, runtime.watchdog, REPLAY_DUTY);
    this.repository = new RecordingRepository(store, games, this.#background.run, runtime);
  }

  /** The recording that a socket's URL names, if it names one. */
  static idIn({ pathname }: URL): string | undefined {
    return SOCKET_PATH.exec(pathname)?.[1];
  }

  /** Starts a recording for a socket. Rejects with a `Refusal`. */
  async join(
    socket: ClientSocket,
    id: string,
    { auth, format, schema, revision }: JoinMessage,
  ): Promise<void> {
    const isAdmin = this.admin.recognises(isRecord(auth) ? auth.adminToken : undefined);
    this.#count(socket, isAdmin);
    try {
      const { game, recording } = await this.repository.open(id, isAdmin);
      if (!socket.open) return void this.#counted.delete(socket);
      requireSchema(schema, game.schema["~layout"].fingerprint);
      const otherCode = !isBuildOf(game, recording.head.build);
      const options = { format, revision, otherCode, hidePlayerData: !isAdmin };
      socket.enter(this, (connection) => {
        const playback = new Playback(
          game,
          recording,
          connection,
          options,
          this.runtime.clock.now(),
        );
        return this.#start(socket, id, playback);
      });
    } catch (error) {
      this.#counted.delete(socket);
      throw this.#refusalFor(error, id);
    }
  }

  receive(session: ReplaySession, data: string | Uint8Array): void {
    session.playback.receive(data, this.runtime.clock.now());
    this.#background.add(session);
  }

  disconnect(session: ReplaySession): void {
    this.#counted.delete(session.socket);
    this.#background.remove(session);
    session.playback.close();
  }

  close(): void {
    for (const socket of this.sockets) socket.refuse(restarting());
    this.#background.close();
  }

  #start(socket: ClientSocket, id: string, playback: Playback): ReplaySession {
    const { idleMs } = REPLAY_LIMITS;
    const session: ReplaySession = {
      ...{ socket, playback, hosting: false },
      get wakeAtMs() {
        return playback.wakeAtMs;
      },
      interrupted: (why) => socket.refuse(this.#refusalFor(why, id)),
      advance: (nowMs) => {
        try {
          playback.advance(nowMs);
          if (nowMs - playback.activeAtMs <= idleMs) return;
          throw new Refusal("too_slow", `A replay may stand still for ${idleMs} ms`);
        } catch (error) {
          socket.refuse(this.#refusalFor(error, id));
        }
      },
    };
    this.#background.add(session);
    return session;
  }

  #count(socket: ClientSocket, isAdmin: boolean): void {
    const { open, openPerAddress } = REPLAY_LIMITS;
    const { network } = socket.peer;
    const alike = [...this.#counted].filter(([, admin]) => admin === isAdmin);
    if (alike.length >= open) {
      const message = `The server plays ${open} replays at a time`;
      throw new Refusal("rate_limited", message, { retry: true });
    }
    const own = alike.filter(([other]) => other.peer.network === network);
    if (!isAdmin && network !== null && own.length >= openPerAddress) {
      throw new Refusal("rate_limited", `An address may watch ${openPerAddress} replays at a time`);
    }
    this.#counted.set(socket, isAdmin);
  }

  #refusalFor(error: unknown, recording: string): Refusal {
    if (error instanceof Refusal) return error;
    this.runtime.log.error("A replay failed", { recording, error });
    if (error instanceof FormatError) return new Refusal("room_failed", error.message);
    // What the game threw stays on the server: it may hold the game's secrets.
    return new Refusal("room_failed", "The game hit an error in this replay");
  }
}
