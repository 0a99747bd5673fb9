import type { ErrorCode, ErrorEvent, SimEvent } from "./sim_events.ts";

/** The sending half of a link to one peer: a socket, a relay tunnel or a queue in memory. */
export interface Connection {
  /**
   * Sends one message, or drops it if the link has closed. It never throws and never calls back
   * before it returns. The caller reuses the bytes, so an implementation that keeps them copies.
   * An `error` event comes with its code, so that a layer below can count it without parsing it.
   */
  send(data: string | Uint8Array, errorCode?: string): void;
  /** Closes the link after what was sent. Calling it again does nothing. */
  close(): void;
  /** Bytes given to `send` that have not left yet. */
  readonly backlog: number;
}

/** A request that is turned down, with the code that the client is told. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly extra: Partial<Pick<ErrorEvent, "retry" | "url" | "result" | "schema">> = {},
  ) {
    super(message);
  }

  /** The refusal as the client gets it. */
  toEvent(fatal: boolean): ErrorEvent {
    return {
      type: "error",
      code: this.code,
      message: this.message,
      fatal,
      retry: false,
      ...this.extra,
    };
  }
}

export function sendEvent(connection: Connection, event: SimEvent): void {
  connection.send(JSON.stringify(event), event.type === "error" ? event.code : undefined);
}

/** Tells a peer why, then closes its connection. */
export function closeWithError(connection: Connection, refusal: Refusal): void {
  sendEvent(connection, refusal.toEvent(true));
  connection.close();
}

/** The most that either side waits for one message before it takes the link for dead. */
export const SLOW_MESSAGE_MAX_MS = 120_000;

/** How long a message takes on the slowest link that is still taken to be alive: 4 kB/s. */
export function slowLinkMs(bytes: number): number {
  return Math.min(SLOW_MESSAGE_MAX_MS, bytes / 4);
}

/** The session cookie's name, and the header that stands in for it where a browser allows no cookie. */
export const SESSION_COOKIE = "tickwire_session";
export const SESSION_HEADER = "x-tickwire-session";
