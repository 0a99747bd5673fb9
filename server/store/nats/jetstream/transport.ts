import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import {
  type ConnectionOptions,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
} from "@nats-io/transport-node";
import { nodeResolveHost, NodeTransport } from "@nats-io/transport-node/lib/node_transport.js";

/**
 * The client's own transport drops every listener of a socket that it is done with. If the server
 * has just reset that socket, its error is still to be emitted, and would end this process.
 */
class GuardedTransport extends NodeTransport {
  #host = "";

  override async dial(at: Parameters<NodeTransport["dial"]>[0]): Promise<Socket> {
    this.#host = at.hostname;
    return guard(await super.dial(at));
  }

  override async startTLS(): Promise<TLSSocket> {
    // Otherwise the certificate of a server that is named by its address is checked for "localhost".
    const tls = { ...this.options.tls, host: this.#host };
    this.options = { ...this.options, tls };
    return guard(await super.startTLS());
  }
}

/** The client's `connect`, on that transport. */
export function connect(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new GuardedTransport(), dnsResolveFn: nodeResolveHost });
  return NatsConnectionImpl.connect(options);
}

function guard<Kind extends Socket>(socket: Kind): Kind {
  const removeAll = socket.removeAllListeners.bind(socket) as (...names: unknown[]) => Kind;
  socket.removeAllListeners = (...names: unknown[]) => removeAll(...names).on("error", () => {});
  return socket.on("error", () => {});
}
