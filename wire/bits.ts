/**
 * Bit streams, least significant bit first. On a byte boundary a 32-bit write is therefore a
 * little-endian u32, and one writer serves for headers, packed bits and byte sections alike.
 *
 * | Code     | Holds       | Layout                                                         |
 * | -------- | ----------- | -------------------------------------------------------------- |
 * | gamma    | 0 to 2^30   | for n + 1 = 2^k + r: k zeros, a one, then r in k bits          |
 * | unsigned | 0 to 2^53-1 | gamma of the bit length, then the bits below the top one       |
 * | signed   | within 2^52 | unsigned of the zigzag: 0, -1, 1, -2 ... become 0, 1, 2, 3 ... |
 * | varint   | 0 to 2^53-1 | LEB128                                                         |
 *
 * @module
 */
import { WireError } from "./errors.ts";

const WORD = 2 ** 32;
/** Making a view of fewer bytes than this costs as much as writing them. */
const KEPT_VIEW_BYTES = 256;
const utf8Encoder = new TextEncoder();
const utf8Decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const float64 = new Float64Array(1);
const float64Words = new Int32Array(float64.buffer);

/** How many bits it takes to write the non-negative integer `value`. */
export function bitLength(value: number): number {
  return value < WORD ? 32 - Math.clz32(value) : 64 - Math.clz32(value / WORD);
}

/** Folds the sign into the lowest bit, so that small magnitudes stay small. */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

/** Undoes {@link zigzag}. */
export function unzigzag(code: number): number {
  return code % 2 === 1 ? -(code + 1) / 2 : code / 2;
}

/** A growing bit stream, meant to be reset and reused. */
export class BitWriter {
  /** Bits written so far. */
  length = 0;
  #words = new Int32Array(16);
  /** Asking a typed array for its buffer is slow enough to show, at once a message. */
  #buffer = this.#words.buffer;
  #views: (Uint8Array | undefined)[] = [];

  /** Empties the stream and keeps its memory. */
  reset(): this {
    this.length = 0;
    return this;
  }

  /** Takes back everything after the first `length` bits. */
  truncate(length: number): void {
    this.length = length;
    if (length & 31) this.#words[length >>> 5] &= ~(-1 << length);
  }

