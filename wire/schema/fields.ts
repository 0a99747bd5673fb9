import { DefinitionError, show } from "../errors.ts";
import { isRecord, type Json, mapValues } from "../json.ts";
import { isPrecision } from "./checks.ts";
import type { GridField } from "./grid_types.ts";

/** Who is sent a field: every viewer of the entity, only its owner, or nobody. */
export type Visibility = "public" | "owner" | "secret";

/** A field's type as data. `hello.schema` carries these, so a client needs no generated code. */
export type FieldSpec =
  & { readonly visibility?: Visibility; readonly default?: Json }
  & (
    | { readonly type: "bool" | "f32" | "f64" | "entity" | "quat" }
    | { readonly type: "int"; readonly min: number; readonly max: number }
    | { readonly type: "number"; readonly precision: number }
    | { readonly type: "position"; readonly precision: number; readonly axes?: 2 }
    | {
      readonly type: "range";
      readonly min: number;
      readonly max: number;
      readonly precision: number;
    }
    | { readonly type: "angle"; readonly bits: number }
    | { readonly type: "enum"; readonly values: readonly string[] }
    | { readonly type: "string"; readonly max: number }
    | { readonly type: "list"; readonly of: FieldSpec; readonly max: number }
    | { readonly type: "object"; readonly fields: FieldSpecs }
    | { readonly type: "optional"; readonly of: FieldSpec }
  );

/** Field types by name, as data. */
export type FieldSpecs = Readonly<Record<string, FieldSpec>>;

/** A field of any type. */
export interface AnyField {
  /** The type as data. */
  readonly spec: FieldSpec;
  /** For the compiler only; absent at run time. */
  readonly "~types": { readonly value: unknown; readonly visibility: Visibility };
}

/** A typed field, made by one of the functions on {@link t}. */
export interface Field<Value, Seen extends Visibility = "public"> extends AnyField {
  /** For the compiler only; absent at run time. */
  readonly "~types": { readonly value: Value; readonly visibility: Seen };
  /** Sends this field of an entity to its owner and nobody else. */
  owner(): Field<Value, "owner">;
  /** Keeps this field of an entity on the server. Clients are not even told that it exists. */
  secret(): Field<Value, "secret">;
  /** The value to use when none is given, instead of zero, `false`, empty or the first choice. */
  default(value: Value): Field<Value, Seen>;
}

/** Fields by name. */
export type Fields = Readonly<Record<string, AnyField>>;

/** The values of those of `F`'s fields whose visibility is among `Seen`. */
export type Values<F extends Fields, Seen extends Visibility = Visibility> = {
  -readonly [K in keyof F as F[K]["~types"]["visibility"] extends Seen ? K : never]:
    F[K]["~types"]["value"];
};

/** A point or a direction. y is up. */
export interface Vec3 {
  /** Along the ground. */
  readonly x: number;
  /** Up. */
  readonly y: number;
  /** Along the ground, at right angles to x. */
  readonly z: number;
}

/** A place to measure from, or move to. In a 2D game it has no `z`. */
export type Point = Pick<Vec3, "x" | "y"> & Partial<Pick<Vec3, "z">>;

/** A rotation as a unit quaternion. */
export interface Quat extends Vec3 {
  /** The real part: 1 for no rotation. */
  readonly w: number;
}

/** The field types. The simulation keeps full precision; a `precision` applies to the wire. */
export interface FieldTypes {
  /** `x`, `y` and `z`, to spread into an entity. `precision` is 0.01 by default. */
  position(precision?: number): { x: Field<number>; y: Field<number>; z: Field<number> };
  /** `x` and `y` alone, for a 2D game. */
  position2d(precision?: number): { x: Field<number>; y: Field<number> };
  /** `true` or `false`. */
  bool(): Field<boolean>;
  /** A whole number from `min` to `max`. Other numbers are truncated and clamped, never wrapped. */
  int(min: number, max: number): Field<number>;
  /** A whole number from 0 to 255. */
  u8(): Field<number>;
  /** A whole number from 0 to 65,535. */
  u16(): Field<number>;
  /** A whole number from 0 to 4,294,967,295. */
  u32(): Field<number>;
  /** A whole number from -128 to 127. */
  i8(): Field<number>;
  /** A whole number from -32,768 to 32,767. */
  i16(): Field<number>;
  /** A whole number from -2,147,483,648 to 2,147,483,647. */
  i32(): Field<number>;
  /** Any finite number, sent as a multiple of `precision` (0.01 by default). */
  number(precision?: number): Field<number>;
  /** Any finite number, sent as a 32-bit float. */
  f32(): Field<number>;
  /** Any finite number, sent exactly. */
  f64(): Field<number>;
  /** A number clamped from `min` to `max`, sent as a multiple of `precision` (0.01 by default). */
  range(min: number, max: number, precision?: number): Field<number>;
  /** A stick or a pair of keys: -1 to 1 in steps of 0.01. */
  axis(): Field<number>;
  /** Radians, sent from -π to π in `bits` bits (12 by default) and interpolated the short way. */
  angle(bits?: number): Field<number>;
  /** A rotation, sent to within 0.04° and interpolated by slerp. */
  quat(): Field<Quat>;
  /** One of the given strings. */
  enum<const Choice extends string>(...values: [Choice, ...Choice[]]): Field<Choice>;
  /** Text of at most `max` Unicode code points. */
  string(max: number): Field<string>;
  /** An entity's id, or 0 for none. An event or action that holds one reaches only its viewers. */
  entity(): Field<number>;
  /** Up to `max` items. To change a list, assign a new one. */
  list<Item>(of: Field<Item>, max: number): Field<readonly Item[]>;
  /** A record of fields. To change it, assign a new one. */
  object<F extends Fields>(fields: F): Field<Readonly<Values<F>>>;
  /** A value or `null`. */
  optional<Value>(of: Field<Value>): Field<Value | null>;
  /** For a schema's `grids`: cells of one `bool`, `enum`, whole-number, `range` or `angle` type, up to 16,777,216 of them. */
  grid<Value>(
    cell: Field<Value, "public" | "secret">,
    width: number,
    height: number,
  ): GridField<Value, 2>;
  /** A grid of three dimensions. */
  grid<Value>(
    cell: Field<Value, "public" | "secret">,
    width: number,
    height: number,
    depth: number,
  ): GridField<Value, 3>;
}

