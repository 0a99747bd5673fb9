import type { Data } from "../../wire/schema/codec.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { Row, teleport } from "../../wire/schema/row.ts";
import type { PredictedEvents } from "./predicted_events.ts";
import type { EntitySet } from "../mirror/entity_set.ts";
import type { EntityObject, ReplicatedEntity } from "../mirror/replicated_entity.ts";
import { type Pose, PredictedBody } from "./predicted_body.ts";

/** How much input, and how many predicted poses, are kept to replay from. */
const HISTORY_MS = 3000;

/** What prediction needs of its session. */
export interface PredictionOptions {
  readonly layout: Layout;
  readonly player: number;
  readonly level: unknown;
  readonly options: Data;
  readonly tolerance: number;
  /** Where the drawn bodies are kept. */
  readonly out: EntitySet;
  readonly predictedEvents: PredictedEvents;
  /** `move` emitted an event that has not fired before. */
  emit(name: string, data: Data, tick: number): void;
  /** `move` threw. Only the first throw is reported. */
  fault(error: unknown, kind: string): void;
}

/** What came of comparing the server's state with what was predicted. */
export type ReconcileResult = "stale" | "agreed" | "too_old" | { readonly replayed: number };

interface PredictedTick {
  readonly tick: number;
  readonly input: Data;
  poses: Map<PredictedBody, Pose>;
}

/** Runs the player's own `move` ahead of the server, and rewinds when the server disagrees. */
export class Prediction {
  /** The last tick predicted. */
  tick: number;
  readonly #options: PredictionOptions;
  readonly #context: { tick: number };
  /** The input ring: tick `t` is at `t % length`. */
  readonly #history: (PredictedTick | undefined)[];
  /** In the server's order of moving: by id, then unconfirmed spawns. */
  #bodies: PredictedBody[] = [];
  /** During a replay: the spawns of the run before, for the matching spawn of this one to take over. */
  #earlierSpawns: PredictedBody[] | undefined;
  /** Confirmed spawns of kinds that have no `move`, which interpolation draws from here on. */
  readonly #handedOver = new Map<ReplicatedEntity, EntityObject>();
  #confirmedTick: number;
  #lastSpawnId = 0;
  #faulted = false;

