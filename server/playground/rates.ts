import type { Rate } from "../../wire/protocol/playground_types.ts";

const WINDOW_MS = 4000;
/** A shorter time would make much of one message. */
const WINDOW_MIN_MS = 500;

/** Turns running totals into rates over the last few seconds. While time stands still, so do they. */
export class Rates {
  readonly #samples: { atMs: number; totals: Readonly<Record<string, number>> }[] = [];

  /** Adds up those of one name, and multiplies them by `scale`. */
  static sum(rates: readonly Rate[], scale = 1): Rate[] {
    return [...Map.groupBy(rates, ({ name }) => name)].map(([name, same]) => ({
      name,
      total: scale * same.reduce((sum, it) => sum + it.total, 0),
      perSecond: scale * same.reduce((sum, it) => sum + it.perSecond, 0),
    })).sort(greatestFirst);
  }

  sample(atMs: number, totals: Readonly<Record<string, number>>): Rate[] {
    const samples = this.#samples;
    if (samples.at(-1)?.atMs !== atMs) samples.push({ atMs, totals });
    while (samples.length > 2 && atMs - samples[0].atMs > WINDOW_MS) samples.shift();
    const [first] = samples, seconds = Math.max(WINDOW_MIN_MS, atMs - first.atMs) / 1000;
    return Object.entries(totals).map(([name, total]) => (
      { name, total, perSecond: Math.max(0, total - (first.totals[name] ?? 0)) / seconds }
    )).sort(greatestFirst);
  }
}

function greatestFirst(a: Rate, b: Rate): number {
  return b.perSecond - a.perSecond || b.total - a.total;
}
