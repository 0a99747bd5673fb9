/**
 * Consecutive frames as sealed bytes. It needs no schema, so any release can read any game's.
 * Nearly all of a journal is inputs that differ from their player's last in a field or two, so
 * those are bits, and everything else is an index into `values`:
 *
 * ```text
 * sealed   [first tick, frames, tickRate, input field names, values, bits]
 * frame    flag: an odd time? f64 | flag: ids? value | gamma: entries | each entry
 * entry    flag: an input? gamma player, then a change for delayMs and each field : value
 * change   flag: differs from this player's last? a short code (journal_numbers.ts), or else a value
 * value    unsigned: an index into `values`
 * ```
 *
 * Version 3 has the layout of 2. It adds occupants to `seat` entries, `profile`, `transfer` and `failed` entries, and last actions before an
 * `unseat`, which a reader of version 2 would apply to the wrong occupant.
 *
 * @module
 */
import { BitReader, BitWriter, malformed } from "../../wire/bits.ts";
import { FormatError, seal, type StoredFormat, unseal } from "../../wire/storage/envelope.ts";
import { WireError } from "../../wire/errors.ts";
import { isAmount, isCount, isRecord, isText, setOwn } from "../../wire/json.ts";
import { SEATS_MAX } from "../game/game.ts";
import type { Entry, Frame, InputEntry } from "./journal.ts";
import { readShort, writeShort } from "./journal_numbers.ts";

const FORMAT: StoredFormat = { noun: "journal", magic: "TWJL", version: 3 };
/** More than this has piled up for a failing store, and its memory is let go. */
const KEPT_BITS_MAX = 1 << 18;

/**
 * Encodes frames of consecutive ticks as they come, while the processor still has them at hand.
 * Inputs that waited for a write would outlive the young heap's collections, and make it grow.
 */
export class JournalWriter {
  /** Frames since it was last empty. */
  count = 0;
  readonly #tickRate: number;
  #out = new BitWriter();
  #values: unknown[] = [];
  #indexes = new Map<unknown, number>();
  /** By player. */
  readonly #lastInputs: (InputEntry | undefined)[] = [];
  #firstTick = 1;
  #fields: string[] | undefined;

  /** `tickRate` only makes the journal smaller: it implies the frames' times. */
  constructor(tickRate: number) {
    this.#tickRate = tickRate;
  }

  add({ tick, timeMs, entries, ids }: Frame): void {
    const out = this.#out;
    if (this.count === 0) this.#firstTick = tick;
    const lastTick = this.#firstTick + this.count - 1;
    if (tick !== lastTick + 1) {
      throw new RangeError(`Cannot journal tick ${tick} after tick ${lastTick}`);
    }
    this.count++;
    if (out.flag(timeMs !== usualTime(tick, this.#tickRate))) out.float64(timeMs);
    if (out.flag(ids !== undefined)) this.#writeValue(ids);
    out.gamma(entries.length);
    for (const entry of entries) {
      const usual = entry.type === "input" &&
        hasFields(entry, this.#fields ??= Object.keys(entry.input));
      if (out.flag(usual)) this.#writeInput(entry as InputEntry);
      else this.#writeValue(entry);
    }
  }

  /** Gives what it has, and is then empty. If that throws, it has lost nothing. */
  seal(): Uint8Array {
    const head = [this.#firstTick, this.count, this.#tickRate, this.#fields ?? []];
    const bytes = seal(FORMAT, [...head, this.#values, this.#out.view()]);
    this.clear();
    return bytes;
  }

  /** Keeps its memory, since a writer for each piece would live just long enough to be tenured. */
  clear(): void {
    this.#out = this.#out.length > KEPT_BITS_MAX ? new BitWriter() : this.#out.reset();
    this.#values = [];
    this.#indexes = new Map();
    this.#lastInputs.fill(undefined);
    this.#fields = undefined;
    this.count = 0;
  }

  #writeInput(entry: InputEntry): void {
    const { player, delayMs, input } = entry;
    const last = this.#lastInputs[player];
    this.#lastInputs[player] = entry;
    this.#out.gamma(player);
    this.#writeChange(delayMs, last?.delayMs);
    for (const field in input) this.#writeChange(input[field], last?.input[field]);
  }

  #writeChange(value: unknown, last: unknown): void {
    const changed = this.#out.flag(!Object.is(value, last));
    if (changed && !writeShort(this.#out, value)) this.#writeValue(value);
  }

  #writeValue(value: unknown): void {
    // A Map takes -0 for 0.
    const key = Object.is(value, -0) ? this : value;
    let index = this.#indexes.get(key);
    if (index === undefined) this.#indexes.set(key, index = this.#values.push(value) - 1);
    this.#out.unsigned(index);
  }
}

/** Seals frames of consecutive ticks. */
export function encodeFrames(frames: readonly Frame[], tickRate: number): Uint8Array {
  const writer = new JournalWriter(tickRate);
  for (const frame of frames) writer.add(frame);
  return writer.seal();
}

/** Throws a `FormatError`. Whether the entries suit a game shows when they are run. */
export function decodeFrames(bytes: Uint8Array): Frame[] {
  const { version, value } = unseal(FORMAT, bytes);
  try {
    return readFrames(Array.isArray(value) ? value : [], version);
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
    throw new FormatError("damaged", `The journal is damaged: ${error.message}`);
  }
}

function readFrames(
  [firstTick, count, tickRate, fields, values, bits]: unknown[],
  version: number,
): Frame[] {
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
    const value = from.flag() ? readShort(from, version) ?? readValue() : last;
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
      return seated && isText(entry.name) && entry.data !== undefined &&
        (entry.occupant === undefined || isCount(entry.occupant));
    case "unseat":
      return seated;
    case "presence":
      return seated && typeof entry.connected === "boolean";
    case "profile":
      return isText(entry.account) && isRecord(entry.expected) && isRecord(entry.next);
    case "transfer":
      return isCount(entry.id) && (entry.failure === undefined || isRecord(entry.failure));
    case "command":
      return isText(entry.name) && isRecord(entry.data);
    default:
      return entry.type === "close" || entry.type === "failed";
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

function freezeDeeply(value: unknown): void {
  if (Array.isArray(value) || isRecord(value)) {
    if (!ArrayBuffer.isView(value)) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  }
}
