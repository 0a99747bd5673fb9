import type { GameEventMessage } from "../../wire/protocol/sim_events.ts";
import type { Data } from "../../wire/schema/codec.ts";

/** How far the server's copy of a predicted event may be from the tick that it was predicted on. */
const CONFIRM_WINDOW_MS = 500;
/** How far a correction may move an event, and have it still count as the same one. */
const SLIP_MAX_MS = 200;

/** Where an event of the shared world came from, to tell it from another player's of the same name. */
export interface EventOrigin {
  /** Whether an event with this data is the same one. */
  isSame(data: Data): boolean;
  /** The id of the player's own action that emitted it, if one did. */
  readonly action: number | undefined;
}

interface Fired {
  readonly name: string;
  readonly origin: EventOrigin | undefined;
  tick: number;
  /** A rewind has undone it, and no tick since has emitted it again. */
  undone: boolean;
}

/**
 * Predicted events whose copies from the server are still to come. It is what makes each fire once,
 * through replays, jumps of the clock and fresh `hello`s.
 */
export class PredictedEvents {
  readonly #tickMs: number;
  #fired: Fired[] = [];

  constructor(tickMs: number) {
    this.#tickMs = tickMs;
  }

  /** Prediction is going back, so it may come to the same events again. */
  rewind(): void {
    for (const fired of this.#fired) fired.undone = true;
  }

  /** `move` emitted an event. Says whether to fire it. One new to a replay is left to the server. */
  predict(
    name: string,
    data: Data,
    tick: number,
    replaying: boolean,
    origin?: EventOrigin,
  ): boolean {
    const same = this.#nearest(name, data, tick, SLIP_MAX_MS, true);
    if (same) Object.assign(same, { tick, undone: false });
    else if (!replaying) this.#fired.push({ name, tick, origin, undone: false });
    return !same && !replaying;
  }

  /** Whether this is the server's copy of an event that has fired already. */
  confirm({ name, data, tick, predicted }: GameEventMessage): boolean {
    const fired = predicted && this.#nearest(name, data, tick, CONFIRM_WINDOW_MS, false);
    if (fired) this.#fired.splice(this.#fired.indexOf(fired), 1);
    return !!fired;
  }

  /** An action is late, and its events with it. */
  postpone(action: number, tick: number): void {
    for (const fired of this.#fired) if (fired.origin?.action === action) fired.tick = tick;
  }

  /** Gives up on copies that would have come by the server's `tick`. */
  expire(tick: number): void {
    // Rollback holds the server's events back for up to half a second more.
    const oldest = tick - 2 * CONFIRM_WINDOW_MS / this.#tickMs;
    if (this.#fired.length > 0) this.#fired = this.#fired.filter((it) => it.tick >= oldest);
  }

  #nearest(
    name: string,
    data: Data,
    tick: number,
    withinMs: number,
    undoneOnly: boolean,
  ): Fired | undefined {
    let nearest: Fired | undefined;
    let gap = Math.floor(withinMs / this.#tickMs + 1e-6) + 1;
    for (const fired of this.#fired) {
      if (
        fired.name !== name || fired.origin?.isSame(data) === false || (undoneOnly && !fired.undone)
      ) continue;
      if (Math.abs(fired.tick - tick) < gap) [nearest, gap] = [fired, Math.abs(fired.tick - tick)];
    }
    return nearest;
  }
}
