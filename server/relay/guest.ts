import type { ViewerIdentity } from "../../arena/room/backend.ts";
import { isRecord, JSON_DEPTH_MAX } from "../../wire/json.ts";
import { parseMessage } from "../../wire/protocol/client_messages.ts";
import {
  closeWithError,
  type Connection,
  Refusal,
  sendEvent,
} from "../../wire/protocol/connection.ts";
import {
  type HelloEvent,
  PROTOCOL,
  type RoomInfo,
  type SimEvent,
} from "../../wire/protocol/sim_events.ts";
import { TUNNEL_TAG } from "../../wire/protocol/tunnel.ts";

/** Unsent bytes on either leg at which that connection is closed, whatever the host does. */
const RELAY_BACKLOG_BYTES_MAX = 16 << 20;

/** One connection to a relayed room. */
export interface Guest {
  readonly channel: number;
  readonly connection: Connection;
  readonly identity: ViewerIdentity;
}

const records = (list: unknown): boolean => Array.isArray(list) && list.every(isRecord);

/** The events that are the game's to send, and the fields that a client takes apart. */
const GAME_EVENTS = new Map<string, Record<string, (value: unknown) => boolean>>([
  ["hello", { room: isRecord, schema: isRecord, state: isRecord, entities: records }],
  ["entity_created", { entity: isRecord }],
  ["entity_removed", {}],
  ["entities_changed", { changes: records }],
  ["bbox_updated", { min: Array.isArray, max: Array.isArray }],
  ["state_changed", { state: isRecord, removed: Array.isArray }],
  ["game_event", { data: isRecord }],
  ["action", { data: isRecord }],
  ["action_result", {}],
  ["chunks_changed", { chunks: records }],
  ["rate", {}],
  ["incoming", {}],
  ["move_sample", { input: isRecord, before: records, after: records }],
]);
/** All that a host may tell a guest went wrong. `moved`, above all, would send a token elsewhere. */
const GAME_ERRORS = new Set<string>(["bad_message", "no_seat", "rate_limited", "too_slow"]);

/** Closes a connection that has too much waiting for it, and says whether it did. */
export function closeIfBacklogged({ connection }: Guest): boolean {
  if (connection.backlog <= RELAY_BACKLOG_BYTES_MAX) return false;
  const message = `Over ${RELAY_BACKLOG_BYTES_MAX} bytes were waiting to be sent`;
  closeWithError(connection, new Refusal("too_slow", message, { retry: true }));
  return true;
}

export function tell({ connection }: Guest, event: SimEvent): void {
  sendEvent(connection, event);
}

/**
 * Passes a host's message on to a guest. The host says what happens in the game, but who the guest
 * is and where they are comes from the relay. Throws a `Refusal` for text that is no event.
 */
export function forward(guest: Guest, data: string | Uint8Array, room: Partial<RoomInfo>): void {
  if (typeof data !== "string") {
    if (data[0] !== TUNNEL_TAG) guest.connection.send(data);
    return;
  }
  // Encoded again, so that the guest cannot read the text any other way than it was read here.
  const parsed = parseMessage(data, JSON_DEPTH_MAX + 4);
  const shape = GAME_EVENTS.get(parsed.type);
  for (const field in shape) {
    if (shape[field](parsed[field])) continue;
    throw new Refusal("bad_message", `The ${field} of a host's ${parsed.type} is malformed`);
  }
  const event = parsed as unknown as SimEvent;
  if (event.type === "hello") tell(guest, withRelayIdentity(event, guest.identity, room));
  else if (shape) tell(guest, event);
  else if (event.type === "error" && GAME_ERRORS.has(event.code)) {
    const { code, message, fatal, retry } = event;
    const text = typeof message === "string" ? message : "";
    tell(guest, new Refusal(code, text, { retry: retry === true }).toEvent(fatal === true));
  }
}

function withRelayIdentity(
  hello: HelloEvent,
  { you, why }: ViewerIdentity,
  room: Partial<RoomInfo>,
): HelloEvent {
  const { schema, tick, timeMs, state, entities, revision, chunks } = hello;
  const known = { type: "hello", protocol: PROTOCOL, you, why } as const;
  return {
    ...known,
    room: { ...hello.room, ...room },
    schema,
    tick,
    timeMs,
    state,
    entities,
    revision,
    chunks,
  };
}
