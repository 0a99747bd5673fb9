import type { Clock } from "../../wire/clock.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { moved, restarting } from "../base/refusals.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import { keyOf } from "../rooms/listing.ts";
import type { Registry, RoomOwnership } from "../rooms/registry.ts";
import { StartError } from "../server_types.ts";
import type { ClientSocket } from "../join/client_socket.ts";
import type { EventOutbox } from "../persistence/event_outbox.ts";
import { within } from "../base/time.ts";
import { Addresses } from "./addresses.ts";
import { localHandlers } from "./rpc_handlers.ts";
import { RpcClient, type RpcHandlers } from "./rpc_client.ts";
import { OwnedRooms } from "./owned_rooms.ts";
import { ClusterLobby } from "./cluster_lobby.ts";
import type { ClusterStore } from "../store/directory.ts";
import { NodeListNotifier } from "./node_list_notifier.ts";
import { concurrently } from "../base/concurrency.ts";
import { Matchmaker } from "../matchmaking/matchmaker.ts";
import { Membership, type NodeInfo } from "./membership.ts";
import { Placement } from "./placement.ts";
import { ClusterMaintenance } from "./cluster_maintenance.ts";
import { ForwardedAuth } from "./forwarded_auth.ts";

/** How long clients are kept waiting to hear where their rooms went. The rest ask for themselves. */
const SEND_ON_MS = 1500;
const LEAVE_MS = 500;
/** How many other nodes a client is told of. */
const TOLD_NODES_MAX = 6;

/** The parts of a server that a node works with, which are made after it. */
export interface NodeParts {
  readonly registry: Registry;
  readonly outbox: EventOutbox;
  readonly visits: ReadonlySet<ClientSocket>;
}

/** What makes a server one of several: its lease, its claims, and what it does on losing them. */
export class ClusterNode implements RoomOwnership {
  /** For whatever runs rooms. No timer of this clock fires without the lease being checked first. */
  readonly clock: Clock;
  readonly #backend: ClusterStore;
  readonly #log: Logger;
  readonly #membership: Membership;
  readonly #ownedRooms: OwnedRooms;
  readonly #addresses: Addresses;
  readonly #escorts = new WeakMap<ClientSocket, NodeListNotifier>();
  #parts!: NodeParts & { rpc: RpcClient; placement: Placement; maintenance: ClusterMaintenance };
  /** The nodes that clients were last told of. */
  #told: NodeInfo[] = [];

