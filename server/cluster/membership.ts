/**
 * Leases. Each node rewrites one entry again and again. It counts itself a member until most of a
 * lease has passed since it *sent* the last write that succeeded. Others remove the entry, by
 * compare-and-set, once they have *seen* it unchanged for a whole lease. Sending comes before
 * seeing, so the holder always gives up first, whatever any machine takes the date to be.
 *
 * @module
 */
import type { Clock } from "../../wire/clock.ts";
import type { Logger } from "../base/log.ts";
import { randomId } from "../base/secrets.ts";
import type { Directory, DirectoryEntry } from "../store/directory.ts";

/** The part of a lease that its holder relies on. The rest allows for clocks' rates to differ. */
const HELD_SHARE = 0.8;
const RENEWALS_PER_LEASE = 5;
const RENEWAL_GAP_MAX_MS = 1000;

/** Throws a `RangeError` unless a lease can be this long. */
export function checkLease(leaseMs: number): number {
  if (Number.isInteger(leaseMs) && leaseMs >= 500 && leaseMs <= 300_000) return leaseMs;
  throw new RangeError("it must be a whole number of milliseconds from 500 to 300000");
}

/** What a node says of itself in its lease. Releases run side by side, so only ever add to it. */
export interface NodeInfo {
  /** Where it answers other nodes. */
  readonly address: string;
  /** Where it listens for clients. */
  readonly url: string;
  readonly publicUrl?: string;
  /** The names of its games, each with its `version`. */
  readonly games: Readonly<Record<string, number>>;
  /** Its rooms, players and spectators, added up. */
  readonly load: number;
  readonly leaseMs: number;
}

/** A node that has a lease. One that loses it and joins again has a new `id`. */
export interface ClusterMember extends NodeInfo {
  readonly id: string;
}

/** What a membership tells its node. */
export interface MembershipListener {
  /** The lease can no longer be relied on, so rooms must stop. It may yet be renewed. */
  lapsed(): void;
  /** The lease was removed, and every claim under it is void. */
  revoked(): void;
  /** The list of members has been read. `departed` says whether it is missing someone. */
  polled(departed: boolean): void;
}

interface ObservedLease {
  readonly member: ClusterMember;
  readonly revision: number;
  sinceMs: number;
  /** It has failed to answer since this revision was seen. */
  suspected: boolean;
}

/** One node's lease, and its view of the others'. */
export class Membership {
  #info!: () => NodeInfo;
  #self: ClusterMember | undefined;
  #id = randomId();
  #revision: number | undefined;
  #heldUntilMs = -Infinity;
  /** Set from a lapse until it is known whether the lease survived. */
  #leaseOutcome: PromiseWithResolvers<boolean> | undefined;
  #others = new Map<string, ObservedLease>();
  #polledAtMs = -Infinity;
  #round: Promise<void> | undefined;
  #cancelRound = (): void => {};
  #cancelLapse = (): void => {};
  #failing = false;
  #left = false;

  constructor(
    readonly directory: Directory,
    readonly clock: Clock,
    readonly log: Logger,
    private readonly listener: MembershipListener,
  ) {}

  get id(): string {
    return this.#id;
  }

  /** Whether this node may run rooms at this instant. */
  get held(): boolean {
    return this.clock.now() < this.#heldUntilMs;
  }

