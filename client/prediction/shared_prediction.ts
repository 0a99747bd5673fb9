import type { Play } from "../../wire/encoding/shared_section.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { ReadonlyGrid } from "../../wire/schema/grid_types.ts";
import type { ActionLayout, KindLayout } from "../../wire/schema/layout.ts";
import { Handle } from "../../wire/schema/row.ts";
import { Scalar } from "../../wire/schema/scalar.ts";
import {
  createSharedWorld,
  roundToSingle,
  type SharedCode,
} from "../../wire/simulation/shared_world.ts";
import type { Broadcast } from "../mirror/broadcast.ts";
import type { ReplicatedEntity } from "../mirror/replicated_entity.ts";
import type { Shift } from "../session_types.ts";
import type { Pose } from "./predicted_body.ts";
import type { EventOrigin } from "./predicted_events.ts";
import { PredictedGrids } from "./predicted_grids.ts";
import { Prediction, type PredictionOptions } from "./prediction.ts";
import { SharedReader } from "./shared_reader.ts";

/** A replay that takes longer than this leaves a 60 Hz frame too little time. */
const REPLAY_BUDGET_MS = 8;
/** Slow replays, less quick ones, at which a device gives up. For a second or two they are slow anywhere, while the page starts. */
const SLOW_REPLAYS_MAX = 90;

/** One of the player's own actions that the server has yet to apply. */
interface OwnAction extends Required<Play> {
  readonly id: number;
  tick: number;
}

/**
 * Predicts the shared kinds and the grids as well, by running shared actions, everyone's `move` and
 * the shared step. Others are taken to keep holding what they were last known to.
 */
export class SharedPrediction extends Prediction {
  readonly #code: SharedCode;
  readonly #sharedWorld: object;
  readonly #news: SharedReader;
  readonly #grids: PredictedGrids;
  #actions: OwnAction[] = [];
  #input: Data;
  #resource: { readonly value: unknown } | undefined;
  #slowReplays = 0;
  #simulating = false;
  /** The id of the player's own action that is running. */
  #acting: number | undefined;

