import type { JsonObject } from "../../wire/json.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { Broadcast } from "./broadcast.ts";
import { EntitySet } from "./entity_set.ts";
import type { ReplicatedEntity } from "./replicated_entity.ts";
import type { Bounds, Update } from "../session_types.ts";
import { MirroredGrids } from "./mirrored_grids.ts";
import { MirroredState } from "./mirrored_state.ts";

/** The server's newest state of all that this viewer may see. */
export class Mirror {
  readonly set = new EntitySet();
  readonly replicas = new Set<ReplicatedEntity>();
  /** The viewer's own entities, by id. */
  own: readonly ReplicatedEntity[] = [];
  readonly grids = new MirroredGrids();
  readonly #state = new MirroredState();
  tick = 0;
  timeMs = 0;
  #bounds: Bounds | undefined;

  get state(): JsonObject {
    return this.#state.value;
  }

  /** Adopts a batch. `state` is that of the `hello` that a full one follows. */
  apply(broadcast: Broadcast, state: JsonObject, player: number | null): Update<Schema> {
    const { full, tick } = broadcast;
    // A kind that this page has never heard of would only trip up its code.
    if (broadcast.created.some(isForeign)) {
      broadcast.created = broadcast.created.filter((it) => !isForeign(it));
    }
    if (broadcast.removed.some(({ replica }) => isForeign(replica))) {
      broadcast.removed = broadcast.removed.filter(({ replica }) => !isForeign(replica));
    }
    const { created, removed } = broadcast;
    const changedKeys = new Set(full ? Object.keys({ ...this.state, ...state }) : []);
    if (full) {
      this.set.clear();
      this.replicas.clear();
      this.set.player = player;
      this.own = [];
      this.#state.replace(state);
      this.grids.chunks.clear();
    }
    this.#bounds = undefined;
    this.tick = tick;
    this.timeMs = broadcast.timeMs;
    for (const { replica } of removed) {
      this.replicas.delete(replica);
      this.set.delete(replica.entity);
    }
    for (const replica of created) {
      replica.publish();
      this.replicas.add(replica);
      this.set.add(replica.entity);
    }
    if (created.some(isOwn) || removed.some(({ replica }) => replica.own)) {
      this.own = [...this.own, ...created.filter(isOwn)].filter((it) => this.replicas.has(it))
        .sort((a, b) => a.id - b.id);
    }
    for (const replica of broadcast.touched) replica.publish();
    for (const change of broadcast.states) {
      for (const key of this.#state.change(change)) changedKeys.add(key);
    }
    if (broadcast.state) {
      for (const key of this.#state.replace(broadcast.state)) changedKeys.add(key);
    }
    return {
      type: "update",
      full,
      tick,
      state: this.state,
      changedKeys: [...changedKeys],
      created: created.map((replica) => replica.entity),
      removed: removed.map(({ replica, reason }) => ({ entity: replica.entity, reason })),
      grids: this.grids.apply(broadcast.chunks),
    };
  }

  /** All of it, as a full update. */
  snapshot(): Update<Schema> {
    const { tick, state } = this;
    const created = [...this.set.entities.values()];
    return {
      type: "update",
      full: true,
      tick,
      state,
      changedKeys: Object.keys(state),
      created,
      removed: [],
      grids: this.grids.snapshot(),
    };
  }

  /** The box around the entities that have a position, if any do. */
  bounds(): Bounds | undefined {
    return this.#bounds ??= this.#measure();
  }

  #measure(): Bounds | undefined {
    const min = [Infinity, Infinity, Infinity];
    const max = [-Infinity, -Infinity, -Infinity];
    // The cells may hold part of a snapshot that was then refused; the entity never does.
    for (const { kind, entity } of this.replicas) {
      for (let axis = 0; kind.placed && axis < 3; axis++) {
        const position = entity["xyz"[axis]] as number | undefined ?? 0;
        min[axis] = Math.min(min[axis], position);
        max[axis] = Math.max(max[axis], position);
      }
    }
    if (min[0] > max[0]) return undefined;
    return { min: { x: min[0], y: min[1], z: min[2] }, max: { x: max[0], y: max[1], z: max[2] } };
  }
}

function isOwn({ own }: ReplicatedEntity): boolean {
  return own;
}

function isForeign({ kind }: ReplicatedEntity): boolean {
  return kind.foreign;
}
