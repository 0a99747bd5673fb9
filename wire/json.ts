import { show, ValueError } from "./errors.ts";

/** Any value that JSON can hold. */
export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

/** A JSON object. As in `JSON.stringify`, a key that holds `undefined` counts as absent. */
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

/** How deep state may nest. Anything deeper is taken for a cycle. */
export const JSON_DEPTH_MAX = 64;

/** Whether `value` is an object literal rather than an array, a class instance or a primitive. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // Several times quicker than asking for the prototype.
  if (value.constructor === Object) return true;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function isText(value: unknown): value is string {
  return typeof value === "string";
}

/** Whether `value` is a finite number, 0 or more. */
export function isAmount(value: unknown): value is number {
  return Number.isFinite(value) && value as number >= 0;
}

/** Whether `value` is a whole number, 0 or more, that is exact. */
export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && value as number >= 0;
}

/** Sets an own property even if `key` is `__proto__`, as it may be when a player chose it. */
export function setOwn(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") target[key] = value;
  else {
    const descriptor = { value, writable: true, enumerable: true, configurable: true };
    Object.defineProperty(target, key, descriptor);
  }
}

/** A deep copy. Throws a {@link ValueError} that gives the path of anything that is not JSON. */
export function copyJson<T>(value: T, name: string): T {
  return copy(value, [name]) as T;
}

function copy(value: unknown, path: (string | number)[]): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (path.length > JSON_DEPTH_MAX) {
    const start = path.slice(0, 6).join(".");
    throw new ValueError(`${start}... must be JSON, but it is circular or nests too deeply`);
  }
  if (Array.isArray(value)) {
    const items = [];
    for (let at = 0; at < value.length; at++) items.push(copyAt(at, value[at], path));
    return items;
  }
  if (!isRecord(value)) {
    throw new ValueError(`${path.join(".")} must be JSON, but it is ${show(value)}`);
  }
  const result: Record<string, unknown> = {};
  for (const key in value) {
    if (value[key] !== undefined) setOwn(result, key, copyAt(key, value[key], path));
  }
  return result;
}

function copyAt(key: string | number, item: unknown, path: (string | number)[]): unknown {
  if (Number.isFinite(item)) return item;
  path.push(key);
  const result = copy(item, path);
  path.pop();
  return result;
}

/** Deep equality that allocates nothing. `known` must be JSON, which bounds the recursion. */
export function sameJson(known: unknown, other: unknown): boolean {
  if (known === other) return true;
  if (typeof known !== "object") return false;
  if (Array.isArray(known)) {
    if (!Array.isArray(other) || known.length !== other.length) return false;
    for (let i = 0; i < known.length; i++) if (!sameJson(known[i], other[i])) return false;
    return true;
  }
  if (!isRecord(known) || !isRecord(other)) return false;
  for (const key in known) {
    if (!sameJson(known[key], Object.hasOwn(other, key) ? other[key] : undefined)) return false;
  }
  for (const key in other) if (other[key] !== undefined && !Object.hasOwn(known, key)) return false;
  return true;
}

/** Applies `convert` to each value of a record. */
export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  convert: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, it]) => [key, convert(it, key)]));
}
