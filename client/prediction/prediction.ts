import type { Clock } from "../../wire/clock.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { ReadonlyGrid } from "../../wire/schema/grid_types.ts";
import type { ActionLayout, KindLayout, Layout } from "../../wire/schema/layout.ts";
import { Row } from "../../wire/schema/row.ts";
import type { Identity } from "../../wire/schema/schema_types.ts";
import {
  createMover,
  type PredictableWorld,
  searchesOf,
} from "../../wire/simulation/move_context.ts";
import type { Broadcast } from "../mirror/broadcast.ts";
import { byAge, type EntitySet } from "../mirror/entity_set.ts";
import type { Mirror } from "../mirror/mirror.ts";
import type { EntityObject, ReplicatedEntity } from "../mirror/replicated_entity.ts";
import type { ConnectOptions, Correction, Notice, Shift } from "../session_types.ts";
import { type Pose, PredictedBody } from "./predicted_body.ts";
import type { EventOrigin, PredictedEvents } from "./predicted_events.ts";

/** How much input, and how many predicted poses, are kept to replay from. */
const HISTORY_MS = 3000;

/** What prediction needs of its session. */
export interface PredictionOptions extends Pick<ConnectOptions, "closeEnough"> {
  readonly layout: Layout;
  readonly mirror: Mirror;
  readonly clock: Clock;
  readonly player: number;
  readonly level: unknown;
  readonly options: Data;
  readonly tolerance: number;
  /** Where the drawn bodies are kept. */
  readonly out: EntitySet;
  readonly predictedEvents: PredictedEvents;
  /** A predicted event, a rewind or a warning. */
  tell(notice: Notice): void;
}

interface PredictedTick {
  readonly tick: number;
  readonly input: Data;
  poses: Map<PredictedBody, Pose>;
}

/**
 * Runs the player's own `move` ahead of the server, and rewinds when the server disagrees. A rewind
 * waits for the next tick or draw, so a burst of broadcasts costs one. `SharedPrediction` extends it to the rest of the world.
 */
export class Prediction {
  /** The last tick predicted. */
  tick = 0;
  protected confirmedTick = 0;
  protected stopped = false;
  /** By id, and then unconfirmed spawns. */
  protected bodies: PredictedBody[] = [];
  protected readonly world: PredictableWorld & { tick: number };
  protected readonly moveRow: (row: Row, input: Data) => void;
  /** Present while a rewind is due: what was wrong. */
  protected corrections: Correction[] | undefined;
  /** The input ring: tick `t` is at `t % length`. */
  readonly #history: (PredictedTick | undefined)[];
  /** During a replay: the spawns of the run before, for the matching spawn of this one to take over. */
  #earlierSpawns: PredictedBody[] | undefined;
  /** Confirmed spawns that are not predicted whole, which interpolation draws from here on. */
  readonly #handedOver = new Map<ReplicatedEntity, EntityObject>();
  /** By kind: frozen copies of the entities that have no body, so that predicted code cannot change the mirror. */
  readonly #scenery = new Map<string, Identity[]>();
  /** Bodies that have appeared since the last replay. They are not yet on screen, and so have nothing to fade from. */
  readonly #unplayed = new Set<PredictedBody>();
  #fraction = 1;
  #lastSpawnId = 0;
  #faulted = false;

