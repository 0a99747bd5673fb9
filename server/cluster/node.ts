import type { Clock } from "../../wire/clock.ts";
import { concurrently } from "../base/concurrency.ts";
import type { Logger } from "../base/log.ts";
import { moved, restarting } from "../base/refusals.ts";
import { StartError } from "../base/start_error.ts";
import { within } from "../base/time.ts";
import type { ClientSocket } from "../join/client_socket.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import { keyOf } from "../rooms/listing.ts";
import type { Registry } from "../rooms/registry.ts";
import type { ClusterStore, Directory } from "../store/directory.ts";
import type { Store } from "../store/store.ts";
import { Addresses } from "./addresses.ts";
import { ClusterLobby } from "./cluster_lobby.ts";
import { ClusterMaintenance } from "./cluster_maintenance.ts";
import { ForwardedAuth } from "./forwarded_auth.ts";
import { Membership, type NodeInfo } from "./membership.ts";
import { NodeListNotifier } from "./node_list_notifier.ts";
import { OwnedRooms } from "./owned_rooms.ts";
import { Placement } from "./placement.ts";
import { RpcClient } from "./rpc_client.ts";
import { rpcHandlers } from "./rpc_handlers.ts";

/** How long clients are kept waiting to hear where their rooms went. The rest ask for themselves. */
const REDIRECT_MS = 1500;
const LEAVE_MS = 500;
/** How many other nodes a client is told of. */
const TOLD_NODES_MAX = 6;

/** What makes a server one of several: its lease, its claims, and what it does on losing them. */
export class ClusterNode {
  /** For whatever runs rooms. No timer of this clock fires without the lease being checked first. */
  readonly clock: Clock;
  readonly store: Store;
  readonly directory: Directory;
  readonly leaseMs: number;
  readonly membership: Membership;
  readonly ownedRooms: OwnedRooms;
  readonly addresses: Addresses;
  readonly forwardedAuth: ForwardedAuth;
  readonly rpc: RpcClient;
  readonly lobby: Lobby;
  readonly placement: Placement = new Placement(this);
  readonly maintenance: ClusterMaintenance = new ClusterMaintenance(this);
  /** These two are made after the node, and given to {@link attach}. */
  registry!: Registry;
  #sockets!: ReadonlySet<ClientSocket>;
  readonly #notifiers = new WeakMap<ClientSocket, NodeListNotifier>();
  /** The nodes that clients were last told of. */
  #told: NodeInfo[] = [];

  constructor({ store, directory, leaseMs }: ClusterStore, clock: Clock, readonly log: Logger) {
    this.store = store.store;
    this.directory = directory;
    this.leaseMs = leaseMs;
    const membership = this.membership = new Membership(directory, clock, log, {
      lapsed: () => void this.#redirect(this.registry.pause()),
      revoked: () => {
        this.ownedRooms.forget();
        this.registry.disown();
      },
      polled: (departed) => this.#polled(departed),
    });
    this.ownedRooms = new OwnedRooms(directory, membership, clock);
    this.addresses = new Addresses(clock);
    this.forwardedAuth = new ForwardedAuth(clock);
    this.rpc = new RpcClient(directory, membership, log);
    this.lobby = new ClusterLobby(this);
    this.clock = {
      now: () => clock.now(),
      after: (delayMs, callback) =>
        clock.after(delayMs, () => {
          membership.check();
          callback();
        }),
    };
  }

  /** Gives the lobby that the server is to use in place of its own. */
  attach(registry: Registry, sockets: ReadonlySet<ClientSocket>): Lobby {
    this.registry = registry;
    this.#sockets = sockets;
    return this.lobby;
  }

  /** Joins the cluster, once the server is listening. Throws a {@link StartError}. */
  async join(site: Pick<NodeInfo, "url" | "publicUrl">): Promise<void> {
    const { registry, rpc, leaseMs } = this;
    const games = Object.fromEntries(
      registry.games.map((it) => [it.schema.name, it["~rules"].version ?? 1]),
    );

    try {
      const address = await rpc.listen(rpcHandlers(this));
      await this.membership.join(() => ({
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
    const own = this.addresses.urlOf(site);
    await Promise.allSettled(this.membership.others.map(async (other) => {
      await rpc.ask(other, "greet", null, 500);
      // It answered, so it is not a dead process that this one replaced.
      if (this.addresses.urlOf(other) !== own) return;
      const message = "Another node has this one's address, so clients cannot be sent between them";
      this.log.error(`${message}: give each its own --public-url`, { url: own });
    }));
  }

  /** Keeps a socket's client told of the other nodes. */
  track(socket: ClientSocket): void {
    const urls = (): string[] =>
      this.#told.map((it) => this.addresses.socketUrlOf(it, socket.peer));
    this.#notifiers.set(socket, socket.connection = new NodeListNotifier(socket.connection, urls));
  }

  /** Leaves the cluster, once its rooms are stopped and stored, and has others take `rooms` on. */
  async leave(rooms: readonly HostedRoom[]): Promise<void> {
    const leaving = this.membership.leave().catch((error) => {
      this.log.warn("Cannot give up the lease, so it must run out", { why: error.message });
    });
    await within(this.clock, LEAVE_MS, leaving);
    await this.#redirect(this.membership.healthy.length > 0 ? rooms : []);
    this.placement.close();
  }

  /** Finds each stopped room a node, and tells its clients which. Any others are told to ask again. */
  async #redirect(rooms: readonly HostedRoom[]): Promise<void> {
    const sockets = [...this.#sockets];
    const byRoom = Map.groupBy(
      sockets.filter((it) => this.#notifiers.get(it)!.admitted),
      ({ url }) => url.pathname.replace(/^\/\w+\//, ""),
    );
    const deadlineMs = this.clock.now() + REDIRECT_MS;
    const sending = concurrently(rooms, async ({ game, creation: { id } }) => {
      const timeoutMs = deadlineMs - this.clock.now();
      const node = timeoutMs > 0 && await this.placement.locate(game, id, { timeoutMs });
      const isElsewhere = node && node.id !== this.membership.id;
      for (const socket of byRoom.get(keyOf(game.schema.name, id)) ?? []) {
        const { peer, url: { pathname, search } } = socket;
        socket.refuse(
          isElsewhere
            ? moved(this.addresses.socketUrlOf(node, peer) + pathname + search)
            : restarting(),
        );
      }
    });
    await within(this.clock, REDIRECT_MS, sending);
    for (const socket of sockets) socket.refuse(restarting());
  }

  #polled(departed: boolean): void {
    const { registry, maintenance } = this;
    const { self, others, id } = this.membership;
    this.addresses.note(self!, others);
    this.ownedRooms.sweep((key) => registry.has(key));
    // Those after this node in the order of ids, so that each node's clients fall back on different ones.
    const sorted = others.sort((a, b) =>
      Number(a.id < id) - Number(b.id < id) || (a.id < b.id ? -1 : 1)
    );
    const told = sorted.slice(0, TOLD_NODES_MAX);
    const changed = told.length !== this.#told.length ||
      told.some(({ address }, at) => address !== this.#told[at].address);
    this.#told = told;
    for (const socket of changed ? this.#sockets : []) this.#notifiers.get(socket)!.tellNodes();
    if (!departed || registry.closed) return;
    maintenance.inherit().catch((error) => {
      this.log.warn("Rooms of a node that is gone wait to be asked for", { why: error.message });
    });
  }
}
