/**
 * Consecutive frames as sealed bytes. It needs no schema, so any release can read any game's.
 * Nearly all of a journal is inputs that differ from their player's last in a field or two, so
 * those are bits, and everything else is an index into `values`:
 *
 * ```text
 * sealed   [first tick, frames, tickRate, input field names, values, bits]
 * frame    flag: an odd time? f64 | flag: ids? value | gamma: entries | each entry
 * entry    flag: an input? gamma player, then a change for delayMs and each field : value
 * change   flag: differs from this player's last? (flag: a 12-bit angle? 12 bits : value)
 * value    unsigned: an index into `values`
 * ```
 *
 * @module
 */
import { BitReader, BitWriter, malformed } from "../wire/bits.ts";
import { FormatError, seal, type StoredFormat, unseal } from "../wire/envelope.ts";
import { WireError } from "../wire/errors.ts";
import { isAmount, isCount, isRecord, isText, setOwn } from "../wire/json.ts";
import { SEATS_MAX } from "./game.ts";
import type { Entry, Frame, InputEntry } from "./journal.ts";

const FORMAT: StoredFormat = { noun: "journal", magic: "TWJL", version: 1 };
const ANGLE_BITS = 12;
const ANGLE_STEPS = 1 << ANGLE_BITS;
const TAU = 2 * Math.PI;

const out = new BitWriter();

/** Seals frames of consecutive ticks. `tickRate` only makes it smaller: it implies their times. */
export function encodeFrames(frames: readonly Frame[], tickRate: number): Uint8Array {
  const firstTick = frames[0]?.tick ?? 1;
  const values: unknown[] = [];
  const indexes = new Map<unknown, number>();
  const lastInputs: (InputEntry | undefined)[] = [];
  let fields: string[] | undefined;

  function writeValue(value: unknown): void {
    // A Map takes -0 for 0.
    const key = Object.is(value, -0) ? indexes : value;
    let index = indexes.get(key);
    if (index === undefined) indexes.set(key, index = values.push(value) - 1);
    out.unsigned(index);
  }

  function writeChange(value: unknown, last: unknown): void {
    if (!out.flag(!Object.is(value, last))) return;
    const code = typeof value === "number" && value !== 0
      ? Math.round(value / TAU * ANGLE_STEPS) & ANGLE_STEPS - 1
      : -1;
    if (out.flag(code >= 0 && angleOf(code) === value)) out.bits(code, ANGLE_BITS);
    else writeValue(value);
  }

  out.reset();
  frames.forEach(({ tick, timeMs, entries, ids }, index) => {
    if (tick !== firstTick + index) {
      throw new RangeError(`Cannot journal tick ${tick} after tick ${firstTick + index - 1}`);
    }
    if (out.flag(timeMs !== usualTime(tick, tickRate))) out.float64(timeMs);
    if (out.flag(ids !== undefined)) writeValue(ids);
    out.gamma(entries.length);
    for (const entry of entries) {
      if (entry.type !== "input" || !hasFields(entry, fields ??= Object.keys(entry.input))) {
        out.flag(false);
        writeValue(entry);
        continue;
      }
      const last = lastInputs[entry.player];
      lastInputs[entry.player] = entry;
      out.flag(true);
      out.gamma(entry.player);
      writeChange(entry.delayMs, last?.delayMs);
      for (const field of fields) writeChange(entry.input[field], last?.input[field]);
    }
  });
  return seal(FORMAT, [firstTick, frames.length, tickRate, fields ?? [], values, out.view()]);
}

/** Throws a `FormatError`. Whether the entries suit a game shows when they are run. */
export function decodeFrames(bytes: Uint8Array): Frame[] {
  const { value } = unseal(FORMAT, bytes);
  try {
    return readFrames(Array.isArray(value) ? value : []);
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
    throw new FormatError("damaged", `The journal is damaged: ${error.message}`);
  }
}

function readFrames([firstTick, count, tickRate, fields, values, bits]: unknown[]): Frame[] {
  if (
    !isCount(firstTick) || !isCount(count) || !isAmount(tickRate) || !Array.isArray(values) ||
    !Array.isArray(fields) || !fields.every(isText) || !(bits instanceof Uint8Array)
  ) throw malformed("no list of frames");
  const from = new BitReader(bits);
  const lastInputs: (InputEntry | undefined)[] = [];
  // Entries share their values, as live ones do, so rules must not be able to change them.
  values.forEach(freezeDeeply);

  const readValue = (): unknown => values[from.unsigned()];
  const readChange = (last: unknown): unknown => {
    const value = !from.flag() ? last : from.flag() ? angleOf(from.bits(ANGLE_BITS)) : readValue();
    if (value === undefined) throw malformed("an input that lacks a value");
    return value;
  };
  const readInput = (): InputEntry => {
    const player = from.gamma();
    if (player >= SEATS_MAX) throw malformed(`an input for seat ${player}`);
    const last = lastInputs[player];
    const delayMs = readChange(last?.delayMs) as number;
    const input = {};
    for (const field of fields) setOwn(input, field, readChange(last?.input[field]));
    return lastInputs[player] = { type: "input", player, input: Object.freeze(input), delayMs };
  };

  const frames: Frame[] = [];
  for (let tick = firstTick; frames.length < count; tick++) {
    const timeMs = from.flag() ? from.float64() : usualTime(tick, tickRate);
    const ids = from.flag() ? readValue() ?? null : undefined;
    if (!isAmount(timeMs)) throw malformed("an impossible time");
    if (ids !== undefined && !(Array.isArray(ids) && ids.every(isCount))) {
      throw malformed("impossible ids");
    }
    const entries: Entry[] = [];
    for (let left = from.gamma(); left > 0; left--) {
      const entry = from.flag() ? readInput() : readValue();
      if (!isEntry(entry)) throw malformed("an impossible entry");
      entries.push(entry);
    }
    frames.push({ tick, timeMs, entries, ...ids && { ids } });
  }
  if (from.remaining >= 8) throw malformed("more than its frames");
  return frames;
}

function isEntry(entry: unknown): entry is Entry {
  if (!isRecord(entry)) return false;
  const seated = isCount(entry.player) && entry.player < SEATS_MAX;
  switch (entry.type) {
    case "input":
      return seated && isRecord(entry.input) && isAmount(entry.delayMs);
    case "action":
      return seated && isText(entry.name) && isRecord(entry.data);
    case "seat":
      return seated && isText(entry.name) && entry.data !== undefined;
    case "unseat":
      return seated;
    case "presence":
      return seated && typeof entry.connected === "boolean";
    case "command":
      return isText(entry.name) && isRecord(entry.data);
    default:
      return entry.type === "close";
  }
}

function hasFields({ input }: InputEntry, fields: readonly string[]): boolean {
  let count = 0;
  for (const field in input) if (field !== fields[count++]) return false;
  return count === fields.length;
}

function usualTime(tick: number, tickRate: number): number {
  return tickRate > 0 ? tick * 1000 / tickRate : 0;
}

function angleOf(code: number): number {
  return (code > ANGLE_STEPS / 2 ? code - ANGLE_STEPS : code) / ANGLE_STEPS * TAU;
}

function freezeDeeply(value: unknown): void {
  if (Array.isArray(value) || isRecord(value)) {
    if (!ArrayBuffer.isView(value)) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  }
}
