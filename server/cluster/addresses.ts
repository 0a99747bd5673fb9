import type { Clock } from "../../wire/clock.ts";
import type { Peer } from "../net/peer.ts";
import type { NodeInfo } from "./membership.ts";

/** A page outlives the node that served it, and must still be let in by the others. */
const REMEMBERED_MS = 24 * 3_600_000;
const REMEMBERED_MAX = 256;

type Site = Pick<NodeInfo, "url" | "publicUrl">;

/** How clients reach each node, and which pages' origins are therefore the cluster's own. */
export class Addresses {
  /** By URL, the least lately seen first. */
  readonly #seen = new Map<string, { readonly site: Site; readonly atMs: number }>();
  #ownHost: string | undefined;

  constructor(private readonly clock: Clock) {}

  /** Notes the nodes that have leases now. */
  note(self: Site, others: readonly Site[]): void {
    const atMs = this.clock.now();
    this.#ownHost = new URL(self.url).hostname;
    for (const site of others) {
      this.#seen.delete(site.publicUrl ?? site.url);
      this.#seen.set(site.publicUrl ?? site.url, { site, atMs });
    }
    const max = Math.max(REMEMBERED_MAX, others.length);
    for (const [url, seen] of this.#seen) {
      if (this.#seen.size <= max && atMs - seen.atMs < REMEMBERED_MS) break;
      this.#seen.delete(url);
    }
  }

  /**
   * A node's HTTP address for one client. With no public URL, a node that listens as this one does
   * is given the name by which the client reached this one: its cookie is kept under that name, and
   * `0.0.0.0` would lead nowhere.
   */
  urlOf({ url, publicUrl }: Site, peer?: Peer): string {
    if (publicUrl !== undefined) return publicUrl;
    const parsed = new URL(url);
    if (peer && parsed.hostname === this.#ownHost) parsed.hostname = new URL(peer.origin).hostname;
    return parsed.origin;
  }

  /** As {@link urlOf}, for a WebSocket. */
  socketUrlOf(site: Site, peer: Peer): string {
    return this.urlOf(site, peer).replace(/^http/, "ws");
  }

  /** The origins of the other nodes, present and lately gone. */
  origins(peer?: Peer): string[] {
    const urls = this.#seen.values().map(({ site }) => new URL(this.urlOf(site, peer)).origin);
    return [...new Set(urls)];
  }
}
