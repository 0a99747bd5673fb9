import { type Connection, Refusal } from "../../wire/protocol/connection.ts";
import { refusalResponse } from "./responses.ts";
import {
  type Handlers,
  isPlainPath,
  type Receiver,
  type RequestHead,
  type Transport,
} from "./transport.ts";

/** Asking for the backlog costs a call into the runtime, and the kernel hides far more than this. */
const UNCHECKED_MAX = 4096;

/** Listens with `Deno.serve` and `Deno.upgradeWebSocket`. */
export const denoTransport: Transport = ({ host, port, tls, limits }, handlers) => {
  const idleTimeout = Math.ceil(limits.silenceMs / 1000);
  const options = { hostname: host, port, ...tls, onListen(): void {} };
  const server = Deno.serve(options, (request, { remoteAddr }) => {
    const url = isPlainPath(request.url) && URL.parse(request.url);
    if (!url) return refusalResponse(new Refusal("bad_message", "The Host or path is malformed"));
    // The request's own headers and address cannot be read once it is upgraded.
    const head = { url, headers: new Headers(request.headers), remoteAddress: remoteAddr.hostname };
    return head.headers.get("upgrade")?.toLowerCase() === "websocket"
      ? upgrade(request, head, handlers, idleTimeout)
      : handlers.request(request, head);
  });
  return {
    port: server.addr.port,
    close() {
      server.unref();
      return server.shutdown();
    },
  };
};

function upgrade(
  request: Request,
  head: RequestHead,
  handlers: Handlers,
  idleTimeout: number,
): Response {
  try {
    const { socket, response } = Deno.upgradeWebSocket(request, { idleTimeout });
    socket.onopen = () => new SocketConnection(socket).start(head, handlers);
    return response;
  } catch (error) {
    const message = `Cannot open a WebSocket: ${(error as Error).message}`;
    return refusalResponse(new Refusal("bad_message", message));
  }
}

class SocketConnection implements Connection {
  #receiver: Receiver | undefined;
  #open = true;
  /**
   * How much has been sent since the socket last had no backlog. It starts full: V8 would throw away
   * the compiled broadcast if it first met that branch some seconds in.
   */
  #unchecked = UNCHECKED_MAX;

  constructor(private readonly socket: WebSocket) {}

  get backlog(): number {
    if (this.#unchecked < UNCHECKED_MAX) return 0;
    const backlog = this.socket.bufferedAmount;
    if (backlog === 0) this.#unchecked = 0;
    return backlog;
  }

  start(head: RequestHead, handlers: Handlers): void {
    this.#receiver = handlers.socket(this, head);
    this.socket.binaryType = "arraybuffer";
    this.socket.addEventListener("message", this);
    this.socket.onclose = this.socket.onerror = () => this.close();
  }

  handleEvent({ data }: MessageEvent<string | ArrayBuffer>): void {
    if (this.#open) this.#receiver!.receive(typeof data === "string" ? data : new Uint8Array(data));
  }

  send(data: string | Uint8Array): void {
    this.#unchecked += data.length;
    // Deno copies the bytes at once, and ignores a send on a socket that is closing.
    if (this.#open) this.socket.send(data as string | Uint8Array<ArrayBuffer>);
  }

  close(): void {
    if (!this.#open) return;
    this.#open = false;
    this.socket.close(1000);
    // Deno's own close event comes twice for some peers, and never for a silent one.
    queueMicrotask(() => this.#receiver?.closed());
  }
}
