import type { Clock } from "../wire/clock.ts";

/** A message, or `null` for the closing of the socket. */
export type Packet = string | Uint8Array | null;

/** What a pipe asks of the link that it is one direction of. */
export interface Path {
  /** How long the next message takes to cross. */
  delayMs(): number;
  readonly bytesPerSecond: number;
}

/** One direction of a TCP connection: it may be slow or stuck, but never loses or reorders. */
export class Pipe {
  /** Messages given to it, and messages that have come out. */
  sent = 0;
  delivered = 0;
  readonly #clock: Clock;
  readonly #path: Path;
  readonly #deliver: (packet: Packet) => void;
  readonly #queue: { packet: Packet; leavesAtMs: number; arrivesAtMs: number }[] = [];
  #stuckUntilMs = 0;
  #cancel: (() => void) | undefined;
  #severed = false;

  constructor(clock: Clock, path: Path, deliver: (packet: Packet) => void) {
    this.#clock = clock;
    this.#path = path;
    this.#deliver = deliver;
  }

  /** Bytes that are waiting on the sender's side. */
  get backlog(): number {
    const nowMs = this.#clock.now();
    const stuck = nowMs < this.#stuckUntilMs;
    let bytes = 0;
    for (const { packet, leavesAtMs } of this.#queue) {
      if (stuck || leavesAtMs > nowMs) bytes += packet?.length ?? 0;
    }
    return bytes;
  }

  push(packet: Packet): void {
    if (this.#severed) return;
    const freeAtMs = Math.max(this.#clock.now(), this.#queue.at(-1)?.leavesAtMs ?? 0);
    const leavesAtMs = freeAtMs + 1000 * (packet?.length ?? 0) / this.#path.bytesPerSecond;
    this.#queue.push({ packet, leavesAtMs, arrivesAtMs: leavesAtMs + this.#path.delayMs() });
    this.sent++;
    if (!this.#cancel) this.#schedule();
  }

  /** Lets nothing out before `untilMs`, which may be `Infinity`. */
  stick(untilMs: number): void {
    this.#stuckUntilMs = Math.max(this.#stuckUntilMs, untilMs);
    this.#schedule();
  }

  /** Ends a stall early, and sends what a cap was holding back. A half-open socket stays dead. */
  unstick(): void {
    if (this.#stuckUntilMs < Infinity) this.#stuckUntilMs = 0;
    for (const waiting of this.#queue) {
      const waitMs = Math.max(0, waiting.leavesAtMs - this.#clock.now());
      waiting.leavesAtMs -= waitMs;
      waiting.arrivesAtMs -= waitMs;
    }
    this.#schedule();
  }

  /** Loses what is on its way, and tells the far end that the socket has closed. */
  sever(): void {
    this.#queue.length = this.#stuckUntilMs = 0;
    this.#severed = false;
    this.push(null);
    this.#severed = true;
    this.#schedule();
  }

  #schedule(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    const atMs = Math.max(this.#queue[0]?.arrivesAtMs ?? Infinity, this.#stuckUntilMs);
    if (atMs === Infinity) return;
    this.#cancel = this.#clock.after(atMs - this.#clock.now(), () => {
      const { packet } = this.#queue.shift()!;
      this.#schedule();
      this.#deliver(packet);
      this.delivered++;
    });
  }
}
