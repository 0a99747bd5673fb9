/** The first batch that is picked out and sorted. Each next one is four times as large. */
const FIRST_BATCH = 1024;

/**
 * Calls `take`, which gives an item's cost, for the nearest `items` until `budgetBytes` is spent. Equally near
 * ones keep their order. Sorting every item of a large world on each broadcast would cost more than sending it.
 */
export function takeNearest(
  items: readonly number[],
  distanceOf: (item: number) => number,
  take: (item: number) => number,
  budgetBytes: number,
): { spentBytes: number; left: number } {
  let spentBytes = 0, left = items.length;
  if (left === 0 || budgetBytes <= 0) return { spentBytes, left };
  const distances = new Float64Array(left).map((_, at) => distanceOf(items[at])),
    sorted = distances.toSorted();
  for (let batch = FIRST_BATCH, reached = -Infinity; left > 0; batch *= 4) {
    const limit = sorted[Math.min(batch, sorted.length) - 1], places: number[] = [];
    distances.forEach((distance, at) => distance > reached && distance <= limit && places.push(at));
    for (const at of places.sort((a, b) => distances[a] - distances[b] || a - b)) {
      if (spentBytes >= budgetBytes) return { spentBytes, left };
      spentBytes += take(items[at]);
      left--;
    }
    reached = limit;
  }
  return { spentBytes, left };
}
