/**
 * The line between the server and whatever listens on its port.
 *
 * @module
 */
import type { Clock } from "../../wire/clock.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Limits } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";

/**
 * `deno` is `Deno.serve`; `ws` is `node:http` with the `ws` package; `polled` is `node:http` with
 * sockets that are read and written through Linux's system calls.
 */
export type TransportName = "deno" | "ws" | "polled";

/** What a server needs to speak TLS itself. */
export interface Certificate {
  /** The certificate and its chain, as PEM text. */
  readonly cert: string;
  /** Its private key, as PEM text. */
  readonly key: string;
}

/** A request without its body, copied so that it outlives an upgrade. */
export interface RequestHead {
  readonly url: URL;
  readonly headers: Headers;
  /** The other end of the TCP connection, which may be a proxy. */
  readonly remoteAddress: string;
}

/** The receiving half of a link to one peer. */
export interface Receiver {
  /** Whether the peer now runs its room's game, and so has the larger limits. */
  readonly hosting?: boolean;
  /**
   * Whether, from now on, its binary messages are decoded at once and then wait for a tick. They may
   * then be read just before that tick, and their bytes are only lent.
   */
  readonly ticking?: boolean;
  /** One whole message, and when it arrived if that is known. Unless `ticking`, it may keep the bytes. */
  receive(data: string | Uint8Array, arrivedAtMs?: number): void;
  /**
   * Called once, after which nothing is received. It follows `Connection.close` promptly, whether
   * or not the peer answers, but never from inside that call.
   */
  closed(): void;
}

/** A receiver as a transport sees it, which may see more than whole messages. */
export interface SocketReceiver extends Receiver {
  /** The largest message that it would take now. */
  readonly messageBytesMax: number;
  /**
   * Counts a ping, a pong or a message that is too long to wait for. If that passes a limit, the
   * peer is told, the connection is closed and this gives false.
   */
  charge(bytes: number): boolean;
}

/** What a transport calls. No method throws, and nor does the receiver. */
export interface Handlers {
  /**
   * Counts a new TCP stream, where the transport can see one. Gives what to call when it closes,
   * or nothing if it must be dropped.
   */
  stream(remoteAddress: string): (() => void) | undefined;
  /** Answers a request that is not a WebSocket upgrade. */
  request(request: Request, head: RequestHead): Promise<Response>;
  /** Takes a socket that has just opened, whatever its path. */
  socket(connection: Connection, head: RequestHead): SocketReceiver;
}

export interface Listener {
  readonly port: number;
  /** Delivers whatever has arrived, if the transport may have left it unread. Called before rooms tick. */
  poll?(): void;
  /** Stops accepting, and resolves when every socket has gone, which a silent peer can prevent. */
  close(): Promise<void>;
}

/** Where and how to listen. */
export interface ListenOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: Certificate;
  readonly limits: Limits;
  /** The clock of `arrivedAtMs`. A transport's own timeouts run in real time. */
  readonly clock: Pick<Clock, "now">;
  readonly log?: Logger;
}

/** Starts listening, or throws the system's error. */
export type Transport = (
  at: ListenOptions,
  handlers: Handlers,
) => Listener | Promise<Listener>;

export const DEFAULT_PORT = 8000;

/** A URL parser reads a backslash as a slash, and a proxy does not, so one could get past the proxy's rules. */
export function isPlainPath(target: string): boolean {
  return !/^[^?]*\\/.test(target);
}
