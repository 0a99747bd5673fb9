/**
 * What the server says of itself, from two readings of its `/metrics`.
 *
 * @module
 */

const TIMEOUT_MS = 5000;

export interface Scrape {
  readonly atMs: number;
  /** By a series' name and labels, as the server writes them. */
  readonly values: ReadonlyMap<string, number>;
}

/** The whole server's figures, other games and clients too. */
export interface ServerReport {
  readonly status: string;
  readonly rooms: number;
  readonly seats: number;
  readonly connections: number;
  /** 1 is a whole core. */
  readonly cores: number;
  readonly rssBytes: number;
  readonly meanTickMs: number | null;
  /** The bounds of the buckets in which the 99th percentiles fall; infinite past the last. */
  readonly p99TickMs: number | null;
  readonly p99DelayMs: number | null;
  readonly overruns: number;
  readonly resyncs: number;
  readonly storeLagMs: number;
}

/** Gives nothing if there are no metrics to be had, as behind a proxy that hides them. */
export async function scrape(url: string): Promise<Scrape | undefined> {
  try {
    const response = await fetch(`${url}/metrics`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const lines = (await response.text()).matchAll(/^([a-z]\S*) (\S+)$/gm);
    const values = new Map(lines.map(([, series, value]) => [series, Number(value)]));
    return values.has("tickwire_connections") ? { atMs: performance.now(), values } : undefined;
  } catch {
    return undefined;
  }
}

/** How the server was at the end, and what it did in between. Nothing if it was restarted. */
export function compare(before: Scrape, after: Scrape): ServerReport | null {
  const sum = ({ values }: Scrape, name: string, label = ""): number =>
    values.entries()
      .filter(([series]) => series.split("{")[0] === name && series.includes(label))
      .reduce((total, [, value]) => total + value, 0);
  const rise = (name: string, label?: string): number =>
    sum(after, name, label) - sum(before, name, label);
  const labels = (pattern: RegExp): string[] =>
    [...after.values.keys()].flatMap((series) => pattern.exec(series)?.[1] ?? []);
  const p99Ms = (name: string): number | null => {
    const count = rise(`${name}_count`);
    const bound = [...new Set(labels(/le="([\d.]+)"/))]
      .find((le) => rise(`${name}_bucket`, `le="${le}"`) >= 0.99 * count);
    return count > 0 ? 1000 * Number(bound ?? Infinity) : null;
  };
  if (rise("process_start_time_seconds") !== 0) return null;
  const ticks = rise("tickwire_tick_seconds_count");
  return {
    status: labels(/status="(\w+)"/).find((it) => sum(after, "tickwire_status", `"${it}"`))!,
    rooms: sum(after, "tickwire_rooms"),
    seats: sum(after, "tickwire_seats"),
    connections: sum(after, "tickwire_connections"),
    cores: 1000 * rise("process_cpu_seconds_total") / (after.atMs - before.atMs),
    rssBytes: sum(after, "process_resident_memory_bytes"),
    meanTickMs: ticks > 0 ? 1000 * rise("tickwire_tick_seconds_sum") / ticks : null,
    p99TickMs: p99Ms("tickwire_tick_seconds"),
    p99DelayMs: p99Ms("tickwire_tick_delay_seconds"),
    overruns: rise("tickwire_tick_overruns_total"),
    resyncs: rise("tickwire_resyncs_total"),
    storeLagMs: 1000 * sum(after, "tickwire_store_lag_seconds"),
  };
}
