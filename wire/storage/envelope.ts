/**
 * What stored data is wrapped in, so that damage and age are told apart before any of it is used:
 *
 * ```text
 * 0        4           8          12
 * | magic  | u32       | u32      | the value, as pack.ts writes it
 * | 4 B    | version   | CRC-32   |
 * ```
 *
 * The numbers are little-endian, and the CRC is of the value's bytes.
 *
 * @module
 */
import { WireError } from "../errors.ts";
import { pack, unpack } from "./pack.ts";

/** One kind of stored thing. */
export interface StoredFormat {
  /** What errors call it. */
  readonly noun: string;
  /** Four ASCII characters. */
  readonly magic: string;
  /** The newest version that this release reads, and the one that it writes. */
  readonly version: number;
}

/** Stored data that this release cannot use: it is `"damaged"`, or from a `"newer"` release. */
export class FormatError extends Error {
  override readonly name = "FormatError";

  constructor(readonly fault: "damaged" | "newer", message: string) {
    super(message);
  }
}

const HEAD_BYTES = 12;
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ byte >>> 1 : byte >>> 1;
  return byte;
});

/** The CRC-32 of zlib and PNG. */
export function crc32(bytes: Uint8Array): number {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 255] ^ crc >>> 8;
  return ~crc >>> 0;
}

export function seal({ magic, version }: StoredFormat, value: unknown): Uint8Array {
  const body = pack(value);
  const bytes = new Uint8Array(HEAD_BYTES + body.length);
  const head = new DataView(bytes.buffer);
  for (let i = 0; i < 4; i++) bytes[i] = magic.charCodeAt(i);
  head.setUint32(4, version, true);
  head.setUint32(8, crc32(body), true);
  bytes.set(body, HEAD_BYTES);
  return bytes;
}

/** Throws a {@link FormatError}. The value's shape is the caller's to check. */
export function unseal(
  format: StoredFormat,
  bytes: Uint8Array,
): { version: number; value: unknown } {
  const { noun, magic } = format;
  if (bytes.length < HEAD_BYTES || String.fromCharCode(...bytes.subarray(0, 4)) !== magic) {
    throw new FormatError("damaged", `The data is not a ${noun}`);
  }
  const head = new DataView(bytes.buffer, bytes.byteOffset);
  const version = head.getUint32(4, true);
  if (version > format.version) {
    const message =
      `The ${noun} has format ${version}, and this release reads up to ${format.version}`;
    throw new FormatError("newer", message);
  }
  const body = bytes.subarray(HEAD_BYTES);
  if (version === 0 || head.getUint32(8, true) !== crc32(body)) {
    throw new FormatError("damaged", `The ${noun} is damaged: its checksum is wrong`);
  }
  try {
    return { version, value: unpack(body) };
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
    throw new FormatError("damaged", `The ${noun} is damaged: ${error.message}`);
  }
}
