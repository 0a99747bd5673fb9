import { bitLength, BitWriter } from "../../wire/bits.ts";
import {
  followTrack,
  forkTrack,
  GRAINS,
  isSameTrack,
  Move,
  startTrack,
  TRACK_LENGTH,
  trackMotion,
  writeMotion,
  writeMove,
} from "../../wire/protocol/motion.ts";
import type { OwnFields } from "../../wire/protocol/own_fields.ts";
import type { Column, KindLayout } from "../../wire/schema/layout.ts";
import type { Row } from "../../wire/schema/row.ts";
import type { Table } from "../sim/table.ts";
import type { WorldState } from "../sim/world_state.ts";
import { SentFields } from "./sent_fields.ts";
import { SHARED, type ViewerTracks } from "./viewer_tracks.ts";

/**
 * Every entity's bits for the broadcast being made, which viewers' messages are spliced from. A
 * broadcast is one synchronous call, so all rooms share it and an idle room holds no buffer.
 */
const pool = new BitWriter();

/** One entity that viewers may know of. What they last heard of it is in `Replicas`. */
export class Replica {
  readonly id: number;
  readonly kind: KindLayout;
  /** What its owner's connection was last told exactly. */
  own: OwnFields | undefined = undefined;
  /** The last broadcast in which it was teleported. */
  teleportedAt = 0;
  /** The last broadcast that went through its table's rows and found it. */
  foundAt = 0;
  /** The last broadcast that wrote the whole entity to the pool, and where it did. */
  enteredAt = 0;
  entryAt = 0;
  entryBits = 0;

  /** `index` is where it is in the arrays of `Replicas`, and `place` in its kind's `SentFields`. */
  constructor(public row: Row, readonly index: number, readonly place: number) {
    this.id = row.id;
    this.kind = row.kind;
  }
}

/** The replicas of one table's rows, as of one version of it. */
interface TableReplicas {
  readonly table: Table;
  readonly fields: SentFields;
  version: number;
  /** In the order of the table's rows. */
  readonly indexes: number[];
}

