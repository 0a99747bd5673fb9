/** Words in a key: 256 bits. */
export const KEY_WORDS = 8;

const DRAWS_PER_BLOCK = 8;
/** "expand 32-byte k" */
const SIGMA = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];
const input = new Uint32Array(16);

function quarterRound(x: Uint32Array, a: number, b: number, c: number, d: number): void {
  const mix = (sum: number, addend: number, target: number, turn: number): void => {
    x[sum] += x[addend];
    const word = x[target] ^ x[sum];
    x[target] = word << turn | word >>> 32 - turn;
  };
  mix(a, b, d, 16);
  mix(c, d, b, 12);
  mix(a, b, d, 8);
  mix(c, d, b, 7);
}

/** Fills `out` with one block of ChaCha8, which has a 64-bit counter and a 64-bit stream number. */
export function chacha8(
  out: Uint32Array,
  key: ArrayLike<number>,
  block: number,
  stream: number,
): void {
  input.set(SIGMA);
  input.set(key, 4);
  input[12] = block;
  input[13] = block / 0x100000000;
  input[14] = stream;
  input[15] = stream / 0x100000000;
  out.set(input);
  for (let round = 0; round < 8; round += 2) {
    for (let i = 0; i < 4; i++) quarterRound(out, i, 4 + i, 8 + i, 12 + i);
    for (let i = 0; i < 4; i++) {
      quarterRound(out, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
  }
  for (let i = 0; i < 16; i++) out[i] += input[i];
}

/**
 * Random numbers from a stream cipher, so that a player who has seen any number of dice learns
 * nothing about the next. Its whole state is the key and how many numbers were drawn.
 */
export class Random {
  readonly #block = new Uint32Array(16);
  #blockNumber = -1;

  constructor(
    readonly key: readonly number[],
    readonly stream: number = 0,
    public drawn: number = 0,
  ) {}

  /** From 0 up to 1, with 53 random bits. */
  next(): number {
    const blockNumber = Math.floor(this.drawn / DRAWS_PER_BLOCK);
    if (blockNumber !== this.#blockNumber) {
      chacha8(this.#block, this.key, blockNumber, this.stream);
      this.#blockNumber = blockNumber;
    }
    const at = 2 * (this.drawn++ % DRAWS_PER_BLOCK);
    return ((this.#block[at] >>> 11) * 0x100000000 + this.#block[at + 1]) / 0x20000000000000;
  }
}

/** A key for when the numbers need only repeat, not stay secret. */
export function keyFromSeed(seed: number): number[] {
  return [seed >>> 0, seed / 0x100000000 >>> 0, 0, 0, 0, 0, 0, 0];
}

/**
 * A generator that gives the same numbers from 0 up to 1 for the same seed, on every engine. It is
 * for building a `level`; rules use `world.random`.
 *
 * ```ts
 * import { seededRandom } from "tickwire";
 * const random = seededRandom(42);
 * const trees = Array.from({ length: 10 }, () => ({ x: random() * 50, z: random() * 50 }));
 * ```
 */
export function seededRandom(seed: number): () => number {
  const random = new Random(keyFromSeed(seed));
  return () => random.next();
}
