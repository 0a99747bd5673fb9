import { closeWithError, Refusal } from "../../wire/protocol/connection.ts";
import { copyJson, type JsonObject } from "../../wire/json.ts";
import { type HelloEvent, PROTOCOL, type RoomInfo } from "../../wire/protocol/sim_events.ts";
import { seesEverything, stateSeenBy } from "./sight.ts";
import type { Simulation } from "../sim/simulation.ts";
import { InterestGroup } from "./interest_group.ts";
import { CompactEncoder } from "./compact_encoder.ts";
import { PendingEvents } from "./pending_events.ts";
import { helloEntities, PlainEncoder } from "./plain_encoder.ts";
import { Replicas } from "./replicas.ts";
import type { BacklogLimits, Hello, Viewer } from "./viewer.ts";
import type { ReadOnlyCheck } from "./read_only_check.ts";
import { RemovedRows } from "./removed_rows.ts";
import type { SeatHolder } from "../sim/occupants.ts";

/** Once a broadcast has spent this much on `hello`s, the rest wait for the next. */
const HELLO_BYTES_PER_BROADCAST = 4 << 20;
/** A room whose `hello` is larger sends none while the server is congested. */
const SMALL_HELLO_BYTES = 64 << 10;
/** About what an entity takes of a compact keyframe. */
const KEYFRAME_BYTES_PER_ENTITY = 16;

/** What viewers are told runs the game. */
export type HostInfo = Pick<RoomInfo, "host" | "hostPlayer">;

/** Tells a room's viewers what they may see: filter first, diff second. */
export class Broadcaster {
  readonly pending: PendingEvents;
  /** `hello`s sent to viewers who had had one. */
  resyncs = 0;
  #roomTimeMs = 0;
  /** What spectators see of the state, once this broadcast has asked. */
  #publicView: Record<string, unknown> | undefined;
  /** By why they watch and whether it is brief: spectators' `hello`, once this broadcast has made it. */
  readonly #sharedHellos = new Map<string, Hello>();
  #helloBytesSpent = 0;
  #lastHelloBytes = 0;
  readonly #simulation: Simulation;
  readonly #room: RoomInfo;
  readonly #limits: BacklogLimits;
  readonly #replicas: Replicas;
  readonly #compact: CompactEncoder;
  readonly #removed: RemovedRows;
  /** By viewer, or under `null` for the group that is shared. */
  readonly #groups = new Map<Viewer | null, InterestGroup>();

  /** Rollback holds events back, so they may lag the world by `lagTicks`. */
  constructor(
    simulation: Simulation,
    host: HostInfo,
    limits: BacklogLimits,
    readonly lagTicks = 0,
    private readonly readOnly?: ReadOnlyCheck,
  ) {
    const { settings: { id, variation, levelSeed }, layout } = simulation.worldState;
    const { name: game, tickRate } = layout;
    const options = simulation.worldState.options as JsonObject;
    this.#simulation = simulation;
    this.#room = { game, id, variation, tickRate, ...host, options, levelSeed };
    this.#limits = limits;
    this.pending = new PendingEvents(simulation.worldState);
    this.#replicas = new Replicas(simulation.worldState);
    this.#compact = new CompactEncoder(layout);
    this.#removed = new RemovedRows(simulation);
  }

  get hasViewers(): boolean {
    return this.#groups.size > 0;
  }

  /** Whether some viewer is owed a `hello`. */
  get hasWaiting(): boolean {
    for (const { viewers } of this.#groups.values()) {
      for (const viewer of viewers) if (viewer.waiting) return true;
    }
    return false;
  }

