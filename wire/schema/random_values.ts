import { mapValues } from "../json.ts";
import type { FieldSpec, FieldSpecs } from "./fields.ts";

/** What random values are drawn from. */
export interface RandomSource {
  /** From 0 up to 1. */
  random(): number;
  /** The id of an entity that the client can see, or 0. */
  entity(): number;
}

/** A number with no bounds of its own is drawn from within this of zero. */
const SPAN = 100;
/** Text and lists are as short as a player's, whatever the schema would allow. */
const LENGTH_MAX = 16;

/** Values that fit these fields. */
export function randomFields(fields: FieldSpecs, source: RandomSource): Record<string, unknown> {
  return mapValues(fields, (spec) => randomValue(spec, source));
}

export function pick<T>(items: readonly T[], { random }: RandomSource): T | undefined {
  return items[Math.floor(random() * items.length)];
}

function randomValue(spec: FieldSpec, source: RandomSource): unknown {
  const between = (min: number, max: number): number => min + source.random() * (max - min);
  const whole = (min: number, max: number): number => Math.floor(between(min, max + 1));
  const several = <T>(max: number, make: () => T): T[] =>
    Array.from({ length: whole(0, Math.min(max, LENGTH_MAX)) }, make);
  switch (spec.type) {
    case "bool":
      return source.random() < 0.5;
    case "int":
      return whole(spec.min, spec.max);
    case "range":
      return between(spec.min, spec.max);
    case "angle":
      return between(-Math.PI, Math.PI);
    case "f32":
    case "f64":
    case "number":
    case "position":
      return between(-SPAN, SPAN);
    case "quat": {
      const [x, y, z, w] = [0, 0, 0, 0].map(() => between(-1, 1));
      const length = Math.hypot(x, y, z, w);
      return { x: x / length, y: y / length, z: z / length, w: w / length };
    }
    case "entity":
      return source.entity();
    case "enum":
      return pick(spec.values, source);
    case "string":
      return String.fromCharCode(...several(spec.max, () => whole(97, 122)));
    case "list":
      return several(spec.max, () => randomValue(spec.of, source));
    case "object":
      return randomFields(spec.fields, source);
    case "optional":
      return source.random() < 0.25 ? null : randomValue(spec.of, source);
  }
}
