/**
 * Reads compact snapshots. The layout is in wire/protocol/snapshot.ts.
 *
 * @module
 */
import { actionReplicator, type Replicated } from "../../wire/protocol/action_codecs.ts";
import { bitLength, BitReader, malformed } from "../../wire/bits.ts";
import { decodeHeader, HEADER_BYTES, SNAPSHOT_TAG } from "../../wire/protocol/frames.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import type { KindLayout, Layout } from "../../wire/schema/layout.ts";
import {
  advanceMotion,
  createMotion,
  GRAINS,
  type Motion,
  readMotion,
  readMove,
} from "../../wire/protocol/motion.ts";
import { OwnFields } from "../../wire/protocol/own_fields.ts";
import { FRAME_MAX, type Replicator } from "../../wire/protocol/replicator.ts";
import type { SimEvent } from "../../wire/protocol/sim_events.ts";
import { Section } from "../../wire/protocol/snapshot.ts";
import { Batch, type BatchReader, isStateChange, unwrapTime } from "./broadcast.ts";
import { Known } from "./replicated_entity.ts";

const utf8 = new TextDecoder();

/** An entity with the baseline that the next snapshot is read against. */
class Followed extends Known {
  readonly motion: Motion = this.kind.placed ? createMotion() : [];
  readonly codes: number[] = [];
  exact: OwnFields | undefined = undefined;

  /** Takes its position from its reckoning. */
  settle(): void {
    const scale = GRAINS / this.kind.precision;
    for (let axis = 0; axis < 3; axis++) this.cells[axis] = this.motion[axis] / scale;
  }
}

