import type { Game } from "../../arena/game/game.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import type { Clock } from "../../wire/clock.ts";
import { copyJson, type Json, type JsonObject } from "../../wire/json.ts";
import { ID_PATTERN } from "../../wire/schema/schema.ts";
import type { Peer } from "../net/peer.ts";
import { moved, noSuchRoom } from "../base/refusals.ts";
import type { AuthContext, Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import { checkSeeker, type MatchCriteria, type Reservation } from "../matchmaking/local_rooms.ts";
import { keyOf, type RoomListing } from "../rooms/listing.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Addresses } from "./addresses.ts";
import type { RpcClient } from "./rpc_client.ts";
import type { OwnedRooms } from "./owned_rooms.ts";
import type { Matchmaker } from "../matchmaking/matchmaker.ts";
import type { Membership } from "./membership.ts";
import type { Placement } from "./placement.ts";
import { digestOf, type ForwardedAuth } from "./forwarded_auth.ts";

/** How long the other nodes' lists of rooms serve every listing. */
const LISTING_MS = 250;
/** What it can take, beyond a lease, for a dead node's room to be running again. */
const FAILOVER_MARGIN_MS = 4000;
/** Less than the 20 s for which the client library waits for `hello`. */
const PATIENCE_MAX_MS = 14_000;

export interface ClusterLobbyServices {
  readonly registry: Registry;
  readonly membership: Membership;
  readonly ownedRooms: OwnedRooms;
  readonly rpc: RpcClient;
  readonly placement: Placement;
  readonly matchmaker: Matchmaker;
  readonly addresses: Addresses;
  readonly forwardedAuth: ForwardedAuth;
  readonly clock: Clock;
  readonly leaseMs: number;
}

/** The lobby of a node, which answers for the rooms of all. */
export class ClusterLobby implements Lobby {
  readonly #services: ClusterLobbyServices;
  /** Whoever asks for a room whose node has just died is kept waiting, rather than turned away. */
  readonly #timeoutMs: number;
  #listed: { readonly atMs: number; readonly rooms: Promise<RoomListing[]> } | undefined;

  constructor(services: ClusterLobbyServices) {
    this.#services = services;
    this.#timeoutMs = Math.min(PATIENCE_MAX_MS, services.leaseMs + FAILOVER_MARGIN_MS);
  }

  async isHere(
    game: Game,
    id: string,
    { peer, path, verdict, ...need }: RoomLookup,
  ): Promise<boolean> {
    const { placement, membership, rpc, addresses } = this.#services;
    const node = await placement.locate(game, id, { ...need, timeoutMs: this.#timeoutMs });
    if (!node || node.id === membership.id) return node !== undefined;
    // Its `auth` may be a ticket that works only once.
    if (verdict && (verdict.context.auth ?? null) !== null) {
      const voucher = { digest: digestOf(verdict.context), data: verdict.data };
      await rpc.ask(node, "vouch", voucher).catch(() => {});
    }
    throw moved(addresses.socketUrlOf(node, peer) + path);
  }

  forwarded(context: AuthContext): Json | undefined {
    return this.#services.forwardedAuth.redeem(context);
  }

  async list(): Promise<RoomListing[]> {
    const { registry, membership, rpc, clock } = this.#services;
    const atMs = clock.now();
    if (!this.#listed || atMs - this.#listed.atMs >= LISTING_MS) {
      // The rooms of a silent node are listed from the store.
      const lists = membership.healthy.filter(({ id }) => id !== membership.id)
        .map((node) => rpc.ask(node, "list", null).catch(() => []));
      this.#listed = { atMs, rooms: Promise.all(lists).then((it) => it.flat()) };
    }
    return await registry.list(await this.#listed.rooms);
  }

  async match(
    game: Game,
    applicant: SeatRequest,
    criteria: MatchCriteria,
    peer: Peer,
  ): Promise<Reservation & { server: string }> {
    const { matchmaker, membership, addresses } = this.#services;
    checkSeeker(game, applicant);
    const { node, ...seat } = await matchmaker.seek({
      ...criteria,
      game: game.schema.name,
      applicant,
    });
    const server = node.id === membership.id ? peer.publicUrl : addresses.urlOf(node, peer);
    return { ...seat, server };
  }

  async command(game: Game, id: string, name: string, data: JsonObject): Promise<void> {
    const { placement, rpc } = this.#services;
    // Checked here, because writing it as JSON would quietly change what is not.
    const copy = copyJson(data, name) as JsonObject;
    const need = { timeoutMs: this.#timeoutMs };
    const node = ID_PATTERN.test(id) && await placement.locate(game, id, need);
    if (!node) throw noSuchRoom(id);
    await rpc.ask(node, "command", { game: game.schema.name, id, name, data: copy });
  }

  async elsewhere(game: Game, id: string, peer: Peer): Promise<string | undefined> {
    const { ownedRooms, membership, addresses } = this.#services;
    const node = ID_PATTERN.test(id) && await ownedRooms.ownerOf(keyOf(game.schema.name, id));
    return node && node.id !== membership.id ? addresses.urlOf(node, peer) : undefined;
  }
}
