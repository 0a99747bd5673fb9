import type { Layout } from "../../wire/schema/layout.ts";
import type { Broadcast } from "../mirror/broadcast.ts";
import type { InputSampler } from "./input_sampler.ts";
import { EntitySet } from "../mirror/entity_set.ts";
import { Interpolation } from "./interpolation.ts";
import type { ReplicatedEntity } from "../mirror/replicated_entity.ts";
import type { Mirror } from "../mirror/mirror.ts";
import type { SendQueue } from "../connection/send_queue.ts";
import type { Prediction } from "../prediction/prediction.ts";
import type { TimeSync } from "./time_sync.ts";

/** More ticks than fit in this are skipped rather than run, so that a stall sends no stale input. */
const CATCH_UP_MAX_MS = 200;
/** Input set within this time of a drawn frame is taken to be aimed at that frame. */
const AIM_MS = 100;

/** What a ticking room's client does between one `hello` and the next: tick, predict and draw. */
export class Netcode {
  readonly #layout: Layout;
  readonly #mirror: Mirror;
  readonly #sync: TimeSync;
  readonly #queue: SendQueue;
  readonly #seated: boolean;
  readonly #drawn = new EntitySet();
  #prediction: Prediction | undefined;
  /** Made when first drawn, so that a client with no screen keeps no history. */
  #interpolation: Interpolation | undefined;
  #tick: number;
  #tickingMs = 0;
  #lastDraw = { atMs: -Infinity, timeMs: 0 };
  #aimedAtMs: number | undefined;

  constructor(
    layout: Layout,
    mirror: Mirror,
    sync: TimeSync,
    queue: SendQueue,
  ) {
    this.#layout = layout;
    this.#mirror = mirror;
    this.#sync = sync;
    this.#queue = queue;
    this.#tick = mirror.tick;
    this.#drawn.player = mirror.set.player;
    this.#seated = mirror.set.player !== null;
  }

  get prediction(): Prediction | undefined {
    return this.#prediction;
  }

  /** Takes a batch that the mirror has adopted. False if it is too old for prediction to replay from. */
  receive(broadcast: Broadcast): boolean {
    const isUsable = this.#prediction?.receive(broadcast) ?? true;
    this.#interpolation?.record(broadcast, (replica) => this.#claim(replica));
    this.#tick = Math.max(this.#tick, broadcast.tick);
    return isUsable;
  }

  /** Starts predicting afresh with what `make` gives. With nothing, every entity is interpolated. */
  predict(make: (out: EntitySet) => Prediction | undefined): void {
    this.#prediction?.stop();
    this.#interpolation = undefined;
    this.#drawn.clear();
    this.#prediction = make(this.#drawn);
    this.#prediction?.start();
    if (this.#tick > this.#mirror.tick) this.#prediction?.jumpTo(this.#tick, this.#queue.held);
  }

  /** The player has changed their input, looking at whatever was drawn last. */
  noteAim(nowMs: number): void {
    this.#aimedAtMs = nowMs - this.#lastDraw.atMs <= AIM_MS ? this.#lastDraw.timeMs : undefined;
  }

  /** Runs the client ticks that are due. Gives the time until the next. */
  pump(sampler: InputSampler, nowMs: number): number {
    const layout = this.#layout;
    const { timeMs, jumped } = this.#sync.tickingAt(nowMs);
    const due = Math.floor(timeMs / layout.tickMs + 1e-6);
    this.#tickingMs = timeMs;
    if (jumped || (due - this.#tick - 1) * layout.tickMs > CATCH_UP_MAX_MS) {
      this.#tick = Math.max(due - 1, this.#mirror.tick);
      this.#prediction?.jumpTo(this.#tick, this.#queue.held);
    }
    while (this.#tick < due) {
      const tick = ++this.#tick;
      const input = sampler.sample();
      const lookingAtMs = this.#aimedAtMs ?? this.#sync.drawnAt(nowMs);
      this.#aimedAtMs = undefined;
      if (this.#seated) this.#queue.offerInput(input, layout.timeOf(tick) - lookingAtMs, nowMs);
      this.#queue.offerAck(this.#mirror.tick, nowMs);
      if (this.#queue.flush(tick)) this.#sync.noteSent(tick, nowMs);
      this.#prediction?.step(input);
    }
    return (layout.timeOf(this.#tick + 1) - timeMs) / this.#sync.dilation;
  }

  /** The entities as they should be on screen now. Call {@link pump} first, if connected. */
  draw(nowMs: number): EntitySet {
    if (!this.#interpolation) {
      const { replicas, timeMs } = this.#mirror;
      this.#interpolation = new Interpolation(this.#layout, this.#drawn);
      this.#interpolation.record(
        { created: [...replicas], removed: [], timeMs },
        (it) => this.#claim(it),
      );
    }
    const timeMs = this.#sync.drawnAt(nowMs);
    const intoTick = this.#tickingMs / this.#layout.tickMs - this.#tick;
    this.#interpolation.draw(timeMs);
    this.#prediction?.draw(Math.max(0, Math.min(1, intoTick)), nowMs - this.#lastDraw.atMs);
    this.#lastDraw = { atMs: nowMs, timeMs };
    return this.#drawn;
  }

  #claim(replica: ReplicatedEntity): ReturnType<Prediction["claim"]> {
    return this.#prediction?.claim(replica);
  }
}
