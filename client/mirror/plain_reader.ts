import { malformed } from "../../wire/bits.ts";
import { show } from "../../wire/errors.ts";
import { decodeHeader, decodePositionFrame, POSITION_TAG } from "../../wire/protocol/frames.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { F32_MAX } from "../../wire/schema/scalar.ts";
import type {
  HelloEvent,
  SimEvent,
  WireChunk,
  WireEntity,
} from "../../wire/protocol/sim_events.ts";
import {
  Broadcast,
  type BroadcastReader,
  isStateChange,
  ReadChunks,
  unwrapTime,
} from "./broadcast.ts";
import type { SourceMeter } from "../measurement.ts";
import { ReplicatedEntity } from "./replicated_entity.ts";
import { chunksFromJson } from "../../wire/encoding/grid_chunks.ts";

/**
 * Reads JSON events and position frames. In a ticking room a frame ends each batch; a turn-based
 * room has no such mark, so there each message is a batch.
 */
export class PlainReader implements BroadcastReader {
  readonly #layout: Layout;
  readonly #byId = new Map<number, ReplicatedEntity>();
  /** In `index` order. */
  readonly #placed: ReplicatedEntity[] = [];
  #player: number | undefined;
  readonly #chunks = new ReadChunks();
  #broadcast = new Broadcast(true, 0, 0);

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  read(message: SimEvent | Uint8Array, meter?: SourceMeter): Broadcast | undefined {
    if (message instanceof Uint8Array) {
      if (decodeHeader(message).tag !== POSITION_TAG) return undefined;
      const finished = this.#readFrame(message);
      for (const { kind } of meter ? this.#placed : []) {
        meter!.attribute(`entities.${kind.name}.position`, 3 * Float32Array.BYTES_PER_ELEMENT);
      }
      return finished;
    }
    const broadcast = this.#broadcast;
    switch (message.type) {
      case "hello":
        this.#hello(message);
        break;
      case "entity_created":
        this.#create(message.entity);
        break;
      case "entity_removed":
        broadcast.removed.push({ replica: this.#remove(message.id), reason: message.reason });
        break;
      case "entities_changed":
        need(message.type, Array.isArray(message.changes) && message.changes.every(isRecord));
        for (const change of message.changes) {
          const replica = this.#find(change.id);
          assign(replica, change);
          if (change.teleported) replica.noteTeleport();
          broadcast.touched.push(replica);
        }
        break;
      case "chunks_changed":
        this.#readChunks(message.chunks);
        break;
      case "state_changed":
        need(message.type, isStateChange(message));
        broadcast.states.push(message);
        break;
      case "game_event":
      case "action":
      case "action_result":
      case "rate":
      case "error":
        broadcast.messages.push(message);
        break;
      default:
        return undefined;
    }
    meter?.attributeJson(message, (id) => this.#byId.get(id)?.kind.name);
    return this.#layout.tickRate > 0 ? undefined : this.#finish();
  }

  #hello({ you, tick, timeMs, entities, chunks = [] }: HelloEvent): void {
    this.#player = you?.player;
    this.#broadcast = new Broadcast(true, tick, timeMs);
    for (const entity of entities) this.#create(entity);
    this.#readChunks(chunks);
  }

  #readChunks(chunks: readonly WireChunk[]): void {
    this.#chunks.add(
      chunksFromJson(chunks, this.#layout.sentGrids, this.#chunks.of),
      this.#broadcast,
    );
  }

  #readFrame(bytes: Uint8Array): Broadcast {
    const { timeMs, count, positions } = decodePositionFrame(bytes);
    const broadcast = this.#broadcast;
    if (count !== this.#placed.length) {
      throw malformed(`${count} positions for ${this.#placed.length} entities`);
    }
    this.#placed.forEach((replica, index) => {
      for (let axis = 0; axis < 3; axis++) {
        replica.cells[axis] = finite(positions[3 * index + axis]);
      }
      broadcast.touched.push(replica);
    });
    broadcast.timeMs = unwrapTime(timeMs, broadcast.timeMs);
    if (this.#layout.tickRate > 0) {
      broadcast.tick = Math.round(broadcast.timeMs / this.#layout.tickMs);
    }
    return this.#finish();
  }

  #finish(): Broadcast {
    const broadcast = this.#broadcast;
    this.#broadcast = new Broadcast(false, broadcast.tick, broadcast.timeMs);
    return broadcast;
  }

  #create(entity: WireEntity): void {
    need(
      "entity",
      isRecord(entity) && Number.isSafeInteger(entity.id) && typeof entity.kind === "string",
    );
    need("owner", entity.owner === null || Number.isSafeInteger(entity.owner));
    const kind = this.#layout.kinds.get(entity.kind);
    if (!kind) throw malformed(`an entity of the unknown kind "${entity.kind}"`);
    const replica = new ReplicatedEntity(
      kind,
      entity.id,
      entity.owner,
      entity.owner === this.#player,
    );
    assign(replica, entity);
    this.#byId.set(replica.id, replica);
    if (kind.placed) this.#placed.push(replica);
    this.#broadcast.created.push(replica);
  }

  #remove(id: number): ReplicatedEntity {
    const replica = this.#find(id);
    this.#byId.delete(id);
    if (replica.kind.placed) {
      this.#placed[this.#placed.indexOf(replica)] = this.#placed.at(-1)!;
      this.#placed.pop();
    }
    return replica;
  }

  #find(id: number): ReplicatedEntity {
    const replica = this.#byId.get(id);
    if (!replica) throw malformed(`news of entity ${show(id)}, which was never created`);
    return replica;
  }
}

/** An honest server's coordinate becomes infinite if it is too large for a frame's 32 bits. */
function finite(coordinate: number): number {
  if (Number.isFinite(coordinate)) return coordinate;
  if (Number.isNaN(coordinate)) throw malformed("a position that is not a number");
  return Math.sign(coordinate) * F32_MAX;
}

function need(what: string, ok: boolean): void {
  if (!ok) throw malformed(`a bad "${what}"`);
}

function assign(replica: ReplicatedEntity, fields: JsonObject): void {
  replica.dirty = true;
  for (const { name, scalar, offset, codec, path } of replica.columns) {
    if (fields[name] === undefined) continue;
    if (scalar) replica.cells[offset] = scalar.toCell(fields[name], path);
    else replica.boxes[offset] = codec.accept(fields[name], path);
  }
}
