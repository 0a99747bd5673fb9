/**
 * What the server itself keeps in a store, as sealed bytes.
 *
 * @module
 */
import type { RelayState } from "../../arena/room/backend.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import { FormatError, seal, type StoredFormat, unseal } from "../../wire/storage/envelope.ts";
import type { StoredEvent } from "../store/store.ts";
import type { SavedRoster } from "../../arena/room/roster.ts";
import type { SavedProbation } from "./probation.ts";
import type { OutboxEvent } from "./room_ledger.ts";

const RECORD: StoredFormat = { noun: "room record", magic: "TWRM", version: 1 };
const EVENT: StoredFormat = { noun: "stored event", magic: "TWEV", version: 1 };

/** What a live room needs besides its world. */
export interface RoomRecord extends SavedRoster, SavedProbation {
  /** The last tick that was stored and then given up, when other code took over after a crash. */
  readonly lostTick: number;
  /** It was set aside, and other rooms may have had its profiles since. */
  readonly profilesReleased?: boolean;
  /** By the id of a transfer: the Unix time at which it entered its queue. */
  readonly queuedAtMs?: Readonly<Record<number, number>>;
  /** For a player-hosted room. */
  readonly relay?: { readonly state: RelayState; readonly options?: JsonObject };
}

export function encodeRecord(record: RoomRecord): Uint8Array {
  return seal(RECORD, record);
}

/** Throws a `FormatError`. */
export function decodeRecord(bytes: Uint8Array): RoomRecord {
  const { value } = unseal(RECORD, bytes);
  if (isRecord(value) && Array.isArray(value.claims)) return value as unknown as RoomRecord;
  throw new FormatError("damaged", "The room record is damaged: it has no seats");
}

export function encodeEvent(event: OutboxEvent): StoredEvent {
  return { id: event.id, bytes: seal(EVENT, event) };
}

/** Throws a `FormatError`. */
export function decodeEvent({ id, bytes }: StoredEvent): OutboxEvent {
  const { value } = unseal(EVENT, bytes);
  if (isRecord(value) && value.id === id) return value as OutboxEvent;
  throw new FormatError("damaged", "The stored event is damaged: it has another's id");
}
