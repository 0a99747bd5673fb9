/**
 * What passes between a relay and a player host, on the host's own socket. Each binary message is a
 * list of items as pack.ts writes it; those from the relay follow a frame header with tag 3. A
 * **channel** is one guest's connection. docs/hosting.md lists the items.
 *
 * @module
 */
import { malformed } from "../bits.ts";
import { HEADER_BYTES } from "./frames.ts";
import { ValueError } from "../errors.ts";
import { copyJson, isCount, isRecord, type Json, type JsonObject } from "../json.ts";
import { pack, unpack } from "../storage/pack.ts";
import type { Format } from "./sim_events.ts";

export const TUNNEL_TAG = 3;

/** The largest checkpoint that a relay keeps. */
export const CHECKPOINT_BYTES_MAX = 4 << 20;
/** A host starts another message once its items {@link weigh} this much. */
export const BATCH_BYTES = 1 << 20;

/** A guest with a seat. */
export interface TunnelPerson {
  readonly player: number;
  /** Absent for someone whom a release without occupants seated. */
  readonly occupant?: number;
  readonly name: string;
  readonly data: Json;
  /** What a `kicked` item names them by: their occupant, or else a number of their seat. */
  readonly ticket: number;
}

/** All that a host is told on taking up a room. */
export interface HostStart {
  readonly id: string;
  readonly instance: string;
  readonly variation: number;
  readonly options?: JsonObject;
  /** Rises each time that the room passes to another host, which outdates what the last one kept. */
  readonly term: number;
  /** Whether the game has begun, so that it has to be restored rather than made. */
  readonly begun: boolean;
  /** Whether the relay wants checkpoints, to give to the next host. */
  readonly migration: boolean;
  readonly people: readonly TunnelPerson[];
  /** Seats taken since a host last spoke, for a host or a checkpoint that knows no occupants. */
  readonly newcomers: readonly number[];
  /** The last checkpoint that a host sent. */
  readonly checkpoint?: Uint8Array;
}

/** From the relay. A host is never told a guest's token or address. */
export type ToHost =
  | readonly [type: "start", start: HostStart]
  | readonly [type: "seat", person: TunnelPerson]
  | readonly [type: "unseat", player: number]
  | readonly [
    type: "attach",
    channel: number,
    player: number | null,
    format: Format,
    revision?: number,
  ]
  | readonly [type: "detach", channel: number]
  | readonly [type: "message", channel: number, message: JsonObject | Uint8Array]
  | readonly [type: "backlog", channel: number, bytes: number]
  | readonly [type: "received", totalBytes: number]
  | readonly [type: "command", name: string, data: Json];

/** From the host, and so not to be trusted. */
export type FromHost =
  | readonly [type: "send", channel: number, data: string | Uint8Array]
  | readonly [type: "close", channel: number]
  | readonly [type: "status", tick: number, locked: boolean, keptSeats?: readonly number[]]
  | readonly [type: "checkpoint", bytes: Uint8Array]
  | readonly [type: "event", id: string, name: string, data: JsonObject, tick: number]
  | readonly [type: "kicked", ticket: number, reason: string]
  | readonly [type: "declined"]
  | readonly [type: "ended", failed: boolean, result?: Json];

type Check = (value: unknown) => boolean;

const count: Check = isCount;
const flag: Check = (value) => typeof value === "boolean";
const bytes: Check = (value) => value instanceof Uint8Array;
const brief: Check = (value) => typeof value === "string" && value.length <= 256;
const seats: Check = (value) =>
  value === undefined || Array.isArray(value) && value.length <= 1024 && value.every(count);
/** An event's id is its key in a store, which would not give back a NUL or a lone surrogate. */
const key: Check = (value) => brief(value) && /^[ -~]*$/.test(value as string);
const json: Check = (value) => {
  try {
    copyJson(value ?? null, "value");
    return true;
  } catch (error) {
    if (error instanceof ValueError) return false;
    throw error;
  }
};

const FROM_HOST = new Map<unknown, Check[]>([
  ["send", [count, (data) => typeof data === "string" || bytes(data)]],
  ["close", [count]],
  ["status", [count, flag, seats]],
  ["checkpoint", [(data) => bytes(data) && weigh(data) <= CHECKPOINT_BYTES_MAX]],
  ["event", [key, brief, (data) => isRecord(data) && json(data), count]],
  ["kicked", [count, brief]],
  ["declined", []],
  ["ended", [flag, json]],
]);

/** About how many bytes a value takes with each of its texts written out in full. */
export function weigh(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value !== "object" || value === null) return 1;
  let total = 1;
  if (Array.isArray(value)) {
    for (const item of value) total += weigh(item);
  } else {
    for (const [key, item] of Object.entries(value)) total += key.length + weigh(item);
  }
  return total;
}

export function encodeToHost(items: readonly ToHost[]): Uint8Array {
  const body = pack(items);
  const frame = new Uint8Array(HEADER_BYTES + body.length);
  new Uint32Array(frame.buffer, 0, 3).set([TUNNEL_TAG, 0, items.length]);
  frame.set(body, HEADER_BYTES);
  return frame;
}

export function decodeToHost(frame: Uint8Array): ToHost[] {
  return unpack(frame.subarray(HEADER_BYTES)) as ToHost[];
}

export function encodeFromHost(items: readonly FromHost[]): Uint8Array {
  return pack(items);
}

/** Throws a `WireError` unless every item has its shape. Items of unknown types are left out. */
export function decodeFromHost(message: Uint8Array): FromHost[] {
  const items = unpack(message);
  if (!Array.isArray(items) || !items.every(Array.isArray)) {
    throw malformed("no list of tunnel items");
  }
  // A text is packed once however often it is used, so a small message could unfold to gigabytes.
  if (weigh(items) > message.length + 2 * BATCH_BYTES) throw malformed("too much repeated text");
  return items.filter(([type, ...fields]) => {
    const checks = FROM_HOST.get(type);
    if (checks?.some((ok, index) => !ok(fields[index]))) throw malformed(`a bad "${type}" item`);
    return checks !== undefined;
  }) as unknown as FromHost[];
}
