import { Buffer } from "node:buffer";
import type { Clock } from "../../wire/clock.ts";
import { type Connection, dismiss, type Refusal } from "../../wire/protocol/connection.ts";
import { type Limits, tooLarge, tooMany } from "../base/limits.ts";
import type { Inbox, SocketInbox } from "../net/transport.ts";
import { Allowance } from "../base/token_bucket.ts";
import type { Account, Release } from "./quotas.ts";
import type { Tally } from "../metrics/traffic.ts";

/** How every `error` event starts. Rooms send their own, so the socket is where all of them pass. */
const ERROR_START = '{"type":"error","code":"';

/** Stands between a transport's socket and whatever serves it, and holds the peer to its limits. */
export class MeteredSocket implements Connection, SocketInbox {
  readonly #connection: Connection;
  readonly #account: Account;
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #tally: Tally;
  readonly #messages: Allowance;
  readonly #bytes: Allowance;
  #inbox: Inbox | undefined;
  #release: Release | undefined;
  #open = true;

  constructor(connection: Connection, account: Account, clock: Clock, tally: Tally) {
    const { burstMs } = this.#limits = account.limits;
    this.#connection = connection;
    this.#account = account;
    this.#clock = clock;
    this.#tally = tally;
    // A new connection has had no stall to make up for, and must not be a way to a whole burst.
    const sinceMs = clock.now() - burstMs / 2;
    this.#messages = new Allowance(burstMs, sinceMs);
    this.#bytes = new Allowance(burstMs, sinceMs);
  }

  get backlog(): number {
    return this.#connection.backlog;
  }

  get messageBytesMax(): number {
    return this.#inbox?.hosting ? this.#limits.hostMessageBytes : this.#limits.messageBytes;
  }

  /** Starts passing messages to the inbox that `open` makes. `release` is called at the end. */
  serve(release: Release, open: (connection: Connection) => Inbox): void {
    this.#release = release;
    this.#inbox = open(this);
  }

  send(data: string | Uint8Array): void {
    if (!this.#open) return;
    const tally = this.#tally;
    tally.messagesSent++;
    tally.bytesSent += data.length;
    if (typeof data === "string" && data.startsWith(ERROR_START)) {
      tally.refused(data.slice(ERROR_START.length, data.indexOf('"', ERROR_START.length)));
    }
    this.#connection.send(data);
  }

  close(): void {
    this.#open = false;
    this.#connection.close();
  }

  receive(data: string | Uint8Array): void {
    const bytes = typeof data === "string" ? Buffer.byteLength(data) : data.length;
    const nowMs = this.#clock.now();
    if (this.charge(bytes, nowMs)) this.#inbox?.receive(data, nowMs);
  }

  charge(bytes: number, nowMs: number = this.#clock.now()): boolean {
    if (!this.#open) return false;
    this.#tally.messagesReceived++;
    this.#tally.bytesReceived += bytes;
    const refusal = this.#judge(bytes, nowMs);
    if (refusal) dismiss(this, refusal);
    return !refusal;
  }

  closed(): void {
    this.#open = false;
    this.#release?.();
    this.#inbox?.closed();
  }

  #judge(bytes: number, nowMs: number): Refusal | undefined {
    const limits = this.#limits;
    // Asked each time, because a guest becomes the host on the same socket when a room migrates.
    const host = this.#inbox?.hosting === true;
    if (bytes > (host ? limits.hostMessageBytes : limits.messageBytes)) {
      return tooLarge("A message", host ? "hostMessageBytes" : "messageBytes", limits);
    }
    const rate = host ? limits.hostMessagesPerSecond : limits.messagesPerSecond;
    if (!this.#messages.spend(1, rate, nowMs)) {
      const name = host ? "hostMessagesPerSecond" : "messagesPerSecond";
      return tooMany("messages a second", name, limits);
    }
    const byteRate = host ? limits.hostBytesPerSecond : limits.bytesPerSecond;
    if (!this.#bytes.spend(bytes, byteRate, nowMs)) {
      return tooMany("bytes a second", host ? "hostBytesPerSecond" : "bytesPerSecond", limits);
    }
    if (this.#account.messages.spend(1, limits.messagesPerSecondPerAddress, nowMs)) return;
    return tooMany("messages a second from your address", "messagesPerSecondPerAddress", limits);
  }
}
