import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import type { UnsentHealth } from "../../wire/protocol/api_types.ts";

/** Backlogs are added up each time that this share of the limit has been sent. */
const COUNT_SHARE = 1 / 16;
const RECOUNT_MS = 250;

/**
 * Bounds what all of a server's sockets have yet to send. From half of the limit it is congested:
 * rooms skip every viewer who has a backlog. Past the limit, the largest backlogs are closed.
 */
export class SendBudget {
  /** A socket that has closed still counts while it drains, until this time. */
  readonly #sockets = new Map<Connection, number>();
  #uncountedBytes = 0;
  #congested = false;
  #shed = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(private readonly runtime: Pick<Runtime, "clock" | "log" | "limits">) {}

  readonly isCongested = (): boolean => this.#congested;

  get health(): UnsentHealth {
    const bytes = this.#count();
    return { ok: !this.#congested, bytes, shed: this.#shed };
  }

  add(socket: Connection): void {
    this.#sockets.set(socket, Infinity);
  }

  remove(socket: Connection): void {
    const { clock, limits } = this.runtime;
    if (socket.backlog === 0) this.#sockets.delete(socket);
    else this.#sockets.set(socket, clock.now() + limits.closeMs);
  }

  sent(bytes: number): void {
    if ((this.#uncountedBytes += bytes) > this.runtime.limits.unsentBytes * COUNT_SHARE) {
      this.#count();
    }
  }

  close(): void {
    this.#cancelTimer?.();
    this.#sockets.clear();
  }

  #count(): number {
    const { clock, log, limits } = this.runtime;
    const nowMs = clock.now();
    let bytes = this.#uncountedBytes = 0;
    for (const [socket, untilMs] of this.#sockets) {
      if (nowMs > untilMs) this.#sockets.delete(socket);
      else bytes += socket.backlog;
    }
    // The gap keeps a server near the line from crossing it on every count.
    const congested = bytes > limits.unsentBytes / (this.#congested ? 3 : 2);
    if (congested && !this.#congested) {
      log.warn("Clients are not reading, so those behind are skipped (unsentBytes)", { bytes });
    } else if (this.#congested && !congested) log.info("Clients are reading again");
    this.#congested = congested;
    if (congested) this.#cancelTimer ??= clock.after(RECOUNT_MS, () => this.#shedLargest());
    return bytes;
  }

  #shedLargest(): void {
    const { unsentBytes } = this.runtime.limits;
    this.#cancelTimer = undefined;
    if (this.#count() <= unsentBytes) return;
    const open = [...this.#sockets].filter(([, untilMs]) => untilMs === Infinity)
      .map(([socket]) => ({ socket, bytes: socket.backlog })).sort((a, b) => b.bytes - a.bytes);
    let excess = open.reduce((sum, { bytes }) => sum + bytes, -unsentBytes / 2);
    for (const { socket, bytes } of open) {
      if (excess <= 0) return;
      const message =
        `The server has over ${unsentBytes} bytes unsent (unsentBytes), most of all to you`;
      closeWithError(socket, new Refusal("too_slow", message, { retry: true }));
      this.#shed++;
      excess -= bytes;
    }
  }
}
