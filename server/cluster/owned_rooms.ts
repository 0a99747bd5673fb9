import type { Clock } from "../../wire/clock.ts";
import type { Directory } from "../store/directory.ts";
import type { ClusterMember, Membership } from "./membership.ts";

/** How long a claim waits for the client who was sent here to make its room. */
const UNUSED_MS = 10_000;

/**
 * The rooms that are this node's. A claim is an entry that names a node, and it holds for as long
 * as that node's lease does, so a room that stays where it is costs the directory nothing.
 */
export class OwnedRooms {
  readonly #held = new Map<string, { readonly revision: number; wantedAtMs: number }>();
  readonly #taking = new Map<string, Promise<boolean>>();

  constructor(
    private readonly directory: Directory,
    private readonly membership: Membership,
    private readonly clock: Clock,
  ) {}

  /** Whether this node may run the room at this instant. */
  holds(key: string): boolean {
    return this.#held.has(key) && this.membership.held;
  }

  /** The node that has the room, if any has. */
  async ownerOf(key: string): Promise<ClusterMember | undefined> {
    const entry = await this.directory.get("rooms", key);
    return entry && await this.membership.find(entry.value);
  }

  /** Makes the room this node's, unless it is another's. */
  take(key: string): Promise<boolean> {
    const claim = this.#held.get(key);
    if (claim) {
      claim.wantedAtMs = this.clock.now();
      return Promise.resolve(true);
    }
    if (!this.#taking.has(key)) {
      this.#taking.set(key, this.#take(key).finally(() => this.#taking.delete(key)));
    }
    return this.#taking.get(key)!;
  }

  /** Gives up the claims that have no room, and have not been asked about lately. */
  sweep(inUse: (key: string) => boolean): void {
    const staleMs = this.clock.now() - UNUSED_MS;
    for (const [key, { revision, wantedAtMs }] of this.#held) {
      if (wantedAtMs > staleMs || inUse(key)) continue;
      this.#held.delete(key);
      // If this fails, the entry only means that the next room with its id is made here.
      this.directory.remove("rooms", key, revision).catch(() => {});
    }
  }

  /** The lease is gone, and the claims with it. */
  forget(): void {
    this.#held.clear();
  }

  async #take(key: string): Promise<boolean> {
    const { id } = this.membership;
    const entry = await this.directory.get("rooms", key);
    if (entry && entry.value !== id && await this.membership.find(entry.value)) return false;
    // Even an entry that names this node is rewritten, so that a removal on its way misses it.
    const revision = await this.directory.put("rooms", key, id, entry?.revision);
    if (revision === undefined || id !== this.membership.id) return false;
    this.#held.set(key, { revision, wantedAtMs: this.clock.now() });
    return true;
  }
}
