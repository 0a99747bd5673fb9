import { Buffer } from "node:buffer";
import type { Clock } from "../../wire/clock.ts";
import { closeWithError, type Connection, type Refusal } from "../../wire/protocol/connection.ts";
import { type Limits, tooLarge, tooMany } from "../base/limits.ts";
import type { Receiver, SocketReceiver } from "../net/transport.ts";
import { TokenBucket } from "../base/token_bucket.ts";
import type { AddressUsage, Release } from "./quotas.ts";
import type { TrafficCounters } from "../metrics/traffic.ts";
import type { SendBudget } from "./send_budget.ts";

/** Stands between a transport's socket and whatever serves it, and holds the peer to its limits. */
export class MeteredSocket implements Connection, SocketReceiver {
  readonly #limits: Limits;
  readonly #messages: TokenBucket;
  readonly #bytes: TokenBucket;
  #receiver: Receiver | undefined;
  #release: Release | undefined;
  #open = true;

  constructor(
    private readonly connection: Connection,
    private readonly usage: AddressUsage,
    private readonly clock: Clock,
    private readonly traffic: TrafficCounters,
    private readonly sendBudget: SendBudget,
  ) {
    const { burstMs } = this.#limits = usage.limits;
    // A new connection has had no stall to make up for, and must not be a way to a whole burst.
    const sinceMs = clock.now() - burstMs / 2;
    this.#messages = new TokenBucket(burstMs, sinceMs);
    this.#bytes = new TokenBucket(burstMs, sinceMs);
  }

  get backlog(): number {
    return this.connection.backlog;
  }

  get messageBytesMax(): number {
    return this.#receiver?.hosting ? this.#limits.hostMessageBytes : this.#limits.messageBytes;
  }

  get ticking(): boolean {
    return this.#receiver?.ticking === true;
  }

  /** Starts passing messages to the receiver that `open` makes. `release` is called at the end. */
  serve(release: Release, open: (connection: Connection) => Receiver): void {
    this.#release = release;
    this.sendBudget.add(this);
    this.#receiver = open(this);
  }

  send(data: string | Uint8Array, errorCode?: string): void {
    if (!this.#open) return;
    const traffic = this.traffic;
    traffic.messagesSent++;
    traffic.bytesSent += data.length;
    if (errorCode !== undefined) traffic.refused(errorCode);
    this.connection.send(data);
    this.sendBudget.sent(data.length);
  }

  close(): void {
    this.#open = false;
    this.connection.close();
  }

  receive(data: string | Uint8Array, arrivedAtMs?: number): void {
    const bytes = typeof data === "string" ? Buffer.byteLength(data) : data.length;
    const nowMs = this.clock.now();
    if (this.charge(bytes, nowMs)) this.#receiver?.receive(data, arrivedAtMs ?? nowMs);
  }

  charge(bytes: number, nowMs: number = this.clock.now()): boolean {
    if (!this.#open) return false;
    this.traffic.messagesReceived++;
    this.traffic.bytesReceived += bytes;
    const refusal = this.#checkLimits(bytes, nowMs);
    if (refusal) closeWithError(this, refusal);
    return !refusal;
  }

  closed(): void {
    this.#open = false;
    if (this.#release) this.sendBudget.remove(this);
    this.#release?.();
    this.#receiver?.closed();
  }

  #checkLimits(bytes: number, nowMs: number): Refusal | undefined {
    const limits = this.#limits;
    // Asked each time, because a guest becomes the host on the same socket when a room migrates.
    const host = this.#receiver?.hosting === true;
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
    if (this.usage.messages.spend(1, limits.messagesPerSecondPerAddress, nowMs)) return;
    return tooMany("messages a second from your address", "messagesPerSecondPerAddress", limits);
  }
}
