import type { Connection } from "../../../wire/protocol/connection.ts";
import { BINARY, CLOSE, PING, PONG, TEXT } from "../frames.ts";
import { PROBES, SLACK_BYTES } from "../node_listener.ts";
import type { SocketReceiver } from "../transport.ts";
import { type FrameListener, FrameParser } from "./frame_parser.ts";
import { DEFERRED, READABLE, type SocketListener, type Sockets, WRITABLE } from "./poller.ts";
import type { FrameWriter, WriteBatch } from "./write_batch.ts";

const NORMAL_CLOSURE = 1000;
const NO_PAYLOAD = new Uint8Array();

/** What a listener's connections share. */
export interface ConnectionContext {
  readonly sockets: Sockets;
  readonly batch: WriteBatch;
  readonly closeMs: number;
  /** Told once, when a connection's descriptor has been closed. */
  destroyed(connection: PolledConnection): void;
}

/** One WebSocket on a descriptor that a `Poller` watches. */
export class PolledConnection implements Connection, SocketListener, FrameListener, FrameWriter {
  backlog = 0;
  /**
   * - `closing`: the receiver has been told, and the peer has `closeMs` to finish.
   * - `shut`: all has been written too, and the stream to the peer has been ended.
   */
  #state: "open" | "closing" | "shut" | "destroyed" = "open";
  readonly #fd: number;
  readonly #context: ConnectionContext;
  readonly #parser: FrameParser = new FrameParser(this);
  #receiver!: SocketReceiver;
  /** What the kernel has had no room for. */
  readonly #unsent: Uint8Array[] = [];
  #interest = -1;
  #reading = true;
  /** Whether its last message could have waited for a tick, and came with its time of arrival. */
  #deferrable = false;
  #peerEnded = false;
  #bytesSinceClosing = 0;
  #silentProbes = 0;
  #deadline: ReturnType<typeof setTimeout> | undefined;

  constructor(fd: number, context: ConnectionContext) {
    this.#fd = fd;
    this.#context = context;
  }

  /** Writes the answer to the handshake, and starts passing messages to what `open` makes. */
  start(response: Uint8Array, open: (connection: Connection) => SocketReceiver): void {
    this.write(response, false);
    this.#receiver = open(this);
    this.#watch();
  }

