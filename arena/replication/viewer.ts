import { isCount, type JsonObject } from "../../wire/json.ts";
import {
  type Connection,
  sendEvent,
  SLOW_MESSAGE_MAX_MS,
  slowLinkMs,
} from "../../wire/protocol/connection.ts";
import type { SimEvent } from "../../wire/protocol/sim_events.ts";
import type { Timing } from "../../wire/encoding/snapshot.ts";
import type { ViewerIdentity } from "../room/backend.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { PendingEvent, PendingEvents } from "./pending_events.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import type { InputBuffer } from "../tick/input_buffer.ts";
import { SharedFeed } from "./shared_feed.ts";
import type { StateChange } from "./state_views.ts";
import { StreamWindow } from "./streaming/stream_window.ts";

/** When a viewer counts as having fallen behind. */
export interface BacklogLimits {
  /** Unsent bytes, besides its last `hello`, at which a viewer is skipped. */
  readonly backlogBytes: number;
  /** How long a viewer may be skipped before its connection is closed. */
  readonly backlogMs: number;
  /** Whether the whole server has too much unsent, so that no backlog may grow. */
  readonly isCongested?: () => boolean;
}

export const BACKLOG_LIMITS: BacklogLimits = { backlogBytes: 1 << 20, backlogMs: 30_000 };

/** The kernel hides megabytes of backlog, so acknowledgements this far behind count as one too. */
const UNACKNOWLEDGED_MAX_MS = 3000;
const CAUGHT_UP_MS = 600;
/** A client can ask for a `hello`, which is costly, no more often than this. */
const HELLO_GAP_MS = 1000;
const TIMING_GAP_MS = 190;
const MOVE_SAMPLE_GAP_MS = 1000;
/** A message of this size is announced, since a browser shows nothing of one until it has all of it. */
const LARGE_BYTES = 8 << 10;
/** Replies waiting for the next broadcast. One more pushes out the oldest. */
const REPLIES_MAX = 256;

/** A `hello`, and the state in it, which nobody may change. */
export interface Hello {
  readonly text: string;
  readonly state: JsonObject;
}

/** What a viewer gets in one broadcast. */
export type SendPlan = "nothing" | "hello" | "changes" | "disconnect";

/** What one viewer is to be told in one broadcast, already filtered, whatever its format. */
export interface ViewerUpdate {
  readonly worldState: WorldState;
  readonly nowMs: number;
  readonly holder: SeatHolder | null;
  /** Whom events must be addressed to. One who has just been kicked still hears their own. */
  readonly occupant: number | undefined;
  /** Whether it has just been sent `hello`, and so knows nothing of earlier broadcasts. */
  readonly fresh: boolean;
  readonly state: StateChange | undefined;
  readonly events: readonly PendingEvent[];
  readonly pending: PendingEvents;
  /** By seat: what people have sent for ticks to come. */
  readonly buffers: ReadonlyMap<number, InputBuffer>;
}

/** One connection, and what it has been told. */
export class Viewer {
  readonly player: number | null;
  readonly compact: boolean;
  readonly revision: number;
  /** Absent unless a world can be streamed to it. */
  readonly stream: StreamWindow | undefined;
  /** The state as it has it, which nobody may change. */
  state: JsonObject = {};
  /** The rate that it was last told of. */
  sendEvery = 0;
  /** From the snapshot before last to the last, and the room's time in that. */
  sentGap = 0;
  sentTimeMs = 0;
  /** Whether it has asked what `move` does. */
  wantsMoveSample = false;
  /** Present while it predicts the shared world. */
  shared: SharedFeed | undefined;
  /** The id of its last action that the world has had. */
  appliedAction = 0;
  /** The tick of the last broadcast that it was sent, or -1 before its first `hello`. */
  sentTick = -1;
  /** The last tick that it says it has, or -1 if it never says. */
  acknowledgedTick = -1;
  /** Whether it is owed a `hello`, so that a turn-based room must look again soon. */
  waiting = true;
  /** Whether it was last served as kicked, which a rollback can take back. */
  kicked = false;
  /** Answers to its own messages. They wait out a backlog, unlike events. */
  #replies: SimEvent[] | undefined;
  #behindSinceMs: number | undefined;
  #helloTick = 0;
  #helloBytes = 0;
  /** The packet to report on, or -1 for none. Numbers, so that a packet leaves no object behind. */
  #timedFrame = -1;
  #timedLeadMs = 0;
  #timedAtMs = 0;
  #timingSentAtMs = -Infinity;
  #helloAtMs = -Infinity;
  /** How far its acknowledgements may lag, which is further while a large message is on its way. */
  #lagMaxMs = UNACKNOWLEDGED_MAX_MS;
  #largeTick = 0;
  #moveSampledAtMs = -Infinity;

  /** With no `occupant`, as in a replay, it sees through the eyes of whoever has its seat. */
  constructor(
    readonly connection: Connection,
    readonly identity: ViewerIdentity,
    readonly occupant?: number,
  ) {
    this.player = identity.you?.player ?? null;
    this.compact = identity.format === "compact";
    this.revision = identity.revision ?? 1;
    this.stream = this.compact && this.revision > 1 ? new StreamWindow() : undefined;
  }

