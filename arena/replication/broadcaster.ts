import { dismiss, Refusal } from "../../wire/protocol/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import { type HelloEvent, PROTOCOL, type RoomInfo } from "../../wire/protocol/sim_events.ts";
import { seesEverything, stateSeenBy } from "./sight.ts";
import type { Simulation } from "../sim/simulation.ts";
import { Audience } from "./interest_group.ts";
import { CompactEncoder } from "./compact_encoder.ts";
import { News } from "./pending_events.ts";
import { helloEntities, PlainEncoder } from "./plain_encoder.ts";
import { Replicas } from "./replicas.ts";
import type { BacklogLimits, Viewer } from "./viewer.ts";

/** What viewers are told runs the game. */
export type Hosting = Pick<RoomInfo, "host" | "hostPlayer">;

/** Tells a room's viewers what they may see: filter first, diff second. */
export class Broadcaster {
  readonly news: News;
  /** `hello`s sent to viewers who had had one. */
  resyncs = 0;
  #roomTimeMs = 0;
  /** What spectators see of the state, once this broadcast has asked. */
  #publicView: Record<string, unknown> | undefined;
  readonly #simulation: Simulation;
  readonly #room: RoomInfo;
  readonly #limits: BacklogLimits;
  readonly #replicas: Replicas;
  readonly #compact: CompactEncoder;
  /** By player, or under `null` for the audience that is shared. */
  readonly #audiences = new Map<number | null, Audience>();

  constructor(simulation: Simulation, host: Hosting, limits: BacklogLimits) {
    const { settings: { id, variation, levelSeed }, layout } = simulation.stage;
    const { name: game, tickRate } = layout;
    const options = simulation.stage.options as JsonObject;
    this.#simulation = simulation;
    this.#room = { game, id, variation, tickRate, ...host, options, levelSeed };
    this.#limits = limits;
    this.news = new News(simulation.stage);
    this.#replicas = new Replicas(simulation.stage);
    this.#compact = new CompactEncoder(layout);
  }

  get hasViewers(): boolean {
    return this.#audiences.size > 0;
  }

  /** Whether some viewer is owed a `hello`. */
  get hasWaiting(): boolean {
    for (const { viewers } of this.#audiences.values()) {
      for (const viewer of viewers) if (viewer.waiting) return true;
    }
    return false;
  }

  add(viewer: Viewer): void {
    const key = this.#keyOf(viewer);
    const audience = this.#audiences.get(key) ??
      new Audience(this.#simulation, this.#replicas, key);
    this.#audiences.set(key, audience);
    audience.viewers = [...audience.viewers, viewer];
  }

  remove(viewer: Viewer): void {
    const key = this.#keyOf(viewer);
    const audience = this.#audiences.get(key);
    if (!audience) return;
    audience.viewers = audience.viewers.filter((other) => other !== viewer);
    if (audience.viewers.length === 0) this.#audiences.delete(key);
  }

  /**
   * Sends the world as it is now, with the news. Events may lag the world by `lagTicks`. A turn-based
   * room's time runs on between its ticks, and `hello` gives that as `roomTimeMs`.
   */
  broadcast(
    nowMs: number,
    lagTicks: number,
    roomTimeMs: number = this.#simulation.stage.timeMs,
  ): void {
    this.#roomTimeMs = roomTimeMs;
    this.#publicView = undefined;
    if (this.hasViewers) this.#replicas.update();
    for (const audience of this.#audiences.values()) this.#serve(audience, nowMs, lagTicks);
    this.news.clear();
  }

  #keyOf({ player }: Viewer): number | null {
    return seesEverything(this.#simulation, false) ? null : player;
  }

  #serve(audience: Audience, nowMs: number, lagTicks: number): void {
    const { news } = this;
    const { stage } = this.#simulation;
    let plain: PlainEncoder | undefined;
    let publicEntities: string | undefined;
    audience.update(lagTicks);
    this.#compact.begin(audience);

    for (const viewer of audience.viewers) {
      const serving = viewer.plan(nowMs, stage.layout.tickMs, this.#limits);
      if (serving === "dismissal") {
        const message =
          `The connection was more than ${this.#limits.backlogMs} ms behind (backlogMs)`;
        dismiss(viewer.connection, new Refusal("too_slow", message, { retry: true }));
      }
      if (serving !== "changes" && serving !== "hello") continue;

      const { player } = viewer;
      const fresh = serving === "hello";
      if (fresh) {
        const list = (): string => JSON.stringify(helloEntities(audience, player));
        // The snapshot that follows has every entity too, in a fifth of the bytes.
        const brief = viewer.compact && viewer.identity.brief;
        const entities = brief ? "[]" : player === null ? publicEntities ??= list() : list();
        this.#greet(viewer, entities, this.#viewOf(player), nowMs);
      }
      const state = fresh || !stage.rules.view ? undefined : viewer.diffState(this.#viewOf(player));
      const delivery = {
        stage,
        nowMs,
        fresh,
        state,
        news,
        events: news.eventsFor(player, audience),
      };
      if (viewer.compact) this.#compact.send(viewer, delivery);
      else {
        (plain ??= new PlainEncoder(audience)).send(viewer, delivery);
        viewer.sentTick = stage.tick;
      }
    }
  }

  #viewOf(player: number | null): Record<string, unknown> {
    const holder = player === null ? undefined : this.#simulation.stage.seat(player)?.player;
    if (holder) return stateSeenBy(this.#simulation, holder);
    return this.#publicView ??= stateSeenBy(this.#simulation, null);
  }

  #greet(viewer: Viewer, entitiesJson: string, view: Record<string, unknown>, nowMs: number): void {
    const { tick, layout } = this.#simulation.stage;
    const { you, why } = viewer.identity;
    const hello: Omit<HelloEvent, "entities"> = {
      type: "hello",
      protocol: PROTOCOL,
      room: this.#room,
      schema: layout.description,
      tick,
      timeMs: this.#roomTimeMs,
      you,
      why,
      state: viewer.resetState(view),
    };
    if (viewer.sentTick >= 0) this.resyncs++;
    viewer.greet(`${JSON.stringify(hello).slice(0, -1)},"entities":${entitiesJson}}`, tick, nowMs);
  }
}
