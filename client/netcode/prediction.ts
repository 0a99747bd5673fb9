import type { Data } from "../../wire/schema/codec.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { Row } from "../../wire/schema/row.ts";
import type { Echoes } from "./predicted_events.ts";
import type { EntitySet } from "../mirror/entity_set.ts";
import type { EntityObject, Known } from "../mirror/replicated_entity.ts";
import { type Pose, PredictedBody } from "./predicted_body.ts";

/** How much input, and how many predicted poses, are kept to replay from. */
const HISTORY_MS = 3000;

/** What prediction needs of its session. */
export interface PredictionSetting {
  readonly layout: Layout;
  readonly player: number;
  readonly level: unknown;
  readonly options: Data;
  readonly tolerance: number;
  /** Where the drawn bodies are kept. */
  readonly out: EntitySet;
  readonly echoes: Echoes;
  /** `move` emitted an event that has not fired before. */
  emit(name: string, data: Data, tick: number): void;
  /** `move` threw. Only the first throw is reported. */
  fault(error: unknown, kind: string): void;
}

/** What came of comparing the server's word with what was predicted. */
export type Verdict = "stale" | "agreed" | "too_old" | { readonly replayed: number };

interface Moment {
  readonly tick: number;
  readonly input: Data;
  poses: Map<PredictedBody, Pose>;
}

/** Runs the player's own `move` ahead of the server, and rewinds when the server disagrees. */
export class Prediction {
  /** The last tick predicted. */
  tick: number;
  readonly #setting: PredictionSetting;
  readonly #context: { tick: number };
  /** The input ring: tick `t` is at `t % length`. */
  readonly #moments: (Moment | undefined)[];
  /** In the server's order of moving: by id, then unconfirmed spawns. */
  #bodies: PredictedBody[] = [];
  /** During a replay: the spawns of the run before, for the like spawn of this one to take over. */
  #spares: PredictedBody[] | undefined;
  /** Confirmed spawns of kinds that have no `move`, which interpolation draws from here on. */
  readonly #handedOver = new Map<Known, EntityObject>();
  #confirmedTick: number;
  #lastSpawnId = 0;
  #faulted = false;

