import { bitLength, BitWriter } from "../../../wire/bits.ts";
import type { OwnFieldsWriter } from "../../../wire/encoding/own_fields.ts";
import type { Column, KindLayout } from "../../../wire/schema/layout.ts";
import type { Row } from "../../../wire/schema/row.ts";
import type { Table } from "../../sim/entities/table.ts";
import type { WorldState } from "../../sim/world_state.ts";
import { SentFields } from "./sent_fields.ts";
import { SHARED, type ViewerTracks } from "./viewer_tracks.ts";
import { encodingOf, type KindEncoding } from "../../../wire/encoding/motion.ts";
import { Move, writeMotion } from "../../../wire/encoding/motion_records.ts";
import {
  areSameTracks,
  followPosition,
  startTrack,
  trackField,
  TrackPool,
  trackPosition,
  writeMove,
} from "./tracks.ts";

/**
 * Every entity's bits for the broadcast being made, which viewers' messages are spliced from. A
 * broadcast is one synchronous call, so all rooms share it and an idle room holds no buffer.
 */
const pool = new BitWriter();
const scratch = new BitWriter();
/** By channel: what the entity being encoded needs. */
const moves: Move[] = [];
/** About what an entry takes for its id and kind, and again for each motion. */
const ENTRY_PART_BITS = 56;

/** One entity that viewers may know of. What they last heard of it is in `Replicas`. */
export class Replica {
  readonly id: number;
  readonly kind: KindLayout;
  /** What its owner's connection was last told exactly. */
  own: OwnFieldsWriter | undefined = undefined;

  /** The last broadcast that went through its table's rows and found it. */
  foundAt = 0;
  /** The last broadcast that wrote the whole entity to the pool, and where it did. */
  enteredAt = 0;
  entryAt = 0;
  entryBits = 0;

  /** `index` is where it is in the arrays of `Replicas`, and `place` in its kind's `SentFields`. */
  constructor(
    public row: Row,
    readonly index: number,
    readonly place: number,
    readonly encoding: KindEncoding,
  ) {
    this.id = row.id;
    this.kind = row.kind;
  }
}

/** The replicas of one table's rows, as of one version of it. */
interface TableReplicas {
  readonly table: Table;
  readonly encoding: KindEncoding;
  readonly fields: SentFields;
  version: number;
  /** In the order of the table's rows. */
  readonly indexes: number[];
}

/**
 * A room's replicas: the part of a broadcast that is done once for each revision of the format, however many are watching.
 *
 * What every broadcast reads of every entity is in flat arrays, by a replica's **index**. Between
 * two ticks the processor's caches go cold, and it can stream an array where it would wait for each
 * object. An entity whose fields are all numbers is encoded, and sent, without touching one.
 * Like a table's cells, the arrays keep the length that the most entities at once gave them.
 */
export class Replicas {
  /** Counts broadcasts. */
  serial = 0;
  /** The last broadcast in which an entity came or went. */
  membersChangedAt = 0;
  /** Scratch for `InterestGroup`, which takes values of its own for each pass from `nextMark`. */
  readonly marks: number[] = [];
  nextMark = 0;
  readonly #ticking: boolean;
  readonly #tables: TableReplicas[];
  readonly #byId = new Map<number, Replica>();
  readonly #byIndex: (Replica | undefined)[] = [];
  /** Those that went in the last broadcast. They keep their indexes for groups to drop them by. */
  readonly #gone: Replica[] = [];
  readonly #freeIndexes: number[] = [];
  readonly #indexBySlot: number[] = [];
  /** Where each one's numbers are in its table's cells. */
  readonly #bases: number[] = [];
  readonly #places: number[] = [];
  readonly #teleports: number[] = [];
  /** The last broadcast in which each was teleported. */
  readonly #teleportedAt: number[] = [];
  readonly #tracks = new TrackPool();
  readonly #trackAt: number[] = [];
  readonly #encodings: KindEncoding[] = [];
  /** Where each one's update is in the pool. An entity that did as expected has no bits. */
  readonly #updateAt: number[] = [];
  readonly #updateBits: number[] = [];
  /** How many of an update's bits, at its end, are of fields that are not reckoned. */
  readonly #fieldBits: number[] = [];

