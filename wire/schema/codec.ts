import { type BitReader, type BitWriter, malformed } from "../bits.ts";
import { show, ValueError } from "../errors.ts";
import type { FieldSpec, FieldSpecs } from "./fields.ts";
import { isRecord } from "../json.ts";
import { quatCodec } from "./quat.ts";
import { Scalar } from "./scalar.ts";
import { type ItemReader, readEdits } from "../encoding/edits.ts";

/** All that is done with the values of one field type, derived from its spec alone. */
export interface Codec<Value = unknown> {
  readonly initial: Value;
  /** A checked, clamped and frozen copy. Throws a `ValueError` that names `path`. */
  accept(value: unknown, path: string): Value;
  /** What the reader of an accepted value gets. */
  round(value: Value): Value;
  write(out: BitWriter, value: Value): void;
  read(from: BitReader): Value;

  /** Reads what `writeEdit` in field_edits.ts wrote. */
  readEdit(from: BitReader, before: Value): Value;
  /** What it is made of, if it is a list, an optional value or a record. */
  readonly item?: Codec;
  readonly inner?: Codec;
  readonly fields?: readonly { readonly name: string; readonly codec: Codec }[];
}

/** The value of a record of fields: an input, or the data of an action or event. */
export type Data = Readonly<Record<string, unknown>>;

/** Builds the codec for a spec. `path` names the field should its default not fit. */
export function createCodec(spec: FieldSpec, path: string): Codec {
  const codec = compositeCodec(spec, path);
  if (!codec) return new Scalar(spec, path);
  if (spec.default === undefined) return codec;
  return { ...codec, initial: codec.accept(spec.default, `${path}'s default`) };
}

function compositeCodec(spec: FieldSpec, path: string): Codec | undefined {
  switch (spec.type) {
    case "quat":
      return indivisible(quatCodec);
    case "string":
      return indivisible(stringCodec(spec.max));
    case "list":
      return listCodec(createCodec(spec.of, path), spec.max);
    case "object":
      return recordCodec(spec.fields, path);
    case "optional":
      return optionalCodec(createCodec(spec.of, path));
  }
}

/** The part of a codec that a type with no parts has to supply. */
export type WholeCodec<Value = unknown> = Omit<Codec<Value>, "readEdit">;

function indivisible<Value>(codec: WholeCodec<Value>): Codec<Value> {
  return {
    ...codec,

    readEdit: codec.read,
  };
}

function stringCodec(max: number): WholeCodec<string> {
  const fits = (text: string): boolean =>
    text.length <= max || (text.length <= 2 * max && [...text].length <= max);
  return {
    initial: "",
    accept(value, path) {
      // A lone surrogate would not survive UTF-8, and the two formats would disagree.
      if (typeof value === "string" && fits(value)) return value.toWellFormed();
      throw new ValueError(`${path} must be text of at most ${max} characters: ${show(value)}`);
    },
    round: (value) => value,
    write: (out, value) => out.text(value),
    read(from) {
      const text = from.text();
      if (!fits(text)) throw malformed(`text of more than ${max} characters`);
      return text;
    },
  };
}

function listCodec(item: Codec, max: number): Codec<readonly unknown[]> {
  const items: ItemReader<unknown> = {
    readNew: (from) => item.read(from),
    readEdit: (from, before) => item.readEdit(from, before),
  };
  return {
    initial: Object.freeze([]),
    accept(value, path) {
      if (!Array.isArray(value) || value.length > max) {
        throw new ValueError(`${path} must be a list of at most ${max}, but is ${show(value)}`);
      }
      return Object.freeze(Array.from(value, (it, index) => item.accept(it, `${path}[${index}]`)));
    },
    round: (value) => Object.freeze(value.map((it) => item.round(it))),
    write(out, value) {
      out.gamma(value.length);
      for (const it of value) item.write(out, it);
    },
    read(from) {
      const length = from.gamma();
      if (length > max) throw malformed(`a list of ${length} where ${max} is the most`);
      const read = [];
      while (read.length < length) read.push(item.read(from));
      return Object.freeze(read);
    },
    item,
    readEdit: (from, before) => Object.freeze(readEdits(from, before, items, max)),
  };
}

function optionalCodec(inner: Codec): Codec {
  return {
    initial: null,
    accept: (value, path) =>
      value === null || value === undefined ? null : inner.accept(value, path),
    round: (value) => value === null ? null : inner.round(value),
    write(out, value) {
      if (out.flag(value !== null)) inner.write(out, value);
    },
    read: (from) => from.flag() ? inner.read(from) : null,
    inner,
    readEdit: (from, before) =>
      !from.flag() ? null : before === null ? inner.read(from) : inner.readEdit(from, before),
  };
}

/** The codec of a record, and of each field in it. */
export interface RecordCodec extends Codec<Data> {
  readonly fields: readonly { readonly name: string; readonly codec: Codec }[];
}

/**
 * A record of fields. Keys that the schema does not name are dropped, so they cannot leak. A field
 * may be left out if it is optional or has a default, or if `omitted` is `"default"`.
 */
export function recordCodec(
  specs: FieldSpecs,
  path: string,
  omitted: "default" | "refuse" = "refuse",
): RecordCodec {
  const fields = Object.entries(specs).map(([name, spec]) => ({
    name,
    codec: createCodec(spec, `${path}.${name}`),
    required: omitted === "refuse" && spec.default === undefined,
  }));
  const build = (valueOf: (field: typeof fields[number]) => unknown): Data => {
    const record: Record<string, unknown> = {};
    for (const field of fields) record[field.name] = valueOf(field);
    return Object.freeze(record);
  };
  return {
    fields,
    initial: build(({ codec }) => codec.initial),
    accept(value = {}, path) {
      // Class instances pass, so that a handle or a physics engine's vector can be given as it is.
      if (typeof value !== "object" || value === null || Array.isArray(value)) {
        throw new ValueError(`${path} must be an object, but is ${show(value)}`);
      }
      return build(({ name, codec, required }) => {
        const given = (value as Data)[name];
        if (given === undefined && !required) return codec.initial;
        return codec.accept(given, `${path}.${name}`);
      });
    },
    round: (value) => build(({ name, codec }) => codec.round(value[name])),
    write(out, value) {
      for (const { name, codec } of fields) codec.write(out, value[name]);
    },
    read: (from) => build(({ codec }) => codec.read(from)),

    readEdit: (from, before) =>
      build(({ name, codec }) => from.flag() ? codec.readEdit(from, before[name]) : before[name]),
  };
}

/** Throws if `value` has a key that is not among `known`, which is how a typing slip shows. */
export function refuseUnknownKeys(
  value: unknown,
  known: readonly string[],
  path: string,
  ignored: readonly string[] = [],
): void {
  if (!isRecord(value)) return;
  for (const key in value) {
    if (known.includes(key) || ignored.includes(key)) continue;
    throw new ValueError(`${path} has no ${show(key)}; it has ${known.join(", ") || "nothing"}`);
  }
}
