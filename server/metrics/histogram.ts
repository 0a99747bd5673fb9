import type { Distribution } from "../../wire/protocol/api_types.ts";

/** Upper bounds. One lies at the tick of each usual rate: 120, 60, 30, 20 and 10 a second. */
export const BOUNDS_MS: readonly number[] = [
  0.05,
  0.1,
  0.25,
  0.5,
  1,
  2,
  4,
  8,
  16,
  33,
  50,
  100,
  250,
  1000,
];

/** Counts durations in fixed buckets, and allocates nothing to do so. */
export class Histogram {
  readonly #counts = new Float64Array(BOUNDS_MS.length + 1);
  #sumMs = 0;

  add(durationMs: number): void {
    let bucket = 0;
    while (bucket < BOUNDS_MS.length && durationMs > BOUNDS_MS[bucket]) bucket++;
    this.#counts[bucket]++;
    this.#sumMs += durationMs;
  }

  read(): Distribution {
    return { counts: [...this.#counts], sumMs: this.#sumMs };
  }
}
