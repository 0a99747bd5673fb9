/**
 * What a viewer knows and what a world holds, as plain data whose paths read well in a failure.
 *
 * @module
 */
import type { BroadcastReader } from "../client/mirror/broadcast.ts";
import { CompactReader } from "../client/mirror/compact_reader.ts";
import type { Data } from "../wire/schema/codec.ts";
import { type Format, type HelloEvent, parseEvent } from "../wire/protocol/sim_events.ts";
import type { Layout } from "../wire/schema/layout.ts";
import { Mirror } from "../client/mirror/mirror.ts";
import { PlainReader } from "../client/mirror/plain_reader.ts";
import type { WorldState } from "../arena/sim/world_state.ts";
import { copyJson } from "../wire/json.ts";
import type { Chunks, GridLayout } from "../wire/schema/grid.ts";

/** One message from a server. */
export type Message = string | Uint8Array;

/** By path, such as `state.hands.1.0`: each value that differs, in the first tree and the second. */
export type Differences = Map<string, readonly [unknown, unknown]>;

export function differences(a: unknown, b: unknown): Differences {
  const found: Differences = new Map();
  const path: string[] = [];
  const walk = (a: unknown, b: unknown): void => {
    if (a === b) return;
    const [left, right] = [a, b].map((it) => typeof it === "object" ? it : null) as (Data | null)[];
    if (!left && a !== undefined || !right && b !== undefined) found.set(path.join("."), [a, b]);
    for (const key of new Set([...Object.keys(left ?? {}), ...Object.keys(right ?? {})])) {
      path.push(key);
      walk(left?.[key], right?.[key]);
      path.pop();
    }
  };
  walk(a, b);
  return found;
}

/** A copy of a world's state, players and entities. */
export function contentsOf({ state, players, entities, grids }: WorldState): Data {
  const contents: Record<string, unknown> = copyJson({ state, players }, "world");
  for (const { id, profileState } of players) {
    if (profileState) contents[`profile ${id}`] = profileState.save().data;
  }
  for (const { kind, rows } of entities.tables) {
    for (const row of rows) contents[`${kind.name} ${row.id}`] = row.copy(kind.columns);
  }
  for (const [name, grid] of grids) contents[`grid ${name}`] = cellsOf(grid.layout, grid.share());
  return contents;
}

/**
 * Reads a viewer's messages as its client would, up to the first broadcast that ends at index
 * `last` or later. Gives the state and entities that it then knows, and what it heard from `first` on.
 */
export function observe(
  layout: Layout,
  format: Format,
  messages: readonly Message[],
  first: number,
  last: number,
): Data {
  const seen: Record<string, unknown> = {};
  const mirror = new Mirror();
  let reader: BroadcastReader | undefined, hello: HelloEvent | undefined;
  for (const [index, raw] of messages.entries()) {
    const message = typeof raw === "string" ? parseEvent(raw)! : raw;
    if (!(message instanceof Uint8Array) && message.type === "hello") {
      hello = message;
      reader = format === "plain" ? new PlainReader(layout) : new CompactReader(layout);
    }
    const broadcast = reader?.read(message);
    if (!broadcast) continue;
    mirror.apply(broadcast, hello!.state, hello!.you?.player ?? null);
    for (const heard of index < first ? [] : broadcast.messages) {
      const name = "name" in heard
        ? `${heard.type.replace("game_", "")} ${heard.name}`
        : heard.type;
      let key = name;
      for (let count = 2; key in seen; count++) key = `${name} (${count})`;
      seen[key] = "data" in heard ? { "(sent)": true, ...heard.data } : heard;
    }
    if (index >= last) break;
  }
  seen.state = mirror.state;
  for (const grid of layout.sentGrids) {
    seen[`grid ${grid.name}`] = cellsOf(grid, mirror.grids.chunks.get(grid.name) ?? []);
  }
  for (const { kind, id, entity } of mirror.replicas) seen[`${kind.name} ${id}`] = { ...entity };
  return seen;
}

/** By their coordinates: the cells that are not at their default. */
function cellsOf(grid: GridLayout, chunks: Chunks): Data {
  const cells: Record<string, unknown> = {};
  chunks.forEach((chunk, index) => {
    for (let place = 0; chunk && chunk !== grid.blank && place < grid.chunkCells; place++) {
      const code = grid.code(chunk, place);
      if (code !== grid.code(grid.blank, 0)) {
        cells[Object.values(grid.cellOf(index, place)).slice(0, grid.axes).join(",")] = grid
          .valueOfCode(code);
      }
    }
  });
  return cells;
}
