/**
 * The NATS client on a socket of ours. Its own transport drops every listener of a socket that it is
 * done with, so a reset that is still to be emitted ends the process. It also checks the certificate
 * of a server that is named by its address against "localhost".
 *
 * @module
 */
import { on, once } from "node:events";
import { createConnection, isIP, type Socket } from "node:net";
import { connect as connectTls, TLSSocket } from "node:tls";
import {
  type ConnectionOptions,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
} from "@nats-io/transport-node";
import { VERSION } from "../../../base/installation.ts";

/** Of a server's first line. */
const INFO_BYTES_MAX = 1 << 20;

class SocketTransport {
  readonly lang = "tickwire";
  readonly version = VERSION;
  isClosed = false;
  closeError: Error | undefined;
  #socket: Socket | undefined;
  #info = new Uint8Array();

  readonly #closed = Promise.withResolvers<void | Error>();

  async connect(
    { hostname, port, tlsName }: { hostname: string; port: number; tlsName: string },
    { tls }: ConnectionOptions,
  ): Promise<void> {
    const plain = this.#use(createConnection(port, hostname).setNoDelay(true));
    await once(plain, "connect").catch((error) =>
      Promise.reject(error.code === "ECONNREFUSED" ? new Error("connection refused") : error)
    );
    for await (const chunk of plain.iterator({ destroyOnReturn: false })) {
      this.#info = Uint8Array.from([...this.#info, ...chunk]);
      if (this.#info.includes(10) || this.#info.length > INFO_BYTES_MAX) break;
    }
    const [, json] = /^INFO\s+(.+)/.exec(new TextDecoder().decode(this.#info)) ?? [];
    if (!json) throw new Error("it did not answer as a NATS server does");
    const { tls_required, tls_available } = JSON.parse(json);
    if (tls && !tls_required && !tls_available) {
      throw new Error("the URL asks for tls, and that server has none");
    }
    if (tls || tls_required) {
      const name = tlsName || hostname;
      await once(
        this.#use(
          connectTls({ ...tls, socket: plain, host: name, ...!isIP(name) && { servername: name } }),
        ),
        "secureConnect",
      );
    }
    if (this.isClosed || this.#socket!.destroyed) {
      throw this.closeError ?? new Error("the connection closed");
    }
  }

  async *[Symbol.asyncIterator](): AsyncIterableIterator<Uint8Array> {
    // The socket's own iterator drops what it has read when a reset follows.
    const chunks = on(this.#socket!, "data", { close: ["close"] });
    yield this.#info;
    try {
      for await (const [chunk] of chunks) yield chunk;
    } catch {
      // `closed` gives the error.
    } finally {
      // Only now, so that the client has read what the server said last, such as why it refused.
      this.isClosed = true;
      this.#closed.resolve(this.closeError);
    }
  }

  isEncrypted(): boolean {
    return this.#socket instanceof TLSSocket;
  }

  send(frame: Uint8Array): void {
    if (this.#socket?.writable) this.#socket.write(frame);
  }

  close(error?: Error): Promise<void> {
    this.closeError ??= error;
    this.disconnect();
    return Promise.resolve();
  }

  disconnect(): void {
    this.isClosed = true;
    this.#socket?.destroy();
  }

  discard(): void {
    this.disconnect();
  }

  closed(): Promise<void | Error> {
    return this.#closed.promise;
  }

  #use<Kind extends Socket>(socket: Kind): Kind {
    this.#socket = socket;
    return socket.on("error", (error) => this.closeError ??= error);
  }
}

/** The client's `connect`, on that transport. */
export function connect(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new SocketTransport() });
  return NatsConnectionImpl.connect(options);
}