/** Reads the snapshots that follow one `hello`, the first of which brings every entity anew. */
export class CompactReader implements BatchReader {
  readonly #layout: Layout;
  readonly #eventNames: readonly string[];
  readonly #replicator: Replicator<Replicated>;
  /** The entities with a position, and those without, in the server's order. */
  readonly #lists: readonly [Followed[], Followed[]] = [[], []];
  /** Those with fields in the trailer, by id. */
  #owned: Followed[] = [];
  #player: number | undefined;
  #last = { tick: 0, timeMs: 0 };
  #fresh = true;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#eventNames = [...layout.events.keys()];
    this.#replicator = actionReplicator(layout);
  }

  read(message: SimEvent | Uint8Array): Batch | undefined {
    if (!(message instanceof Uint8Array)) {
      if (message.type === "hello") [this.#player, this.#last] = [message.you?.player, message];
      return undefined;
    }
    const { tag, timeMs, count } = decodeHeader(message);
    if (tag !== SNAPSHOT_TAG) return undefined;
    const { tick, timeMs: lastMs } = this.#last;
    const batch = new Batch(this.#fresh, tick + this.#layout.sendEvery, unwrapTime(timeMs, lastMs));
    const from = new BitReader(message.subarray(HEADER_BYTES));

    const membersChanged = from.flag();
    if (membersChanged) {
      for (const list of this.#lists) this.#readDepartures(from, list, batch);
    }
    this.#readUpdates(from, batch);
    if (membersChanged) {
      for (let left = from.gamma(); left > 0; left--) this.#readEntry(from, batch);
    }
    const known = this.#lists[0].length + this.#lists[1].length;
    if (known !== count) throw malformed(`a count of ${count} where ${known} entities are known`);
    this.#readTrailer(from, batch);
    for (from.align(); from.remaining > 0;) this.#readSection(from.bits(8), from.blob(), batch);

    this.#fresh = false;
    return this.#last = batch;
  }

  #readDepartures(from: BitReader, list: Followed[], batch: Batch): void {
    for (let left = from.gamma(); left > 0; left--) {
      const index = from.gamma();
      const known = list[index];
      if (!known) throw malformed(`the removal of entity ${index} of ${list.length}`);
      list[index] = list[list.length - 1];
      list.pop();
      if (known.exact) this.#owned = this.#owned.filter((other) => other !== known);
      batch.removed.push({ known, reason: from.flag() ? "destroyed" : "hidden" });
    }
  }

  #readUpdates(from: BitReader, batch: Batch): void {
    const [placed, others] = this.#lists;
    let next = from.gamma();
    for (let index = 0; index < placed.length; index++) {
      const known = placed[index];
      if (!advanceMotion(known.motion) && index !== next) continue;
      if (index === next) {
        if (readMove(from, known.motion)) known.noteTeleport();
        if (known.kind.publicColumns.length > 0 && from.flag()) readChanges(from, known);
        next += 1 + from.gamma();
      }
      known.settle();
      batch.touched.push(known);
    }
    for (next -= placed.length; next < others.length; next += 1 + from.gamma()) {
      readChanges(from, others[next]);
      batch.touched.push(others[next]);
    }
    if (next !== others.length) throw malformed("an update past the last entity");
  }

  #readEntry(from: BitReader, batch: Batch): void {
    const { kindList, tickRate } = this.#layout;
    const id = from.unsigned();
    const kind: KindLayout | undefined =
      kindList[from.bits(bitLength(Math.max(0, kindList.length - 1)))];
    if (!kind) throw malformed("an entity of an unknown kind");
    const owner = from.gamma() - 1;
    const known = new Followed(kind, id, owner < 0 ? null : owner, owner === this.#player);
    if (kind.placed) {
      readMotion(from, known.motion);
      known.settle();
    }
    for (const { scalar, slot, codec } of kind.publicColumns) {
      if (scalar) known.cells[slot] = scalar.fromCode(known.codes[slot] = scalar.readCode(from));
      else known.boxes[slot] = codec.read(from);
    }
    if (known.own && kind.exactColumns.length > 0) {
      known.exact = new OwnFields(kind, tickRate > 0);
      this.#owned.splice(this.#owned.findLastIndex((other) => other.id < id) + 1, 0, known);
    }
    this.#lists[kind.placed ? 0 : 1].push(known);
    batch.created.push(known);
  }

  #readTrailer(from: BitReader, batch: Batch): void {
    if (from.flag()) batch.tick = from.unsigned();
    if (batch.tick > FRAME_MAX) throw malformed(`the impossible tick ${batch.tick}`);
    for (const known of this.#owned) {
      const exact = known.exact!;
      exact.read(from);
      for (const { scalar, slot } of known.kind.exactColumns) {
        if (scalar) known.cells[slot] = exact.cells[slot];
        else known.boxes[slot] = exact.boxes[slot];
      }
      known.dirty = true;
      batch.touched.push(known);
    }
    if (!from.flag()) return;
    batch.timing = {
      frame: batch.tick + from.signed(),
      leadMs: from.signed(),
      holdMs: from.unsigned(),
    };
  }

  #readSection(id: Section, bytes: Uint8Array, { states, messages, tick }: Batch): void {
    if (id === Section.State) {
      states.push(readJson(bytes, isStateChange));
    } else if (id === Section.Messages) {
      messages.push(...readJson(bytes, (list: SimEvent[]) => list.every(isRecord)));
    } else if (id === Section.Actions) {
      this.#replicator.execute(bytes, undefined, ({ action: { name }, data, player }, frame) => {
        messages.push({ type: "action", name, data: data as JsonObject, player, tick: frame });
      });
    } else if (id === Section.Events) {
      const from = new BitReader(bytes);
      for (let left = from.gamma(); left > 0; left--) {
        const name = this.#eventNames[from.gamma()];
        if (name === undefined) throw malformed("an unknown event");
        const event = { type: "game_event", name, tick: tick - from.unsigned() } as const;
        const predicted = from.flag() ? { predicted: true } as const : {};
        const data = this.#layout.events.require(name).read(from) as JsonObject;
        messages.push({ ...event, ...predicted, data });
      }
    }
  }
}

function readChanges(from: BitReader, known: Followed): void {
  known.dirty = true;
  for (const { scalar, slot, codec } of known.kind.publicColumns) {
    if (!from.flag()) continue;
    if (scalar) {
      known.codes[slot] = scalar.readChange(from, known.codes[slot]);
      known.cells[slot] = scalar.fromCode(known.codes[slot]);
    } else known.boxes[slot] = codec.read(from);
  }
}

function readJson<T>(bytes: Uint8Array, ok: (value: T) => boolean): T {
  try {
    const value = JSON.parse(utf8.decode(bytes));
    if (ok(value)) return value;
  } catch {
    // Refused below, as is JSON of the wrong shape.
  }
  throw malformed("a section that is not the JSON it should be");
}
