import type { ClientRequest } from "../wire/protocol/action_codecs.ts";
import type { Clock } from "../wire/clock.ts";
import type { Data, RecordCodec } from "../wire/schema/codec.ts";
import { ValueError, WireError } from "../wire/errors.ts";
import type { Layout } from "../wire/schema/layout.ts";
import type { HelloEvent, MoveSampleEvent, SimEvent } from "../wire/protocol/sim_events.ts";
import type { Broadcast, BroadcastReader } from "./mirror/broadcast.ts";
import { CompactReader } from "./mirror/compact_reader.ts";
import { InputSampler } from "./netcode/input_sampler.ts";
import { PredictedEvents } from "./prediction/predicted_events.ts";
import type { EntitySet } from "./mirror/entity_set.ts";
import { Mirror } from "./mirror/mirror.ts";
import { Netcode } from "./netcode/netcode.ts";
import { SendQueue } from "./connection/send_queue.ts";
import { PlainReader } from "./mirror/plain_reader.ts";
import type { ActionResult, ConnectOptions, Notice } from "./session_types.ts";
import { TimeSync } from "./netcode/time_sync.ts";
import { isCount, type JsonObject } from "../wire/json.ts";
import { Prediction } from "./prediction/prediction.ts";
import { findStaleField, StaleMoveCheck } from "./prediction/stale_move.ts";
import type { SourceMeter } from "./measurement.ts";
import { WorldLoad } from "./world_load.ts";

const TOLERANCE = 0.001;
const SAMPLE_MOVE = '{"type":"sample_move"}';
/** Actions awaiting their results. The server keeps the answers to this many through a backlog. */
const AWAITED_MAX = 128;

/** What a joined room needs of its session. */
export interface JoinedRoomListener {
  readonly meter: SourceMeter;
  send(data: string | Uint8Array): void;
  tell(notice: Notice): void;
  /** The mirror is whole, after a `hello`. */
  ready(): void;
}

/** A client's place in one room: what it knows, what it holds down, and what it is waiting for. */
export class JoinedRoom {
  readonly mirror = new Mirror();
  readonly sync: TimeSync;
  readonly load: WorldLoad;
  readonly counts = { reconciles: 0, replayedFrames: 0, resyncs: -1 };
  hello!: HelloEvent;
  level: unknown;

  readonly #sampler: InputSampler;
  readonly #predictedEvents: PredictedEvents;
  readonly #options: ConnectOptions;
  readonly #clock: Clock;
  readonly #listener: JoinedRoomListener;
  readonly #awaited = new Map<number | string, (result: ActionResult) => void>();
  /** Absent while the socket is down. */
  #queue: SendQueue | undefined;
  /** Absent from an unreadable message until the next `hello`. */
  #reader: BroadcastReader | undefined;
  #netcode: Netcode | undefined;
  #staleMove = new StaleMoveCheck();
  /** Whether the shared world is to be predicted, if there is one. */
  predictsShared: boolean;
  /** Whether the netcode has yet to hear of a change in what is to be predicted. */
  #predictionIsDue = false;
  /** From finding that this page's `move` is not the server's, until the next socket. */
  #isStale = false;
  #handshakeMs: number | undefined;
  #lastActionId = 0;
  /** From a whole mirror until the socket drops or the next `hello` begins. */
  #ticking = false;
  #pumping = false;
  #cancelTimer: (() => void) | undefined;

  /** `page` is the program's own schema, if it has one. It may be older or newer than the room's `layout`. */
  constructor(
    readonly layout: Layout,
    private readonly page: Layout | undefined,
    options: ConnectOptions,
    clock: Clock,
    listener: JoinedRoomListener,
  ) {
    this.sync = new TimeSync(layout);
    this.load = new WorldLoad(options.loadWaitMs);
    this.#sampler = new InputSampler(layout);
    this.#predictedEvents = new PredictedEvents(layout.tickMs);
    this.#options = options;
    this.predictsShared = options.sharedPrediction !== false;
    this.#clock = clock;
    this.#listener = listener;
  }

