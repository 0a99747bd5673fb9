/**
 * Reads a client's WebSocket frames (RFC 6455, section 5) from bytes that are split anywhere.
 *
 * ```text
 * u8 final bit, 3 reserved bits, opcode; u8 mask bit and length, or 126 and a u16, or 127 and a u64;
 * 4 bytes of mask; payload
 * ```
 *
 * @module
 */
import { BINARY, CLOSE, CONTINUATION, PING, PONG, TEXT } from "../frames.ts";
import { PIECES_MAX } from "../node_listener.ts";

const PROTOCOL_ERROR = 1002;
const INVALID_TEXT = 1007;
const POLICY_VIOLATION = 1008;
const TOO_BIG = 1009;

const HEADER_BYTES_MAX = 14;
const CONTROL_BYTES_MAX = 125;
const EMPTY = new Uint8Array();
/** By length: arrays that short messages are lent in. Making one costs more than parsing its frame. */
const LENT = Array.from({ length: 64 }, (_, length) => new Uint8Array(length));
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** What is told of the frames. After `closeFrame` or `violation` it hears nothing more. */
export interface FrameListener {
  /** `end` is where the message ended in the bytes being parsed. */
  message(data: string | Uint8Array, end: number): void;
  control(opcode: typeof PING | typeof PONG, payload: Uint8Array): void;
  closeFrame(payload: Uint8Array): void;
  /** The peer broke the protocol, and is to be closed with this status code. */
  violation(code: number): void;
}

/** Memory is taken as bytes arrive, never for the length that a header claims. */
export class FrameParser {
  /** Bytes of the message that is not yet whole, with its frames' headers. The caller limits them. */
  unfinishedBytes = 0;
  /** Whether the listener keeps no bytes of a message, so that they may be reused. */
  lends = false;
  readonly #listener: FrameListener;
  #state: "header" | "payload" | "stopped" = "header";
  /** The start of a header that was split. */
  #header = EMPTY;
  #headerLength = 0;
  /** The current frame's first byte. */
  #flags = 0;
  /** Little-endian, and rotated so that its low byte is the next to apply. */
  #mask = 0;
  #remaining = 0;
  /** The opcode of the message in progress, or 0. */
  #opcode = 0;
  #fragments = 0;
  #message = EMPTY;
  #messageLength = 0;
  #control = EMPTY;

  constructor(listener: FrameListener) {
    this.#listener = listener;
  }

  get stopped(): boolean {
    return this.#state === "stopped";
  }

