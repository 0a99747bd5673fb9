/** The value that a `share` of the others are below, interpolated. 0 if there are none. */
export function quantile(values: readonly number[], share: number): number {
  if (values.length === 0) return 0;
  const sorted = values.toSorted((a, b) => a - b);
  const at = share * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(at)], sorted[Math.ceil(at)]];
  return low + (high - low) * (at % 1);
}

/** The median of each figure. */
export function medians<T extends Record<keyof T, number>>(runs: readonly T[]): T {
  const keys = Object.keys(runs[0]) as (keyof T)[];
  return Object.fromEntries(
    keys.map((key) => [key, quantile(runs.map((run) => run[key]), 0.5)]),
  ) as T;
}

/** Each variant's {@link medians}, from rounds that list the variants in the same order. */
export function mediansByVariant<Key extends string>(
  rounds: readonly (readonly Record<Key, number>[])[],
): Record<Key, number>[] {
  return rounds[0].map((_, which) => medians(rounds.map((round) => round[which])));
}
