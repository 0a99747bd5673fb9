import type { Clock } from "../../wire/clock.ts";
import { type Limits, resolveLimits, tooMany } from "../base/limits.ts";
import type { Source } from "../net/peer.ts";
import { Allowance } from "../base/token_bucket.ts";

/** Gives back what was claimed. Any call after the first does nothing. */
export type Release = () => void;

type Holdings = Record<"connections" | "rooms" | "streams", number>;

const SWEEP_GAP_MS = 1000;
/** TCP streams that an address may hold besides its WebSockets, as browsers do for HTTP. */
const SPARE_STREAMS = 32;

/** What one address holds and has spent. */
export class Account {
  readonly held: Holdings = { connections: 0, rooms: 0, streams: 0 };
  readonly requests: Allowance;
  readonly messages: Allowance;

  constructor(readonly limits: Limits) {
    this.requests = new Allowance(limits.burstMs);
    this.messages = new Allowance(limits.burstMs);
  }

  isIdle(nowMs: number): boolean {
    const { connections, rooms, streams } = this.held;
    return connections + rooms + streams === 0 && this.requests.isFull(nowMs) &&
      this.messages.isFull(nowMs);
  }
}

/** Counts what is held, by address and in total, and refuses what would pass a limit. */
export class Quotas {
  readonly limits: Limits;
  readonly #clock: Clock;
  readonly #total: Holdings = { connections: 0, rooms: 0, streams: 0 };
  readonly #accounts = new Map<string, Account>();
  readonly #loopback: Account;
  /** Shared by the addresses for which the map has no room. */
  readonly #overflow: Account;
  #sweptAtMs = -Infinity;

  /** Throws a `RangeError` for a limit that cannot be. */
  constructor(chosen: Partial<Limits> | undefined, clock: Clock) {
    const limits = this.limits = resolveLimits(chosen);
    const exempt = (Object.keys(limits) as (keyof Limits)[])
      .filter((name) => name.endsWith("PerAddress") && chosen?.[name] === undefined)
      .map((name) => [name, Infinity]);
    this.#loopback = new Account({ ...limits, ...Object.fromEntries(exempt) });
    this.#overflow = new Account(limits);
    this.#clock = clock;
  }

  /** What is held now. All of it returns to zero once every client and room has gone. */
  get counts(): Readonly<Holdings & { addresses: number }> {
    this.#sweep();
    return { ...this.#total, addresses: this.#accounts.size };
  }

  /** An address's account, which lasts for as long as it holds or owes something. */
  accountOf({ network, loopback }: Source): Account {
    if (this.#clock.now() - this.#sweptAtMs >= SWEEP_GAP_MS) this.#sweep();
    if (loopback) return this.#loopback;
    let account = this.#accounts.get(network);
    if (account) return account;
    if (this.#accounts.size >= this.limits.addresses) return this.#overflow;
    this.#accounts.set(network, account = new Account(this.limits));
    return account;
  }

  /** Counts one HTTP request or upgrade. Throws a `Refusal`. */
  request({ requests, limits }: Account): void {
    if (requests.spend(1, limits.requestsPerSecondPerAddress, this.#clock.now())) return;
    throw tooMany("requests a second from your address", "requestsPerSecondPerAddress", limits);
  }

  /** Counts a WebSocket. Throws a `Refusal`. */
  connection(account: Account): Release {
    this.#require("connections", account);
    return this.#hold("connections", account);
  }

  /** Counts a room. One with no creator, being stored or standing, is never refused. */
  room(creator: Source | undefined): Release {
    const account = creator && this.accountOf(creator);
    if (account) this.#require("rooms", account);
    return this.#hold("rooms", account);
  }

  /**
   * Counts a TCP stream, or gives nothing if it must be dropped. There is room for twice the
   * WebSockets, so that one too many can still be told why. A proxy's has no `source`.
   */
  stream(source: Source | undefined): Release | undefined {
    const account = source && this.accountOf(source);
    const isOver = (held: Holdings, max: number): boolean =>
      held.streams >= 2 * max + SPARE_STREAMS;
    if (isOver(this.#total, this.limits.connections)) return undefined;
    if (account && isOver(account.held, account.limits.connectionsPerAddress)) return undefined;
    return this.#hold("streams", account);
  }

  #require(what: "connections" | "rooms", { held, limits }: Account): void {
    const own = `${what}PerAddress` as const;
    if (held[what] >= limits[own]) throw tooMany(`${what} from your address`, own, limits);
    if (this.#total[what] >= limits[what]) throw tooMany(`${what} on this server`, what, limits);
  }

  #hold(what: keyof Holdings, account: Account | undefined): Release {
    const holders = account ? [this.#total, account.held] : [this.#total];
    for (const held of holders) held[what]++;
    return () => {
      for (const held of holders.splice(0)) held[what]--;
    };
  }

  #sweep(): void {
    const nowMs = this.#sweptAtMs = this.#clock.now();
    for (const [network, account] of this.#accounts) {
      if (account.isIdle(nowMs)) this.#accounts.delete(network);
    }
  }
}
