/** Runs a crowd against a real server process, and judges what the server is left with. */
import { fileURLToPath } from "node:url";
import { until } from "../support/needs.ts";
import { type Child, spawnServer } from "../support/server.ts";
import type { CrowdOptions } from "./crowd.ts";

export interface SoakOptions extends Omit<CrowdOptions, "url" | "vanishMs"> {
  durationMs: number;
  /** How many times memory is read while the crowd plays. */
  samples: number;
  /** The server's `--limit`. */
  limits?: string;
  /** In place of the default for a public server. */
  transport?: string;
  /** Makes the server keep something of every visitor. */
  leak?: boolean;
  progress?(sample: Sample): void;
}

/** The server at one moment, just after a full collection. */
export interface Sample {
  atS: number;
  heapMb: number;
  /** What the heap holds outside itself, such as the bytes that wait for stalled clients. */
  buffersMb: number;
  rssMb: number;
  connections: number;
  rooms: number;
}

export interface Report {
  /** Before anyone has come. */
  start: Sample;
  samples: Sample[];
  /** Once everyone has gone. */
  end: Sample;
  /** From `/metrics` at the end, each summed over its labels. */
  metrics: Record<string, number>;
  refusals: string[];
  visits: Record<string, number>;
  turnedAway: Record<string, number>;
  errors: string[];
  exitCode: number;
}

const GAUGES = ["connections", "rooms", "seats", "spectators", "store_lag_seconds"];
/** Longer than silence, grace and an empty room's wait, end to end. */
const DRAIN_MS = 100_000;
/** Compiled code and caches come to about half of this, however long the soak. */
const RETAINED_MAX_MB = 8;
/**
 * How much the last quarter's median may exceed the second's. The first is for warming up. Buffers
 * swing with who is stalled just then, so they are judged within resident memory, and at the end.
 */
const GROWTH_MAX_MB = { heapMb: 2, rssMb: 20 };

export async function soak(options: SoakOptions): Promise<Report> {
  const { durationMs, limits, leak, progress, transport } = options;
  // Loading `ws` reads the environment, which a test with no permissions must not.
  const { Crowd } = await import("./crowd.ts");
  const data = await Deno.makeTempDir({ prefix: "tickwire-soak-" });
  try {
    await using server = await spawnServer([
      ...transport ? ["--transport", transport] : [],
      ...["--trust-proxy", "127.0.0.1", "--data", data],
      ...limits ? ["--limit", limits] : [],
      fileURLToPath(new URL("served.ts", import.meta.url)),
    ], { env: { DENO_V8_FLAGS: "--expose-gc", ...leak && { SOAK_LEAK: "1" } } });
    using crowd = new Crowd({ ...options, url: server.url, vanishMs: DRAIN_MS });
    const start = await sample(server, performance.now());
    const startMs = performance.now();
    const playing = crowd.run(durationMs);
    const samples: Sample[] = [];
    while (samples.length < options.samples) {
      const dueMs = startMs + durationMs * (samples.length + 1) / options.samples;
      await new Promise((resolve) => setTimeout(resolve, dueMs - performance.now()));
      samples.push(await sample(server, startMs));
      progress?.(samples.at(-1)!);
    }
    await playing;

    let reading = await scrape(server);
    const endMs = performance.now() + DRAIN_MS;
    while (GAUGES.some((it) => reading.metrics[it] !== 0) && performance.now() < endMs) {
      await new Promise((resolve) => setTimeout(resolve, 250));
      reading = await scrape(server);
    }
    const end = await sample(server, startMs);
    server.kill("SIGTERM");
    await until(() => !server.running, "the server to stop");
    const exitCode = await server.exited;
    const errors = (server.stdout + server.stderr).split("\n").filter((it) =>
      /\berror\b/i.test(it)
    );
    const { done: visits, refused: turnedAway } = crowd;
    return { start, samples, end, ...reading, visits, turnedAway, errors, exitCode };
  } finally {
    await Deno.remove(data, { recursive: true });
  }
}

/** What the server failed to let go of, or got wrong. */
export function leftovers({ start, end, metrics, errors, exitCode }: Report): string[] {
  const retainedMb = end.heapMb + end.buffersMb - start.heapMb - start.buffersMb;
  return [
    ...retainedMb <= RETAINED_MAX_MB ? [] : [`${retainedMb.toFixed(1)} MB was never freed`],
    ...[...GAUGES, "rooms_failed_total", "store_failures_total"]
      .filter((name) => metrics[name] !== 0).map((name) => `${name} is ${metrics[name]}`),
    ...errors,
    ...exitCode === 0 ? [] : [`the server exited with ${exitCode}`],
  ];
}

/** The kinds of memory that were not flat. It means something only over minutes. */
export function growth(samples: readonly Sample[]): string[] {
  return Object.entries(GROWTH_MAX_MB).flatMap(([key, maxMb]) => {
    const [early, late] = [1, 3].map((quarter) => {
      const part = samples.slice(samples.length * quarter / 4, samples.length * (quarter + 1) / 4);
      return part.map((it) => it[key as keyof Sample]).sort((a, b) => a - b)[part.length >> 1];
    });
    return late - early <= maxMb ? [] : [`${key} grew from ${early} to ${late}`];
  });
}

async function sample(server: Child, startMs: number): Promise<Sample> {
  const from = server.stdout.length;
  server.kill("SIGUSR2");
  const [, json] = await until(() => server.stdout.slice(from).match(/Memory (.*)\n/), "memory");
  const { heapUsed, external, rss } = JSON.parse(json);
  const { connections, rooms } = (await scrape(server)).metrics;
  const megabytes = (bytes: number) => Math.round(bytes / 1e5) / 10;
  const memory = {
    heapMb: megabytes(heapUsed),
    buffersMb: megabytes(external),
    rssMb: megabytes(rss),
  };
  const atS = Math.round((performance.now() - startMs) / 1000);
  return { atS, ...memory, connections, rooms };
}

async function scrape({ url }: Child) {
  const text = await (await fetch(`${url}/metrics`)).text();
  const metrics: Record<string, number> = {};
  const refusals = [];
  for (const [, name, labels, value] of text.matchAll(/^tickwire_(\w+)(\{.*\})? (\S+)$/gm)) {
    if (!name.endsWith("_bucket")) metrics[name] = (metrics[name] ?? 0) + Number(value);
    if (name === "refusals_total") refusals.push(`${labels.split('"')[1]} ${value}`);
  }
  return { metrics, refusals };
}
