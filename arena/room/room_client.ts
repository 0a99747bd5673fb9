import type { Connection } from "../../wire/protocol/connection.ts";
import type { Room } from "./room.ts";
import type { SeatClaim } from "./roster.ts";

/** One connection in a room. The backend sends to this, so that the room hears when it closes. */
export class RoomClient implements Connection {
  /** The backend's record of it, from when it is attached until it is disconnected. */
  attached: unknown = undefined;

  constructor(
    readonly room: Room,
    readonly connection: Connection,
    readonly claim: SeatClaim | undefined,
  ) {}

  /** Its seat, or `null` for a spectator. */
  get player(): number | null {
    return this.claim?.player ?? null;
  }

  /** Whether its program runs the game. */
  get hosting(): boolean {
    return this.attached !== undefined && this.attached === this.room.backend.host;
  }

  get backlog(): number {
    return this.connection.backlog;
  }

  send(data: string | Uint8Array, errorCode?: string): void {
    this.room.bytesSent += data.length;
    this.connection.send(data, errorCode);
  }

  /** The seat starts its grace at once, since a dead socket may never report its close. */
  close(): void {
    this.room.disconnect(this);
  }
}
