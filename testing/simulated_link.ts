import type { Dial } from "../client/session_types.ts";
import type { Clock } from "../wire/clock.ts";
import { refuseUnknownKeys } from "../wire/schema/codec.ts";
import type { Connection } from "../wire/protocol/connection.ts";
import { Pipe } from "./pipe.ts";

/** How good a client's link is. Whatever is left out is perfect. */
export interface LinkConditions {
  /** The mean time there and back. */
  roundTripMs?: number;
  /** Each message takes up to this much more or less than its half of the round trip. */
  jitterMs?: number;
  /** The most that passes in each direction. */
  bytesPerSecond?: number;
  /** How often everything is held up, and then arrives in a burst. */
  stallsPerMinute?: number;
  /** The longest of those stalls. 2,000 by default. */
  stallMs?: number;
  /** How often the socket closes, losing what was on its way. */
  dropsPerMinute?: number;
  /** How often the socket goes silent for good without closing. */
  halfOpensPerMinute?: number;
}

/** One client's link and device, to make trouble with. */
export interface SimulatedLink {
  /** Every message that the client has received, in order. */
  readonly received: readonly (string | Uint8Array)[];
  /** Replaces the conditions. */
  set(conditions: LinkConditions): void;
  /** Holds up both directions, and then lets everything arrive in a burst. */
  stall(durationMs: number): void;
  /** Closes the socket, losing what was on its way. The session then reconnects. */
  drop(): void;
  /** Silences the socket for good, and tells neither end. */
  halfOpen(): void;
  /** Freezes the client, timers and all, as when a laptop's lid is closed. */
  suspend(durationMs: number): void;
  /** Lets messages arrive but runs timers only once a minute, as in a hidden tab. */
  hideTab(durationMs: number): void;
  /** Sends a message of your own on the client's socket. */
  inject(data: string | Uint8Array): void;
  /** Sends the client a message of your own, as if from the server. */
  injectToClient(data: string | Uint8Array): void;
}

/** The server's side of a new socket. */
export type Accept = (
  connection: Connection,
) => { message(data: string | Uint8Array): void; close(): void };

const CONDITIONS = ("roundTripMs jitterMs bytesPerSecond stallsPerMinute stallMs dropsPerMinute " +
  "halfOpensPerMinute").split(" ");
const FAULT_ROLL_MS = 100;
const HIDDEN_TIMER_MS = 60_000;

/** A {@link SimulatedLink}, with the `dial` and `clock` that its session is handed. */
export class Device implements SimulatedLink {
  readonly received: (string | Uint8Array)[] = [];
  /** The pipes of the latest socket. */
  up: Pipe | undefined;
  down: Pipe | undefined;
  readonly clock: Clock;
  /** How long a fault lasts before the server's transport closes the socket for want of a pong. */
  silenceMs = Infinity;
  readonly #time: Clock;
  readonly #random: () => number;
  readonly #accept: Accept;
  #conditions: LinkConditions = {};
  #stalledUntilMs = 0;
  #suspendedUntilMs = 0;
  #hiddenUntilMs = 0;
  #cancelFaults: (() => void) | undefined;

