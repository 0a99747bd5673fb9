/**
 * The line between the server and whatever listens on its port.
 *
 * @module
 */
import type { Connection } from "../../wire/connection.ts";

/** A request without its body, copied so that it outlives an upgrade. */
export interface RequestHead {
  readonly url: URL;
  readonly headers: Headers;
  /** The other end of the TCP connection, which may be a proxy. */
  readonly remoteAddress: string;
}

/** The receiving half of a link to one peer. */
export interface Inbox {
  /** One whole message. The inbox may keep the bytes. */
  receive(data: string | Uint8Array): void;
  /**
   * Called once, after which nothing is received. It follows `Connection.close` promptly, whether
   * or not the peer answers, but never from inside that call.
   */
  closed(): void;
}

/** What a transport calls. Neither method throws, and nor does the inbox. */
export interface Handlers {
  /** Answers a request that is not a WebSocket upgrade. */
  request(request: Request, head: RequestHead): Promise<Response>;
  /** Takes a socket that has just opened, whatever its path. */
  socket(connection: Connection, head: RequestHead): Inbox;
}

export interface Listener {
  readonly port: number;
  /** Stops accepting, and resolves when every socket has gone, which a silent peer can prevent. */
  close(): Promise<void>;
}

/** Starts listening, or throws the system's error. */
export type Transport = (
  at: { readonly host: string; readonly port: number },
  handlers: Handlers,
) => Listener | Promise<Listener>;