  /** Parses the first `length` bytes, and keeps no reference to them. */
  parse(bytes: Uint8Array, length: number): void {
    for (let at = 0; at < length && this.#state !== "stopped";) {
      if (this.#state === "header") at = this.#takeHeader(bytes, at, length);
      if (this.#state === "payload") at = this.#takePayload(bytes, at, length);
    }
  }

  /** Parses no more, and lets go of any unfinished message. */
  stop(): void {
    this.#state = "stopped";
    this.#message = EMPTY;
    this.unfinishedBytes = 0;
  }

  #takeHeader(bytes: Uint8Array, at: number, end: number): number {
    const had = this.#headerLength;
    if (had === 0) {
      const size = this.#readHeader(bytes, at, end);
      if (size > 0 || this.stopped) return at + size;
      if (this.#header === EMPTY) this.#header = new Uint8Array(HEADER_BYTES_MAX);
    }
    const count = Math.min(end - at, HEADER_BYTES_MAX - had);
    for (let i = 0; i < count; i++) this.#header[had + i] = bytes[at + i];
    const size = this.#readHeader(this.#header, 0, had + count);
    this.#headerLength = size > 0 ? 0 : had + count;
    return size > 0 ? at + size - had : end;
  }

  /** Begins a frame and gives its header's size. Gives 0 if that is cut short, or wrong. */
  #readHeader(bytes: Uint8Array, at: number, end: number): number {
    if (end - at < 2) return 0;
    const flags = bytes[at], opcode = flags & 15;
    let length = bytes[at + 1] & 127;
    if (bytes[at + 1] < 128 || !this.#allows(flags, length)) return this.#fail(PROTOCOL_ERROR);
    const maskAt = at + (length < 126 ? 2 : length === 126 ? 4 : 10);
    if (end < maskAt) return 0;
    if (length >= 126) {
      length = 0;
      for (let i = at + 2; i < maskAt; i++) length = length * 256 + bytes[i];
      if (length > Number.MAX_SAFE_INTEGER) return this.#fail(TOO_BIG);
    }
    const size = maskAt + 4 - at;
    if (end - at < size) return 0;
    this.#mask = bytes[maskAt] | bytes[maskAt + 1] << 8 | bytes[maskAt + 2] << 16 |
      bytes[maskAt + 3] << 24;
    this.#flags = flags;
    this.#remaining = length;
    this.#state = "payload";
    if (opcode >= CLOSE) this.#control = new Uint8Array(length);
    else {
      this.#opcode ||= opcode;
      this.unfinishedBytes += size;
    }
    return size;
  }

  /** No extension is ever agreed, so the reserved bits must be clear. */
  #allows(flags: number, length: number): boolean {
    const opcode = flags & 127;
    if (opcode === BINARY || opcode === TEXT) return this.#opcode === 0;
    if (opcode === CONTINUATION) return this.#opcode !== 0;
    if (opcode < CLOSE || opcode > PONG || flags < 128) return false;
    return length <= CONTROL_BYTES_MAX && !(opcode === CLOSE && length === 1);
  }

  #takePayload(bytes: Uint8Array, at: number, end: number): number {
    const count = Math.min(this.#remaining, end - at), opcode = this.#flags & 15;
    if (opcode >= CLOSE) {
      this.#unmask(bytes, at, count, this.#control, this.#control.length - this.#remaining);
    } else {
      this.#reserve(count);
      this.#unmask(bytes, at, count, this.#message, this.#messageLength);
      this.#messageLength += count;
      this.unfinishedBytes += count;
    }
    if ((this.#remaining -= count) > 0) return end;
    this.#state = "header";
    if (opcode === CLOSE) this.#endClose();
    else if (opcode === PING || opcode === PONG) this.#listener.control(opcode, this.#control);
    else if (++this.#fragments > PIECES_MAX) this.#fail(POLICY_VIOLATION);
    else if (this.#flags >= 128) this.#endMessage(at + count);
    return at + count;
  }

  /** Doubles, so that many small pieces are not copied again and again. The last frame fits exactly. */
  #reserve(count: number): void {
    const held = this.#message, length = this.#messageLength;
    if (length + count <= held.length) return;
    const mostNeeded = this.#flags >= 128 ? length + this.#remaining : Infinity;
    const isWhole = count === mostNeeded;
    if (isWhole && this.lends && count < LENT.length) return void (this.#message = LENT[count]);
    this.#message = new Uint8Array(Math.min(mostNeeded, Math.max(length + count, 2 * length)));
    if (length > 0) this.#message.set(held.subarray(0, length));
  }

  #unmask(from: Uint8Array, at: number, count: number, to: Uint8Array, toAt: number): void {
    let mask = this.#mask;
    for (let i = 0; i < count; i++) {
      to[toAt + i] = from[at + i] ^ mask;
      mask = mask >>> 8 | mask << 24;
    }
    this.#mask = mask;
  }

  #endMessage(end: number): void {
    const held = this.#message, length = this.#messageLength, opcode = this.#opcode;
    const bytes = length === held.length && length > 0 ? held : held.slice(0, length);
    this.#message = EMPTY;
    this.#opcode =
      this.#fragments =
      this.#messageLength =
      this.unfinishedBytes =
        0;
    const data = opcode === TEXT ? textOf(bytes) : bytes;
    if (data === undefined) this.#fail(INVALID_TEXT);
    else this.#listener.message(data, end);
  }

  #endClose(): void {
    const payload = this.#control;
    if (payload.length > 0 && !isStatusCode(payload[0] << 8 | payload[1])) {
      this.#fail(PROTOCOL_ERROR);
    } else if (textOf(payload.subarray(2)) === undefined) this.#fail(INVALID_TEXT);
    else {
      this.stop();
      this.#listener.closeFrame(payload);
    }
  }

  #fail(code: number): 0 {
    this.stop();
    this.#listener.violation(code);
    return 0;
  }
}

function textOf(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** Whether a close frame may carry it. 1004 to 1006 are reserved. */
function isStatusCode(code: number): boolean {
  return (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006)) ||
    (code >= 3000 && code <= 4999);
}