  add(viewer: Viewer): void {
    const key = this.#keyOf(viewer);
    const group = this.#groups.get(key) ??
      new InterestGroup(this.#simulation, this.#replicas, this.#removed, key);
    this.#groups.set(key, group);
    group.viewers = [...group.viewers, viewer];
  }

  remove(viewer: Viewer): void {
    const key = this.#keyOf(viewer);
    const group = this.#groups.get(key);
    if (!group) return;
    group.viewers = group.viewers.filter((other) => other !== viewer);
    if (group.viewers.length === 0) this.#groups.delete(key);
  }

  /** Sends the world and the pending events. A turn-based room's time runs on between ticks. */
  broadcast(nowMs: number, roomTimeMs: number = this.#simulation.worldState.timeMs): void {
    this.#roomTimeMs = roomTimeMs;
    this.#publicView = undefined;
    this.#helloBytesSpent = 0;
    if (this.hasViewers) this.#replicas.update();
    this.readOnly?.begin();
    for (const group of this.#groups.values()) this.#serve(group, nowMs);
    this.readOnly?.end();
    this.pending.clear();
    if (this.#sharedHellos.size > 0) this.#sharedHellos.clear();
    this.#removed.forget(this.#simulation.worldState.tick - this.lagTicks);
  }

  #keyOf(viewer: Viewer): Viewer | null {
    return viewer.player === null || seesEverything(this.#simulation, false) ? null : viewer;
  }

  #serve(group: InterestGroup, nowMs: number): void {
    const { pending } = this;
    const { worldState } = this.#simulation;
    let plain: PlainEncoder | undefined;

    group.update(this.lagTicks);
    this.#compact.begin(group);

    for (const viewer of group.viewers) {
      const holder = viewer.holderIn(worldState);
      if (viewer.kicked && holder) viewer.waiting = true;
      viewer.kicked = !holder && viewer.occupant !== undefined;
      const plan = viewer.plan(nowMs, worldState.layout.tickMs, this.#limits);
      if (plan === "disconnect") {
        const message =
          `The connection was more than ${this.#limits.backlogMs} ms behind (backlogMs)`;
        closeWithError(viewer.connection, new Refusal("too_slow", message, { retry: true }));
      }
      if (plan !== "changes" && plan !== "hello") continue;

      const fresh = plan === "hello";
      if (fresh && !this.#sendHello(viewer, group, holder, nowMs)) continue;
      const state = fresh || !worldState.rules.view
        ? undefined
        : viewer.diffState(this.#viewOf(holder));
      const occupant = viewer.occupant ?? holder?.occupant;
      const events = pending.eventsFor(occupant, group);
      const update = { worldState, nowMs, holder, occupant, fresh, state, pending, events };
      if (viewer.compact) this.#compact.send(viewer, update);
      else {
        (plain ??= new PlainEncoder(group)).send(viewer, update);
        viewer.sentTick = worldState.tick;
      }
    }
  }

  #viewOf(holder: SeatHolder | null): Record<string, unknown> {
    if (holder) return stateSeenBy(this.#simulation, holder);
    return this.#publicView ??= stateSeenBy(this.#simulation, null);
  }

  /** False if the viewer must wait for a later broadcast. */
  #sendHello(
    viewer: Viewer,
    group: InterestGroup,
    holder: SeatHolder | null,
    nowMs: number,
  ): boolean {
    // A crowd of spectators must not keep the players out.
    const mustWait = this.#helloBytesSpent >= HELLO_BYTES_PER_BROADCAST * (holder ? 2 : 1) ||
      !holder && this.#lastHelloBytes > SMALL_HELLO_BYTES && this.#limits.isCongested?.();
    if (mustWait) return false;
    // The snapshot that follows has every entity too, in a fifth of the bytes.
    const brief = viewer.compact && viewer.identity.brief === true;
    const { why } = viewer.identity;
    const shared = why && `${why} ${brief}`;
    const hello = shared && this.#sharedHellos.get(shared) ||
      this.#makeHello(viewer, holder, brief ? undefined : group);
    if (shared) this.#sharedHellos.set(shared, hello);
    if (viewer.sentTick >= 0) this.resyncs++;
    viewer.sendHello(hello, this.#simulation.worldState.tick, nowMs);
    this.#helloBytesSpent += this.#lastHelloBytes = hello.text.length +
      group.size * KEYFRAME_BYTES_PER_ENTITY;
    return true;
  }

  #makeHello(
    { identity: { you, why } }: Viewer,
    holder: SeatHolder | null,
    group: InterestGroup | undefined,
  ): Hello {
    const { tick, layout } = this.#simulation.worldState;
    const state = copyJson(this.#viewOf(holder), "view") as JsonObject;
    const hello: HelloEvent = {
      type: "hello",
      protocol: PROTOCOL,
      room: this.#room,
      schema: layout.description,
      tick,
      timeMs: this.#roomTimeMs,
      you,
      why,
      state,
      entities: group ? helloEntities(group, holder && holder.id) : [],
    };
    return { text: JSON.stringify(hello), state };
  }
}
