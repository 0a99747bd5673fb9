import type { Connection } from "../../wire/protocol/connection.ts";
import type { Link } from "./room_types.ts";
import type { SeatClaim } from "./roster.ts";
import type { Attachment } from "./backend.ts";

/** What a room does for each of its visitors. */
export interface Desk {
  receive(client: RoomClient, data: string | Uint8Array, nowMs: number): void;
  /** The time is known if it was the connection's owner who closed it, and not the venue. */
  closeWithError(client: RoomClient, nowMs?: number): void;
}

/**
 * One connection in a room: the `Link` that its owner calls, and the `Connection` that the venue
 * sends to. Every message passes, either way, so it is one object with no closures of its own.
 */
export class RoomClient implements Link, Connection {
  /** From when the venue has taken it until it is dismissed. */
  attachment: Attachment | undefined = undefined;
  readonly #desk: Desk;

  constructor(readonly connection: Connection, readonly claim: SeatClaim | undefined, desk: Desk) {
    this.#desk = desk;
  }

  get player(): number | null {
    return this.claim?.player ?? null;
  }

  get hosting(): boolean {
    return this.attachment?.hosting ?? false;
  }

  get backlog(): number {
    return this.connection.backlog;
  }

  receive(data: string | Uint8Array, nowMs: number): void {
    this.#desk.receive(this, data, nowMs);
  }

  closed(nowMs: number): void {
    this.#desk.closeWithError(this, nowMs);
  }

  send(data: string | Uint8Array): void {
    this.connection.send(data);
  }

  /** When the venue closes a connection the seat must not wait on a socket that may never say so. */
  close(): void {
    this.#desk.closeWithError(this);
  }
}
