import type { Game } from "../../arena/game/game.ts";
import { concurrently } from "../base/concurrency.ts";
import { keyOf, STORED_ROOMS_MAX } from "../rooms/listing.ts";
import { type Maintenance, RETURN_MS } from "../rooms/maintenance.ts";
import type { DirectoryEntry } from "../store/directory.ts";
import type { ClusterNode } from "./node.ts";

const RESUME_PATIENCE_MS = 3000;

/** The maintenance that one node does for all, for each game that it is the leader of. */
export class ClusterMaintenance implements Maintenance {
  /** By instance and epoch, which any load would change: when a room was first seen with no node. */
  #idleSinceMs = new Map<string, number>();

  constructor(readonly cluster: ClusterNode) {
  }

  get prunes(): boolean {
    const { membership } = this.cluster;
    return membership.held && membership.healthy.every(({ id }) => id >= membership.id);
  }

  /** Delivers the stored events that no node is delivering. */
  async redeliver(): Promise<void> {
    const { membership, rpc, registry: { context: { storage: { outbox } } } } = this.cluster;
    const games = this.#games();
    if (games.size === 0) return;
    await outbox.redeliver((name) => games.has(name), async (ids) => {
      const asked = membership.others.map((node) => rpc.ask(node, "delivering", ids));
      // A silent node may be delivering any of them. It will answer or be gone by the next round.
      return new Set((await Promise.all(asked).catch(() => [ids])).flat());
    });
  }

  /** Closes the rooms that nobody came back to, and clears away the claims of nodes that are gone. */
  async closeAbandoned(nowMs: number): Promise<void> {
    const { directory, ownedRooms, registry } = this.cluster;
    const games = this.#games();
    if (games.size === 0) return;
    const entries = await directory.list("rooms");
    const orphans = await this.#orphans(entries);
    await concurrently(orphans, ({ key, revision }) => directory.remove("rooms", key, revision));
    const owned = new Set(
      new Set(entries).difference(new Set(orphans)).values().map((it) => it.key),
    );
    const idle = await this.#longIdle(owned);
    await registry.closeAbandoned(nowMs, async (game, id) => {
      const key = keyOf(game, id);
      return games.has(game) && idle.has(key) && await ownedRooms.take(key);
    });
  }

  /** A node is gone: starts its rooms on the others, without waiting for anyone to ask. */
  async inherit(): Promise<void> {
    const { directory, placement } = this.cluster;
    const games = this.#games();
    if (games.size === 0) return;
    await concurrently(
      await this.#orphans(await directory.list("rooms")),
      async ({ key, revision }) => {
        const [name, id] = key.split("/");
        const game = games.get(name);
        if (!game || await placement.locate(game, id, { timeoutMs: RESUME_PATIENCE_MS })) return;
        await directory.remove("rooms", key, revision);
      },
    );
    await this.redeliver();
  }

  /**
   * The rooms that have had no node for as long as a restarted server would wait for their players.
   * One that is only between two nodes looks just as abandoned in the store.
   */
  async #longIdle(owned: ReadonlySet<string>): Promise<Set<string>> {
    const { store, clock } = this.cluster;
    const stored = await store.list({ phase: "live", limit: STORED_ROOMS_MAX });
    const [before, nowMs, idle] = [this.#idleSinceMs, clock.now(), new Set<string>()];
    this.#idleSinceMs = new Map();
    for (const { game, room, instance, epoch } of stored) {
      if (owned.has(keyOf(game, room))) continue;
      const sinceMs = before.get(`${instance} ${epoch}`) ?? nowMs;
      this.#idleSinceMs.set(`${instance} ${epoch}`, sinceMs);
      if (nowMs - sinceMs >= RETURN_MS) idle.add(keyOf(game, room));
    }
    return idle;
  }

  #games(): Map<string, Game> {
    const { registry, placement, membership } = this.cluster;
    return new Map(
      registry.games.map((game) => [game.schema.name, game] as const)
        .filter(([name]) => placement.leaderOf(name, "chores")?.id === membership.id),
    );
  }

  async #orphans(entries: readonly DirectoryEntry[]): Promise<DirectoryEntry[]> {
    const orphans: DirectoryEntry[][] = [];
    for (const [node, claims] of Map.groupBy(entries, ({ value }) => value)) {
      if (!await this.cluster.membership.find(node)) orphans.push(claims);
    }
    return orphans.flat();
  }
}
