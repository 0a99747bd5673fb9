import type { GameMetrics, Metrics } from "../../wire/protocol/api_types.ts";
import { el } from "../dom.ts";
import { Chart, type ChartSpec } from "../charts/chart.ts";
import { showBytes, showCount, showMs, showShare } from "../charts/units.ts";

/** The time between two readings. */
interface Interval {
  readonly now: Metrics;
  /** How much a total rose. */
  rise(total: (metrics: Metrics) => number): number;
  /** The same, for each second. */
  rate(total: (metrics: Metrics) => number): number;
}

const CHARTS: readonly (ChartSpec & { values(interval: Interval): number[] })[] = [{
  title: "People",
  series: ["seated", "watching"],
  floor: 10,
  show: showCount,
  values: ({ now }) => [ofGames((it) => it.seats)(now), ofGames((it) => it.spectators)(now)],
}, {
  title: "Tick time",
  series: ["mean", "p99"],
  floor: 1,
  show: showMs,
  values: tickTimes,
}, {
  title: "Traffic a second",
  series: ["out", "in"],
  floor: 10_000,
  show: showBytes,
  values: (
    { rate },
  ) => [rate((it) => it.traffic.bytesSent), rate((it) => it.traffic.bytesReceived)],
}, {
  title: "Trouble",
  series: ["refusals", "resyncs", "overruns"],
  floor: 5,
  show: showCount,
  values: ({ rise }) => [
    rise(({ refusals }) => sum(Object.values(refusals))),
    rise(ofGames((it) => it.resyncs)),
    rise(ofGames((it) => it.overruns)),
  ],
}, {
  title: "Rooms",
  series: ["open"],
  floor: 5,
  show: showCount,
  values: ({ now }) => [now.health.rooms],
}, {
  title: "CPU",
  series: ["of a core"],
  floor: 0.1,
  show: showShare,
  values: ({ rate }) => [rate((it) => it.process.cpuMs) / 1000],
}, {
  title: "Memory",
  series: ["resident", "heap"],
  floor: 1e8,
  show: showBytes,
  values: ({ now }) => [now.process.rssBytes, now.process.heapBytes],
}, {
  title: "Store",
  series: ["behind"],
  floor: 1000,
  show: showMs,
  values: ({ now }) => [now.health.store.lagMs],
}];

/** The server's figures over the time that the page has been open. */
export class Charts {
  readonly #charts = CHARTS.map((spec) => new Chart(spec));
  readonly element: HTMLElement = el(
    "div",
    { className: "charts" },
    ...this.#charts.map(({ element }) => element),
  );
  #last: Metrics | undefined;

  show(now: Metrics): void {
    const before = this.#last;
    this.#last = now;
    // A restarted server counts from zero again.
    if (before?.startedAtMs !== now.startedAtMs || now.uptimeMs <= before.uptimeMs) return;
    const rise: Interval["rise"] = (total) => total(now) - total(before);
    const rate: Interval["rate"] = (total) => 1000 * rise(total) / rise((it) => it.uptimeMs);
    const atMs = performance.now();
    CHARTS.forEach(({ series, values }, at) => {
      const named = values({ now, rise, rate }).map((value, line) => [series[line], value]);
      this.#charts[at].add(atMs, Object.fromEntries(named));
    });
  }
}

/** The mean, and the 99th percentile as Prometheus would estimate it from the buckets. */
function tickTimes({ now: { boundsMs }, rise }: Interval): number[] {
  const counts = [...boundsMs, Infinity].map((_, at) =>
    rise(ofGames((it) => it.tickTime.counts[at]))
  );
  const ticks = sum(counts);
  if (ticks === 0) return [0, 0];
  let [bucket, rank] = [0, 0.99 * ticks];
  while (rank > counts[bucket]) rank -= counts[bucket++];
  const lowMs = boundsMs[bucket - 1] ?? 0;
  const p99Ms = lowMs + ((boundsMs[bucket] ?? lowMs) - lowMs) * rank / counts[bucket];
  return [rise(ofGames((it) => it.tickTime.sumMs)) / ticks, p99Ms];
}

function ofGames(value: (game: GameMetrics) => number): (metrics: Metrics) => number {
  return ({ games }) => sum(games.map(value));
}

function sum(values: readonly number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
