import type { Bodies } from "./agreement.ts";
import type { Stick } from "./games/simulation.ts";
import type { Workload } from "./workloads.ts";

/** Which client to be. */
export interface Ticket {
  readonly url: string;
  readonly workload: Workload;
  readonly room: number;
  /** 0 creates the room, and has done so before any other arrives. */
  readonly seat: number;
  /** Whether its view will be checked. Other clients may skip work that the server cannot tell. */
  readonly sampled: boolean;
  /** Totals for all clients, to add to. */
  readonly traffic: Traffic;
}

export interface Traffic {
  /** WebSocket payload to clients. */
  bytesDown: number;
  messagesUp: number;
  /** From Tickwire's clients: how long each card took to be answered, or what time sync says. */
  roundTripsMs: number[];
}

/** One connection, made with a server's own client library. */
export interface Client {
  /** The id of its own entity, if it has one. */
  readonly self: string | undefined;
  /** Called once a tick, as a game's loop would. */
  play(stick: Stick, aim: number): void;
  /** From now on, reports what it has decoded. */
  watch(listener: (tick: number, bodies: Bodies) => void): void;
  /** Goes without giving up its seat. */
  drop(): void;
}

/** What `client.ts` exports for each server. */
export interface Driver {
  connect(ticket: Ticket): Promise<Client>;
}