  constructor(given: PredictionOptions) {
    super(given);
    const { layout, mirror, level, options } = given, code = this.#code = layout.shared!;
    const { world } = this;
    this.#input = layout.input.initial;
    this.#news = new SharedReader(layout, mirror);
    this.#grids = new PredictedGrids(layout, mirror);
    this.#sharedWorld = createSharedWorld({
      ...this.world,
      get tick() {
        return world.tick;
      },
      // A forwarded action may write to its player's own entities, which this client does not predict.
      owned: (player, kind) =>
        world.owned(player, kind).map((it) =>
          Object.isFrozen(it) && !Handle.rowOf(it) ? { ...it } : it
        ),
    }, {
      resource: () =>
        (this.#resource ??= { value: code.resource?.create({ level, options }) }).value,
      input: (player) => this.#inputOf(player),
      emit: (name, data) => this.emit(name, data),
      remove: ({ id }) => {
        const body = this.bodies.find(({ row }) => row.id === id);
        if (body?.whole) body.row.removed = true;
      },
    });
  }

  override stop(): void {
    super.stop();
    // A listener may have done this from inside a tick, which still has the resource.
    if (!this.#simulating) this.#release();
  }

  override act(action: ActionLayout, given: Data, id: number): void {
    if (!this.#code.actions?.[action.name]) return;
    this.#actions.push({
      player: this.given.player,
      action,
      data: action.codec.round(given),
      id,
      tick: Infinity,
    });
  }

  override cellAhead(name: string, x: number, y: number, z = 0): unknown {
    return this.#grids.cellAhead(name, x, y, z);
  }

  protected override grid(name: string): ReadonlyGrid {
    return this.#grids.grid(name);
  }

  override step(input: Data): void {
    for (const action of this.#actions) action.tick = Math.min(action.tick, this.tick + 1);
    super.step(input);
    this.#announceCells();
  }

  override draw(fraction: number, elapsedMs: number): void {
    super.draw(fraction, elapsedMs);
    this.#announceCells();
  }

  override receive(broadcast: Broadcast): boolean {
    const { tick, messages, chunks } = broadcast,
      { isNews, appliedAction } = this.#news.read(broadcast);
    const answered = messages.flatMap((it) => it.type === "action_result" ? it.id : []);
    const changed = this.#actions.some((it) => it.tick <= tick || answered.includes(it.id));
    this.#actions = this.#actions.filter(({ id }) => id > appliedAction && !answered.includes(id));
    // One that was late will take the server's next tick.
    for (const action of this.#actions.filter((it) => it.tick <= tick)) {
      this.given.predictedEvents.postpone(action.id, action.tick = tick + 1);
    }
    if (!super.receive(broadcast)) return false;
    if (isNews || changed || chunks.length > 0 || this.#grids.areAhead) this.corrections ??= [];
    return true;
  }

  protected override predicts(kind: KindLayout, own: boolean): boolean {
    return kind.shared || super.predicts(kind, own);
  }

  protected override replicas(): readonly ReplicatedEntity[] {
    return [...new Set([...super.replicas(), ...this.#news.replicas.values()])].sort((a, b) =>
      a.id - b.id
    );
  }

  protected override truthOf(replica: ReplicatedEntity): Pose {
    return this.#news.poseOf(replica);
  }

  /** Two events are one if their whole numbers, choices and texts agree. An entity that is not yet confirmed has no id to agree on. */
  protected override originOf(name: string, data: Data): EventOrigin {
    const exact = this.given.layout.events.require(name).fields.filter(({ name, codec }) =>
      codec instanceof Scalar
        ? codec.discrete && !(codec.spec.type === "entity" && data[name] === 0)
        : typeof data[name] === "string"
    );
    return {
      isSame: (other) => exact.every(({ name }) => other[name] === data[name]),
      action: this.#acting,
    };
  }

  protected override simulate(input: Data): void {
    const { tick } = this.world, { actions, step } = this.#code;
    const plays = [
      ...this.#news.actions.range(tick, tick).flatMap((it) => it.actions),
      ...this.#actions.filter((it) => it.tick === tick),
    ];
    if (this.stopped) return;
    this.#input = input;
    this.#simulating = true;
    for (const play of plays) {
      const { player, action: { name }, data } = play;
      this.#acting = (play as Partial<OwnAction>).id;
      this.attempt(
        `The shared action ${name}`,
        () => actions?.[name]?.(this.#sharedWorld, player, data),
      );
    }
    this.#acting = undefined;
    const movers = this.bodies.filter(({ whole, row }) =>
      whole && row.owner !== null && row.kind.move && !row.removed
    );
    for (const { row } of movers.sort((a, b) => a.row.owner! - b.row.owner!)) {
      this.attempt(`move.${row.kind.name}`, () => this.moveRow(row, this.#inputOf(row.owner)));
    }
    this.attempt("The shared step", () => {
      step?.(this.#sharedWorld);
      for (const { row } of this.bodies) if (row.kind.shared) roundToSingle(row);
    });
    this.#simulating = false;
    if (this.stopped) this.#release();
  }

  protected override replay(): Shift[] {
    const { clock, tell } = this.given, startMs = clock.now();
    this.#grids.rewind();
    const shifts = super.replay();
    this.#slowReplays = Math.max(
      0,
      this.#slowReplays + (clock.now() - startMs > REPLAY_BUDGET_MS ? 1 : -1),
    );
    if (this.#slowReplays === SLOW_REPLAYS_MAX) {
      tell({
        type: "warning",
        code: "prediction_slow",
        message:
          "This device is too slow to predict the shared world, so it is drawn a little in the past",
      });
    }
    return shifts;
  }

  #release(): void {
    if (this.#resource) this.#code.resource?.free?.(this.#resource.value);
    this.#resource = undefined;
    this.#grids.rewind();
    this.#announceCells();
  }

  #inputOf(player: number | null): Data {
    const { layout, player: own } = this.given;
    return player === own
      ? this.#input
      : this.#news.inputs.at(player!, this.world.tick) ?? layout.input.initial;
  }

  #announceCells(): void {
    const grids = this.#grids.takeChanges();
    if (grids.length > 0) this.given.tell({ type: "predicted_cells", grids });
  }
}