  /** Every other node that has a lease. */
  get others(): ClusterMember[] {
    return [...this.#others.values()].map(({ member }) => member);
  }

  /** The nodes that seem well, this one first if it is. Each object lasts until its next renewal. */
  get healthy(): ClusterMember[] {
    const nowMs = this.clock.now();
    const others = this.#others.values()
      .filter(({ member, sinceMs, suspected }) =>
        !suspected && nowMs - sinceMs < member.leaseMs / 2
      )
      .map(({ member }) => member);
    return [...this.held ? [this.#self!] : [], ...others];
  }

  /** This node as it last described itself, once it has joined. */
  get self(): ClusterMember | undefined {
    return this.#self;
  }

  /** Takes a lease and keeps renewing it. Rejects if the first attempt fails. */
  async join(info: () => NodeInfo): Promise<void> {
    this.#info = info;
    await this.#renew();
    await this.#poll();
    this.#plan();
  }

  /** Notices a lapse now. A process that was frozen must, before any overdue timer runs a room. */
  check(): void {
    if (this.held || this.#leaseOutcome || this.#heldUntilMs === -Infinity) return;
    this.#leaseOutcome = Promise.withResolvers();
    this.log.warn("This node could not renew its lease in time, so its rooms stop");
    this.listener.lapsed();
  }

  /** Whether the lease stands. After a lapse, it waits to find out. */
  confirm(): Promise<boolean> {
    this.check();
    return this.#leaseOutcome?.promise ?? Promise.resolve(this.held);
  }

  /** The node with this id if it has a lease now, as opposed to at the last poll. */
  async find(id: string): Promise<ClusterMember | undefined> {
    const entry = await this.directory.get("nodes", id);
    return entry && memberOf(entry);
  }

  /** Leaves a node out of {@link healthy} until it next renews. */
  suspect({ id }: ClusterMember): void {
    const observed = this.#others.get(id);
    if (observed) observed.suspected = true;
  }

  /** Reads the list of members now, rather than at the next renewal. */
  async refresh(): Promise<void> {
    if (this.#self && !this.#left) await this.#poll();
  }

  /** Gives up the lease, which frees all of this node's rooms at once. */
  async leave(): Promise<void> {
    this.#left = true;
    this.#cancelRound();
    this.#drop();
    await this.#round;
    const { directory } = this;
    const entry = await directory.get("nodes", this.#id);
    if (entry) await directory.remove("nodes", this.#id, entry.revision);
  }

  #plan(): void {
    if (this.#left) return;
    const { clock, log } = this;
    const gapMs = Math.min(RENEWAL_GAP_MAX_MS, this.#self!.leaseMs / RENEWALS_PER_LEASE);
    this.#cancelRound = clock.after(gapMs, () => {
      this.#round = this.#renew().then(() => this.#poll()).then(() => {
        if (this.#failing) log.info("The directory is answering again");
        this.#failing = false;
      }, (error) => {
        if (!this.#failing) log.error("Cannot renew this node's lease", { why: error.message });
        this.#failing = true;
      }).finally(() => this.#plan());
    });
  }

  async #renew(): Promise<void> {
    const { directory, clock, log } = this;
    while (!this.#left) {
      this.check();
      const info = this.#info();
      const sentAtMs = clock.now();
      const revision = await directory.put("nodes", this.#id, JSON.stringify(info), this.#revision);
      if (revision !== undefined) return this.#renewed(info, revision, sentAtMs);
      // Only this node writes its entry, so if it is there, a write that seemed to fail did not.
      this.#revision = (await directory.get("nodes", this.#id))?.revision;
      if (this.#revision !== undefined || this.#left) continue;
      log.warn("This node's lease was revoked, so it joins afresh with no rooms");
      this.#heldUntilMs = Math.min(this.#heldUntilMs, 0);
      this.check();
      this.listener.revoked();
      this.#drop();
      this.#id = randomId();
    }
  }

  #renewed(info: NodeInfo, revision: number, sentAtMs: number): void {
    const { clock, log } = this;
    this.#revision = revision;
    if (this.#left) return;
    this.check();
    this.#self = { ...info, id: this.#id };
    this.#heldUntilMs = sentAtMs + info.leaseMs * HELD_SHARE;
    if (!this.held) return;
    if (this.#leaseOutcome) log.info("This node has renewed its lease, so its rooms carry on");
    this.#leaseOutcome?.resolve(true);
    this.#leaseOutcome = undefined;
    this.#cancelLapse();
    // A timer may fire a fraction of a millisecond early.
    this.#cancelLapse = clock.after(this.#heldUntilMs - clock.now() + 2, () => this.check());
  }

  #drop(): void {
    this.#cancelLapse();
    this.#heldUntilMs = -Infinity;
    this.#leaseOutcome?.resolve(false);
    this.#leaseOutcome = undefined;
  }

  async #poll(): Promise<void> {
    const { directory, clock, log } = this;
    const entries = await directory.list("nodes");
    const nowMs = clock.now();
    // Whatever kept this node from polling may have kept the others from renewing.
    const wasAway = nowMs - this.#polledAtMs > this.#self!.leaseMs / 2;
    this.#polledAtMs = nowMs;
    const before = this.#others;
    const others = this.#others = new Map<string, ObservedLease>();
    for (const entry of entries) {
      const { key, revision } = entry;
      if (key === this.#id) continue;
      const known = before.get(key);
      if (known?.revision === revision && !wasAway) others.set(key, known);
      else others.set(key, { member: memberOf(entry), revision, sinceMs: nowMs, suspected: false });
    }
    let departed = before.keys().some((id) => !others.has(id));
    try {
      for (const [id, { member, revision, sinceMs }] of others) {
        if (nowMs - sinceMs < member.leaseMs) continue;
        if (!await directory.remove("nodes", id, revision)) continue;
        log.warn("A node's lease has run out, so its rooms move", { node: member.url });
        others.delete(id);
        departed = true;
      }
    } finally {
      if (!this.#left) this.listener.polled(departed);
    }
  }
}

function memberOf({ key, value }: DirectoryEntry): ClusterMember {
  return { ...JSON.parse(value), id: key };
}
