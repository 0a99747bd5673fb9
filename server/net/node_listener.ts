/**
 * A `node:http` server within the limits, for the transports that bring their own WebSockets.
 *
 * @module
 */
import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { keepAccepting } from "./accept_check.ts";
import { answer, headOf } from "./node_http.ts";
import type { Handlers, Listener, ListenOptions, RequestHead } from "./transport.ts";

/** How many times in `silenceMs` a connection is looked at. It is pinged halfway. */
export const PROBES = 6;
/** What frame headers may add to a message, and what is still read from a peer after closing. */
export const SLACK_BYTES = 32 << 10;
/** Each piece of a message costs memory or time besides its bytes. 8 MiB in packets is about 6,000. */
export const PIECES_MAX = 16_384;

const KEEP_ALIVE_MS = 75_000;

/** A request for a WebSocket. */
export interface Upgrade {
  readonly incoming: IncomingMessage;
  readonly head: RequestHead;
  readonly stream: Duplex;
  /** What the peer sent after its request. */
  readonly early: Buffer;
  /** Keeps a plain TCP stream counted after it is destroyed. Gives what ends that. */
  keepCounted(): () => void;
}

/** What serves a listener's WebSockets. */
export interface Upgrader {
  /** If this throws, the request is refused with the error's message. */
  upgrade(request: Upgrade): void;
  /** Called {@link PROBES} times in `silenceMs`. */
  probe(): void;
}

export async function listenWithNode(
  { host, port, tls, limits, log }: ListenOptions,
  handlers: Handlers,
  upgrader: Upgrader,
): Promise<Listener> {
  const { requestMs, silenceMs, closeMs } = limits;
  const secure = tls !== undefined;
  const httpOptions = {
    headersTimeout: requestMs,
    // A balancer keeps an idle connection for 60 s, and answers 502 if it is closed under it.
    keepAliveTimeout: KEEP_ALIVE_MS,
    // The gateway times the body, and says so when it is late.
    requestTimeout: 0,
    connectionsCheckingInterval: Math.ceil(requestMs / 4),
    shouldUpgradeCallback: ({ headers }: IncomingMessage): boolean =>
      headers.upgrade?.toLowerCase() === "websocket",
  };
  const server = tls
    ? createSecureServer({ ...httpOptions, ...tls, handshakeTimeout: requestMs })
    : createServer(httpOptions);
  /** Each with what stops counting it. */
  const streams = new Map<Duplex, () => void>();
  const take = (stream: Duplex): () => void => {
    const release = streams.get(stream) ?? ((): void => {});
    streams.delete(stream);
    return release;
  };

  server.on("connection", (stream: Socket) => {
    const release = handlers.stream(stream.remoteAddress ?? "");
    if (!release) return void stream.destroy();
    streams.set(stream, release);
    stream.once("close", () => take(stream)());
  });
  server.on("request", (incoming, outgoing) => {
    answer(incoming, outgoing, handlers, { secure, silenceMs });
  });
  server.on("upgrade", (incoming, stream, early) => {
    try {
      const head = headOf(incoming, secure);
      upgrader.upgrade({ incoming, head, stream, early, keepCounted: () => take(stream) });
    } catch (error) {
      refuseUpgrade(error as Error, stream);
    }
  });

  await once(server.listen(port, host), "listening");
  // A failure to listen anew must not end the process, since it is tried again.
  server.on("error", (error) => log?.error("Cannot listen", { error }));
  const stopChecking = keepAccepting(server, () => {
    log?.warn(
      "Connections were no longer accepted, so the port is opened again. Check the open-file limit",
    );
  });
  const prober = setInterval(() => upgrader.probe(), silenceMs / PROBES);
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      clearInterval(prober);
      stopChecking();
      const deadline = setTimeout(() => streams.forEach((_, it) => it.destroy()), closeMs);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
}

export function refuseUpgrade({ message: why }: Error, stream: Duplex): void {
  const message = `Cannot open a WebSocket: ${why}`;
  const body = JSON.stringify({ type: "error", code: "bad_message", message });
  const head = "HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-type: application/json";
  stream.on("error", () => stream.destroy());
  stream.end(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`, () => stream.destroy());
}
