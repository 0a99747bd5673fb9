import { useCallback, useSyncExternalStore } from "react";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { SessionError } from "../errors.ts";
import { GameSession } from "../session.ts";
import type { ConnectOptions, SessionStatus } from "../session_types.ts";

/** A connection as a component has it. */
export interface UseSessionResult<S extends Schema> {
  /** Present once it has connected, and still there when it has ended. */
  readonly session: GameSession<S> | undefined;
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
    readonly schema: Schema | string,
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
    GameSession.connect(this.schema, { ...options, signal, onQueue }).then((session) => {
      if (signal.aborted) return session.disconnect();
      session.on("status", ({ status }) => this.#show({ status }));
      session.on("disconnected", ({ reason }) => this.#show({ status: "closed", error: reason }));
      this.#show({ session, status: session.status, queue: undefined });
    }, (error) => {
      if (retries === 0 || signal.aborted) {
        this.#show({ status: "closed", error, queue: undefined });
      } else setTimeout(() => this.#connect(options, retries - 1), RELOAD_RETRY_MS);
    });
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

/**
 * Keeps a session for as long as the component is mounted with the same options, compared as JSON.
 * `null` for the options stays out, or leaves. Components that ask alike share one session.
 */
export function useSession<S extends Schema = Schema>(
  schema: S | string,
  options: Omit<ConnectOptions<S>, "signal"> | null,
): UseSessionResult<S> {
  const key = options &&
    JSON.stringify([typeof schema === "string" ? schema : schema.name, {
      ...options,
      storage: options.storage === null,
      clock: undefined,
    }]);
  const subscribe = useCallback((listener: () => void) => {
    if (!key) return () => {};
    let connection = connections.get(key);
    if (connection?.schema !== schema) {
      // A hot reload has brought another schema, which goes on in the same seat.
      const { room, token } = connection?.view.session ?? {};
      connection?.close(true);
      const seat = room && token
        ? { room: room.id, token, code: undefined, queue: undefined, role: "join" as const }
        : connection?.seat;
      connections.set(
        key,
        connection = new Connection(schema, options as ConnectOptions, seat),
      );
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
  }, [key, schema]);
  const read = (): UseSessionResult<Schema> =>
    !key ? IDLE : connections.get(key)?.view ?? CONNECTING;
  return useSyncExternalStore(subscribe, read, () => IDLE) as unknown as UseSessionResult<S>;
}
