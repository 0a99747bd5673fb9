import { useCallback, useRef, useSyncExternalStore } from "react";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { SessionError } from "../errors.ts";
import { GameSession, type SessionOf } from "../session.ts";
import type { ConnectOptions, SessionStatus } from "../session_types.ts";
import { travel, travelsOn } from "../travel.ts";

type Schemas = readonly [Schema, ...Schema[]];
/** One game, or several to travel among. */
type Games = Schema | string | Schemas;

/** A connection as a component has it. */
export interface UseSessionResult<S extends Schema> {
  /** Present once it has connected, and still there when it has ended. */
  readonly session: SessionOf<S> | undefined;
  /** `"idle"` while there are no options. */
  readonly status: "idle" | "connecting" | SessionStatus;
  /** Why it could not connect, or why it ended. */
  readonly error: SessionError | undefined;
  /** How the wait is going, while it connects through a queue. */
  readonly queue: QueueStatus | undefined;
}

const IDLE: UseSessionResult<Schema> = {
  session: undefined,
  status: "idle",
  error: undefined,
  queue: undefined,
};
const CONNECTING: UseSessionResult<Schema> = { ...IDLE, status: "connecting" };

/** The save that reloads a schema restarts its server too, which is then away or still on the old one. */
const RELOAD_RETRIES = 40;
const RELOAD_RETRY_MS = 250;

/** By what they were asked with. They outlive an effect, since StrictMode and a hot reload both run it again at once. */
const connections = new Map<string, Connection>();

/** One session, and the components that want it. */
class Connection {
  view = CONNECTING;
  readonly listeners = new Set<() => void>();
  readonly #abort = new AbortController();

  constructor(
    readonly games: Games,
    options: ConnectOptions,
    readonly seat?: Partial<ConnectOptions>,
  ) {
    this.#connect({ ...options, ...seat }, seat ? RELOAD_RETRIES : 0);
  }

  #connect(options: ConnectOptions, retries: number): void {
    const { signal } = this.#abort;
    const onQueue = (queue: QueueStatus): void => {
      this.#show({ queue });
      options.onQueue?.(queue);
    };
    this.#play({ ...options, signal, onQueue }).catch((error) => {
      if (retries === 0 || signal.aborted || this.view.session) {
        this.#show({ status: "closed", error, queue: undefined });
      } else setTimeout(() => this.#connect(options, retries - 1), RELOAD_RETRY_MS);
    });
  }

  async #play(options: ConnectOptions): Promise<void> {
    const { games } = this, travels = isList(games);
    for await (
      const session of travels ? travel(games, options) : [GameSession.connect(games, options)]
    ) {
      if (this.#abort.signal.aborted) return session.disconnect();
      session.on("status", ({ status }) => status === "closed" || this.#show({ status }));
      session.on("disconnected", ({ reason }) => {
        const goesOn = travels && travelsOn(games, options, reason);
        this.#show(goesOn ? { status: "connecting" } : { status: "closed", error: reason });
      });
      this.#show({ session, status: session.status, queue: undefined });
    }
  }

  close(keepSeat: boolean): void {
    this.#abort.abort();
    this.view.session?.disconnect({ keepSeat });
  }

  #show(changes: Partial<UseSessionResult<Schema>>): void {
    if (this.#abort.signal.aborted) return;
    this.view = { ...this.view, ...changes };
    for (const listener of this.listeners) listener();
  }
}

function isList(games: Games): games is Schemas {
  return Array.isArray(games);
}

/**
 * Keeps a session for as long as the component is mounted with the same options, compared as JSON.
 * `null` for the options stays out, or leaves. Components that ask alike share one session. Given a list
 * of schemas, it starts in the first and follows transfers among them, as `travel` does.
 */
export function useSession<S extends Schema = Schema>(
  schema: S | string,
  options: Omit<ConnectOptions<S>, "signal"> | null,
): UseSessionResult<S>;
/** The same, following transfers among these schemas. */
export function useSession<const List extends Schemas>(
  schemas: List,
  options: Omit<ConnectOptions<List[0]>, "signal"> | null,
): UseSessionResult<List[number]>;
export function useSession(games: Games, options: ConnectOptions | null): UseSessionResult<Schema> {
  const listed = (of: Games): readonly (Schema | string)[] => isList(of) ? of : [of];
  const schemas = listed(games);
  const key = options &&
    JSON.stringify([schemas.map((it) => typeof it === "string" ? it : it.name), {
      ...options,
      storage: options.storage === null,
      clock: undefined,
    }]);
  // A list that is written in the call is a new one on each render.
  const latest = useRef(games);
  const isSame = (other: Games): boolean =>
    listed(other).length === schemas.length && listed(other).every((it, at) => it === schemas[at]);
  if (!isSame(latest.current)) latest.current = games;
  const subscribe = useCallback((listener: () => void) => {
    if (!key) return () => {};
    let connection = connections.get(key);
    if (!connection || !isSame(connection.games)) {
      // A hot reload has brought another schema, which goes on in the same seat. `travel` remembers its own.
      const { room, token } = connection?.view.session ?? {};
      connection?.close(true);
      const seat = !room || !token
        ? connection?.seat
        : isList(games)
        ? {}
        : { room: room.id, token, code: undefined, queue: undefined, role: "join" as const };
      connections.set(key, connection = new Connection(games, options, seat));
    }
    const kept = connection;
    kept.listeners.add(listener);
    return () => {
      kept.listeners.delete(listener);
      setTimeout(() => {
        if (kept.listeners.size > 0 || connections.get(key) !== kept) return;
        connections.delete(key);
        kept.close(false);
      });
    };
  }, [key, latest.current]);
  const read = (): UseSessionResult<Schema> =>
    !key ? IDLE : connections.get(key)?.view ?? CONNECTING;
  return useSyncExternalStore(subscribe, read, () => IDLE);
}
