/**
 * Reads compact snapshots. The layout is in wire/encoding/snapshot.ts.
 *
 * @module
 */
import { actionReplicator, type Replicated } from "../../wire/protocol/action_codecs.ts";
import { bitLength, BitReader, malformed } from "../../wire/bits.ts";
import {
  decodeHeader,
  HEADER_BYTES,
  SHORT_SNAPSHOT_TAG,
  SNAPSHOT_TAG,
} from "../../wire/protocol/frames.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import type { KindLayout, Layout } from "../../wire/schema/layout.ts";
import { OwnFieldsReader } from "../../wire/encoding/own_fields.ts";
import { FRAME_MAX, type Replicator } from "../../wire/protocol/replicator.ts";
import { type HelloEvent, REVISION, type SimEvent } from "../../wire/protocol/sim_events.ts";
import { SnapshotSection } from "../../wire/encoding/snapshot.ts";
import {
  Broadcast,
  type BroadcastReader,
  isStateChange,
  ReadChunks,
  unwrapTime,
} from "./broadcast.ts";
import { ReplicatedEntity } from "./replicated_entity.ts";
import {
  advance,
  type Channel,
  createMotions,
  encodingOf,
  GRAINS,
  type KindEncoding,
  quatOf,
} from "../../wire/encoding/motion.ts";
import { readChunks } from "../../wire/encoding/grid_chunks.ts";
import { readMotion, readMove } from "../../wire/encoding/motion_records.ts";
import { readPatch } from "../../wire/encoding/json_patch.ts";

import type { SourceMeter } from "../measurement.ts";

const utf8 = new TextDecoder();

/** An entity with the baseline that the next snapshot is read against. */
class CompactEntity extends ReplicatedEntity {
  readonly motions: number[];
  readonly codes: number[] = [];
  /** As they were rounded, where `boxes` has an owner's exact values. */
  readonly sentBoxes: unknown[] = [];
  exact: OwnFieldsReader | undefined = undefined;

  constructor(
    kind: KindLayout,
    id: number,
    owner: number | null,
    own: boolean,
    readonly encoding: KindEncoding,
  ) {
    super(kind, id, owner, own);
    this.motions = createMotions(encoding.length);
  }

  /** Takes a value from dead reckoning. */
  settle({ type, scale, offset: at, column: { scalar, offset } }: Channel): void {
    const { motions, cells } = this;
    if (type === "position") {
      for (let axis = 0; axis < 3; axis++) cells[axis] = motions[at + axis] / scale;
      return;
    }
    if (type === "angle") cells[offset] = scalar!.fromCode(motions[at] / GRAINS);
    else this.boxes[offset] = quatOf(motions, at);
    this.dirty = true;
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
  #revision = 1;
  #encodings: readonly KindEncoding[] = [];
  #gap = 0;
  #state: JsonObject = {};
  readonly #chunks = new ReadChunks();
  #meter: SourceMeter | undefined;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#eventNames = [...layout.events.keys()];
    this.#replicator = actionReplicator(layout);
  }

