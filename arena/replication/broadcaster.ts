import { closeWithError, Refusal } from "../../wire/protocol/connection.ts";
import { isCount, type JsonObject } from "../../wire/json.ts";
import { seesEverything, stateSeenBy } from "./sight.ts";
import type { Simulation } from "../sim/simulation.ts";
import { InterestGroup } from "./interest_group.ts";
import { CompactEncoder } from "./compact_encoder.ts";
import { PendingEvents } from "./pending_events.ts";
import { PlainEncoder } from "./plain_encoder.ts";
import { Replicas } from "./entities/replicas.ts";
import type { BacklogLimits, Viewer, ViewerUpdate } from "./viewer.ts";
import type { ReadOnlyCheck } from "./read_only_check.ts";
import { RemovedRows } from "./entities/removed_rows.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import { FIRST_WINDOW_BYTES } from "./streaming/stream_window.ts";
import { Hellos, type HostInfo, KEYFRAME_BYTES_PER_ENTITY } from "./hello.ts";
import type { MoveSampleEvent } from "../../wire/protocol/sim_events.ts";
import { SAMPLED_ENTITIES_MAX, sampleMove } from "../../wire/simulation/move_sample.ts";
import { type StateChange, StateViews } from "./state_views.ts";
import { show, ValueError } from "../../wire/errors.ts";
import type { WorldState } from "../sim/world_state.ts";

/** Viewers of a shared group who may be streaming at once. Each costs a pass over the world, so any more get it whole. */
const STREAMS_MAX = 16;

/** The viewers who read one revision of the compact format. Plain ones go with the first. */
interface Audience {
  readonly replicas: Replicas;
  readonly compact: CompactEncoder;
  /** By viewer, or under `null` for the group that is shared. */
  readonly groups: Map<Viewer | null, InterestGroup>;
  /** Those who would be in the shared group, but that their world is still streaming in. */
  readonly streaming: Set<Viewer>;
}

/** Tells a room's viewers what they may see: filter first, diff second. */
export class Broadcaster {
  readonly pending: PendingEvents;
  /** `hello`s sent to viewers who had had one. */
  resyncs = 0;
  /** Ticks from one broadcast to the next, as the game last said. */
  sendEvery: number;
  lastTick = -1;
  #roomTimeMs = 0;
  /** What spectators see of the state, once this broadcast has asked. */
  #publicState: JsonObject | undefined;
  readonly #simulation: Simulation;
  readonly #limits: BacklogLimits;
  readonly #hellos: Hellos;
  readonly #states = new StateViews();
  readonly #removed: RemovedRows;
  /** By revision. One with no viewers is dropped, so that a room pays only for those in use. */
  readonly #audiences = new Map<number, Audience>();

  /** Rollback holds events back, so they may lag the world by `lagTicks`. */
  constructor(
    simulation: Simulation,
    host: HostInfo,
    limits: BacklogLimits,
    readonly lagTicks = 0,
    private readonly readOnly?: ReadOnlyCheck,
    private readonly buffers: ViewerUpdate["buffers"] = new Map(),
  ) {
    const { worldState } = this.#simulation = simulation;
    this.sendEvery = worldState.layout.sendEvery;
    this.#limits = limits;
    this.#hellos = new Hellos(worldState, host, limits);
    this.pending = new PendingEvents(worldState);
    this.#removed = new RemovedRows(simulation);
  }

  get hasViewers(): boolean {
    return this.#audiences.size > 0;
  }

  /** Whether a ticking room's last tick is one to broadcast. */
  get isDue(): boolean {
    return this.#simulation.worldState.tick % this.sendEvery === 0;
  }

  /** Whether some viewer is owed a `hello`, or more of the world. */
  get hasWaiting(): boolean {
    return [...this.#audiences.values()].some(({ groups }) =>
      [...groups.values()].some(({ viewers, missing }) =>
        missing > 0 || viewers.some(({ waiting }) => waiting)
      )
    );
  }

