import type { Room } from "../../arena/room/room.ts";
import type { RecoveredWorld } from "../../arena/save/migration.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { HostKind } from "../../wire/protocol/api_types.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Quotas } from "../gateway/quotas.ts";
import type { Meters } from "../metrics/meters.ts";
import type { ClientNetwork } from "../net/peer.ts";
import type { RoomRecord } from "../persistence/formats.ts";
import type { Storage } from "../persistence/storage.ts";
import type { RoomMeta } from "../store/store.ts";
import type { Overruns } from "./overruns.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Freezes } from "./containment.ts";
import type { SendBudget } from "../gateway/send_budget.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import type { Refusal } from "../../wire/protocol/connection.ts";
import type { TransferRouter } from "./room_transfers.ts";

/** What a room's creator chose. */
export interface RoomSpec {
  readonly id: string;
  readonly variation: number;
  readonly options?: JsonObject;
  readonly private: boolean;
  readonly host: HostKind;
  /** The fingerprint of the creator's schema, if they gave one. */
  readonly schema?: string;
  /** Whether server code made it, so that it waits for its first person. */
  readonly byServer?: boolean;
  /** Whom the room counts against, if a client asked for it. */
  readonly creator?: ClientNetwork;
}

/** What every room of one server shares. */
export interface RoomContext extends Runtime {
  readonly storage: Storage;
  readonly scheduler: Scheduler;
  readonly quotas: Quotas;
  readonly overruns: Overruns;
  readonly meters: Meters;
  readonly freezes: Freezes;
  readonly sendBudget: SendBudget;
  readonly transfers: TransferRouter;
  /** Sends away whichever of an account's sockets wait in a queue. */
  endWaits(account: string, why: Refusal): void;
  /** Overrides each game's own. */
  readonly seatsPerAddress: number | undefined;
  readonly hostWaitMs: number | undefined;
  /** Whether to make costly checks of the games. */
  readonly dev?: boolean;
  /** Where other servers share the store: whether this one may run a room, by its key, just now. */
  readonly owns: ((key: string) => boolean) | undefined;
}

/** A room that the store had, read and ready to carry on. */
export interface RestoredRoom {
  readonly meta: RoomMeta;
  readonly record: RoomRecord;
  /** Absent for a player-hosted room. */
  readonly world?: RecoveredWorld;
}

/** The part of a `Room` that can be read without changing when it is next due. */
export type RoomStatus = Pick<
  Room,
  | "players"
  | "spectators"
  | "freeSeats"
  | "whyNoSeat"
  | "claimOf"
  | "untoldKick"
  | "claims"
  | "ended"
  | "knows"
  | "seatStatuses"
  | "backend"
  | "bytesSent"
>;

/** How long a room or a seat that server code made waits for its people. */
export const SERVER_HOLD_MS = 60_000;

/** What the server asks of a room, on whichever node. */
export interface RoomOrder {
  readonly game: string;
  readonly id: string;
  /** Makes it. With `reserve`, one that is there already will do. */
  readonly create?: RoomSpec;
  /** Holds seats for a group. */
  readonly reserve?: readonly SeatRequest[];
  /** Gives up the seats that these tokens hold for a transfer. */
  readonly unreserve?: readonly string[];
  /** Gives the token of an account's seat, if it came from that queue. */
  readonly resume?: { readonly account: string; readonly queue: string };
  /** Refuses unless it is a room that a match for these options could give. */
  readonly wanted?: JsonObject;
}

/** A command whose sender waits for its answer. */
export interface Question {
  readonly game: string;
  readonly id: string;
  readonly name: string;
  readonly data: JsonObject;
}

/** Whom a room that is made for a group counts against: the first of them who is not exempt. */
export function creatorOf(people: readonly SeatRequest[]): ClientNetwork | undefined {
  const network = people.find(({ address }) => address !== null)?.address;
  return network ? { network, loopback: false } : undefined;
}