  read(message: SimEvent | Uint8Array, meter?: SourceMeter): Broadcast | undefined {
    this.#meter = meter;
    if (!(message instanceof Uint8Array)) {
      if (message.type !== "hello") return undefined;
      this.#hello(message);
      meter?.attributeJson(message);
      return undefined;
    }
    const isShort = this.#revision > 1;
    const { tag, timeMs, count } = isShort && message[0] === SHORT_SNAPSHOT_TAG
      ? { tag: SHORT_SNAPSHOT_TAG, timeMs: 0, count: message[1] }
      : decodeHeader(message);
    if (tag !== (isShort ? SHORT_SNAPSHOT_TAG : SNAPSHOT_TAG)) return undefined;
    const { tick, timeMs: lastMs } = this.#last;
    const broadcast = new Broadcast(
      this.#fresh,
      tick + this.#gap,
      isShort ? Math.round(lastMs) : unwrapTime(timeMs, lastMs),
    );
    const from = new BitReader(message.subarray(isShort ? 2 : HEADER_BYTES));
    const membersChanged = from.flag();
    meter?.mark(from);
    if (membersChanged) {
      if (isShort && from.flag()) {
        for (const list of this.#lists) list.sort((a, b) => a.id - b.id);
      }
      for (const list of this.#lists) this.#readDepartures(from, list, broadcast);
    }
    this.#readUpdates(from, broadcast);
    if (membersChanged) {
      for (let left = from.gamma(); left > 0; left--) this.#readEntry(from, broadcast);
    }
    const known = this.#lists[0].length + this.#lists[1].length;
    if ((isShort ? known & 255 : known) !== count) {
      throw malformed(`a count of ${count} where ${known} entities are known`);
    }
    this.#readTrailer(from, broadcast);
    for (from.align(); from.remaining > 0;) this.#readSection(from.bits(8), from.blob(), broadcast);

    this.#fresh = false;
    return this.#last = broadcast;
  }

  #hello(hello: HelloEvent): void {
    const { kindList, tickRate, sendEvery } = this.#layout;
    this.#player = hello.you?.player;
    this.#last = hello;
    this.#gap = sendEvery;
    this.#revision = hello.revision === REVISION ? REVISION : 1;
    this.#encodings = kindList.map((kind) => encodingOf(kind, this.#revision, tickRate));

    this.#state = hello.state;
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
      this.#meter?.mark(from, `entities.${replica.kind.name}.removed`);
    }
  }

