/**
 * What only a sender does with a field's value. It is apart from the codecs so that no page has to load it.
 *
 * @module
 */

import type { BitWriter } from "../bits.ts";
import { sameJson } from "../json.ts";
import type { Codec, Data } from "../schema/codec.ts";
import { Scalar } from "../schema/scalar.ts";
import { writeEdits } from "./edits.ts";

/** Whether the readers of two accepted values would get the same. */
export function roundsAlike(codec: Codec, a: unknown, b: unknown): boolean {
  if (a === b || a === null || b === null) return a === b;
  const { item, inner, fields } = codec;
  if (inner) return roundsAlike(inner, a, b);
  if (fields) {
    return fields.every(({ name, codec }) =>
      roundsAlike(codec, (a as Data)[name], (b as Data)[name])
    );
  }
  if (!item) return sameJson(codec.round(a), codec.round(b));
  const [these, those] = [a, b] as unknown[][];
  return these.length === those.length && these.every((it, at) => roundsAlike(item, it, those[at]));
}

/** Writes a value for a reader who has `before`: a list by its edits, and a record by the fields that differ. */
export function writeEdit(out: BitWriter, codec: Codec, value: unknown, before: unknown): void {
  const { item, inner, fields } = codec;
  if (item) {
    writeEdits(out, value as unknown[], before as unknown[], {
      same: (a, b) => roundsAlike(item, a, b),
      writeNew: (out, it) => item.write(out, it),
      writeEdit: (out, it, was) => writeEdit(out, item, it, was),
    });
  } else if (fields) {
    for (const { name, codec } of fields) {
      const [it, was] = [(value as Data)[name], (before as Data)[name]];
      if (out.flag(!roundsAlike(codec, it, was))) writeEdit(out, codec, it, was);
    }
  } else if (inner && value !== null && before !== null) {
    out.flag(true);
    writeEdit(out, inner, value, before);
  } else codec.write(out, value);
}

/** The id of each entity that a value names. */
export function namedEntities(codec: Codec, value: unknown, ids: number[] = []): number[] {
  const { item, inner, fields = [] } = codec;
  if (item) { for (const it of value as unknown[]) namedEntities(item, it, ids); }
  if (inner && value !== null) namedEntities(inner, value, ids);
  for (const { name, codec } of fields) namedEntities(codec, (value as Data)[name], ids);
  if (codec instanceof Scalar && codec.spec.type === "entity" && value !== 0) {
    ids.push(value as number);
  }
  return ids;
}
