/**
 * WebSocket frames as a server writes them (RFC 6455, section 5.2): whole, and with no mask.
 *
 * ```text
 * u8 final bit and opcode; u8 length, or 126 and a u16, or 127 and a u64 (big-endian); payload
 * ```
 *
 * @module
 */
import { Buffer } from "node:buffer";

export const CONTINUATION = 0;
export const TEXT = 1;
export const BINARY = 2;
export const CLOSE = 8;
export const PING = 9;
export const PONG = 10;

/** A text this long may be a `hello` that many spectators are about to be sent. */
const SHARED_LENGTH_MIN = 16 << 10;

let shared: { readonly text: string; readonly frame: Buffer } | undefined;

/** Writes the header of a frame at `at`, and gives where its payload starts. */
export function writeHeader(to: Buffer, at: number, opcode: number, length: number): number {
  to[at] = 0x80 | opcode;
  to[at + 1] = length < 126 ? length : length < 1 << 16 ? 126 : 127;
  if (length < 126) return at + 2;
  if (length < 1 << 16) return to.writeUInt16BE(length, at + 2);
  return to.writeBigUInt64BE(BigInt(length), at + 2);
}

/** A copy of `data` behind its header. The result must not be changed, since it may be shared. */
export function frameOf(opcode: number, data: string | Uint8Array): Buffer {
  if (typeof data !== "string" || data.length <= SHARED_LENGTH_MIN) return newFrame(opcode, data);
  if (!shared) queueMicrotask(() => shared = undefined);
  if (shared?.text !== data) shared = { text: data, frame: newFrame(opcode, data) };
  return shared.frame;
}

function newFrame(opcode: number, data: string | Uint8Array): Buffer {
  const isText = typeof data === "string";
  const length = isText ? Buffer.byteLength(data) : data.length;
  const frame = Buffer.allocUnsafe((length < 126 ? 2 : length < 1 << 16 ? 4 : 10) + length);
  const start = writeHeader(frame, 0, opcode, length);
  if (isText) frame.write(data, start);
  else frame.set(data, start);
  return frame;
}
