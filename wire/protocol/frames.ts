/**
 * Binary frames from the server. Each starts with three little-endian u32:
 *
 * ```text
 * 0      4      8      12
 * | tag  | t_ms | n    | body
 * ```
 *
 * The body of tag 1 is `n` times x, y and z as f32, in `index` order, and nothing else.
 *
 * @module
 */
import { WireError } from "../errors.ts";

export const HEADER_BYTES = 12;
export const POSITION_TAG = 1;
export const SNAPSHOT_TAG = 2;
/** The first byte of a compact snapshot of revision 2, which has no other header. */
export const SHORT_SNAPSHOT_TAG = 4;

/** The start of every binary frame. */
export interface FrameHeader {
  /** What the body is. */
  readonly tag: number;
  /** The room's simulated time. It wraps after 2^32 ms. */
  readonly timeMs: number;
  /** How many entities the frame covers. */
  readonly count: number;
}

/** A decoded tag 1 frame. */
export interface PositionFrame extends FrameHeader {
  /** x, y and z of each entity in `index` order: a view of the frame's own bytes. */
  readonly positions: Float32Array;
}

/** Reads a frame's header. Throws a {@link WireError} if there is not enough of it. */
export function decodeHeader(bytes: Uint8Array): FrameHeader {
  if (bytes.length < HEADER_BYTES) {
    const message = `A frame needs a ${HEADER_BYTES}-byte header, but has ${bytes.length} bytes`;
    throw new WireError("short", message);
  }
  const u32 = (at: number): number =>
    (bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24) >>> 0;
  return { tag: u32(0), timeMs: u32(4), count: u32(8) };
}

/**
 * Decodes a position frame without copying it. Throws a {@link WireError} whose `fault` is
 * `"short"`, `"long"` or `"unknown_tag"`. Only a view that does not start on a multiple of four
 * bytes is copied, and a WebSocket never gives one.
 */
export function decodePositionFrame(frame: ArrayBuffer | Uint8Array): PositionFrame {
  let bytes = frame instanceof Uint8Array ? frame : new Uint8Array(frame);
  const header = decodeHeader(bytes);
  if (header.tag !== POSITION_TAG) {
    throw new WireError("unknown_tag", `A position frame has tag 1, but this has ${header.tag}`);
  }
  const size = HEADER_BYTES + 12 * header.count;
  if (bytes.length !== size) {
    const message = `A frame of ${header.count} positions has ${size} bytes, not ${bytes.length}`;
    throw new WireError(bytes.length < size ? "short" : "long", message);
  }
  if (bytes.byteOffset % 4 !== 0) bytes = new Uint8Array(bytes);
  const positions = new Float32Array(
    bytes.buffer,
    bytes.byteOffset + HEADER_BYTES,
    3 * header.count,
  );
  return { ...header, positions };
}

/** Encodes position frames into one buffer, which each call reuses. */
export class PositionFrameWriter {
  #buffer = new ArrayBuffer(HEADER_BYTES);

  /** Starts a frame. Fill `positions`, then send `bytes`. */
  begin(timeMs: number, count: number): { bytes: Uint8Array; positions: Float32Array } {
    const size = HEADER_BYTES + 12 * count;
    if (size > this.#buffer.byteLength) this.#buffer = new ArrayBuffer(size * 2);
    new Uint32Array(this.#buffer, 0, 3).set([POSITION_TAG, Math.round(timeMs), count]);
    return {
      bytes: new Uint8Array(this.#buffer, 0, size),
      positions: new Float32Array(this.#buffer, HEADER_BYTES, 3 * count),
    };
  }
}
