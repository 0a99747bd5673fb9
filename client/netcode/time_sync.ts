import type { Layout } from "../../wire/schema/layout.ts";
import type { Timing } from "../../wire/encoding/snapshot.ts";
import { DelayEstimate } from "./delay_estimate.ts";

/** The most that the client's ticks run fast or slow. */
const DILATION_MAX = 0.05;
/** The most that other entities are drawn behind the newest broadcast, beyond one interval. */
export const JITTER_BUFFER_MAX_MS = 250;

/** Deviations of jitter to allow for, which covers nearly every packet on a real link. */
const DRAW_DEVIATIONS = 2.5;
/** More for input: a late broadcast is hidden by extrapolation, but a late input is a correction. */
const INPUT_DEVIATIONS = 3.25;
const INPUT_MARGIN_MS = 8;
const DRAW_MARGIN_MS = 3;
/** An error is worked off at the rate that would end it in this time, up to the limit above. */
const SETTLE_MS = 500;
/** Further off than this, a clock jumps, because dilation would take seconds. */
const JUMP_MS = 150;
const SENT_FRAMES_MAX = 128;
/**
 * A packet that took longer than this sat out a freeze, as when a page compiles its shaders. Taken
 * as the first sample, it would put the client further ahead than prediction can remember.
 */
const UPLINK_MAX_MS = 2000;

/** A clock that follows a target by running a little fast or slow. It is an offset from local time. */
class SlewedClock {
  offsetMs = NaN;
  rate = 1;
  #atMs = 0;

  /** Gives the time. `jumped` says whether it got there by a jump. */
  follow(
    nowMs: number,
    targetOffsetMs: number,
    jumpMs = JUMP_MS,
  ): { timeMs: number; jumped: boolean } {
    const elapsedMs = nowMs - this.#atMs;
    const error = targetOffsetMs - this.offsetMs;
    const jumped = !(Math.abs(error) <= jumpMs);
    const dilation = jumped
      ? 0
      : Math.max(-DILATION_MAX, Math.min(DILATION_MAX, error / SETTLE_MS));
    this.offsetMs = jumped
      ? targetOffsetMs
      : this.offsetMs + dilation * Math.min(elapsedMs, SETTLE_MS);
    this.rate = 1 + dilation;
    this.#atMs = nowMs;
    return { timeMs: nowMs + this.offsetMs, jumped };
  }
}

/**
 * The client's three ideas of room time:
 *
 * ```text
 *        drawn           received               ticking
 * ---------|----------------|----------------------|--------> room time
 *          | interpolation  | round trip + margin  |
 * ```
 *
 * `received` is the time of the broadcast that is arriving about now. The other two are measured from
 * it, so a client clock that runs fast or slow cancels out.
 */
export class TimeSync {
  roundTripMs = 0;
  inputLeadMs = 0;
  /** Ticks between broadcasts, as the server last said. */
  sendEvery: number;
  readonly #layout: Layout;
  /** The room time of the broadcast arriving now, less local time. */
  readonly #clockOffset = new DelayEstimate(0.03);
  /** The room time at which a packet arrives, less `received` when it left. */
  readonly #uplink = new DelayEstimate(0.07);
  readonly #drawn = new SlewedClock();
  readonly #ticking = new SlewedClock();
  readonly #sentAtMs = new Map<number, number>();
  #rateSwingMs = 0;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.sendEvery = layout.sendEvery;
  }

  get jitterMs(): number {
    return this.#clockOffset.deviation;
  }

  get dilation(): number {
    return this.#ticking.rate;
  }

  get interpolationMs(): number {
    const bufferMs = Math.min(
      JITTER_BUFFER_MAX_MS,
      DRAW_DEVIATIONS * this.jitterMs + DRAW_MARGIN_MS,
    );
    return this.#layout.tickMs * this.sendEvery + bufferMs;
  }

  /** Starts again after a `hello`. On a new socket, the handshake is a first guess at the round trip. */
  restart(handshakeMs: number | undefined): void {
    if (handshakeMs !== undefined) this.#uplink.restart(Math.min(handshakeMs, 400));
    this.#clockOffset.restart(0);
    this.sendEvery = this.#layout.sendEvery;
    this.#drawn.offsetMs = this.#ticking.offsetMs = NaN;
    this.#sentAtMs.clear();
  }

  noteBroadcast(roomTimeMs: number, nowMs: number): void {
    this.#clockOffset.add(roomTimeMs - nowMs, nowMs);
  }

  noteSent(frame: number, nowMs: number): void {
    this.#sentAtMs.set(frame, nowMs);
    if (this.#sentAtMs.size > SENT_FRAMES_MAX) {
      this.#sentAtMs.delete(this.#sentAtMs.keys().next().value!);
    }
  }

  noteTiming({ frame, leadMs, holdMs }: Timing, nowMs: number): void {
    const sentAtMs = this.#sentAtMs.get(frame);
    if (sentAtMs === undefined) return;
    const arrivedAt = this.#layout.timeOf(frame) - leadMs;
    const uplinkMs = arrivedAt - (sentAtMs + this.#clockOffset.mean);
    if (uplinkMs > UPLINK_MAX_MS) return;
    this.#uplink.add(uplinkMs, nowMs);
    const roundTripMs = Math.max(0, nowMs - sentAtMs - holdMs);
    this.roundTripMs += (roundTripMs - this.roundTripMs) * (this.roundTripMs === 0 ? 1 : 0.25);
    this.inputLeadMs = leadMs;
  }

  /** The room time at which to draw other entities. */
  drawnAt(nowMs: number): number {
    // A change of rate is worked off like any small error, since a jump would show.
    this.#rateSwingMs = Math.max(
      this.#rateSwingMs,
      (this.sendEvery - this.#layout.sendEvery) * this.#layout.tickMs,
    );
    return this.#drawn.follow(
      nowMs,
      this.#clockOffset.mean - this.interpolationMs,
      JUMP_MS + this.#rateSwingMs,
    ).timeMs;
  }

  /** The room time whose input must leave now to arrive just early enough. */
  tickingAt(nowMs: number): { timeMs: number; jumped: boolean } {
    // Broadcasts are many and reports are few, so downlink jitter stands in for uplink jitter.
    const marginMs = INPUT_MARGIN_MS +
      INPUT_DEVIATIONS * Math.max(this.#uplink.deviation, this.jitterMs);
    return this.#ticking.follow(nowMs, this.#clockOffset.mean + this.#uplink.mean + marginMs);
  }
}
