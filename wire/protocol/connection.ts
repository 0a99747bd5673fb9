import type { ErrorCode, ErrorEvent } from "./sim_events.ts";

/** The sending half of a link to one peer: a socket, a relay tunnel or a queue in memory. */
export interface Connection {
  /**
   * Sends one message, or drops it if the link has closed. It never throws and never calls back
   * before it returns. The caller reuses the bytes, so an implementation that keeps them copies.
   */
  send(data: string | Uint8Array): void;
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
    readonly extra: Partial<Pick<ErrorEvent, "retry" | "url" | "result">> = {},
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

/** Tells a peer why, then closes its connection. */
export function closeWithError(connection: Connection, refusal: Refusal): void {
  connection.send(JSON.stringify(refusal.toEvent(true)));
  connection.close();
}
