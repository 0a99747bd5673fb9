/**
 * What anyone may take from a server. docs/limits.md lists the same names and defaults.
 *
 * @module
 */
import { BACKLOG_LIMITS } from "../../arena/replication/viewer.ts";
import { MESSAGE_DEPTH_MAX } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import { JSON_DEPTH_MAX } from "../../wire/json.ts";

/** A server's limits. Each is a whole number from 1. */
export interface Limits {
  /** The size of one message from a client. */
  readonly messageBytes: number;
  /** How deep a client's JSON may nest. At most 64. */
  readonly messageDepth: number;
  /** Messages from one connection. */
  readonly messagesPerSecond: number;
  /** Bytes from one connection. */
  readonly bytesPerSecond: number;
  /** `messageBytes` for a player who is hosting a room. */
  readonly hostMessageBytes: number;
  /** `messagesPerSecond` for a player who is hosting a room. */
  readonly hostMessagesPerSecond: number;
  /** `bytesPerSecond` for a player who is hosting a room. */
  readonly hostBytesPerSecond: number;
  /** How much of any rate may be saved up and spent at once, as after a stall. */
  readonly burstMs: number;
  /** From a socket's opening to its `join`. */
  readonly joinMs: number;
  /** For the `authenticate` hook to answer. */
  readonly authenticateMs: number;
  /** Messages kept from a client that sends before it has been let in. */
  readonly earlyMessages: number;
  /** Their total size. */
  readonly earlyBytes: number;
  /** Open WebSockets. */
  readonly connections: number;
  /** Open rooms, past which nobody can make another. */
  readonly rooms: number;
  /** Unfinished rooms of slow games, open or stored, past which nobody can make another. */
  readonly slowRooms: number;
  /** People who wait in one queue. */
  readonly queuedPlayers: number;
  /** From the first arrival at a queue's match to the last, before the others go back to the queue. */
  readonly arrivalMs: number;
  /** Spectators in one room. */
  readonly spectatorsPerRoom: number;
  /** Open WebSockets from one address. */
  readonly connectionsPerAddress: number;
  /** Open rooms that one address made. */
  readonly roomsPerAddress: number;
  /** HTTP requests and upgrades from one address. */
  readonly requestsPerSecondPerAddress: number;
  /** Guest accounts that one address may be given. */
  readonly guestsPerMinutePerAddress: number;
  /** Requests from one address for the page's files. */
  readonly filesPerMinutePerAddress: number;
  /** Rooms of slow games that one address may make or queue for. */
  readonly slowRoomsPerDayPerAddress: number;
  /** Room codes that one address may make, or try in vain. */
  readonly codesPerMinutePerAddress: number;
  /** Messages from all of one address's connections. */
  readonly messagesPerSecondPerAddress: number;
  /** Addresses that are counted apart. Any more share one allowance. */
  readonly addresses: number;
  /** The body of an HTTP request. */
  readonly bodyBytes: number;
  /** For an HTTP request's headers to arrive, and again for its body. */
  readonly requestMs: number;
  /** Unsent bytes at which a client is skipped until it has caught up. */
  readonly backlogBytes: number;
  /** How long a client may be skipped. */
  readonly backlogMs: number;
  /** Silence, pings unanswered, before a socket is taken for dead. */
  readonly silenceMs: number;
  /** How far a room's work may outrun its ticks before it is reported and made to rest. */
  readonly overrunMs: number;
  /** For a game's code to return, before it is stopped and its room ends. */
  readonly ruleMs: number;
  /** For the `onEvent` hook to finish with an event, before it is taken to have thrown. */
  readonly eventMs: number;
  /** Events that wait in the store for `onEvent`. Past this, the oldest are dropped. */
  readonly storedEvents: number;
  /** Unsent bytes of all clients together. From half of this, no backlog may grow. */
  readonly unsentBytes: number;
  /** Silence from a worker before its supervisor replaces it. */
  readonly workerSilenceMs: number;
  /** For the bundler, which may first have to download packages. */
  readonly bundleMs: number;
  /** For a closed socket to drain, and for `onEvent` hooks to finish when the server closes. */
  readonly closeMs: number;
}

