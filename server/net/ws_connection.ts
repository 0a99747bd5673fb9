import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Handlers, RequestHead, SocketReceiver } from "./transport.ts";

/** How many times in `silenceMs` a connection is looked at. It is pinged halfway. */
export const PROBES = 6;
/** What frame headers may add to a message, and what is still read from a peer after closing. */
const SLACK_BYTES = 32 << 10;
/** The header and mask of a client's ping or pong. */
const CONTROL_HEADER_BYTES = 6;

/** A text this long may be a `hello` that many spectators are about to be sent. */
const SHARED_LENGTH_MIN = 16 << 10;

let shared: { readonly text: string; readonly frame: Buffer } | undefined;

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
      this.stream.write(
        typeof data === "string" && data.length > SHARED_LENGTH_MIN
          ? sharedFrameOf(data)
          : frameOf(data),
      );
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

/**
 * A message as one frame. The bytes have to be copied anyway, since the caller reuses them, and
 * copying them in behind the header makes one write of the two that ws's `send` would make.
 *
 * ```text
 * u8 final bit and opcode; u8 length, or 126 and a u16, or 127 and a u64 (big-endian); payload
 * ```
 */
function frameOf(data: string | Uint8Array): Buffer {
  const isText = typeof data === "string";
  const length = isText ? Buffer.byteLength(data) : data.length;
  const start = length < 126 ? 2 : length < 1 << 16 ? 4 : 10;
  const frame = Buffer.allocUnsafe(start + length);
  frame[0] = isText ? 0x81 : 0x82;
  frame[1] = start === 2 ? length : start === 4 ? 126 : 127;
  if (start === 4) frame.writeUInt16BE(length, 2);
  if (start === 10) frame.writeBigUInt64BE(BigInt(length), 2);
  if (isText) frame.write(data, start);
  else frame.set(data, start);
  return frame;
}

function sharedFrameOf(text: string): Buffer {
  if (!shared) queueMicrotask(() => shared = undefined);
  if (shared?.text !== text) shared = { text, frame: frameOf(text) };
  return shared.frame;
}