  /** Starts afresh. The mirror stays as it was until the new one is whole. */
  start(hello: HelloEvent, handshakeMs: number | undefined): void {
    const { layout } = this;
    const { format = "compact" } = this.#options;
    const { levelSeed } = hello.room,
      options = { ...this.page?.options.initial, ...hello.room.options } as JsonObject;
    if (levelSeed !== this.hello?.room.levelSeed) this.level = layout.level?.(levelSeed, options);
    // The entities are the bulk of it, and are not needed again.
    this.hello = { ...hello, room: { ...hello.room, options }, entities: [], chunks: [] };
    if (handshakeMs !== undefined) [this.#isStale, this.#staleMove] = [false, new StaleMoveCheck()];
    if (hello.revision && format !== "plain") this.#acknowledge(0);
    this.#handshakeMs = handshakeMs;
    this.#queue ??= new SendQueue(layout, format, (data) => this.#listener.send(data));
    this.#queue.awaitingHello = false;
    this.#ticking = false;
    this.#reader = format === "plain" ? new PlainReader(layout) : new CompactReader(layout);
    this.receive(hello);
  }

  receive(message: SimEvent | Uint8Array): void {
    let broadcast;
    try {
      broadcast = this.#reader?.read(message, this.#listener.meter.active);
    } catch (error) {
      this.#refuse(error);
    }
    if (broadcast) this.#adopt(broadcast);
  }

  /** The socket is gone: stop ticking, and give up on answers that were on their way. */
  suspend(): void {
    this.#queue = this.#reader = undefined;
    this.#netcode?.prediction?.stop();
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#ticking = false;
    this.#abandonActions();
  }

  /** Sends at once what is waiting for the next tick. */
  flush(): void {
    this.#queue?.flush(this.layout.tickRate > 0 ? this.mirror.tick : 0);
  }

  get input(): Data {
    return this.#sampler.current;
  }

  setInput(given: unknown): void {
    this.#sampler.set(given);
    this.#netcode?.noteAim(this.#clock.now());
  }

  /** Sends an action. `resolve` is called once, with its result or with why there will be none. */
  act(name: string, given: unknown, resolve: (result: ActionResult) => void): void {
    if (this.page?.actions.has(name) && !this.layout.actions.has(name)) {
      return resolve({ ok: false, code: "unknown_action" });
    }
    const action = this.layout.actions.require(name);
    const data = action.codec.accept(given, name);
    const id = ++this.#lastActionId;
    if (this.#awaited.size < AWAITED_MAX && this.#request({ type: "action", action, data, id })) {
      this.#awaited.set(id, resolve);
      this.#netcode?.prediction?.act?.(action, data, id);
    } else resolve({ ok: false, code: this.#queue ? "rate_limited" : "disconnected" });
  }

  get prediction(): Prediction | undefined {
    return this.#netcode?.prediction;
  }

  /** It takes effect before the next tick, since a listener may call this from inside one. */
  predictShared(on: boolean): void {
    this.#predictionIsDue ||= on !== this.predictsShared;
    this.predictsShared = on;
  }

  sample(): EntitySet {
    this.#pump();
    return this.#netcode?.draw(this.#clock.now()) ?? this.mirror.set;
  }

  /** A message could not be read. Anything else is thrown on. */
  #refuse(error: unknown): void {
    if (!(error instanceof WireError || error instanceof ValueError)) throw error;
    this.#listener.tell({ type: "warning", code: "bad_message", message: error.message });
    this.#reader = undefined;
    // Their answers may be in this message, or in those that now cannot be read.
    this.#abandonActions();
    this.#resynchronise();
  }

  #adopt(broadcast: Broadcast): void {
    const { layout, mirror, sync } = this;
    const nowMs = this.#clock.now();
    const update = mirror.apply(broadcast, this.hello.state, this.hello.you?.player ?? null);
    if (broadcast.full) {
      this.counts.resyncs++;
      sync.restart(this.#handshakeMs);
      if (this.#handshakeMs !== undefined && this.#netcode) this.#sampler.forgetPresses();
      this.#ticking = true;
      this.#netcode?.prediction?.stop();
      if (layout.tickRate > 0) this.#netcode = new Netcode(layout, mirror, sync, this.#queue!);
      this.#predictionIsDue = true;
    }
    sync.noteBroadcast(broadcast.timeMs, nowMs);
    if (broadcast.timing) sync.noteTiming(broadcast.timing, nowMs);
    try {
      if (!broadcast.full && this.#netcode?.receive(broadcast) === false) this.#resynchronise();
    } catch (error) {
      this.#refuse(error);
    }
    this.#predictedEvents.expire(broadcast.tick);
    // A hidden tab's timers all but stop, while its messages keep coming.
    this.#pump();

    if (broadcast.progress) this.#acknowledge(broadcast.progress.part);
    const held = this.load.note(broadcast, nowMs);
    if (held) {
      this.#listener.ready();
      for (const notice of [broadcast.full ? update : mirror.snapshot(), ...held]) {
        this.#tell(notice);
      }
    } else if (!this.load.held) this.#tell(update);
    if (broadcast.progress) this.#options.onProgress?.(this.load.progress);

    for (const message of broadcast.messages) this.#announce(message);
  }

  #acknowledge(part: number): void {
    this.#listener.send(JSON.stringify({ type: "received", part }));
  }

  #tell(notice: Notice): void {
    if (this.load.held) this.load.held.push(notice);
    else this.#listener.tell(notice);
  }

  /** If this page's `move` is not the server's, says so, and draws the player's own entities like any others. */
  #checkMove(sample: MoveSampleEvent): void {
    const { layout, level, hello: { room: { options } } } = this;
    const field = findStaleField(
      sample,
      { layout, level, options },
      this.#options.tolerance ?? TOLERANCE,
    );
    if (!field || this.#isStale) return;
    this.#isStale = true;
    this.#predictionIsDue = true;
    this.#tell({
      type: "warning",
      code: "stale",
      message:
        `This page moves ${field} otherwise than the server does, so it has stopped predicting: reload it`,
    });
  }