  constructor(setting: PredictionSetting, tick: number, own: readonly Known[]) {
    const { layout, level, options } = this.#setting = setting;
    this.tick = this.#confirmedTick = tick;
    this.#moments = Array.from({ length: Math.ceil(HISTORY_MS / layout.tickMs) });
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
        if (setting.echoes.predict(name, context.tick, this.#spares !== undefined)) {
          setting.emit(name, rounded, context.tick);
        }
      },
      spawn: (kind: string, fields?: Data) => this.#spawn(kind, fields),
    };
    this.#context = context;
    this.#adopt(own);
  }

  /** `false` if prediction draws this entity; otherwise any object that it was drawing it with. */
  claim(known: Known): EntityObject | undefined | false {
    return known.own && known.kind.move ? false : this.#handedOver.get(known);
  }

  /** Predicts the next tick. */
  step(input: Data): void {
    this.#run(this.#remember(++this.tick, input));
  }

  /** The client's clock has jumped. Ticks that it skipped ran with `held`, as far as it knows. */
  jumpTo(tick: number, held: Data): void {
    const known = Math.max(this.tick, this.#confirmedTick, tick - this.#moments.length);
    for (let skipped = known + 1; skipped <= tick; skipped++) {
      this.#remember(skipped, held);
    }
    this.tick = Math.max(tick, this.#confirmedTick);
    this.#replay();
  }

  /** Takes the server's word on the player's entities as of `tick`. */
  reconcile(tick: number, own: readonly Known[]): Verdict {
    if (tick <= this.#confirmedTick) return "stale";
    if (tick <= this.tick - this.#moments.length) return "too_old";
    this.#confirmedTick = tick;
    const moment = this.#momentOf(tick);
    const sameBodies = this.#adopt(own);
    const { tolerance } = this.#setting;
    const agreed = sameBodies && moment !== undefined && this.#bodies.every((body) => {
      if (!body.known) return body.spawnedAt > tick;
      const pose = moment.poses.get(body);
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
      if (body.row.kind.move || !body.known) body.draw(fraction, elapsedMs);
    }
  }

  /** Makes the bodies match the server's list. Says whether those that move were all foreseen. */
  #adopt(own: readonly Known[]): boolean {
    const { out, player } = this.#setting;
    const left = new Map(
      this.#bodies.filter((body) => body.known).map((body) => [body.known, body]),
    );
    const spawns = this.#bodies.filter((body) => !body.known);
    let foreseen = true;
    this.#handedOver.clear();
    const bodies = own.map((known) => {
      let body = left.get(known);
      if (!left.delete(known)) {
        const match = spawns.findIndex((it) =>
          it.row.kind === known.kind && it.spawnedAt <= this.#confirmedTick
        );
        body = match < 0
          ? new PredictedBody(new Row(known.kind, known.id, player))
          : spawns.splice(match, 1)[0];
        out.delete(body.drawn);
        body.confirm(known);
        if (match < 0) body.rewind();
        if (known.kind.move) out.add(body.drawn);
        else if (match >= 0) this.#handedOver.set(known, body.drawn);
        foreseen &&= match >= 0 || !known.kind.move;
      }
      if (!known.kind.move) body!.rewind();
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

  /** Goes back to the server's word, and runs the stored inputs since. */
  #replay(): void {
    const before = new Map(this.#bodies.map((body) => [body, body.pose()]));
    const spares = this.#spares = this.#bodies.filter((body) => !body.known);
    this.#bodies = this.#bodies.filter((body) => body.known);
    for (const body of this.#bodies) body.rewind();
    this.#setting.echoes.rewind();
    // After a long jump the word is older than the ring. The next one is too, and resynchronises.
    const from = Math.max(this.#confirmedTick, this.tick - this.#moments.length);
    for (let tick = from + 1; tick <= this.tick; tick++) {
      this.#run(this.#momentOf(tick) ?? this.#remember(tick, this.#setting.layout.input.initial));
    }
    this.#spares = undefined;
    for (const withdrawn of spares) this.#setting.out.delete(withdrawn.drawn);
    for (const body of this.#bodies) if (before.has(body)) body.fadeFrom(before.get(body)!);
  }

  #run(moment: Moment): void {
    this.#context.tick = moment.tick;
    // What is spawned on a tick first moves on the next, as on the server.
    const movers = this.#bodies.filter((body) => body.row.kind.move);
    for (const body of movers) body.beginTick();
    for (const { row } of movers) {
      try {
        row.kind.move!(row.handle, moment.input, this.#context);
      } catch (error) {
        // A guess may lead where the server never goes, so the session carries on and is corrected.
        if (!this.#faulted) this.#setting.fault(error, row.kind.name);
        this.#faulted = true;
      }
    }
    moment.poses = new Map(
      this.#bodies.filter((body) => body.row.kind.move).map((body) => [body, body.pose()]),
    );
  }

  #spawn(name: string, fields: Data = {}): void {
    const { layout, player, out } = this.#setting;
    const kind = layout.kinds.require(name);
    const like = this.#spares?.findIndex((body) => body.row.kind === kind) ?? -1;
    const spare = like < 0 ? undefined : this.#spares!.splice(like, 1)[0];
    const row = new Row(kind, spare?.row.id ?? --this.#lastSpawnId, player);
    row.assign(fields);
    const body = spare ?? new PredictedBody(row);
    body.row = row;
    body.spawnedAt = this.#context.tick;
    body.beginTick();
    this.#bodies.push(body);
    if (!spare) out.add(body.drawn);
  }

  #remember(tick: number, input: Data): Moment {
    return this.#moments[tick % this.#moments.length] = { tick, input, poses: new Map() };
  }

  #momentOf(tick: number): Moment | undefined {
    const moment = this.#moments[tick % this.#moments.length];
    return moment?.tick === tick && tick <= this.tick ? moment : undefined;
  }
}
