/**
 * What nodes ask of each other. A call is `[name, argument]` in JSON. Releases run side by side
 * during a deploy, so only ever add to these.
 *
 * @module
 */
import type { Json, JsonObject } from "../../wire/json.ts";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import { unavailable } from "../base/refusals.ts";
import { LocalRooms } from "../matchmaking/local_rooms.ts";
import {
  type BatchReservation,
  Matchmaker,
  type NodeReservation,
  type Offer,
  type Ticket,
  type TicketBatch,
} from "../matchmaking/matchmaker.ts";
import { keyOf } from "../rooms/listing.ts";
import { matchNodes } from "./match_nodes.ts";
import type { ClusterMember } from "./membership.ts";
import type { ClusterNode } from "./node.ts";
import type { AuthResult } from "../hooks/verdicts.ts";
import type { ProfileAnswer, ProfileCall } from "../rooms/room_profiles.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Question, RoomOrder } from "../rooms/room_types.ts";
import type { QueueAnswer, QueueCall } from "../queues/queue_types.ts";
import { queueHost } from "../queues/queue.ts";

/** Open rooms that one node lists for another. The store supplies the rest, without spectators. */
const LISTED_MAX = 2000;

export interface RpcHandlers {
  /** The asker has just joined. */
  greet(nothing: null): Promise<void>;
  /** Claims a room, and loads it if it is stored. `"taken"` if another node has it. */
  open(room: { game: string; id: string }): Promise<"public" | "private" | "absent" | "taken">;
  /** A client is on its way, for whom `authenticate` gave `data`. */
  vouch(auth: { digest: string } & AuthResult): void;
  profile(call: ProfileCall): Promise<ProfileAnswer>;
  kickAccount(order: { account: string; code: string; message: string }): number;
  command(order: { game: string; id: string; name: string; data: JsonObject }): Promise<void>;
  ask(question: Question): Promise<Json>;
  order(order: RoomOrder): Promise<string[]>;
  queue(call: QueueCall): QueueAnswer;
  /** The public rooms that are open. */
  list(nothing: null): RoomListing[];
  /** Finds a seat anywhere in the cluster. */
  match(ticket: Ticket): Promise<NodeReservation<ClusterMember>>;

  offer(ticket: Ticket): Offer;

  reserve(batch: TicketBatch): Promise<BatchReservation | undefined>;
  /** Which of these events are with the `onEvent` hook. */
  delivering(eventIds: string[]): string[];
}

export function rpcHandlers(cluster: ClusterNode): RpcHandlers {
  const { registry, ownedRooms, membership, forwardedAuth, clock } = cluster;
  const local = new LocalRooms(registry, claim);
  const matchmaker = new Matchmaker(registry, matchNodes(cluster), clock);

  async function claim(game: string, id: string): Promise<boolean> {
    if (!membership.held || registry.closed) throw unavailable();
    // The membership reports a failing directory.
    return await ownedRooms.take(keyOf(game, id)).catch(() => Promise.reject(unavailable()));
  }

  return {
    greet: () => membership.refresh().catch(() => {}),
    async open({ game: name, id }) {
      const game = registry.game(name);
      if (!await claim(name, id)) return "taken";
      const room = await registry.find(game, id);
      return !room ? "absent" : room.creation.private ? "private" : "public";
    },
    vouch: ({ digest, ...identity }) => forwardedAuth.keep(digest, identity),
    profile: (call) => registry.answer(call),
    kickAccount: ({ account, code, message }) =>
      registry.kickAccount(account, new Refusal(code, message)),
    command: ({ game, id, name, data }) => registry.command(registry.game(game), id, name, data),
    ask: (question) => registry.ask(question),
    order: (order) => registry.order(order),
    queue: queueHost(registry, (order) => cluster.lobby.order(order)),
    list: () => registry.listOpen().slice(0, LISTED_MAX),
    match: (ticket) => matchmaker.match(ticket),
    offer: (ticket) => local.offer(ticket),
    reserve: (batch) => local.reserve(batch),
    delivering: (ids) => ids.filter((id) => registry.context.storage.outbox.has(id)),
  };
}
