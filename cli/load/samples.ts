/** Each bucket is 2% wider than the last, so a day's samples take no more room than a second's. */
const GROWTH = 1.02;
const LEAST = 0.01;

/** The spread of some measurements, to within 1%. */
export interface Spread {
  readonly least: number;
  readonly median: number;
  readonly p99: number;
}

/** Gathers measurements that are never negative. */
export class Samples {
  readonly #counts = new Map<number, number>();
  #size = 0;

  add(value: number): void {
    const bucket = value < LEAST ? -1 : Math.round(Math.log(value / LEAST) / Math.log(GROWTH));
    this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + 1);
    this.#size++;
  }

  /** `null` if there are none. */
  spread(): Spread | null {
    if (this.#size === 0) return null;
    const buckets = [...this.#counts].sort(([a], [b]) => a - b);
    const at = (share: number): number => {
      let seen = 0;
      const [bucket] = buckets.find(([, count]) => (seen += count) >= share * this.#size)!;
      return bucket < 0 ? 0 : Number((LEAST * GROWTH ** bucket).toPrecision(3));
    };
    return { least: at(0), median: at(0.5), p99: at(0.99) };
  }
}