  /** `clockRate` is how many of the client's milliseconds pass in a true one. */
  constructor(time: Clock, random: () => number, accept: Accept, clockRate: number) {
    if (!(clockRate > 0 && clockRate < Infinity)) {
      throw new RangeError(`A client cannot have a clockRate of ${clockRate}: it must be positive`);
    }
    this.#time = time;
    this.#random = random;
    this.#accept = accept;
    const originMs = random() * 1e6;
    this.clock = {
      now: () => originMs + time.now() * clockRate,
      after: (delayMs, callback) => {
        const fire = (): void => {
          const nowMs = time.now();
          const throttledMs = Math.min(
            this.#hiddenUntilMs,
            Math.ceil(nowMs / HIDDEN_TIMER_MS) * HIDDEN_TIMER_MS,
          );
          const waitMs = Math.max(this.#suspendedUntilMs, throttledMs) - nowMs;
          if (waitMs > 1e-6) cancel = time.after(waitMs, fire);
          else callback();
        };
        // Real timers count whole milliseconds.
        let cancel = time.after(Math.ceil(delayMs) / clockRate, fire);
        return () => cancel();
      },
    };
  }

  readonly dial: Dial = (_url, listener) => {
    const conditions = (): LinkConditions => this.#conditions;
    const path = {
      delayMs: (): number => {
        const { roundTripMs = 0, jitterMs = 0 } = conditions();
        return Math.max(0, roundTripMs / 2 + (2 * this.#random() - 1) * jitterMs);
      },
      get bytesPerSecond(): number {
        return conditions().bytesPerSecond ?? Infinity;
      },
    };
    let closed = false, serverKnows = false;
    const down = this.down = new Pipe(this.#time, path, (packet) => {
      if (packet === null) return listener.close();
      this.received.push(packet);
      listener.message(packet);
    });
    const server = this.#accept({
      send: (data) => closed || down.push(data.slice()),
      close() {
        if (!closed) down.push(null);
        closed = true;
      },
      get backlog() {
        return down.backlog;
      },
    });
    const up = this.up = new Pipe(
      this.#time,
      path,
      (packet) => {
        if (packet !== null) return server.message(packet);
        if (!serverKnows) server.close();
        serverKnows = true;
      },
    );
    up.stick(this.#stalledUntilMs);
    down.stick(Math.max(this.#stalledUntilMs, this.#suspendedUntilMs));
    this.#time.after(this.#conditions.roundTripMs ?? 0, () => listener.open());
    return { send: (data) => up.push(data), close: () => up.push(null) };
  };

  set(conditions: LinkConditions): void {
    refuseUnknownKeys(conditions, CONDITIONS, "A link");
    for (const [name, value = 1] of Object.entries(conditions)) {
      const ok = name === "bytesPerSecond" ? value > 0 : value >= 0 && Number.isFinite(value);
      if (!ok) throw new RangeError(`A link cannot have a ${name} of ${value}`);
    }
    this.#conditions = conditions;
    this.#cancelFaults?.();
    const { stallsPerMinute = 0, stallMs = 2000, dropsPerMinute = 0, halfOpensPerMinute = 0 } =
      conditions;
    if (stallsPerMinute + dropsPerMinute + halfOpensPerMinute === 0) return;
    const strikes = (perMinute: number): boolean =>
      this.#random() < perMinute * FAULT_ROLL_MS / 60_000;
    const roll = (): void => {
      if (strikes(stallsPerMinute)) this.stall(this.#random() * stallMs);
      if (strikes(dropsPerMinute)) this.drop();
      if (strikes(halfOpensPerMinute)) this.halfOpen();
      this.#cancelFaults = this.#time.after(FAULT_ROLL_MS, roll);
    };
    this.#cancelFaults = this.#time.after(FAULT_ROLL_MS, roll);
  }

  /** Ends every fault, and keeps the latency. */
  heal(): void {
    const { roundTripMs, jitterMs } = this.#conditions;
    this.set({ roundTripMs, jitterMs });
    this.#stalledUntilMs = 0;
    for (const pipe of [this.up, this.down]) pipe?.unstick();
    this.down?.stick(this.#suspendedUntilMs);
  }

  stall(durationMs: number): void {
    this.#stalledUntilMs = Math.max(this.#stalledUntilMs, this.#time.now() + durationMs);
    for (const pipe of [this.up, this.down]) pipe?.stick(this.#stalledUntilMs);
    this.#fallSilent(durationMs);
  }

  drop(): void {
    for (const pipe of [this.up, this.down]) pipe?.sever();
  }

  halfOpen(): void {
    for (const pipe of [this.up, this.down]) pipe?.stick(Infinity);
    this.#fallSilent(Infinity);
  }

  suspend(durationMs: number): void {
    this.#suspendedUntilMs = this.#time.now() + durationMs;
    this.down?.stick(this.#suspendedUntilMs);
    this.#fallSilent(durationMs);
  }

  hideTab(durationMs: number): void {
    this.#hiddenUntilMs = this.#time.now() + durationMs;
  }

  inject(data: string | Uint8Array): void {
    this.up?.push(data);
  }

  injectToClient(data: string | Uint8Array): void {
    this.down?.push(data);
  }

  #fallSilent(durationMs: number): void {
    const { up, down, silenceMs } = this;
    if (durationMs <= silenceMs) return;
    this.#time.after(silenceMs, () => {
      up?.sever();
      down?.push(null);
    });
  }
}
