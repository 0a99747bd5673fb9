import type { Game } from "../../arena/game/game.ts";
import type { Entropy } from "../../arena/room/open_room.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import { tabStorage, webSocketDial } from "../platform.ts";
import { GameSession } from "../session.ts";
import type { ConnectOptions } from "../session_types.ts";
import type { HostRuntime } from "./hosted_game.ts";
import { OfflineHost } from "./offline_host.ts";
import { RelayedHost } from "./relayed_host.ts";
import { workerClock } from "./worker_clock.ts";

/** What {@link connect} takes: the options of `GameSession.connect`, and these. */
export interface HostOptions<S extends Schema = Schema> extends Omit<ConnectOptions<S>, "url"> {
  /** The server. Without one the game runs here, offline. */
  url?: string | URL;
  /** Who runs the room, should this call create it. `"server"` by default. */
  host?: "server" | "player";
  /** What {@link hostState} gave, to resume from in place of what is in `storage`. */
  hostState?: Uint8Array;
}

const runtimes = new WeakMap<object, HostRuntime>();

/**
 * Joins a room as `GameSession.connect` does, and is able to run it: from the start with
 * `host: "player"` or no `url`, or later, if the game migrates and its host has gone.
 *
 * ```ts
 * import { defineGame, defineSchema } from "tickwire";
 * import { connect } from "tickwire/host";
 *
 * const game = defineGame(defineSchema({ name: "solitaire", tickRate: 0 }), { seats: 1 });
 * const session = await connect(game);
 * session.disconnect();
 * ```
 */
export function connect<S extends Schema>(
  game: Game<S>,
  options: HostOptions<NoInfer<S>> = {},
): Promise<GameSession<S>> {
  return connectWith((bytes) => crypto.getRandomValues(new Uint8Array(bytes)), game, options);
}

/** {@link connect}, with the room's seeds drawn from `entropy`. */
export async function connectWith<S extends Schema>(
  entropy: Entropy,
  game: Game<S>,
  options: HostOptions<S>,
): Promise<GameSession<S>> {
  const {
    url,
    host = "server",
    hostState,
    clock = workerClock,
    dial = webSocketDial,
    storage = tabStorage(),
  } = options;
  const config = { game, clock, storage, entropy, hostState };
  const room = options.room ?? "offline";
  const runtime = url === undefined
    ? new OfflineHost(config, room)
    : new RelayedHost(config, dial, host);
  const where = url === undefined
    ? { url: "ws://offline", room, storage: null, guest: false }
    // A match would find a room that is already hosted.
    : { url, ...(host === "player" && options.room === undefined && { role: "create" as const }) };
  try {
    const session = await GameSession.connect(game.schema, {
      ...options,
      ...where,
      clock,
      dial: runtime.dial,
    });
    runtimes.set(session, runtime);
    session.on("disconnected", () => runtime.stop());
    return session;
  } catch (error) {
    runtime.stop();
    throw error;
  }
}

/** The whole room, secrets and all, for {@link HostOptions.hostState}. Only its host has it. */
export function hostState<S extends Schema>(session: GameSession<S>): Uint8Array | undefined {
  return runtimes.get(session)?.hostState();
}

/** Ends the room for everyone at once, with no wait and no new host. Only its host can. */
export function closeRoom<S extends Schema>(session: GameSession<S>): void {
  const runtime = session.isHost && session.status === "connected"
    ? runtimes.get(session)
    : undefined;
  if (!runtime) throw new Error("Cannot close the room: this session is not its connected host");
  runtime.closeRoom();
}
