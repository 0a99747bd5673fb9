import { listenWithNode, PIECES_MAX, refuseUpgrade, type Upgrader } from "./node_listener.ts";
import type { Handlers, Transport } from "./transport.ts";
import { WsConnection } from "./ws_connection.ts";

/** Listens with `node:http` and the `ws` package, which can cap a message and drop a peer. */
export const wsTransport: Transport = async (at, handlers) =>
  listenWithNode(at, handlers, await wsUpgrader(handlers, at.limits.closeMs));

export async function wsUpgrader(handlers: Handlers, closeMs: number): Promise<Upgrader> {
  // Importing it reads the environment, so it waits until a server is really started.
  // @ts-types="@types/ws"
  const { WebSocketServer } = await import("ws");
  const options = {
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
  const server = new WebSocketServer(options).on("wsClientError", refuseUpgrade);
  const connections = new Set<WsConnection>();
  return {
    upgrade({ incoming, head, stream, early }): void {
      server.handleUpgrade(incoming, stream, early, (socket) => {
        const connection = new WsConnection(socket, stream, head, handlers);
        connections.add(connection);
        socket.once("close", () => connections.delete(connection));
      });
    },
    probe: () => connections.forEach((it) => it.probe()),
  };
}
