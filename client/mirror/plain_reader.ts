import { malformed } from "../../wire/bits.ts";
import { show } from "../../wire/errors.ts";
import { decodeHeader, decodePositionFrame, POSITION_TAG } from "../../wire/protocol/frames.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { F32_MAX } from "../../wire/schema/scalar.ts";
import type { HelloEvent, SimEvent, WireEntity } from "../../wire/protocol/sim_events.ts";
import { Batch, type BatchReader, isStateChange, unwrapTime } from "./broadcast.ts";
import { Known } from "./replicated_entity.ts";

/**
 * Reads JSON events and position frames. In a ticking room a frame ends each batch; a turn-based
 * room has no such mark, so there each message is a batch.
 */
export class PlainReader implements BatchReader {
  readonly #layout: Layout;
  readonly #byId = new Map<number, Known>();
  /** In `index` order. */
  readonly #placed: Known[] = [];
  #player: number | undefined;
  #batch = new Batch(true, 0, 0);

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  read(message: SimEvent | Uint8Array): Batch | undefined {
    if (message instanceof Uint8Array) {
      return decodeHeader(message).tag === POSITION_TAG ? this.#readFrame(message) : undefined;
    }
    const batch = this.#batch;
    switch (message.type) {
      case "hello":
        this.#hello(message);
        break;
      case "entity_created":
        this.#create(message.entity);
        break;
      case "entity_removed":
        batch.removed.push({ known: this.#remove(message.id), reason: message.reason });
        break;
      case "entities_changed":
        need(message.type, Array.isArray(message.changes) && message.changes.every(isRecord));
        for (const change of message.changes) {
          const known = this.#find(change.id);
          assign(known, change);
          if (change.teleported) known.noteTeleport();
          batch.touched.push(known);
        }
        break;
      case "state_changed":
        need(message.type, isStateChange(message));
        batch.states.push(message);
        break;
      case "game_event":
      case "action":
      case "action_result":
      case "error":
        batch.messages.push(message);
        break;
      default:
        return undefined;
    }
    return this.#layout.tickRate > 0 ? undefined : this.#finish();
  }

  #hello({ you, tick, timeMs, entities }: HelloEvent): void {
    this.#player = you?.player;
    this.#batch = new Batch(true, tick, timeMs);
    for (const entity of entities) this.#create(entity);
  }

  #readFrame(bytes: Uint8Array): Batch {
    const { timeMs, count, positions } = decodePositionFrame(bytes);
    const batch = this.#batch;
    if (count !== this.#placed.length) {
      throw malformed(`${count} positions for ${this.#placed.length} entities`);
    }
    this.#placed.forEach((known, index) => {
      for (let axis = 0; axis < 3; axis++) known.cells[axis] = finite(positions[3 * index + axis]);
      batch.touched.push(known);
    });
    batch.timeMs = unwrapTime(timeMs, batch.timeMs);
    if (this.#layout.tickRate > 0) batch.tick = Math.round(batch.timeMs / this.#layout.tickMs);
    return this.#finish();
  }

  #finish(): Batch {
    const batch = this.#batch;
    this.#batch = new Batch(false, batch.tick, batch.timeMs);
    return batch;
  }

  #create(entity: WireEntity): void {
    need(
      "entity",
      isRecord(entity) && Number.isSafeInteger(entity.id) && typeof entity.kind === "string",
    );
    need("owner", entity.owner === null || Number.isSafeInteger(entity.owner));
    const kind = this.#layout.kinds.get(entity.kind);
    if (!kind) throw malformed(`an entity of the unknown kind "${entity.kind}"`);
    const known = new Known(kind, entity.id, entity.owner, entity.owner === this.#player);
    assign(known, entity);
    this.#byId.set(known.id, known);
    if (kind.placed) this.#placed.push(known);
    this.#batch.created.push(known);
  }

  #remove(id: number): Known {
    const known = this.#find(id);
    this.#byId.delete(id);
    if (known.kind.placed) {
      this.#placed[this.#placed.indexOf(known)] = this.#placed.at(-1)!;
      this.#placed.pop();
    }
    return known;
  }

  #find(id: number): Known {
    const known = this.#byId.get(id);
    if (!known) throw malformed(`news of entity ${show(id)}, which was never created`);
    return known;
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

function assign(known: Known, fields: JsonObject): void {
  known.dirty = true;
  for (const { name, scalar, slot, codec, path } of known.columns) {
    if (fields[name] === undefined) continue;
    if (scalar) known.cells[slot] = scalar.toCell(fields[name], path);
    else known.boxes[slot] = codec.accept(fields[name], path);
  }
}
