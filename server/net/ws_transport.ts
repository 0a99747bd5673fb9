import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { answer, headOf } from "./node_http.ts";
import type { Transport } from "./transport.ts";
import { PROBES, WsConnection } from "./ws_connection.ts";

const KEEP_ALIVE_MS = 75_000;

/** Each piece of a message costs memory besides its bytes. 8 MiB in packets is about 6,000. */
const PIECES_MAX = 16_384;

/** Listens with `node:http` and the `ws` package, which can cap a message and drop a peer. */
export const wsTransport: Transport = async ({ host, port, tls, limits }, handlers) => {
  // Importing it reads the environment, so it waits until a server is really started.
  // @ts-types="@types/ws"
  const { WebSocketServer } = await import("ws");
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
  const socketOptions = {
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    autoPong: false,
    // Each connection caps its own messages.
    maxPayload: 0,
    maxFragments: PIECES_MAX,
    maxBufferedChunks: PIECES_MAX,
    closeTimeout: closeMs,
  };
  const upgrader = new WebSocketServer(socketOptions);
  const connections = new Set<WsConnection>();
  const streams = new Set<Socket>();

  server.on("connection", (stream: Socket) => {
    const release = handlers.stream(stream.remoteAddress ?? "");
    if (!release) return void stream.destroy();
    streams.add(stream);
    stream.once("close", () => {
      streams.delete(stream);
      release();
    });
  });
  server.on("request", (incoming, outgoing) => {
    answer(incoming, outgoing, handlers, { secure, silenceMs });
  });
  server.on("upgrade", (incoming, stream, early) => {
    try {
      const head = headOf(incoming, secure);
      upgrader.handleUpgrade(incoming, stream, early, (socket) => {
        const connection = new WsConnection(socket, stream, head, handlers);
        connections.add(connection);
        socket.once("close", () => connections.delete(connection));
      });
    } catch (error) {
      refuseUpgrade(error as Error, stream);
    }
  });
  upgrader.on("wsClientError", refuseUpgrade);

  await once(server.listen(port, host), "listening");
  // Failing to accept one stream, as when descriptors run out, must not end the process.
  server.on("error", () => {});
  const prober = setInterval(() => connections.forEach((it) => it.probe()), silenceMs / PROBES);
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      clearInterval(prober);
      const deadline = setTimeout(() => streams.forEach((it) => it.destroy()), closeMs);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
};

function refuseUpgrade({ message: why }: Error, stream: Duplex): void {
  const message = `Cannot open a WebSocket: ${why}`;
  const body = JSON.stringify({ type: "error", code: "bad_message", message });
  const head = "HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-type: application/json";
  stream.on("error", () => stream.destroy());
  stream.end(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`, () => stream.destroy());
}