  constructor(worldState: WorldState, readonly revision: number) {
    this.#ticking = worldState.layout.tickRate > 0;
    this.#tables = worldState.entities.tables.map((table) => {
      const encoding = encodingOf(table.kind, revision, worldState.layout.tickRate);
      return {
        table,
        encoding,
        fields: new SentFields(table.kind, encoding, revision),
        version: -1,
        indexes: [],
      };
    });
  }

  at(index: number): Replica {
    return this.#byIndex[index]!;
  }

  /** The index of the replica of the row with this `slot`. */
  indexOf(slot: number): number {
    return this.#indexBySlot[slot];
  }

  /** The replica of a living entity, which has one from the first broadcast after it spawned. */
  get(id: number): Replica | undefined {
    return this.#byId.get(id);
  }

  wasTeleported(index: number): boolean {
    return this.#teleportedAt[index] === this.serial;
  }

  hasUpdate(index: number): boolean {
    return this.#updateBits[index] > 0;
  }

  /** The fields besides the position that changed in this broadcast, secrets aside. */
  changed({ kind, place }: Replica): readonly Column[] {
    return this.#tables[kind.index].fields.changed(place, this.serial);
  }

  /** Starts a broadcast: encodes every entity's update into the pool. */
  update(): void {
    this.serial++;
    pool.reset();
    while (this.#gone.length > 0) this.#free(this.#gone.pop()!);
    if (this.#tables.some(({ table, version }) => table.version !== version)) this.#syncTables();
    for (const replicated of this.#tables) this.#encode(replicated);
  }

  /**
   * For each of the first `count` of `indexes` that has an update, writes how many were skipped
   * since the last and then the update. It is told, and gives, how many are skipped so far.
   */
  writeUpdates(out: BitWriter, indexes: readonly number[], count: number, skipped: number): number {
    const updateAt = this.#updateAt, updateBits = this.#updateBits;
    for (let i = 0; i < count; i++, skipped++) {
      const index = indexes[i];
      if (updateBits[index] === 0) continue;
      out.gamma(skipped);
      out.splice(pool, updateAt[index], updateBits[index]);
      skipped = -1;
    }
    return skipped;
  }

  /**
   * Writes a whole entity, for a viewer to whom it is new:
   *
   * ```text
   * unsigned id, its kind's number, gamma (owner + 1), each motion, each other public field
   * ```
   */
  writeEntry(out: BitWriter, index: number): void {
    const replica = this.at(index);
    if (replica.enteredAt !== this.serial) {
      replica.enteredAt = this.serial;
      replica.entryAt = pool.length;
      this.#writeWhole(pool, replica, this.#tracks.numbers, this.#trackAt[index]);
      replica.entryBits = pool.length - replica.entryAt;
    }
    out.splice(pool, replica.entryAt, replica.entryBits);
  }

  /** As {@link writeEntry}, starting the entity at rest on a viewer's own track for `place`. */
  writeTrackedEntry(out: BitWriter, index: number, tracks: ViewerTracks, place: number): void {
    const replica = this.at(index), { channels, length } = replica.encoding;
    const { numbers } = tracks.pool, at = tracks.fork(place, length);
    for (const channel of channels) startTrack(numbers, at + channel.offset, channel, replica.row);
    this.#writeWhole(out, replica, numbers, at);
    if (areSameTracks(numbers, at, this.#tracks.numbers, this.#trackAt[index], length)) {
      tracks.share(place);
    }
  }

  /** About how long an entry is. It is told from the entity as it is, so it gives away nothing of its past. */
  entryBytes(index: number): number {
    const { kind, place, encoding } = this.at(index);
    this.#tables[kind.index].fields.write(scratch.reset(), place);
    return (scratch.length + ENTRY_PART_BITS * (0.5 + encoding.channels.length)) / 8;
  }

  /** As {@link writeUpdates}, for positioned entities that a viewer's own `tracks` may follow. */
  writeTrackedUpdates(
    out: BitWriter,
    indexes: readonly number[],
    count: number,
    tracks: ViewerTracks,
  ): number {
    const updateAt = this.#updateAt, updateBits = this.#updateBits, shared = this.#tracks.numbers;
    const { pool: { numbers }, positions } = tracks;
    let skipped = 0;
    for (let place = 0; place < count; place++, skipped++) {
      const index = indexes[place], at = positions[place], bits = updateBits[index];
      if (at === SHARED) {
        if (bits === 0) continue;
        out.gamma(skipped);
        out.splice(pool, updateAt[index], bits);
        skipped = -1;
        continue;
      }
      const encoding = this.#encodings[index], { channels } = encoding, from = this.#trackAt[index];
      const move = followPosition(numbers, at, channels[0], shared, from);
      if (move === Move.None && bits === 0 && channels.length === 1) continue;
      const fieldBits = bits && this.#fieldBits[index];
      if (!this.#chooseMoves(numbers, at, index, move) && fieldBits === 0) continue;
      out.gamma(skipped);
      writeMoves(out, numbers, at, encoding);
      if (encoding.columns.length > 0 && out.flag(fieldBits > 0)) {
        out.splice(pool, updateAt[index] + bits - fieldBits, fieldBits);
      }
      if (areSameTracks(numbers, at, shared, from, encoding.length)) tracks.share(place);
      skipped = -1;
    }
    return skipped;
  }

  #writeWhole(
    out: BitWriter,
    { id, kind, row, place, encoding }: Replica,
    tracks: readonly number[],
    at: number,
  ): void {
    out.unsigned(id);
    out.bits(kind.index, bitLength(this.#tables.length - 1));
    out.gamma((row.owner ?? -1) + 1);
    for (const channel of encoding.channels) writeMotion(out, tracks, at + channel.offset, channel);
    this.#tables[kind.index].fields.write(out, place);
  }

  /** Fills `moves` for an entity whose position has been tracked, tracking the rest. Says whether any is needed. */
  #chooseMoves(tracks: number[], at: number, index: number, position: Move): boolean {
    const { channels } = this.#encodings[index];
    // A turn-based room cannot reckon, because it does not send every viewer every broadcast.
    moves[0] = this.#teleportedAt[index] === this.serial
      ? Move.Jump
      : position !== Move.None && !this.#ticking
      ? Move.Stop
      : position;
    let needed = moves[0] !== Move.None;
    for (let i = 1; i < channels.length; i++) {
      moves[i] = trackField(tracks, at + channels[i].offset, channels[i], this.at(index).row);
      needed ||= moves[i] !== Move.None;
    }
    return needed;
  }

  /**
   * Compares each entity of a kind with what was last sent, and writes any update to the pool:
   *
   * ```text
   * if it has a position: its moves, then a flag if it has other public fields too
   * if it has no position, or that flag is set: for each of those fields, a flag and then its change
   * ```
   */
  #encode({ table: { kind, cells, rows }, encoding, fields, indexes }: TableReplicas): void {
    const bases = this.#bases,
      teleports = this.#teleports,
      tracks = this.#tracks.numbers,
      trackAt = this.#trackAt;
    const { placed, width } = kind, { serial } = this, [position] = encoding.channels;
    const compared = fields.columns.length > 0, flagged = placed && encoding.columns.length > 0;
    for (let i = 0; i < indexes.length; i++) {
      const index = indexes[i], base = bases[index], at = trackAt[index];
      let moved = false;
      if (placed) {
        if (cells[base + width - 1] !== teleports[index]) {
          teleports[index] = cells[base + width - 1];
          this.#teleportedAt[index] = serial;
        }
        moved = this.#chooseMoves(
          tracks,
          at,
          index,
          trackPosition(tracks, at, position, cells, base),
        );
      }
      const changed = compared && fields.compare(this.#places[index], serial, rows[i], cells, base);
      const start = pool.length;
      if (moved || changed) {
        this.#updateAt[index] = start;
        if (placed) writeMoves(pool, tracks, at, encoding);
        if (flagged) pool.flag(changed);
        const fieldsAt = pool.length;
        if (changed) fields.writeChanges(pool, this.#places[index], serial);
        this.#fieldBits[index] = pool.length - fieldsAt;
      }
      this.#updateBits[index] = pool.length - start;
    }
  }

  /** Catches up with the tables in which a row has come or gone. */
  #syncTables(): void {
    const formerly: Replica[] = [];
    for (const replicated of this.#tables) {
      const { table, indexes } = replicated;
      if (replicated.version === table.version) continue;
      replicated.version = table.version;
      while (indexes.length > 0) formerly.push(this.at(indexes.pop()!));
      for (const row of table.rows) {
        const known = this.#byIndex[this.#indexBySlot[row.slot] ?? 0];
        const replica = known?.row === row ? known : this.#adopt(row);
        replica.foundAt = this.serial;
        indexes.push(replica.index);
      }
    }
    for (const replica of formerly) {
      if (replica.foundAt === this.serial) continue;
      this.#byId.delete(replica.id);
      this.#gone.push(replica);
      this.membersChangedAt = this.serial;
    }
  }

  #free({ kind, index, place, encoding }: Replica): void {
    this.#tracks.release(this.#trackAt[index], encoding.length);
    this.#byIndex[index] = undefined;
    this.#freeIndexes.push(index);
    this.#tables[kind.index].fields.remove(place);
  }

  #adopt(row: Row): Replica {
    // After a rollback an entity that viewers know can be in a new row.
    const replica = this.#byId.get(row.id) ?? this.#create(row);
    replica.row = row;
    this.#bases[replica.index] = row.base;
    // With no holes, which would slow every read.
    while (this.#indexBySlot.length < row.slot) this.#indexBySlot.push(0);
    this.#indexBySlot[row.slot] = replica.index;
    return replica;
  }

  #create(row: Row): Replica {
    const index = this.#freeIndexes.pop() ?? this.#byIndex.length;
    const { fields, encoding } = this.#tables[row.kind.index];
    const place = this.#places[index] = fields.add(row);
    const replica = this.#byIndex[index] = new Replica(row, index, place, encoding);
    this.#byId.set(row.id, replica);
    this.membersChangedAt = this.serial;
    this.marks[index] = this.#updateAt[index] = this.#updateBits[index] = 0;
    this.#fieldBits[index] = this.#teleportedAt[index] = 0;
    this.#encodings[index] = encoding;
    this.#teleports[index] = row.teleports;
    const at = this.#trackAt[index] = this.#tracks.take(encoding.length);
    for (const channel of encoding.channels) {
      startTrack(this.#tracks.numbers, at + channel.offset, channel, row);
    }
    return replica;
  }
}

/** Writes `moves`. Revision 1 has a code for a position that needs none, where 2 has a flag before each. */
function writeMoves(
  out: BitWriter,
  tracks: number[],
  at: number,
  { channels, sparse }: KindEncoding,
): void {
  for (let i = 0; i < channels.length; i++) {
    const channel = channels[i], needed = moves[i] !== Move.None;
    if (channel.revision > 1 && sparse) out.flag(needed);
    if (needed) writeMove(out, tracks, at + channel.offset, channel, moves[i]);
    else if (channel.revision === 1) out.bits(0b011, 3);
  }
}
