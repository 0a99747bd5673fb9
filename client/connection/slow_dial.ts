import type { Clock } from "../../wire/clock.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";
import { systemClock, webSocketDial } from "../platform.ts";
import type { Dial } from "../session_types.ts";

/** What {@link slowDial} adds to a link. */
export interface Latency {
  /** The mean time there and back. */
  roundTripMs?: number;
  /** Each message takes up to this much more or less than its half of the round trip. */
  jitterMs?: number;
}

/** One direction of a socket. Like TCP, it holds a message back until those before it are out. */
class DelayQueue {
  readonly #waiting: { dueMs: number; deliver: () => void }[] = [];

  constructor(readonly clock: Clock, readonly delayMs: () => number) {}

  add(deliver: () => void): void {
    const delayMs = this.delayMs();
    if (delayMs === 0 && this.#waiting.length === 0) return deliver();
    this.#waiting.push({ dueMs: this.clock.now() + delayMs, deliver });
    // Every message sets a timer, so the last to fire finds all of them due.
    this.clock.after(Math.ceil(delayMs) + 1, () => this.#flush());
  }

  #flush(): void {
    while (this.#waiting.length > 0 && this.#waiting[0].dueMs <= this.clock.now() + 1) {
      this.#waiting.shift()!.deliver();
    }
  }
}

/**
 * A `dial` that adds latency to real sockets, to feel a game as a far player would. `latency` is read
 * for each message, so a change to it applies at once.
 *
 * ```ts no-run
 * import { GameSession, slowDial } from "tickwire/client";
 *
 * const dial = slowDial({ roundTripMs: 150, jitterMs: 10 });
 * await GameSession.connect("skirmish", { url: "http://127.0.0.1:8000", dial });
 * ```
 */
export function slowDial(latency: Latency, clock: Clock = systemClock): Dial {
  refuseUnknownKeys(latency, ["roundTripMs", "jitterMs"], "slowDial");
  for (const [name, value = 0] of Object.entries(latency)) {
    if (Number.isFinite(value) && value >= 0) continue;
    throw new RangeError(`slowDial's ${name} must be a number from 0, but is ${value}`);
  }
  const delayMs = (): number => {
    const { roundTripMs = 0, jitterMs = 0 } = latency;
    return Math.max(0, roundTripMs / 2 + (2 * Math.random() - 1) * jitterMs);
  };
  return (url, listener, cookie) => {
    const [up, down] = [new DelayQueue(clock, delayMs), new DelayQueue(clock, delayMs)];
    const socket = webSocketDial(url, {
      open: () => down.add(() => listener.open()),
      message: (data) => down.add(() => listener.message(data)),
      close: () => down.add(() => listener.close()),
    }, cookie);
    return {
      send: (data) => up.add(() => socket.send(data)),
      close: () => up.add(() => socket.close()),
    };
  };
}