/**
 * A room's replicas: the part of a broadcast that is done once, however many are watching.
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
  readonly #worldState: WorldState;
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
  readonly #tracks: number[] = [];
  /** Where each one's update is in the pool. An entity that did as expected has no bits. */
  readonly #updateAt: number[] = [];
  readonly #updateBits: number[] = [];
  /** How many of an update's bits, at its end, are of fields besides the position. */
  readonly #fieldBits: number[] = [];

  constructor(worldState: WorldState) {
    this.#worldState = worldState;
    this.#tables = worldState.entities.tables.map((table) => ({
      table,
      fields: new SentFields(table.kind),
      version: -1,
      indexes: [],
    }));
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
   * unsigned id, its kind's number, gamma (owner + 1), its motion if any, each public field
   * ```
   */
  writeEntry(out: BitWriter, index: number): void {
    const replica = this.at(index);
    if (replica.enteredAt !== this.serial) {
      replica.enteredAt = this.serial;
      replica.entryAt = pool.length;
      this.#writeWhole(pool, replica, this.#tracks, index * TRACK_LENGTH);
      replica.entryBits = pool.length - replica.entryAt;
    }
    out.splice(pool, replica.entryAt, replica.entryBits);
  }

  /** As {@link writeEntry}, starting the entity at rest on a viewer's own track for `place`. */
  writeTrackedEntry(out: BitWriter, index: number, tracks: ViewerTracks, place: number): void {
    const { numbers } = tracks, at = tracks.fork(place), from = index * TRACK_LENGTH;
    forkTrack(numbers, at, this.#tracks, from);
    this.#writeWhole(out, this.at(index), numbers, at);
    if (isSameTrack(numbers, at, this.#tracks, from)) tracks.share(place);
  }

  /** As {@link writeUpdates}, for positioned entities that a viewer's own `tracks` may follow. */
  writeTrackedUpdates(
    out: BitWriter,
    indexes: readonly number[],
    count: number,
    tracks: ViewerTracks,
  ): number {
    const updateAt = this.#updateAt, updateBits = this.#updateBits, shared = this.#tracks;
    const { numbers, positions } = tracks;
    const reckon = this.#worldState.layout.tickRate > 0;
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
      let move = followTrack(numbers, at, shared, index * TRACK_LENGTH);
      if (move === Move.None && bits === 0) continue;
      const { kind, teleportedAt } = this.at(index);
      if (teleportedAt === this.serial) move = Move.Jump;
      else if (!reckon && move !== Move.None) move = Move.Place;
      const fieldBits = bits && this.#fieldBits[index];
      if (move === Move.None && fieldBits === 0) continue;
      out.gamma(skipped);
      writeMove(out, numbers, at, move);
      if (kind.publicColumns.length > 0 && out.flag(fieldBits > 0)) {
        out.splice(pool, updateAt[index] + bits - fieldBits, fieldBits);
      }
      if (isSameTrack(numbers, at, shared, index * TRACK_LENGTH)) tracks.share(place);
      skipped = -1;
    }
    return skipped;
  }

  #writeWhole(
    out: BitWriter,
    { id, kind, row, place }: Replica,
    tracks: readonly number[],
    at: number,
  ): void {
    out.unsigned(id);
    out.bits(kind.index, bitLength(this.#tables.length - 1));
    out.gamma((row.owner ?? -1) + 1);
    if (kind.placed) writeMotion(out, tracks, at);
    this.#tables[kind.index].fields.write(out, place);
  }

  /**
   * Compares each entity of a kind with what was last sent, and writes any update to the pool:
   *
   * ```text
   * if it has a position: a move (see motion.ts), then a flag if it has other public fields too
   * if it has no position, or that flag is set: for each public field, a flag and then its change
   * ```
   */
  #encode({ table: { kind, cells, rows }, fields, indexes }: TableReplicas): void {
    const bases = this.#bases, teleports = this.#teleports, tracks = this.#tracks;
    const { placed, width } = kind;
    const scale = GRAINS / kind.precision;
    const compared = fields.columns.length > 0;
    const { serial } = this;
    const flagged = placed && kind.publicColumns.length > 0;
    // A turn-based room cannot reckon, because it does not send every viewer every broadcast.
    const reckon = this.#worldState.layout.tickRate > 0;

    for (let i = 0; i < indexes.length; i++) {
      const index = indexes[i];
      const base = bases[index];
      let move = Move.None;
      if (placed) {
        move = trackMotion(tracks, index * TRACK_LENGTH, cells, base, scale);
        if (!reckon && move !== Move.None) move = Move.Place;
        if (cells[base + width - 1] !== teleports[index]) {
          teleports[index] = cells[base + width - 1];
          this.at(index).teleportedAt = serial;
          move = Move.Jump;
        }
      }
      const changed = compared && fields.compare(this.#places[index], serial, rows[i], cells, base);
      const start = pool.length;
      if (move !== Move.None || changed) {
        this.#updateAt[index] = start;
        if (placed) writeMove(pool, tracks, index * TRACK_LENGTH, move);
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

  #free({ kind, index, place }: Replica): void {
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
    const { kind } = row;
    const place = this.#places[index] = this.#tables[kind.index].fields.add(row);
    const replica = this.#byIndex[index] = new Replica(row, index, place);
    this.#byId.set(row.id, replica);
    this.membersChangedAt = this.serial;
    this.marks[index] = this.#updateAt[index] = this.#updateBits[index] = 0;
    this.#fieldBits[index] = 0;
    this.#teleports[index] = row.teleports;
    while (this.#tracks.length < (index + 1) * TRACK_LENGTH) this.#tracks.push(NaN);
    if (kind.placed) {
      startTrack(this.#tracks, index * TRACK_LENGTH, row.cells, row.base, GRAINS / kind.precision);
    }
    return replica;
  }
}
