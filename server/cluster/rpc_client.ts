/**
 * What nodes ask of each other. A question is `[name, argument]` in JSON. Releases run side by side
 * during a deploy, so only ever add to these.
 *
 * @module
 */
import type { SeatRequest } from "../../arena/room/room_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { show, ValueError } from "../../wire/errors.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { Logger } from "../base/log.ts";
import { refusalFor, unavailable } from "../base/refusals.ts";
import type { MatchCriteria, Reservation } from "../matchmaking/local_rooms.ts";
import type { RoomListing } from "../rooms/listing.ts";
import type { Directory } from "../store/directory.ts";
import type { ClusterMember, Membership } from "./membership.ts";

/** How long a node has to answer, unless the caller says otherwise. */
const ANSWER_MS = 2000;

/** A room, by its game's name and its id. */
export interface RoomName {
  readonly game: string;
  readonly id: string;
}

/** Someone who wants a match. */
export interface Ticket extends MatchCriteria {
  readonly game: string;
  readonly applicant: SeatRequest;
}

/** A seat, and the node that it is on. */
export interface NodeReservation extends Reservation {
  readonly node: ClusterMember;
}

/** A seeker who is sent to a node for a seat, with the next in the queue. */
export interface TicketBatch extends Ticket {
  /** No node has a room with a free seat, so this one is to make rooms. */
  readonly create: boolean;
  readonly behind: readonly Ticket[];
}

/** The seat of a party's first seeker, and of those behind who got one, by their place. */
export interface BatchReservation extends Reservation {
  readonly behind: readonly (Reservation | null)[];
}

/** Each question, as the function that answers it. */
export interface RpcHandlers {
  /** The asker has just joined. */
  greet(nothing: null): Promise<void>;
  /** Claims a room, and loads it if it is stored. `"taken"` if another node has it. */
  open(room: RoomName): Promise<"public" | "private" | "absent" | "taken">;
  /** A client is on its way, for whom `authenticate` gave `data`. */
  vouch(voucher: { digest: string; data: Json }): void;
  command(order: RoomName & { name: string; data: JsonObject }): Promise<void>;
  /** The public rooms that are open. */
  list(nothing: null): RoomListing[];
  /** Finds a seat anywhere in the cluster. */
  match(ticket: Ticket): Promise<NodeReservation>;
  /** The free seats of the room that the seeker would get here, or 0 if there is none. */
  offer(ticket: Ticket): { freeSeats: number; rationed: boolean };
  /** Reserves seats here. Gives nothing if the room that was offered has gone. */
  reserve(batch: TicketBatch): Promise<BatchReservation | undefined>;
  /** Which of these events are with the `onEvent` hook. */
  delivering(eventIds: string[]): string[];
}

interface Reply {
  readonly value?: unknown;
  readonly refusal?: Pick<Refusal, "code" | "message" | "extra">;
  /** The message of a `ValueError`. */
  readonly invalid?: string;
}

/** Whether an error means only that a node could not serve just then. */
export function isTransient(error: unknown): boolean {
  return error instanceof Refusal && error.code === "restarting";
}

/** Puts questions to nodes, this one included, and answers theirs. */
export class RpcClient {
  readonly #directory: Directory;
  readonly #membership: Membership;
  readonly #handlers: RpcHandlers;
  readonly #log: Logger;

  constructor(directory: Directory, membership: Membership, handlers: RpcHandlers, log: Logger) {
    this.#directory = directory;
    this.#membership = membership;
    this.#handlers = handlers;
    this.#log = log;
  }

  /** Throws what the answering function throws, or {@link unavailable} if the node is silent. */
  async ask<Name extends keyof RpcHandlers>(
    node: ClusterMember,
    name: Name,
    argument: Parameters<RpcHandlers[Name]>[0],
    timeoutMs = ANSWER_MS,
  ): Promise<Awaited<ReturnType<RpcHandlers[Name]>>> {
    if (node.id === this.#membership.id) {
      return await this.#handlers[name](argument as never) as never;
    }
    const request = JSON.stringify([name, argument]);
    const { value, refusal, invalid }: Reply = await this.#directory
      .ask(node.address, request, timeoutMs).then(JSON.parse).catch((error) => {
        this.#log.debug("A node did not answer", { node: node.url, name, why: error.message });
        this.#membership.suspect(node);
        throw unavailable();
      });
    if (invalid !== undefined) throw new ValueError(invalid);
    if (!refusal) return value as never;
    if (refusal.code === "restarting") this.#membership.suspect(node);
    throw new Refusal(refusal.code, refusal.message, refusal.extra);
  }

  /** Starts answering, and gives this node's address. */
  listen(): Promise<string> {
    return this.#directory.listen(async (request) => JSON.stringify(await this.#reply(request)));
  }

  async #reply(request: string): Promise<Reply> {
    try {
      const [name, argument] = JSON.parse(request) as [keyof RpcHandlers, never];
      if (Object.hasOwn(this.#handlers, name)) {
        return { value: await this.#handlers[name](argument) };
      }
      throw new Refusal("internal", `A node runs a release that cannot answer ${show(name)}`);
    } catch (error) {
      if (error instanceof ValueError) return { invalid: error.message };
      const { code, message, extra } = refusalFor(error, this.#log);
      return { refusal: { code, message, extra } };
    }
  }
}
