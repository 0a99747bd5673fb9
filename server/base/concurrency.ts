/** How many rooms are moved or cleared at once. */
const LANES = 16;

/** Does `work` for each item, a few at a time. One that fails is skipped: it can be done later. */
export function concurrently<T>(
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  return pooled(items, LANES, (item) => work(item).catch(() => {}));
}

/**
 * Works through items, starting them in order, with at most `width` under way. After a failure it
 * starts no more, and rejects once those under way have ended.
 */
export async function pooled<Item>(
  items: Iterable<Item>,
  width: number,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const queue = [...items];
  const failures: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < queue.length && failures.length === 0) {
      await work(queue[next++]).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, queue.length) }, worker));
  if (failures.length > 0) throw failures[0];
}