  constructor(backend: ClusterStore, clock: Clock, log: Logger) {
    const { directory } = this.#backend = backend;
    this.#log = log;
    const membership = this.#membership = new Membership({ directory, clock, log }, {
      lapsed: () => void this.#sendOn(this.#parts.registry.pause()),
      revoked: () => {
        this.#ownedRooms.forget();
        this.#parts.registry.disown();
      },
      surveyed: (departed) => this.#surveyed(departed),
    });
    this.#ownedRooms = new OwnedRooms(directory, membership, clock);
    this.#addresses = new Addresses(clock);
    this.clock = {
      now: () => clock.now(),
      after: (delayMs, callback) =>
        clock.after(delayMs, () => {
          membership.check();
          callback();
        }),
    };
  }

  holds(key: string): boolean {
    return this.#ownedRooms.holds(key);
  }

  /** Whether rooms may be written. After a lapse, it waits to find out. */
  mayWrite(): Promise<boolean> {
    return this.#membership.confirm();
  }

  /** The origins of the other nodes' pages, as this peer would reach them. */
  siblings(peer?: Peer): string[] {
    return this.#addresses.origins(peer);
  }

  /** Gives what the server is to use in place of its own lobby and chores. */
  attach(parts: NodeParts): { lobby: Lobby; maintenance: ClusterMaintenance } {
    const { directory, store: { store }, leaseMs } = this.#backend;
    const [membership, ownedRooms, log] = [this.#membership, this.#ownedRooms, this.#log];
    const { clock } = this;
    const forwardedAuth = new ForwardedAuth(clock);
    const base = { ...parts, directory, store, membership, ownedRooms, forwardedAuth, log, clock };
    const handlers: RpcHandlers = { ...localHandlers(base), match: (it) => matchmaker.serve(it) };
    const rpc = new RpcClient(directory, membership, handlers, log);
    const placement = new Placement({ ...base, rpc });
    const all = { ...base, rpc, placement, addresses: this.#addresses, leaseMs };
    const matchmaker = new Matchmaker(all);
    const maintenance = new ClusterMaintenance(all);
    this.#parts = { ...parts, rpc, placement, maintenance };
    return { lobby: new ClusterLobby({ ...all, matchmaker }), maintenance: maintenance };
  }

  /** Joins the cluster, once the server is listening. Throws a {@link StartError}. */
  async join(site: Pick<NodeInfo, "url" | "publicUrl">): Promise<void> {
    const { registry, rpc } = this.#parts;
    const games = Object.fromEntries(
      registry.games.map((it) => [it.schema.name, it["~rules"].version ?? 1]),
    );
    const { leaseMs } = this.#backend;
    try {
      const address = await rpc.listen();
      await this.#membership.join(() => ({
        ...site,
        address,
        games,
        leaseMs,
        load: registry.load,
      }));
    } catch (cause) {
      throw new StartError(`Cannot join the cluster: ${(cause as Error).message}`, { cause });
    }
    // Until they look, the others would refuse this node's pages, and not let theirs reach it.
    const own = this.#addresses.urlOf(site);
    await Promise.allSettled(this.#membership.others.map(async (other) => {
      await rpc.ask(other, "greet", null, 500);
      // It answered, so it is not the process whose place this one has taken.
      if (this.#addresses.urlOf(other) !== own) return;
      const message = "Another node has this one's address, so clients cannot be sent between them";
      this.#log.error(`${message}: give each its own --public-url`, { url: own });
    }));
  }

  /** Starts a visit on a connection that keeps its client told of the other nodes. */
  escort(
    inner: Connection,
    peer: Peer,
    url: URL,
    start: (connection: Connection) => ClientSocket,
  ): ClientSocket {
    const escort = new NodeListNotifier(inner, peer, url, this.#otherUrls);
    const visit = start(escort);
    this.#escorts.set(visit, escort);
    return visit;
  }

  /** Leaves the cluster, once its rooms are stopped and stored, and has others take `rooms` on. */
  async leave(rooms: readonly HostedRoom[]): Promise<void> {
    const leaving = this.#membership.leave().catch((error) => {
      this.#log.warn("Cannot give up the lease, so it must run out", { why: error.message });
    });
    await within(this.clock, LEAVE_MS, leaving);
    const heirs = this.#membership.healthy.length > 0;
    await this.#sendOn(heirs ? rooms : []);
    this.#parts.placement.close();
  }

  readonly #otherUrls = (peer: Peer): string[] =>
    this.#told.map((node) => this.#addresses.socketUrlOf(node, peer));

  /** Finds each stopped room a node, and tells its clients which. Any others are told to ask again. */
  async #sendOn(rooms: readonly HostedRoom[]): Promise<void> {
    const visits = [...this.#parts.visits].map((visit) => ({
      visit,
      escort: this.#escorts.get(visit)!,
    }));
    const byRoom = Map.groupBy(
      visits.filter(({ escort }) => escort.admitted),
      ({ escort }) => escort.url.pathname.replace(/^\/\w+\//, ""),
    );
    const deadlineMs = this.clock.now() + SEND_ON_MS;
    const sending = concurrently(rooms, async ({ game, creation: { id } }) => {
      const timeoutMs = deadlineMs - this.clock.now();
      const node = timeoutMs > 0 && await this.#parts.placement.locate(game, id, { timeoutMs });
      for (
        const { visit, escort: { peer, url } } of byRoom.get(keyOf(game.schema.name, id)) ?? []
      ) {
        if (!visit.present) continue;
        if (!node || node.id === this.#membership.id) visit.refuse(restarting());
        else {visit.refuse(
            moved(this.#addresses.socketUrlOf(node, peer) + url.pathname + url.search),
          );}
      }
    });
    await within(this.clock, SEND_ON_MS, sending);
    for (const { visit } of visits) if (visit.present) visit.refuse(restarting());
  }

  #surveyed(departed: boolean): void {
    const { registry, visits, maintenance } = this.#parts;
    const { self, others, id } = this.#membership;
    this.#addresses.note(self!, others);
    this.#ownedRooms.sweep((key) => registry.has(key));
    // Those after this node in the order of ids, so that each node's clients fall back on different ones.
    const sorted = others.sort((a, b) =>
      Number(a.id < id) - Number(b.id < id) || (a.id < b.id ? -1 : 1)
    );
    const told = sorted.slice(0, TOLD_NODES_MAX);
    const changed = told.length !== this.#told.length ||
      told.some(({ address }, at) => address !== this.#told[at].address);
    this.#told = told;
    if (changed) { for (const visit of visits) this.#escorts.get(visit)!.tellNodes(); }
    if (!departed || registry.closed) return;
    maintenance.inherit().catch((error) => {
      this.#log.warn("Rooms of a node that is gone wait to be asked for", { why: error.message });
    });
  }
}