  add(viewer: Viewer): void {
    const revision = revisionOf(viewer), { worldState } = this.#simulation;
    const audience = this.#audiences.get(revision) ??
      {
        replicas: new Replicas(worldState, revision),
        compact: new CompactEncoder(worldState.layout, revision),
        groups: new Map(),
        streaming: new Set(),
      };
    this.#audiences.set(revision, audience);
    const hasOwnSight = viewer.player !== null && !seesEverything(this.#simulation, false);
    this.#join(audience, hasOwnSight ? viewer : null, viewer);
  }

  remove(viewer: Viewer): void {
    const audience = this.#audiences.get(revisionOf(viewer));
    if (!audience) return;
    this.#leave(audience, viewer);
    if (audience.groups.size === 0) this.#audiences.delete(revisionOf(viewer));
  }

  /** Sends the world and the pending events. A turn-based room's time runs on between ticks. */
  broadcast(nowMs: number, roomTimeMs: number = this.#simulation.worldState.timeMs): void {
    const { worldState } = this.#simulation;
    this.#roomTimeMs = roomTimeMs;
    this.#publicState = undefined;
    this.lastTick = worldState.tick;
    this.#states.begin();
    this.readOnly?.begin();
    if (worldState.rules.sendEvery) this.sendEvery = this.#askRate();
    for (const audience of this.#audiences.values()) {
      audience.replicas.update();
      for (const [key, group] of audience.groups) {
        if (key) this.#serveOne(audience, group, key, nowMs);
        else this.#serveShared(audience, group, nowMs);
      }
      for (const viewer of audience.streaming) this.#finishStreaming(audience, viewer);
    }
    this.readOnly?.end();
    this.pending.clear();
    this.#hellos.clear();
    this.#removed.forget(worldState.tick - this.lagTicks);
  }

  #askRate(): number {
    const { world, worldState: { rules, layout } } = this.#simulation;
    const ticks: unknown = rules.sendEvery!(world);
    if (isCount(ticks)) return Math.max(layout.sendEvery, Math.min(layout.tickRate, ticks));
    throw new ValueError(`sendEvery() must return a whole number, but gave ${show(ticks)}`);
  }

