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
import { SnapshotSection } from "../../wire/protocol/snapshot.ts";
import { Broadcast, type BroadcastReader, isStateChange, unwrapTime } from "./broadcast.ts";
import { ReplicatedEntity } from "./replicated_entity.ts";

const utf8 = new TextDecoder();

/** An entity with the baseline that the next snapshot is read against. */
class CompactEntity extends ReplicatedEntity {
  readonly motion: Motion = this.kind.placed ? createMotion() : [];
  readonly codes: number[] = [];
  exact: OwnFields | undefined = undefined;

  /** Takes its position from dead reckoning. */
  settle(): void {
    const scale = GRAINS / this.kind.precision;
    for (let axis = 0; axis < 3; axis++) this.cells[axis] = this.motion[axis] / scale;
  }
}

/** Reads the snapshots that follow one `hello`, the first of which brings every entity anew. */
export class CompactReader implements BroadcastReader {
  readonly #layout: Layout;
  readonly #eventNames: readonly string[];
  readonly #replicator: Replicator<Replicated>;
  /** The entities with a position, and those without, in the server's order. */
  readonly #lists: readonly [CompactEntity[], CompactEntity[]] = [[], []];
  /** Those with fields in the trailer, by id. */
  #owned: CompactEntity[] = [];
  #player: number | undefined;
  #last = { tick: 0, timeMs: 0 };
  #fresh = true;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#eventNames = [...layout.events.keys()];
    this.#replicator = actionReplicator(layout);
  }

  read(message: SimEvent | Uint8Array): Broadcast | undefined {
    if (!(message instanceof Uint8Array)) {
      if (message.type === "hello") [this.#player, this.#last] = [message.you?.player, message];
      return undefined;
    }
    const { tag, timeMs, count } = decodeHeader(message);
    if (tag !== SNAPSHOT_TAG) return undefined;
    const { tick, timeMs: lastMs } = this.#last;
    const broadcast = new Broadcast(
      this.#fresh,
      tick + this.#layout.sendEvery,
      unwrapTime(timeMs, lastMs),
    );
    const from = new BitReader(message.subarray(HEADER_BYTES));

    const membersChanged = from.flag();
    if (membersChanged) {
      for (const list of this.#lists) this.#readDepartures(from, list, broadcast);
    }
    this.#readUpdates(from, broadcast);
    if (membersChanged) {
      for (let left = from.gamma(); left > 0; left--) this.#readEntry(from, broadcast);
    }
    const known = this.#lists[0].length + this.#lists[1].length;
    if (known !== count) {
      throw malformed(`a count of ${count} where ${known} entities are known`);
    }
    this.#readTrailer(from, broadcast);
    for (from.align(); from.remaining > 0;) this.#readSection(from.bits(8), from.blob(), broadcast);

    this.#fresh = false;
    return this.#last = broadcast;
  }

  #readDepartures(from: BitReader, list: CompactEntity[], broadcast: Broadcast): void {
    for (let left = from.gamma(); left > 0; left--) {
      const index = from.gamma();
      const replica = list[index];
      if (!replica) throw malformed(`the removal of entity ${index} of ${list.length}`);
      list[index] = list[list.length - 1];
      list.pop();
      if (replica.exact) this.#owned = this.#owned.filter((other) => other !== replica);
      broadcast.removed.push({ replica, reason: from.flag() ? "destroyed" : "hidden" });
    }
  }

  #readUpdates(from: BitReader, broadcast: Broadcast): void {
    const [placed, others] = this.#lists;
    let next = from.gamma();
    for (let index = 0; index < placed.length; index++) {
      const replica = placed[index];
      if (!advanceMotion(replica.motion) && index !== next) continue;
      if (index === next) {
        if (readMove(from, replica.motion)) replica.noteTeleport();
        if (replica.kind.publicColumns.length > 0 && from.flag()) readChanges(from, replica);
        next += 1 + from.gamma();
      }
      replica.settle();
      broadcast.touched.push(replica);
    }
    for (next -= placed.length; next < others.length; next += 1 + from.gamma()) {
      readChanges(from, others[next]);
      broadcast.touched.push(others[next]);
    }
    if (next !== others.length) throw malformed("an update past the last entity");
  }

  #readEntry(from: BitReader, broadcast: Broadcast): void {
    const { kindList, tickRate } = this.#layout;
    const id = from.unsigned();
    const kind: KindLayout | undefined =
      kindList[from.bits(bitLength(Math.max(0, kindList.length - 1)))];
    if (!kind) throw malformed("an entity of an unknown kind");
    const owner = from.gamma() - 1;
    const replica = new CompactEntity(kind, id, owner < 0 ? null : owner, owner === this.#player);
    if (kind.placed) {
      readMotion(from, replica.motion);
      replica.settle();
    }
    for (const { scalar, offset, codec } of kind.publicColumns) {
      if (scalar) {
        replica.cells[offset] = scalar.fromCode(replica.codes[offset] = scalar.readCode(from));
      } else replica.boxes[offset] = codec.read(from);
    }
    if (replica.own && kind.exactColumns.length > 0) {
      replica.exact = new OwnFields(kind, tickRate > 0);
      this.#owned.splice(this.#owned.findLastIndex((other) => other.id < id) + 1, 0, replica);
    }
    this.#lists[kind.placed ? 0 : 1].push(replica);
    broadcast.created.push(replica);
  }

  #readTrailer(from: BitReader, broadcast: Broadcast): void {
    if (from.flag()) broadcast.tick = from.unsigned();
    if (broadcast.tick > FRAME_MAX) throw malformed(`the impossible tick ${broadcast.tick}`);
    for (const replica of this.#owned) {
      const exact = replica.exact!;
      exact.read(from);
      for (const { scalar, offset } of replica.kind.exactColumns) {
        if (scalar) replica.cells[offset] = exact.cells[offset];
        else replica.boxes[offset] = exact.boxes[offset];
      }
      replica.dirty = true;
      broadcast.touched.push(replica);
    }
    if (!from.flag()) return;
    broadcast.timing = {
      frame: broadcast.tick + from.signed(),
      leadMs: from.signed(),
      holdMs: from.unsigned(),
    };
  }

  #readSection(
    id: SnapshotSection,
    bytes: Uint8Array,
    { states, messages, tick }: Broadcast,
  ): void {
    if (id === SnapshotSection.State) {
      states.push(readJson(bytes, isStateChange));
    } else if (id === SnapshotSection.Messages) {
      messages.push(...readJson(bytes, (list: SimEvent[]) => list.every(isRecord)));
    } else if (id === SnapshotSection.Actions) {
      this.#replicator.execute(bytes, undefined, ({ action: { name }, data, player }, frame) => {
        messages.push({ type: "action", name, data: data as JsonObject, player, tick: frame });
      });
    } else if (id === SnapshotSection.Events) {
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

function readChanges(from: BitReader, replica: CompactEntity): void {
  replica.dirty = true;
  for (const { scalar, offset, codec } of replica.kind.publicColumns) {
    if (!from.flag()) continue;
    if (scalar) {
      replica.codes[offset] = scalar.readChange(from, replica.codes[offset]);
      replica.cells[offset] = scalar.fromCode(replica.codes[offset]);
    } else replica.boxes[offset] = codec.read(from);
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
