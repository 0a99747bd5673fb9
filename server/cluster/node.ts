import type { Clock } from "../../wire/clock.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { moved, restarting } from "../base/refusals.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import { keyOf } from "../rooms/listing.ts";
import type { Custody, Registry } from "../rooms/registry.ts";
import { StartError } from "../server_types.ts";
import type { Visit } from "../join/client_socket.ts";
import type { Courier } from "../persistence/event_outbox.ts";
import { within } from "../base/time.ts";
import { Addresses } from "./addresses.ts";
import { localAnswers } from "./rpc_handlers.ts";
import { type Answers, Calls } from "./rpc_client.ts";
import { Claims } from "./owned_rooms.ts";
import { ClusterLobby } from "./cluster_lobby.ts";
import type { Backend } from "../store/directory.ts";
import { Escort } from "./node_list_notifier.ts";
import { inLanes } from "../base/concurrency.ts";
import { Matchmaker } from "../matchmaking/matchmaker.ts";
import { type Card, Membership } from "./membership.ts";
import { Placement } from "./placement.ts";
import { Steward } from "./cluster_maintenance.ts";
import { Vouchers } from "./forwarded_auth.ts";

/** How long clients are kept waiting to hear where their rooms went. The rest ask for themselves. */
const SEND_ON_MS = 1500;
const LEAVE_MS = 500;
/** How many other nodes a client is told of. */
const TOLD_NODES_MAX = 6;

/** The parts of a server that a node works with, which are made after it. */
export interface NodeParts {
  readonly registry: Registry;
  readonly courier: Courier;
  readonly visits: ReadonlySet<Visit>;
}

/** What makes a server one of several: its lease, its claims, and what it does on losing them. */
export class ClusterNode implements Custody {
  /** For whatever runs rooms. No timer of this clock fires without the lease being checked first. */
  readonly clock: Clock;
  readonly #backend: Backend;
  readonly #log: Logger;
  readonly #membership: Membership;
  readonly #claims: Claims;
  readonly #addresses: Addresses;
  readonly #escorts = new WeakMap<Visit, Escort>();
  #parts!: NodeParts & { calls: Calls; placement: Placement; steward: Steward };
  /** The nodes that clients were last told of. */
  #told: Card[] = [];

  constructor(backend: Backend, clock: Clock, log: Logger) {
    const { directory } = this.#backend = backend;
    this.#log = log;
    const membership = this.#membership = new Membership({ directory, clock, log }, {
      lapsed: () => void this.#sendOn(this.#parts.registry.pause()),
      revoked: () => {
        this.#claims.forget();
        this.#parts.registry.disown();
      },
      surveyed: (departed) => this.#surveyed(departed),
    });
    this.#claims = new Claims(directory, membership, clock);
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
    return this.#claims.holds(key);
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
  attach(parts: NodeParts): { lobby: Lobby; chores: Steward } {
    const { directory, store: { store }, leaseMs } = this.#backend;
    const [membership, claims, log] = [this.#membership, this.#claims, this.#log];
    const { clock } = this;
    const vouchers = new Vouchers(clock);
    const base = { ...parts, directory, store, membership, claims, vouchers, log, clock };
    const answers: Answers = { ...localAnswers(base), match: (it) => matchmaker.serve(it) };
    const calls = new Calls(directory, membership, answers, log);
    const placement = new Placement({ ...base, calls });
    const all = { ...base, calls, placement, addresses: this.#addresses, leaseMs };
    const matchmaker = new Matchmaker(all);
    const steward = new Steward(all);
    this.#parts = { ...parts, calls, placement, steward };
    return { lobby: new ClusterLobby({ ...all, matchmaker }), chores: steward };
  }

  /** Joins the cluster, once the server is listening. Throws a {@link StartError}. */
  async join(site: Pick<Card, "url" | "publicUrl">): Promise<void> {
    const { registry, calls } = this.#parts;
    const games = Object.fromEntries(
      registry.games.map((it) => [it.schema.name, it["~rules"].version ?? 1]),
    );
    const { leaseMs } = this.#backend;
    try {
      const address = await calls.listen();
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
      await calls.ask(other, "greet", null, 500);
      // It answered, so it is not the process whose place this one has taken.
      if (this.#addresses.urlOf(other) !== own) return;
      const message = "Another node has this one's address, so clients cannot be sent between them";
      this.#log.error(`${message}: give each its own --public-url`, { url: own });
    }));
  }

  /** Starts a visit on a connection that keeps its client told of the other nodes. */
  escort(inner: Connection, peer: Peer, url: URL, start: (connection: Connection) => Visit): Visit {
    const escort = new Escort(inner, peer, url, this.#otherUrls);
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
    const heirs = this.#membership.sound.length > 0;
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
    const sending = inLanes(rooms, async ({ game, creation: { id } }) => {
      const patienceMs = deadlineMs - this.clock.now();
      const node = patienceMs > 0 && await this.#parts.placement.locate(game, id, { patienceMs });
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
    const { registry, visits, steward } = this.#parts;
    const { self, others, id } = this.#membership;
    this.#addresses.note(self!, others);
    this.#claims.sweep((key) => registry.has(key));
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
    steward.inherit().catch((error) => {
      this.#log.warn("Rooms of a node that is gone wait to be asked for", { why: error.message });
    });
  }
}
