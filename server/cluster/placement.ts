import { createHash } from "node:crypto";
import { type Game, standingRooms } from "../../arena/game/game.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { isTransient, unavailable } from "../base/refusals.ts";
import { keyOf } from "../rooms/listing.ts";
import type { ClusterMember } from "./membership.ts";
import type { ClusterNode } from "./node.ts";
import { sleep } from "../base/time.ts";

/** Short, because an owner that is frozen is asked again and again until its lease runs out. */
const OPEN_MS = 1000;
const PAUSE_FIRST_MS = 10;
const PAUSE_MAX_MS = 500;
/** What a room adds to a node's load until the node reports it: itself and one player. */
const NEW_ROOM_LOAD = 2;

/** What is wanted of a room. */
export interface LocateOptions {
  /** If it does not exist, choose the node that is to make it. */
  readonly create?: boolean;
  /** Take a private room for an absent one. */
  readonly publicOnly?: boolean;
  /** How long to wait for a node that can run it. By default there is one attempt. */
  readonly timeoutMs?: number;
}

/** Decides which node has a room, or a job. */
export class Placement {
  /** The load sent to each node since it last renewed. */
  readonly #sent = new WeakMap<ClusterMember, number>();
  #closed = false;

  constructor(readonly cluster: ClusterNode) {
  }

  /**
   * Finds a room's node, or gives it one. That node has claimed the room and said so by the time
   * this resolves, so a client who is sent there is not sent back. Gives nothing if there is no
   * such room. Throws a `Refusal`.
   */
  async locate(
    game: Game,
    id: string,
    need: LocateOptions = {},
  ): Promise<ClusterMember | undefined> {
    const { clock, log } = this.cluster;
    const deadlineMs = clock.now() + (need.timeoutMs ?? 0);
    for (let pauseMs = PAUSE_FIRST_MS;; pauseMs = Math.min(2 * pauseMs, PAUSE_MAX_MS)) {
      try {
        return await this.#attempt(game, id, need);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          log.debug("A room could not be looked up", { why: (error as Error).message });
        } else if (!isTransient(error)) throw error;
      }
      if (this.#closed || clock.now() + pauseMs > deadlineMs) throw unavailable();
      await sleep(clock, pauseMs);
    }
  }

  /** The nodes that seem well and serve a game. */
  serving(game: string): ClusterMember[] {
    return this.cluster.membership.healthy.filter(({ games }) => Object.hasOwn(games, game));
  }

  /**
   * The node for one more room: the least loaded, and this one if it is as good as any. A `stored`
   * room goes to the game's newest version, since an older one might have to set it aside.
   */
  choose(game: string, stored = false): ClusterMember {
    const versionOf = ({ games }: ClusterMember): number => stored ? games[game] : 0;
    const loadOf = (node: ClusterMember): number => node.load + (this.#sent.get(node) ?? 0);
    const [node] = this.serving(game).sort((a, b) =>
      versionOf(b) - versionOf(a) || loadOf(a) - loadOf(b)
    );
    if (!node) throw unavailable();
    this.addLoad(node, NEW_ROOM_LOAD);
    return node;
  }

  /** Counts load that has been sent to a node, until the node reports it. */
  addLoad(node: ClusterMember, load: number): void {
    this.#sent.set(node, (this.#sent.get(node) ?? 0) + load);
  }

  /**
   * The node that does a job for a game, by rendezvous hashing. Nodes can disagree for a moment
   * when one comes or goes, so the job must be one that does no harm if two do it.
   */
  leaderOf(game: string, job: string): ClusterMember | undefined {
    const rank = ({ id }: ClusterMember): number =>
      createHash("sha256").update(`${id} ${game} ${job}`).digest().readUInt32LE();
    return this.serving(game).map((node) => ({ node, rank: rank(node) }))
      .sort((a, b) => a.rank - b.rank)[0]?.node;
  }

  /** Waits for no more rooms. */
  close(): void {
    this.#closed = true;
  }

  async #attempt(game: Game, id: string, need: LocateOptions): Promise<ClusterMember | undefined> {
    const { membership, ownedRooms, rpc, store } = this.cluster;
    const { name } = game.schema;
    const key = keyOf(name, id);
    let node = ownedRooms.holds(key) ? membership.self : await ownedRooms.ownerOf(key);
    if (need.publicOnly || !node) {
      const [stored] = await store.list({ game: name, room: id, phase: "live", limit: 1 });
      // Before its node is asked, or having to wait for that node would give the room away.
      if (need.publicOnly && stored?.private) return undefined;
      if (!node && !stored && !need.create && !standingRooms(game).includes(id)) return undefined;
      node ??= this.choose(name, stored !== undefined);
    }
    const found = await rpc.ask(node, "open", { game: name, id }, OPEN_MS);
    if (found === "taken") throw unavailable();
    if (found === "absent") return need.create ? node : undefined;
    return found === "private" && need.publicOnly ? undefined : node;
  }
}