  /** Writes `value`, which must fit, in 0 to 32 bits. */
  bits(value: number, count: number): void {
    const word = this.length >>> 5;
    const shift = this.length & 31;
    if (word + 2 > this.#words.length) this.#grow(word + 2);
    const words = this.#words;
    // No branch on the shift, which the processor could not guess. The next word is not in use yet.
    words[word] = words[word] & ~(-1 << shift) | value << shift;
    words[word + 1] = value >>> 1 >>> ~shift;
    this.length += count;
  }

  /** Writes one bit and hands it back, so that `if (out.flag(x))` reads like its reader. */
  flag(value: boolean): boolean {
    this.bits(value ? 1 : 0, 1);
    return value;
  }

  /** Writes `value`, which must fit, in 0 to 53 bits. */
  wide(value: number, count: number): void {
    if (count <= 32) return this.bits(value, count);
    this.bits(value % WORD, 32);
    this.bits(Math.floor(value / WORD), count - 32);
  }

  gamma(value: number): void {
    const width = 31 - Math.clz32(value + 1);
    const rest = value + 1 - (1 << width);
    if (width < 16) return this.bits((rest << 1 | 1) << width, 2 * width + 1);
    this.bits(1 << width, width + 1);
    this.bits(rest, width);
  }

  unsigned(value: number): void {
    const width = bitLength(value);
    this.gamma(width);
    if (width > 1) this.wide(value - powerOfTwo(width - 1), width - 1);
  }

  signed(value: number): void {
    this.unsigned(zigzag(value));
  }

  varint(value: number): void {
    for (; value >= 128; value = Math.floor(value / 128)) this.bits(value % 128 | 128, 8);
    this.bits(value, 8);
  }

  float64(value: number): void {
    float64[0] = value;
    this.bits(float64Words[0], 32);
    this.bits(float64Words[1], 32);
  }

  /** Writes bytes as they are, with no length. */
  raw(bytes: Uint8Array): void {
    if (this.length & 7) {
      for (const byte of bytes) this.bits(byte, 8);
      return;
    }
    const end = this.length + bytes.length * 8;
    if ((end >>> 5) + 2 > this.#words.length) this.#grow((end >>> 5) + 2);
    new Uint8Array(this.#buffer).set(bytes, this.length >>> 3);
    this.length = end;
  }

  /** Writes a varint length, then the bytes. */
  blob(bytes: Uint8Array): void {
    this.varint(bytes.length);
    this.raw(bytes);
  }

  /** Writes UTF-8 as a {@link blob}. */
  text(value: string): void {
    this.blob(utf8Encoder.encode(value));
  }

  /** Copies `count` bits of `source`, starting at its bit `start`. */
  splice(source: BitWriter, start: number, count: number): void {
    const words = source.#words;
    const shift = start & 31;
    let word = start >>> 5;
    for (; count >= 32; word++, count -= 32) {
      this.bits(words[word] >>> shift | words[word + 1] << 1 << ~shift, 32);
    }
    this.bits((words[word] >>> shift | words[word + 1] << 1 << ~shift) & ~(-1 << count), count);
  }

  /** Pads with zeros to the next byte. */
  align(): void {
    this.bits(0, -this.length & 7);
  }

  /** The stream as bytes. The view is valid until the next write or reset. */
  view(): Uint8Array {
    return new Uint8Array(this.#buffer, 0, (this.length + 7) >>> 3);
  }

  /** {@link view}, for a writer that gives thousands a second. It keeps the short ones. */
  keptView(): Uint8Array {
    const bytes = (this.length + 7) >>> 3;
    return bytes < KEPT_VIEW_BYTES ? this.#views[bytes] ??= this.view() : this.view();
  }

  #grow(wordsNeeded: number): void {
    const words = new Int32Array(Math.max(wordsNeeded, this.#words.length * 2));
    words.set(this.#words);
    this.#words = words;
    this.#buffer = words.buffer;
    this.#views = [];
  }
}

/** Reads what a {@link BitWriter} wrote. No input can make it read or allocate past the end. */
export class BitReader {
  readonly #bytes: Uint8Array;
  /** In bits. */
  #at: number;
  readonly #end: number;

  /** Reads the bytes from `start` up to `end`. */
  constructor(bytes: Uint8Array, start = 0, end: number = bytes.length) {
    this.#bytes = bytes;
    this.#at = start * 8;
    this.#end = end * 8;
  }

  /** Bits not yet read. */
  get remaining(): number {
    return this.#end - this.#at;
  }

  bits(count: number): number {
    if (count > this.remaining) throw this.#short();
    let value = 0;
    for (let got = 0; got < count;) {
      const shift = this.#at & 7;
      const take = Math.min(8 - shift, count - got);
      value |= (this.#bytes[this.#at >>> 3] >>> shift & ~(-1 << take)) << got;
      got += take;
      this.#at += take;
    }
    return value >>> 0;
  }

  flag(): boolean {
    if (this.remaining === 0) throw this.#short();
    return (this.#bytes[this.#at >>> 3] >>> (this.#at++ & 7) & 1) === 1;
  }

  wide(count: number): number {
    if (count > 53) throw malformed(`a number of ${count} bits`);
    return count <= 32 ? this.bits(count) : this.bits(32) + this.bits(count - 32) * WORD;
  }

  gamma(): number {
    let width = 0;
    while (!this.flag()) if (++width > 30) throw malformed("a gamma code of over 30 bits");
    return (1 << width) + this.bits(width) - 1;
  }

  unsigned(): number {
    const width = this.gamma();
    if (width > 53) throw malformed(`a number of ${width} bits`);
    return width <= 1 ? width : powerOfTwo(width - 1) + this.wide(width - 1);
  }

  signed(): number {
    return unzigzag(this.unsigned());
  }

  varint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 53; scale *= 128) {
      const byte = this.bits(8);
      value += (byte & 127) * scale;
      if (byte < 128 && Number.isSafeInteger(value)) return value;
    }
    throw malformed("a varint of over 53 bits");
  }

  float64(): number {
    float64Words[0] = this.bits(32);
    float64Words[1] = this.bits(32);
    return float64[0];
  }

  /** The next `length` bytes: a view where the stream is on a byte boundary, otherwise a copy. */
  raw(length: number): Uint8Array {
    if (length * 8 > this.remaining) throw this.#short();
    if (this.#at & 7) return Uint8Array.from({ length }, () => this.bits(8));
    const start = this.#at >>> 3;
    this.#at += length * 8;
    return this.#bytes.subarray(start, start + length);
  }

  /** A reader of the next `length` bytes alone. The stream must be on a byte boundary. */
  part(length: number): BitReader {
    if (length * 8 > this.remaining) throw this.#short();
    const start = this.#at >>> 3;
    this.#at += length * 8;
    return new BitReader(this.#bytes, start, start + length);
  }

  blob(): Uint8Array {
    return this.raw(this.varint());
  }

  text(): string {
    const bytes = this.blob();
    try {
      return utf8Decoder.decode(bytes);
    } catch {
      throw malformed("text that is not UTF-8");
    }
  }

  /** Skips to the next byte. */
  align(): void {
    this.#at += -this.#at & 7;
  }

  #short(): WireError {
    return new WireError("short", `The message is cut short at ${this.#end / 8} bytes`);
  }
}

/** The error for bytes that hold something the protocol does not allow. */
export function malformed(what: string): WireError {
  return new WireError("malformed", `The message holds ${what}`);
}

function powerOfTwo(exponent: number): number {
  return exponent < 31 ? 1 << exponent : (1 << 30) * (1 << exponent - 30);
}
