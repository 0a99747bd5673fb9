import { type Clock, type Dial, webSocketDial } from "tickwire/client";

const REAL_TIME: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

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

/** Makes the page's sockets as slow as the visitor likes. Changes apply to open sockets too. */
export class SlowLink {
  /** Added to each round trip, half of it each way. */
  latencyMs = 0;
  /** The most that is added at random to each round trip. */
  jitterMs = 0;

  constructor(readonly clock: Clock = REAL_TIME) {}

  /** For `ConnectOptions.dial`. */
  readonly dial: Dial = (url, listener) => {
    const delayMs = (): number => (this.latencyMs + Math.random() * this.jitterMs) / 2;
    const [up, down] = [new DelayQueue(this.clock, delayMs), new DelayQueue(this.clock, delayMs)];
    const socket = webSocketDial(url, {
      open: () => down.add(() => listener.open()),
      message: (data) => down.add(() => listener.message(data)),
      close: () => down.add(() => listener.close()),
    });
    return {
      send: (data) => up.add(() => socket.send(data)),
      close: () => up.add(() => socket.close()),
    };
  };
}