  constructor(given: PredictionOptions, tick: number, own: readonly ReplicatedEntity[]) {
    const { layout, level, options } = this.#options = given;
    this.tick = this.#confirmedTick = tick;
    this.#history = Array.from({ length: Math.ceil(HISTORY_MS / layout.tickMs) });
    const context = {
      dt: layout.tickMs / 1000,
      tick,
      level,
      options,
      owned: (kind: string) =>
        this.#bodies.filter(({ row }) => row.kind.name === kind).map(({ row }) => row.handle),
      emit: (name: string, data: unknown) => {
        const codec = layout.events.require(name);
        const rounded = codec.round(codec.accept(data, name));
        if (given.predictedEvents.predict(name, context.tick, this.#earlierSpawns !== undefined)) {
          given.emit(name, rounded, context.tick);
        }
      },
      teleport,
      spawn: (kind: string, fields?: Data) => this.#spawn(kind, fields),
    };
    this.#context = context;
    this.#adopt(own);
  }

  /** `false` if prediction draws this entity. For a spawn that it predicted, the object on screen. */
  claim(replica: ReplicatedEntity): EntityObject | undefined | false {
    return replica.own && replica.kind.move ? false : this.#handedOver.get(replica);
  }

  /** Predicts the next tick. */
  step(input: Data): void {
    this.#run(this.#remember(++this.tick, input));
  }

  /** The client's clock has jumped. Ticks that it skipped ran with `held`, as far as it knows. */
  jumpTo(tick: number, held: Data): void {
    const lastTick = Math.max(this.tick, this.#confirmedTick, tick - this.#history.length);
    for (let skipped = lastTick + 1; skipped <= tick; skipped++) {
      this.#remember(skipped, held);
    }
    this.tick = Math.max(tick, this.#confirmedTick);
    this.#replay();
  }

  /** Takes the server's state of the player's entities as of `tick`. */
  reconcile(tick: number, own: readonly ReplicatedEntity[]): ReconcileResult {
    if (tick <= this.#confirmedTick) return "stale";
    if (tick <= this.tick - this.#history.length) return "too_old";
    this.#confirmedTick = tick;
    const predicted = this.#historyAt(tick);
    const sameBodies = this.#adopt(own);
    const { tolerance } = this.#options;
    const agreed = sameBodies && predicted !== undefined && this.#bodies.every((body) => {
      if (!body.replica) return body.spawnedAt > tick;
      const pose = predicted.poses.get(body);
      return !body.row.kind.move || (pose !== undefined && body.agrees(pose, tolerance));
    });
    if (agreed) return "agreed";
    // With the server ahead of the client, nothing was predicted, so nothing was wrong.
    const overtaken = tick > this.tick;
    this.tick = Math.max(this.tick, tick);
    this.#replay();
    return overtaken ? "agreed" : { replayed: this.tick - tick };
  }

  draw(fraction: number, elapsedMs: number): void {
    for (const body of this.#bodies) {
      if (body.row.kind.move || !body.replica) body.draw(fraction, elapsedMs);
    }
  }

  /** Makes the bodies match the server's list. Says whether those that move were all foreseen. */
  #adopt(own: readonly ReplicatedEntity[]): boolean {
    const { out, player } = this.#options;
    const left = new Map(
      this.#bodies.filter((body) => body.replica).map((body) => [body.replica, body]),
    );
    const spawns = this.#bodies.filter((body) => !body.replica);
    let foreseen = true;
    this.#handedOver.clear();
    const bodies = own.map((replica) => {
      let body = left.get(replica);
      if (!left.delete(replica)) {
        const match = spawns.findIndex((it) =>
          it.row.kind === replica.kind && it.spawnedAt <= this.#confirmedTick
        );
        body = match < 0
          ? new PredictedBody(new Row(replica.kind, replica.id, player))
          : spawns.splice(match, 1)[0];
        out.delete(body.drawn);
        body.confirm(replica);
        if (match < 0) body.rewind();
        if (replica.kind.move) out.add(body.drawn);
        else if (match >= 0) this.#handedOver.set(replica, body.drawn);
        foreseen &&= match >= 0 || !replica.kind.move;
      }
      if (!replica.kind.move) body!.rewind();
      return body!;
    });
    for (const body of left.values()) {
      if (!body.row.kind.move) continue;
      out.delete(body.drawn);
      foreseen = false;
    }
    this.#bodies = [...bodies, ...spawns];
    return foreseen;
  }

  /** Goes back to the server's state, and runs the stored inputs since. */
  #replay(): void {
    const before = new Map(this.#bodies.map((body) => [body, body.pose()]));
    const earlierSpawns = this.#earlierSpawns = this.#bodies.filter((body) => !body.replica);
    this.#bodies = this.#bodies.filter((body) => body.replica);
    for (const body of this.#bodies) body.rewind();
    this.#options.predictedEvents.rewind();
    // If the last snapshot is older than the input buffer, the next one forces a resync.
    const from = Math.max(this.#confirmedTick, this.tick - this.#history.length);
    for (let tick = from + 1; tick <= this.tick; tick++) {
      this.#run(this.#historyAt(tick) ?? this.#remember(tick, this.#options.layout.input.initial));
    }
    this.#earlierSpawns = undefined;
    for (const withdrawn of earlierSpawns) this.#options.out.delete(withdrawn.drawn);
    for (const body of this.#bodies) if (before.has(body)) body.fadeFrom(before.get(body)!);
  }

  #run(predicted: PredictedTick): void {
    this.#context.tick = predicted.tick;
    // What is spawned on a tick first moves on the next, as on the server.
    const movers = this.#bodies.filter((body) => body.row.kind.move);
    for (const body of movers) body.beginTick();
    for (const { row } of movers) {
      try {
        row.kind.move!(row.handle, predicted.input, this.#context);
      } catch (error) {
        // A predicted state may be one that the server never has, so carry on and be corrected.
        if (!this.#faulted) this.#options.fault(error, row.kind.name);
        this.#faulted = true;
      }
    }
    predicted.poses = new Map(
      this.#bodies.filter((body) => body.row.kind.move).map((body) => [body, body.pose()]),
    );
  }

  #spawn(name: string, fields: Data = {}): void {
    const { layout, player, out } = this.#options;
    const kind = layout.kinds.require(name);
    const match = this.#earlierSpawns?.findIndex((body) => body.row.kind === kind) ?? -1;
    const earlier = match < 0 ? undefined : this.#earlierSpawns!.splice(match, 1)[0];
    const row = new Row(kind, earlier?.row.id ?? --this.#lastSpawnId, player);
    row.assign(fields);
    const body = earlier ?? new PredictedBody(row);
    body.row = row;
    body.spawnedAt = this.#context.tick;
    body.beginTick();
    this.#bodies.push(body);
    if (!earlier) out.add(body.drawn);
  }

  #remember(tick: number, input: Data): PredictedTick {
    return this.#history[tick % this.#history.length] = { tick, input, poses: new Map() };
  }

  #historyAt(tick: number): PredictedTick | undefined {
    const predicted = this.#history[tick % this.#history.length];
    return predicted?.tick === tick && tick <= this.tick ? predicted : undefined;
  }
}
