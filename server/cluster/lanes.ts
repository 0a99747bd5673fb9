/** How many rooms are moved or cleared at once. */
const LANES = 16;

/** Does `work` for each item, a few at a time. One that fails is skipped: it can be done later. */
export async function inLanes<T>(
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const rest = items.values();
  await Promise.all(Array.from({ length: LANES }, async () => {
    for (const item of rest) await work(item).catch(() => {});
  }));
}
