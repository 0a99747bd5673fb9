import type { Identity } from "../../arena/venue.ts";
import { parseMessage } from "../../wire/client_messages.ts";
import type { Connection } from "../../wire/connection.ts";
import { JSON_DEPTH_MAX } from "../../wire/json.ts";
import type { RoomInfo, SimEvent } from "../../wire/sim_events.ts";
import { TUNNEL_TAG } from "../../wire/tunnel.ts";

/** One connection to a relayed room. */
export interface Guest {
  readonly channel: number;
  readonly connection: Connection;
  readonly identity: Identity;
  /** The backlog that the host was last told of. */
  reportedBacklog: number;
}

/** The events that are the game's to send. The rest are the relay's alone. */
const GAME_EVENTS = new Set<string>(
  ("hello entity_created entity_removed entities_changed bbox_updated state_changed game_event " +
    "action action_result error").split(" "),
);
/** All that a host may tell a guest went wrong. `moved`, above all, would send a token elsewhere. */
const GAME_ERRORS = new Set<string>(["bad_message", "no_seat", "rate_limited", "too_slow"]);

export function tell({ connection }: Guest, event: SimEvent): void {
  connection.send(JSON.stringify(event));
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
  const event = parseMessage(data, JSON_DEPTH_MAX + 4) as unknown as SimEvent;
  if (!GAME_EVENTS.has(event.type) || (event.type === "error" && !GAME_ERRORS.has(event.code))) {
    return;
  }
  const { you, why } = guest.identity;
  tell(
    guest,
    event.type === "hello" ? { ...event, room: { ...event.room, ...room }, you, why } : event,
  );
}