  /** An event or action as this page's schema has it, or nothing if it has no such thing. */
  #asKnown(codec: RecordCodec | undefined, data: JsonObject): JsonObject | undefined {
    return !this.page || this.page === this.layout
      ? data
      : codec && { ...codec.initial, ...data } as JsonObject;
  }

  #startPrediction(out: EntitySet): Prediction | undefined {
    const { layout, level, mirror, hello: { you, room: { options } } } = this;
    const { format, tolerance = TOLERANCE, closeEnough } = this.#options;
    if (!you || format === "plain") return undefined;
    const shared = !this.#isStale && this.predictsShared &&
      layout.shared?.Prediction as typeof Prediction;
    if (layout.shared) {
      this.#listener.send(JSON.stringify({ type: "predict_shared", on: !!shared }));
    }
    if (this.#isStale || !shared && !layout.kindList.some((kind) => kind.move)) return undefined;
    this.#predictedEvents.rewind();
    return new (shared || Prediction)({
      layout,
      mirror,
      level,
      options,
      tolerance,
      closeEnough,
      out,
      clock: this.#clock,
      player: you.player,
      predictedEvents: this.#predictedEvents,
      tell: (notice) => this.#hearPrediction(notice),
    });
  }

  #hearPrediction(notice: Notice): void {
    if (notice.type === "warning" && notice.code === "prediction_slow") this.predictShared(false);
    if (notice.type === "rewind") this.#listener.meter.corrected(notice.corrections, notice.tick);
    if (notice.type === "reconciled") {
      this.counts.reconciles++;
      this.counts.replayedFrames += notice.replayedFrames;
      const isOwn = notice.corrections.some(({ id }) => this.mirror.own.some((it) => it.id === id));
      if (isOwn && this.#staleMove.noteCorrection(this.#clock.now()) && this.hello.revision) {
        this.#listener.send(SAMPLE_MOVE);
      }
    }
    this.#tell(notice);
  }

  #announce(message: SimEvent): void {
    if (message.type === "game_event") {
      const { name, tick } = message,
        data = this.#asKnown(this.page?.events.get(name), message.data);
      if (data && !this.#predictedEvents.confirm(message)) {
        this.#tell({ type: "event", name, data, tick });
      }
    } else if (message.type === "action") {
      const data = this.#asKnown(this.page?.actions.get(message.name)?.codec, message.data);
      if (data) this.#tell({ ...message, data });
    } else if (message.type === "rate") {
      if (isCount(message.sendEvery)) {
        this.sync.sendEvery = Math.max(1, Math.min(this.layout.tickRate, message.sendEvery));
      }
    } else if (message.type === "move_sample") this.#checkMove(message);
    else if (message.type === "error") {
      this.#listener.tell({ type: "warning", code: message.code, message: message.message });
    } else if (message.type === "action_result") {
      this.#awaited.get(message.id)?.(
        message.ok ? { ok: true } : { ok: false, code: message.code! },
      );
      this.#awaited.delete(message.id);
    }
  }

  #pump(): void {
    // A listener of a predicted event may call `sample`, from inside a tick.
    if (!this.#netcode || !this.#ticking || this.#pumping) return;
    this.#pumping = true;
    try {
      if (this.#predictionIsDue) {
        this.#predictionIsDue = false;
        this.#netcode.predict((out) => this.#startPrediction(out));
      }
      const delayMs = this.#netcode.pump(this.#sampler, this.#clock.now());
      if (!this.#queue) return;
      this.#cancelTimer ??= this.#clock.after(delayMs, () => {
        this.#cancelTimer = undefined;
        this.#pump();
      });
    } finally {
      this.#pumping = false;
    }
  }

  #abandonActions(): void {
    for (const resolve of this.#awaited.values()) resolve({ ok: false, code: "disconnected" });
    this.#awaited.clear();
  }

  /** Asks for a `hello`. Input keeps flowing meanwhile, so a key that is let go is let go. */
  #resynchronise(): void {
    if (!this.#queue || this.#queue.awaitingHello) return;
    this.#queue.awaitingHello = true;
    this.#queue.push({ type: "resync" });
    this.flush();
  }

  #request(request: ClientRequest): boolean {
    const queued = this.#queue?.push(request) ?? false;
    if (this.layout.tickRate === 0) this.flush();
    return queued;
  }
}