  /** Its player: `null` for a spectator, and from the tick on which the game kicks it. */
  holderIn(worldState: WorldState): SeatHolder | null {
    const seat = this.player === null ? undefined : worldState.seat(this.player);
    return seat && seat.occupant === (this.occupant ?? seat.occupant) ? seat.player : null;
  }

  get hasReplies(): boolean {
    return this.#replies !== undefined;
  }

  reply(event: SimEvent): void {
    if ((this.#replies ??= []).push(event) > REPLIES_MAX) this.#replies.shift();
  }

  takeReplies(): readonly SimEvent[] {
    const replies = this.#replies ?? [];
    this.#replies = undefined;
    return replies;
  }

  /** Decides, before anything is sent, whether this viewer is keeping up. */
  plan(nowMs: number, tickMs: number, limits: BacklogLimits): SendPlan {
    const { backlog } = this.connection;
    const owedMs = this.acknowledgedTick < 0
      ? 0
      : (this.sentTick - Math.max(this.acknowledgedTick, this.#helloTick)) * tickMs;
    if (backlog === 0) this.#helloBytes = 0;
    // Once that has arrived, what queued behind it still has to, so the allowance shrinks only as it catches up.
    if (this.acknowledgedTick >= this.#largeTick) {
      this.#lagMaxMs = Math.min(this.#lagMaxMs, Math.max(0, owedMs) + UNACKNOWLEDGED_MAX_MS);
    }
    const behind = this.#behindSinceMs === undefined
      ? backlog > limits.backlogBytes + this.#helloBytes || backlog > 0 && limits.isCongested?.() ||
        owedMs > this.#lagMaxMs
      : backlog > 0 || owedMs > CAUGHT_UP_MS;
    if (behind) {
      this.waiting = true;
      this.#behindSinceMs ??= nowMs;
      return nowMs - this.#behindSinceMs > limits.backlogMs ? "disconnect" : "nothing";
    }
    if (!this.waiting) return "changes";
    return nowMs - this.#helloAtMs < HELLO_GAP_MS ? "nothing" : "hello";
  }

  /** Has its next plan be a `hello`, however recent its last. */
  restart(): void {
    this.waiting = true;
    this.#helloAtMs = -Infinity;
  }

  /** Sends a message of the broadcast at `tick`. A large one is given time to arrive. */
  send(data: string | Uint8Array, tick: number): void {
    if (data.length >= LARGE_BYTES) {
      if (this.revision > 1) sendEvent(this.connection, { type: "incoming", bytes: data.length });
      this.#lagMaxMs = Math.min(
        UNACKNOWLEDGED_MAX_MS + SLOW_MESSAGE_MAX_MS,
        this.#lagMaxMs + slowLinkMs(data.length),
      );
      this.#largeTick = tick;
    }
    this.connection.send(data);
  }

  /** Sends `hello`, whose size is not held against the viewer until it has drained. */
  sendHello(
    { text, state }: Hello,
    tick: number,
    timeMs: number,
    sendEvery: number,
    nowMs: number,
  ): void {
    this.send(text, tick);
    this.state = state;
    this.waiting = false;
    this.sentTick = this.#helloTick = tick;
    this.sentTimeMs = Math.round(timeMs);
    this.sendEvery = this.sentGap = sendEvery;
    this.stream?.restart(nowMs);
    this.#behindSinceMs = undefined;
    this.#helloAtMs = nowMs;
    this.#helloBytes = 2 * text.length;
    this.#timedFrame = -1;
  }

  /** Treats the snapshot after `hello` likewise, since a brief `hello` leaves the world to it. */
  exemptFromBacklog(bytes: number): void {
    this.#helloBytes += 2 * bytes;
  }

  /** Whether a sample of `move` is wanted and due. */
  takeMoveSample(nowMs: number): boolean {
    if (!this.wantsMoveSample || nowMs - this.#moveSampledAtMs < MOVE_SAMPLE_GAP_MS) return false;
    this.wantsMoveSample = false;
    this.#moveSampledAtMs = nowMs;
    return true;
  }

  /** Takes one of revision 2's own text messages. False if it is some other. */
  hear({ type, part, on }: ClientMessage, nowMs: number): boolean {
    if (type === "received" && isCount(part)) this.stream?.received(part, nowMs);
    else if (type === "sample_move") this.wantsMoveSample = true;
    else if (type === "predict_shared") {
      this.shared = on === true && this.stream ? new SharedFeed() : undefined;
    } else return false;
    return true;
  }

  /**
   * Notes how early a packet came. The newest is reported, as a fair sample of the link, unless one
   * since the last report was late: then the worst is.
   */
  timePacket(frame: number, leadMs: number, nowMs: number): void {
    if (this.#timedFrame >= 0 && this.#timedLeadMs < Math.min(0, leadMs)) return;
    this.#timedFrame = frame;
    this.#timedLeadMs = leadMs;
    this.#timedAtMs = nowMs;
  }

  /** The report that is due, if one is. */
  takeTiming(nowMs: number): Timing | undefined {
    const frame = this.#timedFrame;
    if (frame < 0 || nowMs - this.#timingSentAtMs < TIMING_GAP_MS) return undefined;
    this.#timedFrame = -1;
    this.#timingSentAtMs = nowMs;
    return { frame, leadMs: this.#timedLeadMs, holdMs: Math.max(0, nowMs - this.#timedAtMs) };
  }
}
