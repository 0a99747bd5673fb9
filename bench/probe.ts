/**
 * The benchmark's eyes inside a server. Both games import it and call {@link ticked}.
 *
 * @module
 */
import process from "node:process";
import { getHeapStatistics } from "node:v8";
import type { Bodies, Truth } from "./agreement.ts";
import { handle } from "./control.ts";
import { quantile } from "./report/statistics.ts";

let ticks = 0;
let since = { ticks, cpu: process.cpuUsage(), atMs: 0 };
let weighing = false;
let durationsMs: number[] = [];
let allocations: number[] = [];
let recording: { rooms: number; truths: Truth[]; done(truths: Truth[]): void } | undefined;

/** Counts a tick. Says whether the benchmark wants the room's state, for {@link record}. */
export function ticked(room: number): boolean {
  ticks++;
  return recording !== undefined && !recording.truths.some((truth) => truth.room === room);
}

/** Hands over a room's state at the end of a tick. */
export function record(room: number, tick: number, bodies: Bodies): void {
  const { rooms, truths, done } = recording!;
  if (truths.push({ room, tick, bodies }) === rooms) done(truths);
}

// Neither server says when a tick's last message has been sent, but both tick from a timer.
for (const name of ["setTimeout", "setInterval"] as const) {
  const start = globalThis[name] as (...args: unknown[]) => unknown;
  const timed = (callback: (...args: unknown[]) => void, ...rest: unknown[]): unknown =>
    start((...args: unknown[]) => {
      const ticksBefore = ticks;
      const heapBefore = weighing ? getHeapStatistics().used_heap_size : 0;
      const startMs = performance.now();
      callback(...args);
      if (ticks === ticksBefore) return;
      durationsMs.push(performance.now() - startMs);
      if (weighing) allocations.push(getHeapStatistics().used_heap_size - heapBefore);
    }, ...rest);
  Object.assign(globalThis, { [name]: timed });
}

const commands = {
  start(options: { weighing: boolean }): void {
    weighing = options.weighing;
    durationsMs = [];
    allocations = [];
    since = { ticks, cpu: process.cpuUsage(), atMs: performance.now() };
  },

  /** What happened since `start`. CPU time is that of all the process's threads. */
  stop() {
    const { user, system } = process.cpuUsage(since.cpu);
    return {
      cpuUs: user + system,
      seconds: (performance.now() - since.atMs) / 1000,
      ticks: ticks - since.ticks,
      rssBytes: process.memoryUsage().rss,
      tickP99Ms: quantile(durationsMs, 0.99),
      allocatedBytes: quantile(allocations, 0.5),
    };
  },

  /** The state of each room after its next tick. */
  truths(rooms: number): Promise<Truth[]> {
    return new Promise<Truth[]>((done) => recording = { rooms, truths: [], done })
      .finally(() => recording = undefined);
  },

  /** Memory once garbage is gone. Needs `--expose-gc`. */
  memory(): { rssBytes: number; liveBytes: number } {
    (globalThis as unknown as { gc(): void }).gc();
    const { rss, heapUsed, external } = process.memoryUsage();
    return { rssBytes: rss, liveBytes: heapUsed + external };
  },
};

export type ProbeCommands = typeof commands;
handle(commands);