const LENGTH_MAX = 65_535;

function field<Value, Seen extends Visibility = "public">(spec: FieldSpec): Field<Value, Seen> {
  return {
    spec,
    owner: () => field({ ...spec, visibility: "owner" }),
    secret: () => field({ ...spec, visibility: "secret" }),
    default: (value: Value) => field({ ...spec, default: value as Json }),
  } as Field<Value, Seen>;
}

function need(ok: boolean, call: string, requirement: string, value: unknown): void {
  if (!ok) throw new DefinitionError(`t.${call}() needs ${requirement}, but got ${show(value)}`);
}

function checkedPrecision(call: string, precision: number): number {
  need(isPrecision(precision), call, "a precision from 1e-9 to 1e9", precision);
  return precision;
}

function checkedLength(call: string, max: number): number {
  const ok = Number.isInteger(max) && max >= 1 && max <= LENGTH_MAX;
  need(ok, call, `a greatest length from 1 to ${LENGTH_MAX}`, max);
  return max;
}

function checkBounds(call: string, min: number, max: number, step: number): void {
  for (const bound of [min, max]) {
    need(Math.abs(bound / step) <= 2 ** 50, call, "bounds within 2^50 steps of zero", bound);
  }
  need(min < max, call, `a maximum above its minimum of ${min}`, max);
}

/** The spec of a field that is not directly on an entity, where visibility would mean nothing. */
export function plainSpec(value: unknown, path: string): FieldSpec {
  const spec = specOf(value, path);
  if (spec.visibility === undefined && spec.type !== "position") return spec;
  const what = spec.visibility === undefined ? "t.position()" : `.${spec.visibility}()`;
  throw new DefinitionError(`${path} uses ${what}, which works only directly on an entity`);
}

/** The spec of `value`, which an author should have made with {@link t}. */
export function specOf(value: unknown, path: string): FieldSpec {
  const spec = (value as Partial<AnyField> | null | undefined)?.spec;
  if (typeof spec?.type === "string") return spec;
  const hint = typeof value === "function"
    ? "; call it"
    : isRecord(value) && "gridSpec" in value
    ? "; a grid goes in the schema's grids"
    : "";
  throw new DefinitionError(`${path} must be a field such as t.u8(), but is ${show(value)}${hint}`);
}

/**
 * The field types from which a schema is built.
 *
 * ```ts
 * import { t } from "tickwire";
 * const runner = { ...t.position(), it: t.bool(), stamina: t.u8().default(100).owner() };
 * ```
 */
export const t: FieldTypes = {
  position(precision = 0.01) {
    const spec = { type: "position", precision: checkedPrecision("position", precision) } as const;
    return { x: field(spec), y: field(spec), z: field(spec) };
  },
  position2d(precision = 0.01) {
    const spec = {
      type: "position",
      precision: checkedPrecision("position2d", precision),
      axes: 2,
    } as const;
    return { x: field(spec), y: field(spec) };
  },
  bool: () => field({ type: "bool" }),
  int(min, max) {
    for (const bound of [min, max]) need(Number.isInteger(bound), "int", "whole bounds", bound);
    checkBounds("int", min, max, 1);
    return field({ type: "int", min, max });
  },
  u8: () => t.int(0, 0xff),
  u16: () => t.int(0, 0xffff),
  u32: () => t.int(0, 0xffffffff),
  i8: () => t.int(-0x80, 0x7f),
  i16: () => t.int(-0x8000, 0x7fff),
  i32: () => t.int(-0x80000000, 0x7fffffff),
  number: (precision = 0.01) =>
    field({ type: "number", precision: checkedPrecision("number", precision) }),
  f32: () => field({ type: "f32" }),
  f64: () => field({ type: "f64" }),
  range(min, max, precision = 0.01) {
    checkBounds("range", min, max, checkedPrecision("range", precision));
    return field({ type: "range", min, max, precision });
  },
  axis: () => t.range(-1, 1),
  angle(bits = 12) {
    need(Number.isInteger(bits) && bits >= 2 && bits <= 24, "angle", "2 to 24 bits", bits);
    return field({ type: "angle", bits });
  },
  quat: () => field({ type: "quat" }),
  enum(...values) {
    need(values.length > 0, "enum", "at least one choice", undefined);
    values.forEach((value, index) => {
      const ok = typeof value === "string" && values.indexOf(value) === index;
      need(ok, "enum", "distinct strings, each as its own argument", value);
    });
    return field({ type: "enum", values });
  },
  string: (max) => field({ type: "string", max: checkedLength("string", max) }),
  entity: () => field({ type: "entity" }),
  list: (of, max) =>
    field({ type: "list", of: plainSpec(of, "t.list()'s item"), max: checkedLength("list", max) }),
  object: (fields) =>
    field({
      type: "object",
      fields: mapValues(fields, (item, name) => plainSpec(item, `t.object()'s ${name}`)),
    }),
  optional: (of) => field({ type: "optional", of: plainSpec(of, "t.optional()'s value") }),
  grid: (cell: AnyField, ...size: number[]) =>
    ({ gridSpec: { cell: specOf(cell, "t.grid()'s cell"), size } }) as never,
};
