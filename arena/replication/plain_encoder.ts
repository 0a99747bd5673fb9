import type { JsonObject } from "../../wire/json.ts";
import { sendEvent } from "../../wire/protocol/connection.ts";
import { PositionFrameWriter } from "../../wire/protocol/frames.ts";
import type { SimEvent, WireEntity } from "../../wire/protocol/sim_events.ts";
import type { Column } from "../../wire/schema/layout.ts";
import type { InterestGroup } from "./interest_group.ts";
import type { Replica } from "./entities/replicas.ts";
import type { Viewer, ViewerUpdate } from "./viewer.ts";
import { chunksToJson } from "../../wire/encoding/grid_chunks.ts";

/** Bounds are sent again when a side has moved by this share of the longest edge. */
const BOUNDS_SLACK = 0.05;
const frames = new PositionFrameWriter();
const boundsSent = new WeakMap<Viewer, number[]>();

function wireFields(
  { row }: Replica,
  columns: readonly Column[],
  into: Record<string, unknown>,
): void {
  for (const column of columns) into[column.name] = column.codec.round(row.read(column));
}

function wireEntity(replica: Replica, index: number, player: number | null): WireEntity {
  const { id, kind, row: { owner } } = replica;
  const entity = { id, kind: kind.name, owner, ...(kind.placed && { index }) };
  const own = player !== null && owner === player;
  wireFields(replica, own ? kind.ownerColumns : kind.sharedColumns, entity);
  return entity;
}

/** Every entity that an interest group knows, as `hello` lists them for one of its viewers. */
export function helloEntities(
  { lists, replicas }: InterestGroup,
  player: number | null,
): WireEntity[] {
  return lists.flatMap((list) =>
    list.map((it, index) => wireEntity(replicas.at(it), index, player))
  );
}

/** Sends one broadcast to the plain viewers of one group. What they share is encoded once. */
export class PlainEncoder {
  readonly #group: InterestGroup;
  #forSpectators: string[] | undefined;
  #frame: Uint8Array | undefined;
  #bounds: number[] = [];
  #chunks: string | undefined;

  constructor(group: InterestGroup) {
    this.#group = group;
  }

  send(viewer: Viewer, update: ViewerUpdate): void {
    const { worldState, holder, occupant, fresh, state, events, pending } = update;
    const { connection } = viewer, { tick } = worldState;
    const player = holder && holder.id;
    const group = this.#group;
    const tell = (event: SimEvent): void => sendEvent(connection, event);
    const frame = this.#frame ??= this.#encodeFrame(worldState.timeMs);

    if (!fresh) {
      const changes = player === null
        ? this.#forSpectators ??= this.#changes(null)
        : this.#changes(player);
      for (const message of changes) viewer.send(message, tick);
      if (group.grids.some(({ changes }) => changes.length > 0)) {
        viewer.send(
          this.#chunks ??= JSON.stringify({
            type: "chunks_changed",
            chunks: chunksToJson(group.grids.flatMap(({ changes }) => changes)),
          }),
          tick,
        );
      }
      // With no frame to end each broadcast, a client acts on an event or a result as it comes.
      const moved = (replicaIndex: number): boolean => group.replicas.hasUpdate(replicaIndex);
      if (worldState.layout.tickRate === 0 && group.lists[0].some(moved)) viewer.send(frame, tick);
    }
    if (group.lists[0].length > 0 && (fresh || this.#boundsMoved(boundsSent.get(viewer)))) {
      boundsSent.set(viewer, this.#bounds);
      tell({ type: "bbox_updated", min: this.#bounds.slice(0, 3), max: this.#bounds.slice(3) });
    }
    if (state) viewer.send(state.json, tick);
    for (const { frame: tick, actions } of pending.actions.range(0, Infinity)) {
      for (const replicated of actions) {
        if (!pending.inScope(occupant, group, replicated)) continue;
        const { action: { name }, data } = replicated;
        tell({ type: "action", name, data: data as JsonObject, player: replicated.player, tick });
      }
    }
    for (const { name, data, tick, mover } of events) {
      const rounded = worldState.layout.events.require(name).round(data) as JsonObject;
      tell({
        type: "game_event",
        name,
        data: rounded,
        tick,
        ...(mover !== undefined && mover === occupant && { predicted: true }),
      });
    }
    for (const reply of viewer.takeReplies()) tell(reply);
    if (worldState.layout.tickRate > 0) connection.send(frame);
    viewer.sentTick = tick;
  }

  #changes(player: number | null): string[] {
    const { replicas, lists, departed, stayed } = this.#group;
    const events: SimEvent[] = departed.flat().map(({ id, destroyed }) => (
      { type: "entity_removed", id, reason: destroyed ? "destroyed" : "hidden" }
    ));
    const changes: { id: number }[] = [];
    lists.forEach((list, which) =>
      list.forEach((replicaIndex, index) => {
        const replica = replicas.at(replicaIndex);
        const teleported = replicas.wasTeleported(replicaIndex);
        const changed = replicas.changed(replica);
        if (index >= stayed[which]) {
          events.push({ type: "entity_created", entity: wireEntity(replica, index, player) });
        } else if (changed.length > 0 || teleported) {
          const own = player !== null && replica.row.owner === player;
          const columns = changed.filter((column) => own || column.visibility === "public");
          const change = { id: replica.id, ...(teleported && { teleported: true }) };
          wireFields(replica, columns, change);
          if (columns.length > 0 || teleported) changes.push(change);
        }
      })
    );
    if (changes.length > 0) events.push({ type: "entities_changed", changes });
    return events.map((event) => JSON.stringify(event));
  }

  #encodeFrame(timeMs: number): Uint8Array {
    const { replicas, lists: [placed] } = this.#group;
    const { bytes, positions } = frames.begin(timeMs, placed.length);
    const bounds = this.#bounds = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
    for (let index = 0; index < placed.length; index++) {
      const { cells, base } = replicas.at(placed[index]).row;
      for (let axis = 0; axis < 3; axis++) {
        const value = positions[3 * index + axis] = cells[base + axis];
        if (value < bounds[axis]) bounds[axis] = value;
        if (value > bounds[3 + axis]) bounds[3 + axis] = value;
      }
    }
    return bytes;
  }

  #boundsMoved(sent: number[] | undefined): boolean {
    if (!sent) return true;
    const slack = BOUNDS_SLACK *
      Math.max(1, sent[3] - sent[0], sent[4] - sent[1], sent[5] - sent[2]);
    return this.#bounds.some((side, index) => Math.abs(side - sent[index]) > slack);
  }
}
