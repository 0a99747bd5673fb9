/**
 * Writes compact snapshots. The layout is in wire/encoding/snapshot.ts.
 *
 * @module
 */
import { BitWriter } from "../../wire/bits.ts";
import { actionReplicator, type Replicated } from "../../wire/protocol/action_codecs.ts";
import { SHORT_SNAPSHOT_TAG, SNAPSHOT_TAG } from "../../wire/protocol/frames.ts";
import { OwnFieldsWriter } from "../../wire/encoding/own_fields.ts";
import type { Replicator } from "../../wire/protocol/replicator.ts";
import { SnapshotSection } from "../../wire/encoding/snapshot.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { InterestGroup } from "./interest_group.ts";
import type { Viewer, ViewerUpdate } from "./viewer.ts";
import { Row } from "../../wire/schema/row.ts";
import type { ActionResultEvent, SimEvent } from "../../wire/protocol/sim_events.ts";
import { isCount } from "../../wire/json.ts";
import { writeChunks } from "../../wire/encoding/grid_chunks.ts";

const message = new BitWriter();
const keyframe = new BitWriter();
const section = new BitWriter();
const utf8 = new TextEncoder();

/** Sends a room's broadcasts to its compact viewers. */
export class CompactEncoder {
  readonly #layout: Layout;
  readonly #eventNames: readonly string[];
  readonly #replicator: Replicator<Replicated>;
  #group!: InterestGroup;
  /** How much of `message` all of the group's viewers share; 0 until it is written. */
  #sharedBits = 0;
  #keyframeBits = 0;
  #eventful = false;
  /** The group's chunks section, by whether it is for a keyframe, once it is written. */
  readonly #chunks: (Uint8Array | undefined)[] = [undefined, undefined];

  constructor(layout: Layout, private readonly revision: number) {
    this.#layout = layout;
    this.#eventNames = [...layout.events.keys()];
    this.#replicator = actionReplicator(layout);
  }

  /** Turns to the next group. */
  begin(group: InterestGroup): void {
    this.#group = group;
    this.#sharedBits = this.#keyframeBits = 0;
    this.#chunks[0] = this.#chunks[1] = undefined;
  }

