import type { Game } from "../../arena/game/game.ts";
import { copyJson, type Json, type JsonObject } from "../../wire/json.ts";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import { isTransient, moved, noSuchRoom, unavailable } from "../base/refusals.ts";
import type { AuthContext, Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import { type Reservation, retryMatch, type Ticket } from "../matchmaking/matchmaker.ts";
import type { Peer } from "../net/peer.ts";
import { keyOf } from "../rooms/listing.ts";
import { digestOf } from "./forwarded_auth.ts";
import type { ClusterMember } from "./membership.ts";
import type { ClusterNode } from "./node.ts";
import type { AuthResult } from "../hooks/verdicts.ts";
import { inDoubt, type ProfileAnswer, type ProfileCall } from "../rooms/room_profiles.ts";
import type { Refusal } from "../../wire/protocol/connection.ts";
import { ID_PATTERN } from "../../wire/schema/checks.ts";
import type { Question, RoomOrder } from "../rooms/room_types.ts";
import { unanswered } from "../rooms/open_questions.ts";
import type { QueueAnswer, QueueCall } from "../queues/queue_types.ts";

/** How long the other nodes' lists of rooms serve every listing. */
const LISTING_MS = 250;
/** How long the leader has for a match, its queue included. */
const MATCH_MS = 5000;
/** What it can take, beyond a lease, for a dead node's room to be running again. */
const FAILOVER_MARGIN_MS = 4000;
/** Less than the 20 s for which the client library waits for `hello`. */
const PATIENCE_MAX_MS = 14_000;

/** The lobby of a node, which answers for the rooms of all. */
export class ClusterLobby implements Lobby {
  /** Whoever asks for a room whose node has just died is kept waiting, rather than turned away. */
  readonly #timeoutMs: number;
  #listed: { readonly atMs: number; readonly rooms: Promise<RoomListing[]> } | undefined;

  constructor(readonly cluster: ClusterNode) {
    this.#timeoutMs = Math.min(PATIENCE_MAX_MS, cluster.leaseMs + FAILOVER_MARGIN_MS);
  }

  async isHere(
    game: Game,
    id: string,
    { peer, path, authResult, ...need }: RoomLookup,
  ): Promise<boolean> {
    const { placement, membership, rpc, addresses } = this.cluster;
    const node = await placement.locate(game, id, { ...need, timeoutMs: this.#timeoutMs });
    if (!node || node.id === membership.id) return node !== undefined;
    // Its `auth` may be a ticket that works only once.
    if (authResult && (authResult.context.auth ?? null) !== null) {
      const auth = { digest: digestOf(authResult.context), ...authResult.identity };
      await rpc.ask(node, "vouch", auth).catch(() => {});
    }
    throw moved(addresses.socketUrlOf(node, peer) + path);
  }

  forwarded(context: AuthContext): AuthResult | undefined {
    return this.cluster.forwardedAuth.redeem(context);
  }

  async list(): Promise<RoomListing[]> {
    const { registry, membership, rpc, clock } = this.cluster;
    const atMs = clock.now();
    if (!this.#listed || atMs - this.#listed.atMs >= LISTING_MS) {
      // The rooms of a silent node are listed from the store.
      const lists = membership.healthy.filter(({ id }) => id !== membership.id)
        .map((node) => rpc.ask(node, "list", null).catch(() => []));
      this.#listed = { atMs, rooms: Promise.all(lists).then((it) => it.flat()) };
    }
    return await registry.list(await this.#listed.rooms);
  }

  /** All tickets for one game and variation go to one node's matchmaker. */
  async match(ticket: Ticket, peer: Peer): Promise<Reservation & { server: string }> {
    const { placement, rpc, membership, addresses } = this.cluster;
    const { node, ...seat } = await retryMatch(() => {
      const leader = placement.leaderOf(ticket.game, `match ${ticket.variation}`);
      return leader && rpc.ask(leader, "match", ticket, MATCH_MS);
    });
    const server = node.id === membership.id ? peer.publicUrl : addresses.urlOf(node, peer);
    return { ...seat, server };
  }

  async command(game: Game, id: string, name: string, data: JsonObject): Promise<void> {
    // Checked here, because writing it as JSON would quietly change what is not.
    const copy = copyJson(data, name) as JsonObject;
    const node = await this.#nodeOf(game, id);
    await this.cluster.rpc.ask(node, "command", { game: game.schema.name, id, name, data: copy });
  }

  async ask(question: Question): Promise<Json> {
    const { rpc, registry } = this.cluster;
    const { game, id, name } = question;
    const data = copyJson(question.data, name) as JsonObject;
    const node = await this.#nodeOf(registry.game(game), id);
    return await rpc.ask(node, "ask", { game, id, name, data }, MATCH_MS).catch((error) => {
      throw isTransient(error) ? unanswered() : error;
    });
  }

  async order(order: RoomOrder): Promise<string[]> {
    const { rpc, registry } = this.cluster;
    const node = await this.#nodeOf(
      registry.game(order.game),
      order.id,
      order.create !== undefined,
    );
    return await rpc.ask(node, "order", order, MATCH_MS);
  }

  async queue(call: QueueCall): Promise<QueueAnswer> {
    const { placement, rpc } = this.cluster;
    const leader = placement.leaderOf(call.game, `queue ${call.queue}`);
    if (!leader) throw unavailable();
    return await rpc.ask(leader, "queue", call);
  }

  leads(game: Game, job: string): boolean {
    const { placement, membership } = this.cluster;
    return placement.leaderOf(game.schema.name, job)?.id === membership.id;
  }

  async open(game: Game, id: string): Promise<void> {
    await this.cluster.placement.locate(game, id);
  }

  async answer(call: ProfileCall): Promise<ProfileAnswer> {
    const { rpc, registry } = this.cluster;
    // Even a room that has ended is asked for at its node, which may have yet to store that end.
    const node = await this.#nodeOf(registry.game(call.game), call.room, true);
    return await rpc.ask(node, "profile", call, MATCH_MS).catch((error) => {
      throw call.want === "change" && isTransient(error) ? inDoubt() : error;
    });
  }

  async kickAccount(account: string, { code, message }: Refusal): Promise<number> {
    const { membership: { self, others }, rpc } = this.cluster;
    // The rooms of a silent node will be loaded elsewhere, where resuming a seat checks for a ban.
    const counts = await Promise.all(
      [self!, ...others].map((node) =>
        rpc.ask(node, "kickAccount", { account, code, message }).catch(() => 0)
      ),
    );
    return counts.reduce((sum, count) => sum + count);
  }

  async elsewhere(game: Game, id: string, peer: Peer): Promise<string | undefined> {
    const { ownedRooms, membership, addresses } = this.cluster;
    const node = ID_PATTERN.test(id) && await ownedRooms.ownerOf(keyOf(game.schema.name, id));
    return node && node.id !== membership.id ? addresses.urlOf(node, peer) : undefined;
  }

  /** The node that has a room, or with `create` the one that would. Throws a `Refusal`. */
  async #nodeOf(game: Game, id: string, create = false): Promise<ClusterMember> {
    const need = { create, timeoutMs: this.#timeoutMs };
    const node = ID_PATTERN.test(id) && await this.cluster.placement.locate(game, id, need);
    if (!node) throw noSuchRoom(id);
    return node;
  }
}
