import type { Clock } from "../../wire/clock.ts";
import { type Limits, resolveLimits, tooMany } from "../base/limits.ts";
import type { ClientNetwork } from "../net/peer.ts";
import { TokenBucket } from "../base/token_bucket.ts";
import type { Game } from "../../arena/game/game.ts";
import { Refusal } from "../../wire/protocol/connection.ts";

/** Gives back what was claimed. Any call after the first does nothing. */
export type Release = () => void;

type OpenCounts = Record<"connections" | "rooms" | "streams", number>;

const SWEEP_GAP_MS = 1000;
/** TCP streams that an address may hold besides its WebSockets, as browsers do for HTTP. */
const SPARE_STREAMS = 32;

/** What one address holds and has spent. */
export class AddressUsage {
  readonly held: OpenCounts = { connections: 0, rooms: 0, streams: 0 };
  readonly requests: TokenBucket;
  readonly messages: TokenBucket;
  readonly guests = new TokenBucket(60_000);
  readonly codes = new TokenBucket(60_000);
  readonly files = new TokenBucket(60_000);
  readonly slowRooms = new TokenBucket(86_400_000);

  constructor(readonly limits: Limits) {
    this.requests = new TokenBucket(limits.burstMs);
    this.messages = new TokenBucket(limits.burstMs);
  }

  isIdle(nowMs: number): boolean {
    const { connections, rooms, streams } = this.held;
    return connections + rooms + streams === 0 && this.requests.isFull(nowMs) &&
      this.messages.isFull(nowMs) && this.guests.isFull(nowMs) && this.codes.isFull(nowMs) &&
      this.files.isFull(nowMs) &&
      this.slowRooms.isFull(nowMs);
  }
}

/** Counts what is held, by address and in total, and refuses what would pass a limit. */
export class Quotas {
  readonly limits: Limits;
  readonly #total: OpenCounts = { connections: 0, rooms: 0, streams: 0 };
  readonly #usages = new Map<string, AddressUsage>();
  readonly #clientRooms = new Map<Game, Set<{ readonly usage: AddressUsage }>>();
  readonly #loopback: AddressUsage;
  /** Shared by the addresses for which the map has no room. */
  readonly #overflow: AddressUsage;
  #sweptAtMs = -Infinity;
  /** Unfinished slow rooms: as the player database last counted them, and those made here since. */
  slowRooms = 0;

  /** Throws a `RangeError` for a limit that cannot be. */
  constructor(chosen: Partial<Limits> | undefined, private readonly clock: Clock) {
    const limits = this.limits = resolveLimits(chosen);
    const exempt = (Object.keys(limits) as (keyof Limits)[])
      .filter((name) => name.endsWith("PerAddress") && chosen?.[name] === undefined)
      .map((name) => [name, Infinity]);
    this.#loopback = new AddressUsage({ ...limits, ...Object.fromEntries(exempt) });
    this.#overflow = new AddressUsage(limits);
  }