  #readUpdates(from: BitReader, broadcast: Broadcast): void {
    const [placed, others] = this.#lists;
    const meter = this.#meter;
    let next = from.gamma();
    meter?.mark(from);
    for (let index = 0; index < placed.length; index++) {
      const replica = placed[index], { motions, encoding: { channels, columns, sparse } } = replica;
      const hasRecord = index === next;
      let touched = hasRecord;
      for (const channel of channels) {
        const moved = advance(motions, channel.offset, channel);
        const corrected = hasRecord && (this.#revision === 1 || !sparse || from.flag());
        if (corrected && readMove(from, motions, channel.offset, channel)) replica.noteTeleport();
        if (moved || corrected) replica.settle(channel);
        if (corrected) meter?.mark(from, sourceOf(replica.kind, channel));
        touched ||= moved;
      }
      if (hasRecord) {
        if (columns.length > 0 && from.flag()) this.#readChanges(from, replica);
        next += 1 + from.gamma();
      }
      if (touched) broadcast.touched.push(replica);
    }
    for (next -= placed.length; next < others.length; next += 1 + from.gamma()) {
      this.#readChanges(from, others[next]);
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
    const replica = new CompactEntity(
      kind,
      id,
      owner < 0 ? null : owner,
      owner === this.#player,
      this.#encodings[kind.index],
    );
    const meter = this.#meter;
    meter?.mark(from, `entities.${kind.name}.created`);
    for (const channel of replica.encoding.channels) {
      readMotion(from, replica.motions, channel.offset, channel);
      replica.settle(channel);
      meter?.mark(from, sourceOf(kind, channel));
    }
    for (const { scalar, offset, codec, path } of replica.encoding.columns) {
      if (scalar) {
        replica.cells[offset] = scalar.fromCode(replica.codes[offset] = scalar.readCode(from));
      } else replica.boxes[offset] = replica.sentBoxes[offset] = codec.read(from);
      meter?.mark(from, `entities.${path}`);
    }
    if (replica.own && kind.exactColumns.length > 0) {
      replica.exact = new OwnFieldsReader(kind, tickRate > 0, this.#revision);
      this.#owned.splice(this.#owned.findLastIndex((other) => other.id < id) + 1, 0, replica);
    }
    this.#lists[kind.placed ? 0 : 1].push(replica);
    broadcast.created.push(replica);
  }

  #readTrailer(from: BitReader, broadcast: Broadcast): void {
    const layout = this.#layout;
    if (this.#revision === 1) {
      if (from.flag()) broadcast.tick = from.unsigned();
    } else {
      if (from.flag()) broadcast.tick = this.#last.tick + (this.#gap = from.signed());
      broadcast.timeMs = layout.tickRate > 0
        ? Math.round(layout.timeOf(broadcast.tick))
        : broadcast.timeMs + from.signed();
    }
    if (broadcast.tick < 0 || broadcast.tick > FRAME_MAX) {
      throw malformed(`the impossible tick ${broadcast.tick}`);
    }
    const meter = this.#meter;
    meter?.mark(from);
    for (const replica of this.#owned) {
      const exact = replica.exact!, { kind } = replica;
      exact.read(
        from,
        meter && ((column) => {
          const isAxis = kind.columns.indexOf(column) < kind.axes;
          meter.mark(from, `entities.${isAxis ? `${kind.name}.position` : column.path}`);
        }),
      );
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
    broadcast: Broadcast,
  ): void {
    const { states, messages, tick } = broadcast, from = new BitReader(bytes), meter = this.#meter;
    meter?.mark(from);
    if (id === SnapshotSection.StatePatch) {
      const state = readPatch(
        from,
        this.#state,
        meter && ((key) => meter.mark(from, `state.${key}`)),
      );
      if (!isRecord(state)) throw malformed("a state that is not an object");
      broadcast.state = this.#state = state as JsonObject;
    } else if (id === SnapshotSection.Results) {
      for (let left = from.gamma(); left > 0; left--) {
        const id = from.unsigned(), ok = from.flag();
        messages.push({ type: "action_result", id, ok, ...!ok && { code: from.text() } });
      }
    } else if (id === SnapshotSection.Chunks) {
      const onGrid = meter && ((name: string): void => meter.mark(from, `grids.${name}`));
      this.#chunks.add(
        readChunks(from, this.#layout.sentGrids, this.#chunks.of, onGrid),
        broadcast,
      );
    } else if (id === SnapshotSection.Progress) {
      broadcast.progress = { part: from.unsigned(), missing: from.unsigned() };
    } else if (id === SnapshotSection.Shared) {
      broadcast.shared = bytes;
      meter?.attribute("shared", bytes.length);
    } else if (id === SnapshotSection.State) {
      const change = readJson(bytes, isStateChange);
      states.push(change);
      meter?.attributeJson({ ...change, type: "state_changed" });
    } else if (id === SnapshotSection.Messages) {
      messages.push(...readJson(bytes, (list: SimEvent[]) => list.every(isRecord)));
    } else if (id === SnapshotSection.Actions) {
      this.#replicator.execute(bytes, undefined, ({ action: { name }, data, player }, frame) => {
        messages.push({ type: "action", name, data: data as JsonObject, player, tick: frame });
      });
      meter?.attribute("actions", bytes.length);
    } else if (id === SnapshotSection.Events) {
      for (let left = from.gamma(); left > 0; left--) {
        const name = this.#eventNames[from.gamma()];
        if (name === undefined) throw malformed("an unknown event");
        const event = { type: "game_event", name, tick: tick - from.unsigned() } as const;
        const predicted = from.flag() ? { predicted: true } as const : {};
        const data = this.#layout.events.require(name).read(from) as JsonObject;
        messages.push({ ...event, ...predicted, data });
        meter?.mark(from, `events.${name}`);
      }
    }
  }

  #readChanges(from: BitReader, replica: CompactEntity): void {
    replica.dirty = true;
    for (const { scalar, offset, codec, path } of replica.encoding.columns) {
      if (!from.flag()) continue;
      if (scalar) {
        replica.codes[offset] = scalar.readChange(from, replica.codes[offset]);
        replica.cells[offset] = scalar.fromCode(replica.codes[offset]);
      } else {
        replica.boxes[offset] = replica.sentBoxes[offset] = this.#revision === 1
          ? codec.read(from)
          : codec.readEdit(from, replica.sentBoxes[offset]);
      }
      this.#meter?.mark(from, `entities.${path}`);
    }
  }
}

function sourceOf(kind: KindLayout, { type, column }: Channel): string {
  return `entities.${kind.name}.${type === "position" ? type : column.name}`;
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