/** The defaults. */
export const LIMITS: Limits = {
  messageBytes: 64 << 10,
  messageDepth: MESSAGE_DEPTH_MAX,
  messagesPerSecond: 400,
  bytesPerSecond: 128 << 10,
  hostMessageBytes: 8 << 20,
  hostMessagesPerSecond: 2000,
  hostBytesPerSecond: 8 << 20,
  burstMs: 10_000,
  joinMs: 5000,
  authenticateMs: 5000,
  earlyMessages: 256,
  earlyBytes: 64 << 10,
  connections: 20_000,
  rooms: 10_000,
  slowRooms: 200_000,
  queuedPlayers: 50_000,
  arrivalMs: 15_000,
  spectatorsPerRoom: 1000,
  connectionsPerAddress: 64,
  roomsPerAddress: 32,
  requestsPerSecondPerAddress: 50,
  guestsPerMinutePerAddress: 30,
  filesPerMinutePerAddress: 20_000,
  slowRoomsPerDayPerAddress: 200,
  codesPerMinutePerAddress: 30,
  messagesPerSecondPerAddress: 5000,
  addresses: 100_000,
  bodyBytes: 16 << 10,
  requestMs: 10_000,
  ...BACKLOG_LIMITS,
  silenceMs: 30_000,
  overrunMs: 1000,
  ruleMs: 1000,
  eventMs: 60_000,
  storedEvents: 100_000,
  unsentBytes: 256 << 20,
  workerSilenceMs: 10_000,
  bundleMs: 120_000,
  closeMs: 2000,
};

/** Timers take nothing longer, and nothing else needs more. */
const VALUE_MAX = 2 ** 31 - 1;

/** The defaults, with `chosen` in place. Throws a `RangeError` for a wrong name or value. */
export function resolveLimits(chosen: Partial<Limits> = {}): Limits {
  const limits = { ...LIMITS };
  for (const [name, value] of Object.entries(chosen)) {
    if (!Object.hasOwn(LIMITS, name)) {
      throw new RangeError(`${show(name)} is not one of ${Object.keys(LIMITS).join(", ")}`);
    }
    if (value === undefined) continue;
    const max = name === "messageDepth" ? JSON_DEPTH_MAX : VALUE_MAX;
    if (!Number.isInteger(value) || value < 1 || value > max) {
      throw new RangeError(`${name} must be a whole number from 1 to ${max}, not ${show(value)}`);
    }
    limits[name as keyof Limits] = value;
  }
  return limits;
}

/** Reads `NAME=VALUE,...`. Throws a `RangeError` that says what is wrong. */
export function parseLimits(text: string): Partial<Limits> {
  const chosen = Object.fromEntries(
    text.split(",").map((item) => {
      const [, name, value] = /^\s*(\w+)=(\d+)\s*$/.exec(item) ?? [];
      if (!name) throw new RangeError(`${show(item)} is not NAME=VALUE with a whole number`);
      return [name, Number(value)];
    }),
  );
  resolveLimits(chosen);
  return chosen;
}

/** The refusal for too much of something. Waiting may help, so the client is told to retry. */
export function tooMany(what: string, name: keyof Limits, limits: Limits): Refusal {
  const message = `Too many ${what}: the limit is ${limits[name]} (${name})`;
  return new Refusal("rate_limited", message, { retry: true });
}

/** The refusal for something of too many bytes. */
export function tooLarge(what: string, name: keyof Limits, limits: Limits): Refusal {
  return new Refusal("too_large", `${what} may have at most ${limits[name]} bytes (${name})`);
}

/** The refusal for a step that was not taken in time. */
export function tooSlow(step: string, name: keyof Limits, limits: Limits): Refusal {
  return new Refusal("too_slow", `${step} within ${limits[name]} ms (${name})`);
}