  /** What is held now. All of it returns to zero once every client and room has gone. */
  get counts(): Readonly<OpenCounts & { addresses: number }> {
    this.#sweep();
    return { ...this.#total, addresses: this.#usages.size };
  }

  /** An address's account, which lasts for as long as it holds or owes something. */
  usageOf({ network, loopback }: ClientNetwork): AddressUsage {
    if (this.clock.now() - this.#sweptAtMs >= SWEEP_GAP_MS) this.#sweep();
    if (loopback) return this.#loopback;
    let usage = this.#usages.get(network);
    if (usage) return usage;
    if (this.#usages.size >= this.limits.addresses) return this.#overflow;
    this.#usages.set(network, usage = new AddressUsage(this.limits));
    return usage;
  }

  /** Counts one HTTP request or upgrade. Throws a `Refusal`. */
  request({ requests, limits }: AddressUsage): void {
    if (requests.spend(1, limits.requestsPerSecondPerAddress, this.clock.now())) return;
    throw tooMany("requests a second from your address", "requestsPerSecondPerAddress", limits);
  }

  /** Counts a request for a page's file. Throws a `Refusal`. */
  file({ files, limits }: AddressUsage): void {
    if (files.spend(1, limits.filesPerMinutePerAddress / 60, this.clock.now())) return;
    throw tooMany("files a minute for your address", "filesPerMinutePerAddress", limits);
  }

  /** Counts a new guest. Throws a `Refusal`. */
  guest({ guests, limits }: AddressUsage): void {
    if (guests.spend(1, limits.guestsPerMinutePerAddress / 60, this.clock.now())) return;
    throw tooMany("new guests a minute from your address", "guestsPerMinutePerAddress", limits);
  }

  /** Counts a try at a room's code, and gives what takes that back, or why it is one too many. */
  codeGuess({ codes, limits }: AddressUsage): Release | Refusal {
    const perSecond = limits.codesPerMinutePerAddress / 60;
    if (codes.spend(1, perSecond, this.clock.now())) return () => codes.refund(1, perSecond);
    return tooMany(
      "wrong or new room codes a minute from your address",
      "codesPerMinutePerAddress",
      limits,
    );
  }

  /** Counts a WebSocket. Throws a `Refusal`. */
  connection(usage: AddressUsage): Release {
    this.#require("connections", usage);
    return this.#hold("connections", usage);
  }

  /** Counts a room. One with no creator, being stored or standing, is never refused. */
  room(creator: ClientNetwork | undefined, game?: Game): Release {
    const usage = creator && this.usageOf(creator);
    if (usage) this.#require("rooms", usage);
    const releases = [usage && game && this.#clientRoom(game, usage), this.#hold("rooms", usage)];
    return () => releases.forEach((release) => release?.());
  }

  /** Counts a new slow room, or throws a `Refusal`. */
  slowRoom(creator: ClientNetwork | undefined): void {
    if (this.slowRooms >= this.limits.slowRooms) {
      throw tooMany("unfinished slow rooms", "slowRooms", this.limits);
    }
    if (creator) this.slowRoomBy(creator);
    this.slowRooms++;
  }

  /** Counts against an address a slow room that it makes or queues for. Such a room outlasts its place in memory. */
  slowRoomBy(creator: ClientNetwork): void {
    const { slowRooms, limits } = this.usageOf(creator);
    if (slowRooms.spend(1, limits.slowRoomsPerDayPerAddress / 86_400, this.clock.now())) return;
    throw tooMany("new slow rooms a day from your address", "slowRoomsPerDayPerAddress", limits);
  }

  /** Holds a client's room to its game's `clientRooms`. */
  #clientRoom(game: Game, usage: AddressUsage): Release | undefined {
    const { clientRooms } = game["~rules"];
    if (!clientRooms) return undefined;
    const { total = Infinity, perAddress = Infinity } = clientRooms;
    const rooms = this.#clientRooms.get(game) ?? new Set();
    const own = rooms.values().filter((it) => it.usage === usage).toArray().length;
    const isOwnLimit = own >= perAddress && usage.limits.roomsPerAddress < Infinity;
    if (isOwnLimit || rooms.size >= total) {
      const limit = isOwnLimit
        ? `from your address: the limit is ${perAddress}`
        : `on this server: the limit is ${total}`;
      const message = `Too many rooms of ${game.schema.name} ${limit} (clientRooms)`;
      throw new Refusal("rate_limited", message, { retry: true });
    }
    const room = { usage };
    this.#clientRooms.set(game, rooms.add(room));
    return () => void rooms.delete(room);
  }

  /**
   * Counts a TCP stream, or gives nothing if it must be dropped. There is room for twice the
   * WebSockets, so that one too many can still be told why. A proxy's has no `source`.
   */
  stream(source: ClientNetwork | undefined): Release | undefined {
    const usage = source && this.usageOf(source);
    const isOver = (held: OpenCounts, max: number): boolean =>
      held.streams >= 2 * max + SPARE_STREAMS;
    if (isOver(this.#total, this.limits.connections)) return undefined;
    if (usage && isOver(usage.held, usage.limits.connectionsPerAddress)) return undefined;
    return this.#hold("streams", usage);
  }

  #require(what: "connections" | "rooms", { held, limits }: AddressUsage): void {
    const own = `${what}PerAddress` as const;
    if (held[what] >= limits[own]) throw tooMany(`${what} from your address`, own, limits);
    if (this.#total[what] >= limits[what]) throw tooMany(`${what} on this server`, what, limits);
  }

  #hold(what: keyof OpenCounts, usage: AddressUsage | undefined): Release {
    const counts = usage ? [this.#total, usage.held] : [this.#total];
    for (const held of counts) held[what]++;
    return () => {
      for (const held of counts.splice(0)) held[what]--;
    };
  }

  #sweep(): void {
    const nowMs = this.#sweptAtMs = this.clock.now();
    for (const [network, usage] of this.#usages) {
      if (usage.isIdle(nowMs)) this.#usages.delete(network);
    }
  }
}
