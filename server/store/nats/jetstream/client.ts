import {
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
} from "@nats-io/jetstream";
import {
  AuthorizationError,
  ClosedConnectionError,
  credsAuthenticator,
  type NatsConnection,
  PermissionViolationError,
} from "@nats-io/transport-node";
import type { Logger } from "../../../base/log.ts";
import { StartError } from "../../../base/start_error.ts";
import type { NatsSettings } from "./options.ts";
import { connect } from "./transport.ts";

/** How long one request waits. A stream with no leader answers nothing at all. */
const REQUEST_MS = 1500;
/** How long a request is tried for, unless its caller says otherwise. */
const RETRY_FOR_MS = 4000;
const RETRY_MS = 100;
const DIAL_MS = 3000;
const REDIAL_MS = 250;
/** A server that leaves two pings unanswered is given up for another. */
const PING_MS = 1500;
/**
 * JetStream's codes for too few servers to hold a stream, as while a cluster is starting; and for a
 * write to the same subject that is still in flight, which may be our own, or may yet fail.
 */
const PASSING_CODES = [10005, 10164];

/** One connection to NATS, which comes back by itself for as long as it takes. */
export class NatsClient {
  readonly connection: NatsConnection;
  readonly manager: JetStreamManager;
  readonly jetstream: JetStreamClient;
  /** Begins every subject. */
  readonly name: string;
  /** After each, NATS may have come back without its last writes, and may reuse their numbers. */
  reconnects = 0;
  onReconnect: (() => void) | undefined;
  #connected = true;

  private constructor(connection: NatsConnection, manager: JetStreamManager, name: string) {
    this.connection = connection;
    this.manager = manager;
    this.jetstream = manager.jetstream();
    this.name = name;
  }

  /** Throws a {@link StartError} if no server can be reached, or none lets it in. */
  static async open(settings: NatsSettings, log: Logger): Promise<NatsClient> {
    const connection = await dial(settings);
    const manager = await jetstreamManager(connection, {
      checkAPI: false,
      timeout: REQUEST_MS,
      domain: settings.domain,
    });
    const client = new NatsClient(connection, manager, settings.name);
    client.#watch(log);
    return client;
  }

  /**
   * Makes a request until it is answered, through a reconnection or an election. `request` is told
   * whether an earlier try may have taken effect.
   */
  async retry<T>(request: (again: boolean) => Promise<T>, timeoutMs = RETRY_FOR_MS): Promise<T> {
    const deadlineMs = performance.now() + timeoutMs;
    let again = false;
    while (true) {
      let cause: unknown;
      // The client would queue a request while it has no server, and then drop it.
      if (this.#connected || this.connection.isClosed()) {
        try {
          return await request(again);
        } catch (error) {
          if (!mayPass(error)) throw error;
          [cause, again] = [error, true];
        }
      }
      if (performance.now() + RETRY_MS >= deadlineMs) throw this.#outage(cause);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  #outage(cause: unknown): Error {
    if (!this.#connected) return new Error("NATS cannot be reached", { cause });
    if (cause instanceof JetStreamApiError) return new Error(cause.message, { cause });
    return new Error("JetStream does not answer: it may have no leader", { cause });
  }

  async #watch(log: Logger): Promise<void> {
    for await (const status of this.connection.status()) {
      if (status.type === "disconnect" && this.#connected) {
        this.#connected = false;
        log.warn("The connection to NATS is lost", { server: status.server });
      } else if (status.type === "reconnect") {
        this.#connected = true;
        log.info("NATS is connected again", { server: status.server });
        this.reconnects++;
        this.onReconnect?.();
      }
    }
  }
}

/** JetStream's own number for an error, if it gave one. */
export function codeOf(error: unknown): number | undefined {
  return error instanceof JetStreamApiError ? error.code : undefined;
}

/** Whether the user may not use a subject. */
export function isForbidden(error: unknown): boolean {
  return [error, (error as Error)?.cause].some((it) => it instanceof PermissionViolationError);
}

function mayPass(error: unknown): boolean {
  if (error instanceof JetStreamApiError) {
    return error.status === 503 || error.status === 429 || PASSING_CODES.includes(error.code);
  }
  return !(error instanceof ClosedConnectionError || error instanceof StartError ||
    isForbidden(error));
}

async function dial(settings: NatsSettings): Promise<NatsConnection> {
  const { servers, creds, user, password, token, tls, ca, name } = settings;
  const authenticator = creds ? credsAuthenticator(new TextEncoder().encode(creds)) : undefined;
  try {
    authenticator?.("");
  } catch {
    throw new StartError("Cannot use the NATS creds: they must hold a user's JWT and its seed");
  }
  try {
    return await connect({
      ...{ servers: [...servers], name, user, pass: password, token, authenticator },
      ...tls && { tls: ca ? { ca } : {} },
      timeout: DIAL_MS,
      maxReconnectAttempts: -1,
      reconnectTimeWait: REDIAL_MS,
      ignoreAuthErrorAbort: true,
      pingInterval: PING_MS,
      maxPingOut: 2,
      // Otherwise every request captures a stack.
      noAsyncTraces: true,
    });
  } catch (error) {
    const where = `NATS at ${servers.join(", ")}`;
    if (!(error instanceof AuthorizationError)) {
      const advice = "Check that nats-server is running there, and the URL in --nats";
      throw new StartError(`Cannot reach ${where}: ${(error as Error).message}. ${advice}`);
    }
    const why = creds || user || token ? "it refused the credentials" : "it wants credentials";
    const advice = "See --nats-creds, --nats-user with --nats-password, or --nats-token";
    throw new StartError(`Cannot sign in to ${where}: ${why}. ${advice}`);
  }
}
