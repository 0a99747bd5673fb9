/**
 * The compact snapshot: what its writer (arena/replication) and reader (client) share. The
 * codes are those of bits.ts, and docs/compact.md has the whole layout.
 *
 * ```text
 * header    tag 2, t_ms, n (the entities known once this is applied); in revision 2, u8 4 and u8 n
 * members   flag; if set, in revision 2 a flag to sort both lists by id; then for each list:
 *             gamma count, then each: gamma index, flag destroyed (the last takes the freed index)
 * updates   over both lists in turn: gamma (entities to skip), record, ... until a skip ends them
 * entries   if members was set: gamma count, then each entity in full, appended to its list
 * trailer   flag, unsigned tick, if it is not the last one plus sendEvery; in revision 2,
 *             signed (tick - last), if that is not as it was before, and in a turn-based room signed (time - last)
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
  /** The whole state, as a patch of the last: see json_patch.ts. */
  StatePatch = 5,
  /** Gamma count, then each: unsigned id, flag ok, and if not, the code as text. */
  Results = 6,
  /** See grid_chunks.ts. */
  Chunks = 7,
  /** While a world is streaming in: unsigned part, unsigned entities and chunks still to come. */
  Progress = 8,
  /** See shared_section.ts. */
  Shared = 9,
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
