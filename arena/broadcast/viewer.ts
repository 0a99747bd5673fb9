import type { Connection } from "../../wire/connection.ts";
import { copyJson, type JsonObject, sameJson, setOwn } from "../../wire/json.ts";
import type { SimEvent, StateChangedEvent } from "../../wire/sim_events.ts";
import type { Timing } from "../../wire/snapshot.ts";
import type { Identity } from "../venue.ts";

/** When a viewer counts as having fallen behind. */
export interface BacklogLimits {
  /** Unsent bytes, besides its last `hello`, at which a viewer is skipped. */
  readonly backlogBytes: number;
  /** How long a viewer may be skipped before its connection is closed. */
  readonly backlogMs: number;
}

export const BACKLOG_LIMITS: BacklogLimits = { backlogBytes: 1 << 20, backlogMs: 30_000 };

/** The kernel hides megabytes of backlog, so acknowledgements this far behind count as one too. */
const UNACKNOWLEDGED_MAX_MS = 3000;
const CAUGHT_UP_MS = 600;
/** A client can ask for a `hello`, which is costly, no more often than this. */
const HELLO_GAP_MS = 1000;
const TIMING_GAP_MS = 190;
/** Replies waiting for the next broadcast. One more pushes out the oldest. */
const REPLIES_MAX = 256;

/** What a viewer gets in one broadcast. */
export type Serving = "nothing" | "hello" | "changes" | "dismissal";

/** One connection, and what it has been told. */
export class Viewer {
  readonly player: number | null;
  /** Answers to its own messages. They wait out a backlog, unlike events. */
  readonly replies: SimEvent[] = [];
  /** The tick of the last broadcast that it was sent, or -1 before its first `hello`. */
  sentTick = -1;
  /** The last tick that it says it has, or -1 if it never says. */
  acknowledgedTick = -1;
  /** Whether it is owed a `hello`, so that a turn-based room must look again soon. */
  waiting = true;
  #behindSinceMs = Infinity;
  #helloAtMs = -Infinity;
  #helloTick = 0;
  #helloBytes = 0;
  #state: Record<string, unknown> = {};
  #timing: Timing | undefined;
  #timingArrivedAtMs = 0;
  #timingSentAtMs = -Infinity;

  constructor(readonly connection: Connection, readonly identity: Identity) {
    this.player = identity.you?.player ?? null;
  }

  reply(event: SimEvent): void {
    if (this.replies.push(event) > REPLIES_MAX) this.replies.shift();
  }

  /** Decides, before anything is sent, whether this viewer is keeping up. */
  plan(nowMs: number, tickMs: number, limits: BacklogLimits): Serving {
    const { backlog } = this.connection;
    const owedMs = this.acknowledgedTick < 0
      ? 0
      : (this.sentTick - Math.max(this.acknowledgedTick, this.#helloTick)) * tickMs;
    if (backlog === 0) this.#helloBytes = 0;
    const behind = this.#behindSinceMs === Infinity
      ? backlog > limits.backlogBytes + this.#helloBytes || owedMs > UNACKNOWLEDGED_MAX_MS
      : backlog > 0 || owedMs > CAUGHT_UP_MS;
    if (behind) {
      this.waiting = true;
      this.#behindSinceMs = Math.min(this.#behindSinceMs, nowMs);
      return nowMs - this.#behindSinceMs > limits.backlogMs ? "dismissal" : "nothing";
    }
    if (!this.waiting) return "changes";
    return nowMs - this.#helloAtMs < HELLO_GAP_MS ? "nothing" : "hello";
  }

  /** Sends `hello`, whose size is not held against the viewer until it has drained. */
  greet(hello: string, tick: number, nowMs: number): void {
    this.connection.send(hello);
    this.waiting = false;
    this.#behindSinceMs = Infinity;
    this.#helloAtMs = nowMs;
    this.#helloTick = tick;
    this.#helloBytes = 2 * hello.length;
    this.#timing = undefined;
  }

  /** Forgets what state it was told, and gives all of `view`. */
  resetState(view: Record<string, unknown>): JsonObject {
    return (this.#state = copyJson(view, "view")) as JsonObject;
  }

  /** The top-level keys of `view` that differ from what it was last told, if any do. */
  diffState(view: Record<string, unknown>): StateChangedEvent | undefined {
    const told = this.#state;
    if (sameJson(told, view)) return undefined;
    const fresh = this.resetState(view);
    const state = {};
    for (const key in fresh) {
      if (!Object.hasOwn(told, key) || !sameJson(told[key], fresh[key])) {
        setOwn(state, key, fresh[key]);
      }
    }
    const removed = Object.keys(told).filter((key) => !Object.hasOwn(fresh, key));
    return { type: "state_changed", state, removed };
  }

  /**
   * Notes how early a packet came. The newest is reported, as a fair sample of the link, unless one
   * since the last report was late: then the worst is.
   */
  timePacket(frame: number, leadMs: number, nowMs: number): void {
    if (this.#timing && this.#timing.leadMs < Math.min(0, leadMs)) return;
    this.#timing = { frame, leadMs, holdMs: 0 };
    this.#timingArrivedAtMs = nowMs;
  }

  /** The report that is due, if one is. */
  takeTiming(nowMs: number): Timing | undefined {
    const timing = this.#timing;
    if (!timing || nowMs - this.#timingSentAtMs < TIMING_GAP_MS) return undefined;
    this.#timing = undefined;
    this.#timingSentAtMs = nowMs;
    timing.holdMs = Math.max(0, nowMs - this.#timingArrivedAtMs);
    return timing;
  }
}
