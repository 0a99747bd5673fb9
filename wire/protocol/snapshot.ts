/**
 * Tag 2, the compact snapshot: what its writer (arena/replication) and reader (client) share. The
 * codes are those of bits.ts, and docs/compact.md has the whole layout.
 *
 * ```text
 * header    tag 2, t_ms, n (the entities known once this is applied)
 * members   flag; if set, for the positioned list and then the other one:
 *             gamma count, then each: gamma index, flag destroyed (the last takes the freed index)
 * updates   over both lists in turn: gamma (entities to skip), record, ... until a skip ends them
 * entries   if members was set: gamma count, then each entity in full, appended to its list
 * trailer   flag, unsigned tick, if it is not the last one plus sendEvery
 *           the own fields of each owned entity, by rising id
 *           flag, then timing: signed (frame - tick), signed lead_ms, unsigned hold_ms
 * padding   to a byte
 * sections  while bytes remain: u8 id, varint length, bytes
 * ```
 *
 * @module
 */

/** The optional parts at the end of a snapshot. A reader skips those that it does not know. */
export enum SnapshotSection {
  /** Gamma count, then each: gamma event number, unsigned age in ticks, flag predicted, data. */
  Events = 1,
  /** A `state_changed` event as JSON. */
  State = 2,
  /** Action packets. Each payload is a varint player, then the data. */
  Actions = 3,
  /** A JSON array of other SimEvents, such as `action_result`. */
  Messages = 4,
}

/** How one of a client's packets fared, which is how the client learns when to send. */
export interface Timing {
  /** The packet's frame. */
  frame: number;
  /** How long before that tick was due the packet arrived. Negative if it was late. */
  leadMs: number;
  /** How long after its arrival this report left. */
  holdMs: number;
}
