import type { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import type { Connection } from "../../wire/protocol/connection.ts";
import { BINARY, frameOf, TEXT } from "./frames.ts";
import { PROBES, SLACK_BYTES } from "./node_listener.ts";
import type { Handlers, RequestHead, SocketReceiver } from "./transport.ts";

/** The header and mask of a client's ping or pong. */
const CONTROL_HEADER_BYTES = 6;

/** One socket of the `ws` package. */
export class WsConnection implements Connection {
  readonly #receiver: SocketReceiver;
  #open = true;
  /** Bytes read since the last whole message, and whether the chunk being read finished one. */
  #unfinishedBytes = 0;
  #finished = false;
  #silentProbes = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly stream: Duplex,
    head: RequestHead,
    handlers: Handlers,
  ) {
    socket.on("message", (data, binary) => this.#receive(data as Buffer, binary));
    socket.on("pong", (data) => this.#control(data));
    socket.on("ping", (data) => {
      // Answers to a peer that does not read would pile up.
      if (this.#control(data) && socket.bufferedAmount < SLACK_BYTES) socket.pong(data);
    });
    socket.on("close", () => this.close());
    socket.on("error", () => {
      this.close();
      // After a malformed frame, ws would read and discard for as long as the peer went on.
      stream.on("resume", () => stream.pause());
    });
    // This runs after ws has parsed the same chunk.
    stream.on("data", (chunk: Buffer) => this.#count(chunk.length));
    this.#receiver = handlers.socket(this, head);
  }

  get backlog(): number {
    return this.socket.bufferedAmount;
  }

  send(data: string | Uint8Array): void {
    // Uncompressed, ws writes its own frames at once, so this cannot get ahead of one.
    if (this.#open && this.socket.readyState === this.socket.OPEN) {
      // The bytes have to be copied anyway, and with their header that is one write, not ws's two.
      this.stream.write(frameOf(typeof data === "string" ? TEXT : BINARY, data));
    }
  }

  close(): void {
    if (!this.#open) return;
    this.#open = false;
    // ws destroys the stream if the peer has not answered within its `closeTimeout`.
    this.socket.close(1000);
    queueMicrotask(() => this.#receiver.closed());
  }

  /** Counted in calls rather than by the clock, so that a stalled server drops nobody. */
  probe(): void {
    if (++this.#silentProbes > PROBES) this.socket.terminate();
    else if (this.#silentProbes === PROBES / 2 && this.#open) this.socket.ping();
  }

  #receive(data: Buffer, binary: boolean): void {
    if (!this.#open) return;
    this.#finished = true;
    // A copy, because a view would keep the whole chunk alive, and a Buffer's `slice` shares.
    this.#receiver.receive(binary ? new Uint8Array(data) : data.toString());
  }

  /** Pings and pongs may come in the middle of a message, and so do not finish one. */
  #control({ length }: Buffer): boolean {
    if (!this.#open) return false;
    this.#unfinishedBytes -= CONTROL_HEADER_BYTES + length;
    return this.#receiver.charge(length);
  }

  /** ws's own `maxPayload` is fixed at the upgrade, and closes without telling the peer why. */
  #count(bytes: number): void {
    this.#silentProbes = 0;
    this.#unfinishedBytes = this.#finished ? 0 : this.#unfinishedBytes + bytes;
    this.#finished = false;
    if (this.#unfinishedBytes <= SLACK_BYTES) return;
    if (this.#open) {
      if (this.#unfinishedBytes <= this.#receiver.messageBytesMax + SLACK_BYTES) return;
      this.#receiver.charge(this.#unfinishedBytes);
      this.close();
    }
    // Not destroyed yet: that resets the stream, and the peer could lose the refusal unread.
    this.socket.pause();
  }
}
