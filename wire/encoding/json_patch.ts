/**
 * One JSON value, for a reader who has another.
 *
 * ```text
 * if the reader's is a whole number, text, an array or an object, a flag; if set, the value is relative to it:
 *   whole number  signed difference
 *   text          gamma (UTF-16 units kept from its start), then the rest
 *   array         edits of its items; a new item is relative to the one before it
 *   object        edits of its entries, in order; a new entry is its key, then its value, relative to the one before
 *                 a changed entry is a flag and perhaps another key, then its value
 * otherwise 3 bits: null, false, true, signed whole number, number, text, array, object
 *   number        a flag; if set, signed thousandths, or else f64
 *   array, object edits of an empty one
 * ```
 *
 * Keys are known by their order, so two objects are the same only if that is too. Text is as in JSON, less
 * its quotes, so that half of a surrogate pair survives.
 *
 * @module
 */
import { type BitReader, type BitWriter, malformed } from "../bits.ts";
import type { Data } from "../schema/codec.ts";
import { type ItemReader, type ItemWriter, readEdits, writeEdits } from "./edits.ts";
import { JSON_DEPTH_MAX } from "../json.ts";

enum Tag {
  Null,
  False,
  True,
  Whole,
  Number,
  Text,
  Array,
  Object,
}

type Entry = readonly [key: string, value: unknown];

/** So that the difference of two is exact. */
const WHOLE_MAX = 2 ** 50;
const PREFIX_MIN = 3;
/** Items that one patch may make its reader copy. A player host can send anything. */
const READ_ITEMS_MAX = 1 << 24;

/** Deep equality of two JSON values with no `undefined` in them, in which the order of keys counts. */
export function isIdentical(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!isIdentical(a[at], b[at])) return false;
    return true;
  }
  const keys = Object.keys(b);
  let at = 0;
  for (const key in a) {
    if (key !== keys[at++] || !isIdentical((a as Data)[key], (b as Data)[key])) return false;
  }
  return at === keys.length;
}

function tagOf(value: unknown): Tag | undefined {
  if (typeof value === "number") {
    return Number.isInteger(value) && Math.abs(value) <= WHOLE_MAX ? Tag.Whole : Tag.Number;
  }
  if (typeof value === "boolean") return value ? Tag.True : Tag.False;
  if (typeof value === "string") return Tag.Text;
  return value === undefined
    ? value
    : value === null
    ? Tag.Null
    : Array.isArray(value)
    ? Tag.Array
    : Tag.Object;
}

function isBase(tag: Tag | undefined): boolean {
  return tag === Tag.Whole || tag! >= Tag.Text;
}

const itemWriter: ItemWriter<unknown> = {
  same: isIdentical,
  writeNew: writePatch,
  writeEdit: writePatch,
};

const entryWriter: ItemWriter<Entry> = {
  same: (a, b) => a[0] === b[0] && isIdentical(a[1], b[1]),
  matches: (a, b) => a[0] === b[0],
  writeNew(out, [key, value], previous) {
    writeText(out, key);
    writePatch(out, value, previous?.[1]);
  },
  writeEdit(out, [key, value], before) {
    if (out.flag(key !== before[0])) writeText(out, key);
    writePatch(out, value, before[1]);
  },
};

export function writePatch(out: BitWriter, value: unknown, before: unknown): void {
  const tag = tagOf(value)!, beforeTag = tagOf(before);
  let relative = tag === beforeTag && isBase(tag), prefix = 0;
  if (relative && tag === Tag.Whole) {
    relative = Math.abs((value as number) - (before as number)) <= 4 * Math.abs(value as number);
  } else if (relative && tag === Tag.Text) {
    const [a, b] = [value, before] as string[];
    while (prefix < a.length && a[prefix] === b[prefix]) prefix++;
    relative = prefix >= PREFIX_MIN;
  }
  if (isBase(beforeTag)) out.flag(relative);
  if (!relative) out.bits(tag, 3);
  switch (tag) {
    case Tag.Whole:
      return out.signed((value as number) - (relative ? before as number : 0));
    case Tag.Number: {
      const thousandths = Math.round(value as number * 1000);
      return out.flag(thousandths / 1000 === value && Math.abs(thousandths) < 2 ** 40)
        ? out.signed(thousandths)
        : out.float64(value as number);
    }
    case Tag.Text:
      if (relative) out.gamma(prefix);
      return writeText(out, (value as string).slice(relative ? prefix : 0));
    case Tag.Array:
      return writeEdits(out, value as unknown[], relative ? before as unknown[] : [], itemWriter);
    case Tag.Object:
      return writeEdits(
        out,
        Object.entries(value as Data),
        relative ? Object.entries(before as Data) : [],
        entryWriter,
      );
  }
}

/**
 * Gives a new value, in which whatever did not change is the very same object as in `before`. `onKey`
 * is told of each top-level key once its bits have been read.
 */
export function readPatch(
  from: BitReader,
  before: unknown,
  onKey?: (key: string) => void,
): unknown {
  let depth = 0, itemsLeft = READ_ITEMS_MAX;
  const items: ItemReader<unknown> = { readNew: read, readEdit: read };
  const entries: ItemReader<Entry> = {
    readNew: (from, previous) => entry(readText(from), read(from, previous?.[1])),
    readEdit: (from, [key, value]) => entry(from.flag() ? readText(from) : key, read(from, value)),
  };

  function entry(key: string, value: unknown): Entry {
    if (depth === 1) onKey?.(key);
    return [key, value];
  }

  function edit<Item>(list: readonly Item[], reader: ItemReader<Item>): Item[] {
    if (++depth > JSON_DEPTH_MAX || (itemsLeft -= list.length) < 0) {
      throw malformed("a patch that is too deep or too large");
    }
    const edited = readEdits(from, list, reader, READ_ITEMS_MAX);
    depth--;
    return edited;
  }

  function read(from: BitReader, before: unknown): unknown {
    const relative = isBase(tagOf(before)) && from.flag();
    const tag: Tag = relative ? tagOf(before)! : from.bits(3);
    if (tag <= Tag.True) return tag === Tag.Null ? null : tag === Tag.True;
    if (tag === Tag.Whole) return from.signed() + (relative ? before as number : 0);
    if (tag === Tag.Text) {
      return (relative ? (before as string).slice(0, from.gamma()) : "") + readText(from);
    }
    if (tag === Tag.Array) return edit(relative ? before as unknown[] : [], items);
    if (tag === Tag.Object) {
      return Object.fromEntries(edit(relative ? Object.entries(before as Data) : [], entries));
    }
    const number = from.flag() ? from.signed() / 1000 : from.float64();
    if (!Number.isFinite(number)) throw malformed("a number that is not finite");
    return number;
  }
  return read(from, before);
}

function writeText(out: BitWriter, text: string): void {
  out.text(JSON.stringify(text).slice(1, -1));
}

function readText(from: BitReader): string {
  const text = from.text();
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    throw malformed("text that is not as JSON has it");
  }
}