  #join({ groups, replicas, streaming }: Audience, key: Viewer | null, viewer: Viewer): void {
    const group = groups.get(key) ??
      new InterestGroup(
        this.#simulation,
        replicas,
        this.#removed,
        streaming.has(viewer) ? null : key,
      );
    groups.set(key, group);
    group.viewers = [...group.viewers, viewer];
  }

  #leave({ groups, streaming }: Audience, viewer: Viewer): void {
    streaming.delete(viewer);
    const shared = groups.get(null);
    if (groups.delete(viewer) || !shared) return;
    shared.viewers = shared.viewers.filter((other) => other !== viewer);
    if (shared.viewers.length === 0) groups.delete(null);
  }

  #serveShared(audience: Audience, group: InterestGroup, nowMs: number): void {
    group.update(this.lagTicks);
    audience.compact.begin(group);
    const plain = new PlainEncoder(group);
    // A group has no one pace, so a map that is made anew is streamed to each viewer as the first was.
    const isRewritten =
      group.grids.reduce((sum, { rewrittenBytes }) => sum + rewrittenBytes, 0) > FIRST_WINDOW_BYTES;
    for (const viewer of group.viewers) {
      const plan = this.#plan(viewer, nowMs);
      const streams = plan && viewer.stream && audience.streaming.size < STREAMS_MAX &&
        (plan === "hello" ? isLarge(group) : isRewritten);
      if (streams) {
        viewer.restart();
        // Its new group comes later in this same pass.
        this.#leave(audience, viewer);
        audience.streaming.add(viewer);
        this.#join(audience, viewer, viewer);
      } else if (plan) {
        this.#send(
          viewer.compact ? audience.compact : plain,
          group,
          viewer,
          plan === "hello",
          nowMs,
        );
      }
    }
  }

  /** A group of one is left as it is while its viewer is skipped, since a `hello` then starts it again. */
  #serveOne(audience: Audience, group: InterestGroup, viewer: Viewer, nowMs: number): void {
    const plan = this.#plan(viewer, nowMs), { stream, player } = viewer;
    if (!plan) return;
    if (plan === "hello") {
      group.restart();
      stream?.restart(nowMs);
    }
    group.update(
      this.lagTicks,
      stream && { budgetBytes: stream.budget(nowMs), player, pending: this.pending },
    );
    audience.compact.begin(group);
    this.#send(
      viewer.compact ? audience.compact : new PlainEncoder(group),
      group,
      viewer,
      plan === "hello",
      nowMs,
    );
  }

  #finishStreaming({ groups, streaming }: Audience, viewer: Viewer): void {
    const own = groups.get(viewer)!;
    if (viewer.waiting || own.missing > 0) return;
    streaming.delete(viewer);
    groups.delete(viewer);
    if (groups.has(null)) groups.get(null)!.absorb(viewer);
    else groups.set(null, own);
  }

  #plan(viewer: Viewer, nowMs: number): "hello" | "changes" | undefined {
    const { worldState } = this.#simulation, holder = viewer.holderIn(worldState);
    if (viewer.kicked && holder) viewer.waiting = true;
    viewer.kicked = !holder && viewer.occupant !== undefined;
    const plan = viewer.plan(nowMs, worldState.layout.tickMs, this.#limits);
    if (plan === "disconnect") {
      const message =
        `The connection was more than ${this.#limits.backlogMs} ms behind (backlogMs)`;
      closeWithError(viewer.connection, new Refusal("too_slow", message, { retry: true }));
    }
    return plan === "changes" || plan === "hello" && !this.#hellos.mustWait(holder !== null)
      ? plan
      : undefined;
  }

  #send(
    encoder: CompactEncoder | PlainEncoder,
    group: InterestGroup,
    viewer: Viewer,
    fresh: boolean,
    nowMs: number,
  ): void {
    const { pending, sendEvery } = this,
      { worldState, worldState: { tick, layout, rules } } = this.#simulation;
    const holder = viewer.holderIn(worldState);
    let state: StateChange | undefined;
    if (fresh) {
      if (viewer.sentTick >= 0) this.resyncs++;
      const hello = this.#hellos.make(
        viewer,
        group,
        holder && holder.id,
        this.#stateOf(holder),
        this.#roomTimeMs,
      );
      viewer.sendHello(hello, tick, this.#roomTimeMs, layout.sendEvery, nowMs);
    } else if (rules.view) {
      state = this.#states.change(viewer.state, viewer.state = this.#stateOf(holder, viewer.state));
    }
    if (viewer.sendEvery !== sendEvery) {
      viewer.reply({ type: "rate", sendEvery: viewer.sendEvery = sendEvery });
    }
    if (holder && viewer.takeMoveSample(nowMs)) replyWithMoveSample(worldState, viewer, holder.id);
    const occupant = viewer.occupant ?? holder?.occupant;
    encoder.send(viewer, {
      worldState,
      nowMs,
      holder,
      occupant,
      fresh,
      state,
      pending,
      buffers: this.buffers,
      events: pending.eventsFor(occupant, group),
    });
  }

  #stateOf(holder: SeatHolder | null, told?: JsonObject): JsonObject {
    if (holder) return this.#states.copy(stateSeenBy(this.#simulation, holder), told);
    return this.#publicState ??= this.#states.copy(stateSeenBy(this.#simulation, null), told);
  }
}

function revisionOf({ compact, revision }: Viewer): number {
  return compact ? revision : 1;
}

function isLarge({ size, grids }: InterestGroup): boolean {
  return grids.reduce(
    (bytes, { grid: { layout } }) => bytes + layout.chunkCount * layout.blank.length,
    size * KEYFRAME_BYTES_PER_ENTITY,
  ) > FIRST_WINDOW_BYTES;
}

function replyWithMoveSample(worldState: WorldState, viewer: Viewer, player: number): void {
  const { layout, level, options, tick, entities } = worldState;
  const own = entities.ownedBy(player).slice(0, SAMPLED_ENTITIES_MAX).map((row) =>
    row.copy(row.kind.ownerColumns)
  );
  // As the client will have them, since JSON has no -0.
  const [before, input] = JSON.parse(JSON.stringify([own, worldState.seat(player)!.input]));
  try {
    const after = sampleMove({ layout, level, options, tick }, before, input);
    viewer.reply({ type: "move_sample", tick, input, before, after } as MoveSampleEvent);
  } catch {
    // It needs a secret field or an entity that was left out, so there is nothing to compare.
  }
}
