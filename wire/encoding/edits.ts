/**
 * One list as edits of another. Lists in entities, and arrays and objects in the state, all use it.
 *
 * ```text
 * while a flag is set: gamma (items to keep), then one of
 *   0   the next item changes: its change
 *   10  gamma (count - 1), then that many new items
 *   11  gamma (count - 1): that many items go
 * whatever is left is kept
 * ```
 *
 * @module
 */
import { type BitReader, type BitWriter, malformed } from "../bits.ts";

/** Comparisons that the search for shifted items may spend, for each item. Past that, items change in place. */
const SEARCH_PER_ITEM = 4;

export interface ItemWriter<Item> {
  same(a: Item, b: Item): boolean;
  /** Whether two are one item, changed or not. Without it, only the same ones are. */
  matches?(a: Item, b: Item): boolean;
  /** `previous` is the item before it in the new list. */
  writeNew(out: BitWriter, item: Item, previous: Item | undefined): void;
  writeEdit(out: BitWriter, item: Item, before: Item): void;
}

export interface ItemReader<Item> {
  readNew(from: BitReader, previous: Item | undefined): Item;
  readEdit(from: BitReader, before: Item): Item;
}

/** It is not the shortest script, but takes linear time, and finds appends, removals, insertions and sliding windows. */
export function writeEdits<Item>(
  out: BitWriter,
  after: readonly Item[],
  before: readonly Item[],
  items: ItemWriter<Item>,
): void {
  const { same, matches = same } = items;
  let old = 0, next = 0, oldEnd = before.length, nextEnd = after.length, kept = 0;
  let budget = SEARCH_PER_ITEM * (oldEnd + nextEnd) + 16;
  while (old < oldEnd && next < nextEnd && same(before[old], after[next])) old++, next++, kept++;
  while (old < oldEnd && next < nextEnd && same(before[oldEnd - 1], after[nextEnd - 1])) {
    oldEnd--, nextEnd--;
  }

  // Two in a row, unless the first is an object, since a number may match by chance.
  const lineUp = (a: number, b: number): boolean =>
    a < oldEnd && b < nextEnd && matches(before[a], after[b]) &&
    (!items.matches && typeof after[b] === "object" || a + 1 === oldEnd || b + 1 === nextEnd ||
      matches(before[a + 1], after[b + 1]));
  /** How many to remove, or if negative to insert, for the lists to line up again. */
  const shift = (): number => {
    if (old === oldEnd || next === nextEnd) return oldEnd - old - (nextEnd - next);
    if (items.matches?.(before[old], after[next])) return 0;
    for (let by = 1; by < Math.max(oldEnd - old, nextEnd - next) && budget-- > 0; by++) {
      if (lineUp(old + by, next + by)) break;
      if (lineUp(old + by, next)) return by;
      if (lineUp(old, next + by)) return -by;
    }
    return 0;
  };

  while (old < oldEnd || next < nextEnd) {
    if (old < oldEnd && next < nextEnd && same(before[old], after[next])) {
      old++, next++, kept++;
      continue;
    }
    const by = shift();
    out.flag(true);
    out.gamma(kept);
    kept = 0;
    if (!out.flag(by !== 0)) {
      items.writeEdit(out, after[next++], before[old++]);
      continue;
    }
    out.flag(by > 0);
    out.gamma(Math.abs(by) - 1);
    if (by > 0) old += by;
    else {for (const end = next - by; next < end; next++) {
        items.writeNew(out, after[next], after[next - 1]);
      }}
  }
  out.flag(false);
}

/** Gives a new list of at most `max`, in which the items that were kept are the very same. */
export function readEdits<Item>(
  from: BitReader,
  before: readonly Item[],
  items: ItemReader<Item>,
  max: number,
): Item[] {
  const after: Item[] = [];
  let old = 0;
  const take = (count: number): number => {
    if (old + count > before.length) throw malformed("an edit past the end of a list");
    return (old += count) - count;
  };
  const keep = (count: number): void => {
    for (let at = take(count); at < old; at++) after.push(before[at]);
  };
  const requireSpace = (count: number): void => {
    if (after.length + count > max) throw malformed(`a list of more than ${max}`);
  };
  while (from.flag()) {
    keep(from.gamma());
    if (!from.flag()) after.push(items.readEdit(from, before[take(1)]));
    else if (from.flag()) take(from.gamma() + 1);
    else {
      const count = from.gamma() + 1;
      requireSpace(count);
      for (let left = count; left > 0; left--) after.push(items.readNew(from, after.at(-1)));
    }
  }
  keep(before.length - old);
  requireSpace(0);
  return after;
}
