/**
 * A grid's chunks on the wire. Each is sent as the runs in which it differs from the reader's, or from a
 * blank one if the reader has none.
 *
 * ```text
 * while a flag is set: gamma grid, gamma count, then each chunk, by rising index:
 *   gamma (chunks skipped), then a flag: if set, every cell's code
 *   otherwise gamma count, and each run: gamma (cells skipped), gamma (length - 1), its code
 * ```
 *
 * @module
 */
import { type BitReader, type BitWriter, malformed } from "../bits.ts";
import type { GridLayout } from "../schema/grid.ts";
import { isCount, type Json } from "../json.ts";
import type { WireChunk } from "../protocol/sim_events.ts";

/** One chunk, as a viewer had it and as it is to have it. */
export interface ChunkChange {
  readonly grid: GridLayout;
  readonly index: number;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array;
}

/** Gives a reader's present chunk. */
export type ChunkSource = (grid: GridLayout, index: number) => Uint8Array | undefined;

/** For each run: the cells skipped, its length and its code. */
export function runsOf({ grid, before = grid.blank, after }: ChunkChange): number[] {
  const runs: number[] = [];
  for (let place = 0, end = 0; before !== after && place < grid.chunkCells; place++) {
    const code = grid.code(after, place);
    if (code === grid.code(before, place)) continue;
    if (place === end && runs.at(-1) === code) runs[runs.length - 2]++;
    else runs.push(place - end, 1, code);
    end = place + 1;
  }
  return runs;
}

/** About how many bits runs take, or all of the chunk's cells if that is fewer. */
export function chunkBits({ cell, chunkCells }: GridLayout, runs: readonly number[]): number {
  return Math.min(chunkCells * cell.width, runs.length / 3 * (cell.width + 4));
}

/** `changes` are in the order of `grids`, and then of index. */
export function writeChunks(
  out: BitWriter,
  grids: readonly GridLayout[],
  changes: readonly ChunkChange[],
): void {
  for (const grid of grids) {
    const chunks = changes.filter((it) => it.grid === grid), { width } = grid.cell;
    if (chunks.length === 0) continue;
    out.flag(true);
    out.gamma(grids.indexOf(grid));
    out.gamma(chunks.length);
    let next = 0;
    for (const change of chunks) {
      const runs = runsOf(change);
      out.gamma(change.index - next);
      next = change.index + 1;
      if (out.flag(chunkBits(grid, runs) === grid.chunkCells * width)) {
        for (let place = 0; place < grid.chunkCells; place++) {
          out.bits(grid.code(change.after, place), width);
        }
        continue;
      }
      out.gamma(runs.length / 3);
      for (let at = 0; at < runs.length; at += 3) {
        out.gamma(runs[at]);
        out.gamma(runs[at + 1] - 1);
        out.bits(runs[at + 2], width);
      }
    }
  }
  out.flag(false);
}

export function readChunks(
  from: BitReader,
  grids: readonly GridLayout[],
  chunkOf: ChunkSource,
  onGrid?: (name: string) => void,
): ChunkChange[] {
  const changes: ChunkChange[] = [];
  for (let last = -1; from.flag();) {
    const number = from.gamma(), grid = grids[number];
    if (!grid || number <= last) throw malformed("an unknown or repeated grid");
    last = number;
    for (let left = from.gamma(), index = -1; left > 0; left--) {
      index += 1 + from.gamma();
      const runs: number[] = [], whole = from.flag();
      for (let count = whole ? grid.chunkCells : from.gamma(); count > 0; count--) {
        runs.push(
          whole ? 0 : from.gamma(),
          whole ? 1 : from.gamma() + 1,
          from.bits(grid.cell.width),
        );
      }
      changes.push(applyRuns(grid, index, chunkOf(grid, index), runs));
    }
    onGrid?.(grid.name);
  }
  return changes;
}

/** Leaves `before` as it is. Throws a `WireError` for runs that do not fit. */
export function applyRuns(
  grid: GridLayout,
  index: number,
  before: Uint8Array | undefined,
  runs: readonly number[],
): ChunkChange {
  if (!(index >= 0 && index < grid.chunkCount)) throw malformed("a chunk outside its grid");
  const after = runs.length === 0 ? before ?? grid.blank : (before ?? grid.blank).slice();
  for (let at = 0, place = 0; at < runs.length; at += 3) {
    const end = isCount(runs[at]) && isCount(runs[at + 1])
      ? (place += runs[at]) + runs[at + 1]
      : Infinity;
    if (end > grid.chunkCells) {
      throw malformed("a run outside its chunk");
    }
    for (; place < end; place++) grid.setCode(after, place, runs[at + 2]);
  }
  return { grid, index, before, after };
}

/** The same for the plain format, with values in place of codes. */
export function chunksToJson(changes: readonly ChunkChange[]): WireChunk[] {
  return changes.map((change) => {
    const { grid, index } = change;
    return {
      grid: grid.name,
      ...grid.cellOf(index, 0),
      runs: runsOf(change).map((it, at) => at % 3 === 2 ? grid.valueOfCode(it) as Json : it),
    };
  });
}

/** Throws a `WireError` or a `ValueError`. */
export function chunksFromJson(
  chunks: readonly WireChunk[],
  grids: readonly GridLayout[],
  chunkOf: ChunkSource,
): ChunkChange[] {
  if (!Array.isArray(chunks)) throw malformed("chunks that are not a list");
  return chunks.map((chunk) => {
    const grid = grids.find(({ name }) => name === chunk?.grid);
    if (!grid || !Array.isArray(chunk.runs)) {
      throw malformed("a chunk of an unknown grid, or with no runs");
    }
    const { x, y, z } = chunk, index = [x, y, z].every(isCount) ? grid.chunkAt(x, y, z) : -1;
    return applyRuns(
      grid,
      index,
      chunkOf(grid, index),
      chunk.runs.map((it: Json, at: number) => at % 3 === 2 ? grid.codeOf(it) : it as number),
    );
  });
}