  send(viewer: Viewer, update: ViewerUpdate): void {
    const { fresh, worldState } = update;
    const out = fresh ? keyframe : message;
    // Each viewer's trailer is written over the last one's, so the shared bits are never copied.
    if (fresh) out.truncate(this.#keyframeBits ||= this.#writeKeyframe(out, worldState.timeMs));
    else out.truncate(this.#sharedBits ||= this.#writeChanges(out, worldState.timeMs));

    const ownChanged = this.#writeTrailer(out, viewer, update);
    out.align();
    const sectionsAt = out.length;
    this.#writeSections(out, viewer, update);
    // A turn-based room is silent to a viewer for whom nothing happened.
    if (
      this.#layout.tickRate > 0 || fresh || this.#eventful || ownChanged || out.length > sectionsAt
    ) {
      viewer.send(out.keptView(), worldState.tick);
      viewer.sentGap = worldState.tick - viewer.sentTick;
      viewer.sentTick = worldState.tick;
      viewer.sentTimeMs = Math.round(worldState.timeMs);
      if (fresh) viewer.exemptFromBacklog(out.length >>> 3);
    }
  }

  #writeHeader(out: BitWriter, timeMs: number): void {
    if (this.revision > 1) {
      return out.reset().bits(SHORT_SNAPSHOT_TAG | (this.#group.size & 255) << 8, 16);
    }
    out.reset().bits(SNAPSHOT_TAG, 32);
    out.bits(Math.round(timeMs) >>> 0, 32);
    out.bits(this.#group.size, 32);
  }

  #writeKeyframe(out: BitWriter, timeMs: number): number {
    this.#writeHeader(out, timeMs);
    out.flag(true);
    if (this.revision > 1) out.flag(false);
    // No departures from either list, and no updates to skip.
    for (let i = 0; i < 3; i++) out.gamma(0);
    this.#writeEntries(out, [0, 0]);
    return out.length;
  }

  #writeChanges(out: BitWriter, timeMs: number): number {
    const { replicas, lists, departed, stayed, membersChanged, tracks } = this.#group;
    this.#writeHeader(out, timeMs);
    if (out.flag(membersChanged)) {
      if (this.revision > 1) out.flag(this.#group.sorted);
      for (const departures of departed) {
        out.gamma(departures.length);
        for (const { index, destroyed } of departures) {
          out.gamma(index);
          out.flag(destroyed);
        }
      }
    }
    let skipped = tracks
      ? replicas.writeTrackedUpdates(out, lists[0], stayed[0], tracks)
      : replicas.writeUpdates(out, lists[0], stayed[0], 0);
    if (stayed[1] > 0) skipped = replicas.writeUpdates(out, lists[1], stayed[1], skipped);
    out.gamma(skipped);
    this.#eventful = membersChanged || skipped < stayed[0] + stayed[1];
    if (membersChanged) this.#writeEntries(out, stayed);
    return out.length;
  }

  #writeEntries(out: BitWriter, from: readonly number[]): void {
    const { replicas, lists, size, tracks } = this.#group;
    out.gamma(size - from[0] - from[1]);
    for (let list = 0; list < 2; list++) {
      for (let index = from[list]; index < lists[list].length; index++) {
        if (tracks && list === 0) replicas.writeTrackedEntry(out, lists[0][index], tracks, index);
        else replicas.writeEntry(out, lists[list][index]);
      }
    }
  }

  /** Says whether any of the viewer's own fields changed. */
  #writeTrailer(
    out: BitWriter,
    viewer: Viewer,
    { worldState, holder, fresh, nowMs }: ViewerUpdate,
  ): boolean {
    const { tick } = worldState;
    const gap = tick - viewer.sentTick;
    if (this.revision === 1) {
      if (out.flag(fresh || gap !== this.#layout.sendEvery)) out.unsigned(tick);
    } else {
      if (out.flag(gap !== viewer.sentGap)) out.signed(gap);
      if (this.#layout.tickRate === 0) {
        out.signed(Math.round(worldState.timeMs) - viewer.sentTimeMs);
      }
    }
    let changed = false;
    for (const row of viewer.player === null ? [] : worldState.entities.ownedBy(viewer.player)) {
      if (row.kind.exactColumns.length === 0) continue;
      const { replicas } = this.#group;
      const replica = replicas.at(replicas.indexOf(row.slot));
      if (!holder && !this.#group.shows(replica)) {
        replica.own = undefined;
        continue;
      }
      if (fresh || !replica.own) {
        replica.own = new OwnFieldsWriter(row.kind, this.#layout.tickRate > 0, this.revision);
      }
      changed = replica.own.write(out, holder ? row : publicPart(row)) || changed;
    }
    const timing = viewer.takeTiming(nowMs);
    out.flag(timing !== undefined);
    if (timing) {
      out.signed(timing.frame - tick);
      out.signed(Math.round(timing.leadMs));
      out.unsigned(Math.round(timing.holdMs));
    }
    return changed;
  }

  #writeSections(
    out: BitWriter,
    viewer: Viewer,
    update: ViewerUpdate,
  ): void {
    const { worldState, holder, occupant, state, events, pending, fresh, nowMs } = update;
    const feed = holder && this.#layout.shared && viewer.shared;
    if (events.length > 0) {
      section.reset().gamma(events.length);
      for (const { name, data, tick, mover, shared } of events) {
        section.gamma(this.#eventNames.indexOf(name));
        section.unsigned(worldState.tick - tick);
        section.flag(mover !== undefined && mover === occupant || !!(shared && feed));
        this.#layout.events.require(name).write(section, data);
      }
      writeSection(out, SnapshotSection.Events, section.view());
    }
    if (state && this.revision > 1) writeSection(out, SnapshotSection.StatePatch, state.patch);
    else if (state) writeSection(out, SnapshotSection.State, utf8.encode(state.json));
    if (this.#group.grids.length > 0) this.#writeChunks(out, fresh);
    if (pending.actions.oldest) {
      const inScope = (action: Replicated): boolean =>
        pending.inScope(occupant, this.#group, action);
      this.#replicator.pack(section.reset(), pending.actions, 0, worldState.tick, inScope);
      if (section.length > 0) writeSection(out, SnapshotSection.Actions, section.view());
    }
    if (feed) {
      feed.write(section.reset(), viewer.appliedAction, this.#group, update);
      writeSection(out, SnapshotSection.Shared, section.view());
    }
    if (viewer.hasReplies) this.#writeReplies(out, viewer.takeReplies());
    if (this.#group.streamed && viewer.stream) {
      section.reset().unsigned(viewer.stream.sent(out.length >>> 3, nowMs));
      section.unsigned(this.#group.missing);
      writeSection(out, SnapshotSection.Progress, section.view());
    }
  }

  #writeChunks(out: BitWriter, fresh: boolean): void {
    const { grids } = this.#group;
    if (!fresh && grids.every(({ changes }) => changes.length === 0)) return;
    if (!this.#chunks[Number(fresh)]) {
      writeChunks(
        section.reset(),
        this.#layout.sentGrids,
        grids.flatMap((it) => fresh ? it.keyframe : it.changes),
      );
      this.#chunks[Number(fresh)] = section.view().slice();
    }
    writeSection(out, SnapshotSection.Chunks, this.#chunks[Number(fresh)]!);
  }

  #writeReplies(out: BitWriter, replies: readonly SimEvent[]): void {
    const isShort = (reply: SimEvent): reply is ActionResultEvent =>
      reply.type === "action_result" && isCount(reply.id);
    if (this.revision === 1 || !replies.every(isShort)) {
      return writeSection(out, SnapshotSection.Messages, utf8.encode(JSON.stringify(replies)));
    }
    section.reset().gamma(replies.length);
    for (const { id, ok, code } of replies) {
      section.unsigned(id as number);
      if (!section.flag(ok)) section.text(code!);
    }
    writeSection(out, SnapshotSection.Results, section.view());
  }
}

/** A kicked player's client still expects its seat's own fields, which are now the next occupant's. */
function publicPart(row: Row): Row {
  const copy = new Row(row.kind, row.id, row.owner);
  for (const column of row.kind.sharedColumns) {
    copy.write(column, column.codec.round(row.read(column)));
  }
  copy.teleports = row.teleports;
  return copy;
}

function writeSection(out: BitWriter, id: SnapshotSection, bytes: Uint8Array): void {
  out.bits(id, 8);
  out.blob(bytes);
}
