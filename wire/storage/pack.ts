/**
 * JSON and typed arrays as bytes, for checkpoints and journals. Unlike JSON text it keeps every
 * number and string exactly, -0 and lone surrogates included, which a replay depends on.
 *
 * ```text
 * 0 null | 1 false | 2 true | 3 varint | 4 varint, negated | 5 f64
 * 6 text: varint length, UTF-8 | 7 text that is not well formed: as 6, of its JSON
 * 8 a text met before: varint, counting the texts of 6 and 7 from 0
 * 9 array: varint count, values | 10 object: varint count, then a text and a value for each key
 * 11 Uint8Array: varint length, bytes | 12 Float64Array: varint length in bytes, little-endian
 * ```
 *
 * Stored data is in this form, so a tag's meaning never changes.
 *
 * @module
 */
import { BitReader, BitWriter, malformed } from "../bits.ts";
import { show, ValueError, WireError } from "../errors.ts";
import { isRecord, JSON_DEPTH_MAX, setOwn } from "../json.ts";

enum Tag {
  Null,
  False,
  True,
  Whole,
  Negative,
  Float,
  Text,
  EscapedText,
  KnownText,
  Array,
  Object,
  Bytes,
  Floats,
}

/** State may nest as deeply as JSON may, and sits a few levels down in what holds it. */
const DEPTH_MAX = JSON_DEPTH_MAX + 16;

/** Throws a `ValueError` for anything but JSON, `Uint8Array` and `Float64Array`. */
export function pack(root: unknown): Uint8Array {
  const out = new BitWriter();
  const texts = new Map<string, number>();
  const tagged = (tag: Tag, count?: number): void => {
    out.bits(tag, 8);
    if (count !== undefined) out.varint(count);
  };
  const write = (value: unknown, depth: number): void => {
    if (depth > DEPTH_MAX) throw new ValueError(`Cannot pack over ${DEPTH_MAX} levels of nesting`);
    if (value === null) tagged(Tag.Null);
    else if (typeof value === "boolean") tagged(value ? Tag.True : Tag.False);
    else if (typeof value === "number") {
      if (Number.isSafeInteger(value)) {
        return tagged(
          value < 0 || Object.is(value, -0) ? Tag.Negative : Tag.Whole,
          Math.abs(value),
        );
      }
      tagged(Tag.Float);
      out.float64(value);
    } else if (typeof value === "string") {
      const known = texts.get(value);
      if (known !== undefined) return tagged(Tag.KnownText, known);
      texts.set(value, texts.size);
      tagged(value.isWellFormed() ? Tag.Text : Tag.EscapedText);
      out.text(value.isWellFormed() ? value : JSON.stringify(value));
    } else if (Array.isArray(value)) {
      tagged(Tag.Array, value.length);
      for (const item of value) write(item, depth + 1);
    } else if (value instanceof Uint8Array || value instanceof Float64Array) {
      tagged(value instanceof Uint8Array ? Tag.Bytes : Tag.Floats);
      out.blob(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    } else if (isRecord(value)) {
      const keys = Object.keys(value).filter((key) => value[key] !== undefined);
      tagged(Tag.Object, keys.length);
      for (const key of keys) {
        write(key, depth + 1);
        write(value[key], depth + 1);
      }
    } else throw new ValueError(`Cannot pack ${show(value)}`);
  };
  write(root, 0);
  return out.view().slice();
}

/** Undoes {@link pack}. Throws a `WireError` for any other bytes; the shape is the caller's to check. */
export function unpack(bytes: Uint8Array): unknown {
  const from = new BitReader(bytes);
  const texts: string[] = [];
  const read = (depth: number): unknown => {
    if (depth > DEPTH_MAX) throw malformed(`over ${DEPTH_MAX} levels of nesting`);
    const tag: Tag = from.bits(8);
    switch (tag) {
      case Tag.Null:
        return null;
      case Tag.False:
      case Tag.True:
        return tag === Tag.True;
      case Tag.Whole:
        return from.varint();
      case Tag.Negative:
        return -from.varint();
      case Tag.Float:
        return from.float64();
      case Tag.Text:
      case Tag.EscapedText:
        return texts[texts.push(tag === Tag.Text ? from.text() : unescaped(from.text())) - 1];
      case Tag.KnownText:
        return text(texts[from.varint()]);
      case Tag.Array: {
        const items = [];
        for (let left = from.varint(); left > 0; left--) items.push(read(depth + 1));
        return items;
      }
      case Tag.Object: {
        const record = {};
        for (let left = from.varint(); left > 0; left--) {
          setOwn(record, text(read(depth + 1)), read(depth + 1));
        }
        return record;
      }
      case Tag.Bytes:
      case Tag.Floats: {
        const copy = new Uint8Array(from.blob());
        if (tag === Tag.Floats && copy.length % 8 !== 0) throw malformed("part of a float");
        return tag === Tag.Bytes ? copy : new Float64Array(copy.buffer);
      }
      default:
        throw malformed(`the unknown tag ${tag}`);
    }
  };
  const value = read(0);
  if (from.remaining > 0) {
    throw new WireError("long", `${from.remaining / 8} bytes follow the value`);
  }
  return value;
}

function text(value: unknown): string {
  if (typeof value === "string") return value;
  throw malformed("something else where text belongs");
}

function unescaped(json: string): string {
  try {
    return text(JSON.parse(json));
  } catch {
    throw malformed("text that is not escaped as JSON");
  }
}