  constructor(protected readonly given: PredictionOptions) {
    const { layout, level, options } = given;
    this.#history = Array.from({ length: Math.ceil(HISTORY_MS / layout.tickMs) });
    this.world = {
      ...searchesOf(layout, (kind) => this.#all(kind)),
      dt: layout.tickMs / 1000,
      tick: 0,
      level,
      options,
      grid: (name) => this.grid(name),
      spawn: (kind, fields, { owner = null } = {}) => this.#spawn(kind, fields, owner),
    };
    this.moveRow = createMover(this.world, (name, data) => this.emit(name, data));
  }

  /** Begins from the mirror as it is. */
  start(): void {
    this.tick = this.confirmedTick = this.given.mirror.tick;
    this.#adopt(undefined);
  }

  /** No tick will run again. */
  stop(): void {
    this.corrections = undefined;
    this.stopped = true;
  }

  /** `false` if prediction draws this entity. For a spawn that it predicted, the object on screen. */
  claim(replica: ReplicatedEntity): EntityObject | undefined | false {
    return this.predicts(replica.kind, replica.own) ? false : this.#handedOver.get(replica);
  }

  /** The player has taken an action, for the next tick. */
  act?(action: ActionLayout, data: Data, id: number): void;

  /** A cell of a chunk that prediction has written to. */
  cellAhead?(name: string, x: number, y: number, z: number): unknown;

  protected grid(name: string): ReadonlyGrid {
    const { layout, mirror } = this.given;
    return layout.grids.require(name).readonly(() => mirror.grids.chunks.get(name) ?? []);
  }

  /** Predicts the next tick. */
  step(input: Data): void {
    this.#settle();
    if (!this.stopped) this.#run(this.#remember(++this.tick, input));
  }

  /** The client's clock has jumped. Ticks that it skipped ran with `held`, as far as it knows. */
  jumpTo(tick: number, held: Data): void {
    const lastTick = Math.max(this.tick, this.confirmedTick, tick - this.#history.length);
    for (let skipped = lastTick + 1; skipped <= tick; skipped++) this.#remember(skipped, held);
    this.tick = Math.max(tick, this.confirmedTick);
    if (!this.corrections) this.replay();
  }

  /** Compares a broadcast that the mirror has adopted with what was predicted. False if it is too old to replay from. */
  receive({ tick }: Broadcast): boolean {
    if (tick <= this.confirmedTick) return true;
    if (tick <= this.tick - this.#history.length) return false;
    this.confirmedTick = tick;
    const poses = this.#historyAt(tick)?.poses,
      corrections = this.#adopt(poses),
      { tolerance, closeEnough } = this.given;
    let unknown = !poses;
    for (const body of this.bodies) {
      const pose = poses?.get(body);
      if (body.replica && pose) {
        corrections.push(
          ...body.compare(pose, this.truthOf(body.replica), tolerance).filter((it) =>
            !closeEnough?.(it)
          ),
        );
      } else if (body.replica) unknown ||= body.whole;
      else if (body.spawnedAt <= tick && !pose?.removed) corrections.push(existence(body, true));
    }
    // With the server ahead of the client, nothing was predicted, so nothing was wrong.
    if (tick > this.tick) {
      this.tick = tick;
      this.replay();
    } else if (unknown || corrections.length > 0) this.corrections ??= corrections;
    return true;
  }

  draw(fraction: number, elapsedMs: number): void {
    const { out } = this.given;
    this.#settle();
    this.#fraction = fraction;
    for (const body of this.bodies) {
      const { drawn, row: { id, removed } } = body, isAlone = body.whole || !body.replica;
      if (isAlone && removed) out.delete(drawn);
      else if (isAlone && !out.entities.has(id)) out.add(drawn);
      if (body.columns.length > 0) body.draw(out.entities.get(id) ?? drawn, fraction, elapsedMs);
    }
  }

  /** Whether all of such an entity is predicted. */
  protected predicts(kind: KindLayout, own: boolean): boolean {
    return own && !!kind.move && !kind.shared;
  }

  /** The entities that are to have bodies, by id. */
  protected replicas(): readonly ReplicatedEntity[] {
    return this.given.mirror.own;
  }

  /** The server's state of an entity, as exactly as it is known. */
  protected truthOf(replica: ReplicatedEntity): Pose {
    return replica;
  }

  protected originOf?(name: string, data: Data): EventOrigin;

  /** One tick of the predicted code. */
  protected simulate(input: Data): void {
    // What is spawned on a tick first moves on the next, as on the server.
    for (const { row } of this.bodies.filter(({ whole }) => whole)) {
      this.attempt(`move.${row.kind.name}`, () => this.moveRow(row, input));
    }
  }

  /** A predicted state may be one that the server never has, so after a throw it carries on and is corrected. */
  protected attempt(what: string, run: () => void): void {
    try {
      run();
    } catch (error) {
      if (this.#faulted) return;
      this.#faulted = true;
      this.given.tell({
        type: "warning",
        code: "move_failed",
        message: `${what} threw while predicting: ${(error as Error)?.stack ?? error}`,
      });
    }
  }

  protected emit(name: string, given: unknown): void {
    const { layout, predictedEvents, tell } = this.given, { tick } = this.world;
    const codec = layout.events.require(name), data = codec.round(codec.accept(given, name));
    if (
      predictedEvents.predict(
        name,
        data,
        tick,
        this.#earlierSpawns !== undefined,
        this.originOf?.(name, data),
      )
    ) {
      tell({ type: "event", name, data, tick } as Notice);
    }
  }

  /** Goes back to the server's state, and runs the stored inputs since. Gives the bodies that this moved. */
  protected replay(): Shift[] {
    const { out, predictedEvents, layout, tolerance } = this.given;
    const before = new Map(
      this.bodies.filter((body) => !this.#unplayed.has(body)).map((
        body,
      ) => [body, body.valuesAt(this.#fraction)]),
    );
    const earlierSpawns = this.#earlierSpawns = this.bodies.filter((body) => !body.replica);
    this.corrections = undefined;
    this.bodies = this.bodies.filter((body) => body.replica);
    for (const body of this.bodies) body.rewind(this.truthOf(body.replica!));
    predictedEvents.rewind();
    // If the last snapshot is older than the input buffer, the next one forces a resync.
    const from = Math.max(this.confirmedTick, this.tick - this.#history.length);
    for (let tick = from + 1; tick <= this.tick; tick++) {
      this.#run(this.#historyAt(tick) ?? this.#remember(tick, layout.input.initial));
    }
    this.#earlierSpawns = undefined;
    this.#unplayed.clear();
    for (const withdrawn of earlierSpawns) out.delete(withdrawn.drawn);
    return this.bodies.flatMap((body) => {
      const distance = before.has(body) ? body.fadeFrom(before.get(body)!, this.#fraction) : 0;
      return distance > tolerance ? { id: body.row.id, distance } : [];
    });
  }

  #settle(): void {
    const { corrections, confirmedTick: tick, given: { tell } } = this;
    if (!corrections) return;
    this.corrections = undefined;
    tell({ type: "rewind", tick, corrections });
    if (this.stopped) return;
    const shifts = this.replay();
    if (corrections.length + shifts.length > 0) {
      tell({ type: "reconciled", tick, replayedFrames: this.tick - tick, corrections, shifts });
    }
  }

  /** Makes the bodies match the server's list. Gives the player's own that came or went unforeseen. */
  #adopt(poses: PredictedTick["poses"] | undefined): Correction[] {
    const { out } = this.given, corrections: Correction[] = [];
    const left = new Map(
      this.bodies.filter((body) => body.replica).map((body) => [body.replica, body]),
    );
    // One that has been removed again by now will never be heard of.
    const spawns = this.bodies.filter((body) => !body.replica && !poses?.get(body)?.removed);
    this.#handedOver.clear();
    this.#scenery.clear();
    const bodies = this.replicas().map((replica) => {
      const { kind, id, own, entity: { owner } } = replica;
      let body = left.get(replica)!;
      if (!left.delete(replica)) {
        const match = spawns.findIndex((it) =>
          it.row.kind === kind && it.row.owner === owner && it.spawnedAt <= this.confirmedTick &&
          (owner !== null || isAt(poses?.get(it), replica))
        );
        body = match < 0
          ? new PredictedBody(new Row(kind, id, owner), this.predicts(kind, own))
          : spawns.splice(match, 1)[0];
        out.delete(body.drawn);
        body.confirm(replica);
        if (match < 0) body.rewind(this.truthOf(replica));
        if (match >= 0 && !body.whole) this.#handedOver.set(replica, body.drawn);
        if (match < 0 && body.whole && poses) this.#unplayed.add(body);
        if (match < 0 && body.whole && own) corrections.push(existence(body, false));
      }
      if (!body.whole) body.follow(true);
      return body;
    });
    for (const body of left.values()) {
      if (!body.whole) continue;
      out.delete(body.drawn);
      if (!poses?.get(body)?.removed) corrections.push(existence(body, true));
    }
    this.bodies = [...bodies, ...spawns];
    return corrections;
  }

  #run(predicted: PredictedTick): void {
    this.world.tick = predicted.tick;
    for (const body of this.bodies) body.beginTick();
    this.simulate(predicted.input);
    for (const body of this.bodies) if (body.replica && !body.whole) body.follow(false);
    predicted.poses = new Map(
      this.bodies.filter(({ columns }) => columns.length > 0).map((body) => [body, body.pose()]),
    );
  }

  #all(name: string): Identity[] {
    const { layout, mirror } = this.given, kind = layout.kinds.require(name);
    const bodies = this.bodies.filter(({ row }) => row.kind === kind);
    if (!this.#scenery.has(name)) {
      const ids = new Set(bodies.map(({ row }) => row.id));
      this.#scenery.set(
        name,
        mirror.set.all(name).filter(({ id }) => !ids.has(id)).map((it) => Object.freeze({ ...it })),
      );
    }
    return [
      ...this.#scenery.get(name)!,
      ...bodies.flatMap(({ row }) => row.removed ? [] : row.handle as Identity),
    ].sort(byAge);
  }

  #spawn(name: string, fields: Data = {}, owner: number | null): object {
    const kind = this.given.layout.kinds.require(name),
      own = owner === this.given.player,
      whole = this.predicts(kind, own);
    const match =
      this.#earlierSpawns?.findIndex(({ row }) => row.kind === kind && row.owner === owner) ?? -1;
    const earlier = match < 0 ? undefined : this.#earlierSpawns!.splice(match, 1)[0];
    const row = new Row(kind, earlier?.row.id ?? --this.#lastSpawnId, owner);
    row.assign(fields);
    const body = earlier ?? new PredictedBody(row, whole);
    body.row = row;
    body.spawnedAt = this.world.tick;
    body.beginTick();
    if (own || whole) this.bodies.push(body);
    return row.handle;
  }

  #remember(tick: number, input: Data): PredictedTick {
    return this.#history[tick % this.#history.length] = { tick, input, poses: new Map() };
  }

  #historyAt(tick: number): PredictedTick | undefined {
    const predicted = this.#history[tick % this.#history.length];
    return predicted?.tick === tick && tick <= this.tick ? predicted : undefined;
  }
}

function existence({ row: { id, kind } }: PredictedBody, predicted: boolean): Correction {
  return { id, kind: kind.name, field: "exists", predicted, actual: !predicted, error: Infinity };
}

/** Anyone may spawn an entity that has no owner, so only its place tells which one was predicted. */
function isAt(
  pose: Pose | undefined,
  { kind: { axes, precision }, cells }: ReplicatedEntity,
): boolean {
  return cells.slice(0, axes).every((cell, axis) =>
    Math.abs(cell - (pose?.cells[axis] ?? NaN)) <= 10 * precision
  );
}