  send(data: string | Uint8Array): void {
    if (this.#state !== "open") return;
    this.#context.batch.add(this, typeof data === "string" ? TEXT : BINARY, data);
  }

  close(): void {
    this.#beginClosing(statusOf(NORMAL_CLOSURE));
  }

  /** Counted in calls rather than by the clock, so that a stalled server drops nobody. */
  probe(): void {
    if (++this.#silentProbes > PROBES) this.destroy();
    else if (this.#silentProbes === PROBES / 2 && this.#state === "open") {
      this.#context.batch.add(this, PING, NO_PAYLOAD);
    }
  }

  read(bytes: Uint8Array, length: number, sinceMs: number, arrivedAtMs: number): void {
    this.#silentProbes = 0;
    if (this.#state !== "open") this.#bytesSinceClosing += length;
    chunk.length = length;
    chunk.sinceMs = sinceMs;
    chunk.arrivedAtMs = arrivedAtMs;
    this.#parser.parse(bytes, length);
    const { unfinishedBytes } = this.#parser;
    if (unfinishedBytes > SLACK_BYTES) this.#limitUnfinished(unfinishedBytes);
    // Not destroyed yet: that resets the stream, and the peer could lose the refusal unread.
    if (this.#bytesSinceClosing > SLACK_BYTES) this.#reading = false;
    this.#watch();
  }

  ended(): void {
    this.#peerEnded = true;
    this.#reading = false;
    this.#parser.stop();
    this.#beginClosing(undefined);
  }

  writable(): void {
    const unsent = this.#unsent;
    while (unsent.length > 0) {
      const count = this.#context.sockets.write(this.#fd, unsent[0]);
      this.backlog -= count;
      if (count < unsent[0].length) return void (unsent[0] = unsent[0].subarray(count));
      unsent.shift();
    }
    this.#finishIfDone();
    this.#watch();
  }

  destroy(): void {
    if (this.#state === "destroyed") return;
    if (this.#state === "open") queueMicrotask(() => this.#receiver.closed());
    this.#state = "destroyed";
    this.#parser.stop();
    this.backlog = this.#unsent.length = 0;
    clearTimeout(this.#deadline);
    this.#context.sockets.close(this.#fd);
    this.#context.destroyed(this);
  }

  write(frames: Uint8Array, lent: boolean): void {
    if (this.#state === "destroyed") return;
    const count = this.backlog > 0 ? 0 : this.#context.sockets.write(this.#fd, frames);
    if (count === frames.length) return;
    this.#unsent.push(lent ? frames.slice(count) : frames.subarray(count));
    this.backlog += frames.length - count;
    this.#watch();
  }

  message(data: string | Uint8Array, end: number): void {
    if (this.#state !== "open") return;
    const { length, sinceMs, arrivedAtMs } = chunk;
    if (Number.isNaN(arrivedAtMs)) {
      this.#deferrable = false;
      return this.#receiver.receive(data);
    }
    const ticking = this.#parser.lends ||= this.#receiver.ticking === true;
    this.#deferrable = ticking && typeof data !== "string";
    // The kernel keeps the time of the newest bytes alone. Earlier ones are taken to have come evenly.
    const earlierMs = this.#interest & DEFERRED ? (arrivedAtMs - sinceMs) * (1 - end / length) : 0;
    this.#receiver.receive(data, arrivedAtMs - earlierMs);
  }

  control(opcode: number, payload: Uint8Array): void {
    if (this.#state !== "open" || !this.#receiver.charge(payload.length)) return;
    // Answers to a peer that does not read would pile up.
    if (opcode === PING && this.backlog < SLACK_BYTES) this.#context.batch.add(this, PONG, payload);
  }

  closeFrame(payload: Uint8Array): void {
    this.#beginClosing(payload);
  }

  violation(code: number): void {
    this.#beginClosing(statusOf(code));
  }

  #limitUnfinished(bytes: number): void {
    if (this.#state !== "open" || bytes <= this.#receiver.messageBytesMax + SLACK_BYTES) return;
    this.#reading = false;
    this.#receiver.charge(bytes);
    this.#parser.stop();
    this.close();
  }

  /** Sends a close frame with this payload, unless there is none or one has been sent. */
  #beginClosing(payload: Uint8Array | undefined): void {
    if (this.#state === "open") {
      this.#state = "closing";
      if (payload) this.#context.batch.add(this, CLOSE, payload);
      this.#deadline = setTimeout(() => this.destroy(), this.#context.closeMs);
      queueMicrotask(() => this.#receiver.closed());
    }
    // The backlog must be true before the stream is ended, and when the receiver is told.
    this.#context.batch.flush();
    this.#finishIfDone();
    this.#watch();
  }

  /** A socket that is closed with bytes unread is reset, so the peer is left to end its stream first. */
  #finishIfDone(): void {
    if (!this.#parser.stopped || this.backlog > 0) return;
    if (this.#peerEnded) return this.destroy();
    // Once both sides have ended, epoll reports a hang-up even to one who has stopped reading.
    if (this.#state !== "closing" || !this.#reading) return;
    this.#state = "shut";
    this.#context.sockets.shutdown(this.#fd);
  }

  #watch(): void {
    const deferred = this.#deferrable && this.#state === "open" ? DEFERRED : 0;
    const interest = (this.#reading ? READABLE : 0) | (this.backlog > 0 ? WRITABLE : deferred);
    if (interest === this.#interest || this.#state === "destroyed") return;
    this.#interest = interest;
    if (!this.#context.sockets.watch(this.#fd, interest)) this.destroy();
  }
}

/** The bytes being parsed. One socket is read at a time, so all share it. */
const chunk = { length: 0, sinceMs: NaN, arrivedAtMs: NaN };

function statusOf(code: number): Uint8Array {
  return Uint8Array.of(code >> 8, code & 255);
}
