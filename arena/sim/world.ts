import type { Data } from "../../wire/schema/codec.ts";
import { show, ValueError } from "../../wire/errors.ts";
import type { Vec3 } from "../../wire/schema/fields.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import { Handle, type Row } from "../../wire/schema/row.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { Audience, Player, World } from "../game/game_types.ts";
import type { PastView } from "./lag_history.ts";
import type { Emitted } from "../save/journal.ts";
import { botName } from "../room/names.ts";
import { SlotList } from "./slot_list.ts";
import type { SeatHolder, Stage } from "./world_state.ts";
import type { Table } from "./table.ts";

/** The most events that one tick may emit. */
const EVENTS_PER_TICK_MAX = 10_000;
const found = new SlotList();

/** A world with its types erased, as the arena hands it to rules. */
export type AnyWorld = World<Schema, unknown, unknown>;

/** Gives rules their view of a stage. */
export function createWorld(stage: Stage): AnyWorld {
  return new StageWorld(stage) as unknown as AnyWorld;
}

/** Adds an event to the tick's outcome. */
export function emit(
  stage: Stage,
  name: string,
  data: unknown,
  to?: Emitted["to"],
  moved?: Row,
): void {
  const accepted = stage.layout.events.require(name).accept(data, name);
  const mover = moved?.owner ?? undefined;
  const event = { name, data: accepted, tick: stage.tick, to, mover, body: moved?.id };
  if (stage.outcome.events.push(event) > EVENTS_PER_TICK_MAX) {
    throw new RangeError(
      `Cannot emit ${name}: a tick may have ${EVENTS_PER_TICK_MAX} events at most`,
    );
  }
}

function idOf(thing: { readonly id: number } | number): number {
  const id = typeof thing === "number" ? thing : thing?.id;
  if (typeof id === "number") return id;
  throw new ValueError(`Expected a player, an entity or an id, but got ${show(thing)}`);
}

/** The methods are documented on {@link World}, which gives them their types. */
class StageWorld implements Record<keyof AnyWorld, unknown> {
  readonly dt: number;
  readonly level: unknown;
  readonly options: Data;
  readonly variation: number;
  /** A property, so that it can be passed on as `shuffle(deck, world.random)`. */
  readonly random = (): number => this.#stage.random.next();
  readonly #stage: Stage;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.dt = stage.layout.tickMs / 1000;
    this.level = stage.level;
    this.options = stage.options;
    this.variation = stage.settings.variation;
    Object.freeze(this);
  }

  get tick(): number {
    return this.#stage.tick;
  }

  get timeMs(): number {
    return this.#stage.timeMs;
  }

  get state(): unknown {
    return this.#stage.state;
  }

  get resource(): unknown {
    return this.#stage.resource;
  }

  get locked(): boolean {
    return this.#stage.locked;
  }

  get players(): readonly SeatHolder[] {
    return this.#stage.players.slice();
  }

  player(id: number | null): SeatHolder | undefined {
    return id === null ? undefined : this.#stage.seat(id)?.player;
  }

  input(player: Player | number): Data {
    return this.#stage.seat(idOf(player))?.input ?? this.#stage.layout.input.initial;
  }

  all(kind: string): readonly object[] {
    return this.#table(kind).handles;
  }

  get(id: number, kind?: string): object | undefined {
    const row = this.#stage.entities.get(id);
    return kind === undefined || row?.kind.name === kind ? row?.handle : undefined;
  }

  near(kind: string, { x, y, z }: Vec3, radius: number): object[] {
    const table = this.#table(kind);
    if (!table.kind.placed) {
      throw new ValueError(`Cannot search near a ${kind}: it has no position`);
    }
    if (!Number.isFinite(x + y + z) || !(radius >= 0)) {
      throw new ValueError(`Cannot search within ${radius} of (${x}, ${y}, ${z})`);
    }
    table.collectNear(x, y, z, radius, found.reset());
    return this.#stage.entities.listed(found).map((row) => row.handle);
  }

  owned(player: Player | number, kind: string): object[] {
    const wanted = this.#table(kind).kind;
    const handles = [];
    for (const row of this.#stage.entities.ownedBy(idOf(player))) {
      if (row.kind === wanted) handles.push(row.handle);
    }
    return handles;
  }

  seenBy(player: Player | number): PastView {
    const { history } = this.#stage;
    if (!history) throw new Error("world.seenBy() needs lagCompensation in the game's definition");
    return history.seenBy(idOf(player), this.#stage.seat(idOf(player))?.delayMs ?? 0);
  }

  spawn(kind: string, fields?: Data, options?: { owner?: Player | number | null }): object {
    const owner = options?.owner ?? null;
    if (owner !== null && !this.player(idOf(owner))) {
      throw new ValueError(
        `Cannot spawn a ${kind} for player ${show(idOf(owner))}: that seat is empty`,
      );
    }
    const row = this.#stage.entities.spawn(
      this.#table(kind).kind,
      owner === null ? null : idOf(owner),
    );
    if (fields) row.assign(fields);
    return row.handle;
  }

  remove(entity: { id: number } | number): void {
    const row = this.#stage.entities.get(idOf(entity));
    if (row) this.#stage.entities.remove(row);
  }

  teleport(entity: object, { x, y, z }: Partial<Vec3>): void {
    const row = Handle.rowOf(entity);
    if (!row?.kind.placed) {
      throw new ValueError(
        `Cannot teleport ${show(entity)}: it is not a world's positioned entity`,
      );
    }
    row.assign({ x, y, z });
    row.teleports++;
    row.watcher?.moved(row);
  }

  emit(name: string, data?: unknown, options?: { to?: Audience | null }): void {
    // `{ to: world.player(id) }` for a player who has left must not turn into a broadcast.
    const to = options && "to" in options ? options.to ?? "server" : undefined;
    if (to === undefined || to === "everyone" || to === "server") emit(this.#stage, name, data, to);
    else emit(this.#stage, name, data, [to].flat().map(idOf));
  }

  after(delayMs: number, name: string, data?: unknown, options?: { key?: string }): void {
    if (!Number.isFinite(delayMs) || delayMs < 0) {
      throw new ValueError(`Cannot set timer ${name}: its delay is ${show(delayMs)} ms`);
    }
    this.#stage.timers.set({
      // At least a millisecond, so that a timer which sets itself cannot hold a tick for ever.
      atMs: this.timeMs + Math.max(1, delayMs),
      name,
      data: this.#stage.layout.timers.require(name).accept(data, name),
      ...(options?.key !== undefined && { key: options.key }),
    });
  }

  cancel(key: string): void {
    this.#stage.timers.cancel(key);
  }

  addBot(): SeatHolder | undefined {
    const stage = this.#stage;
    if (!stage.rules.bot) throw new Error("world.addBot() needs a bot in the game's definition");
    let id = 0;
    while (stage.seat(id)) id++;
    if (id >= stage.rules.seats) return undefined;
    const player = { id, name: botName(id), bot: true, connected: true, data: null };
    stage.addSeat(player);
    stage.rules.join?.(this as unknown as AnyWorld, player);
    return player;
  }

  lock(): void {
    this.#stage.locked = true;
  }

  unlock(): void {
    this.#stage.locked = false;
  }

  kick(player: Player | number, reason = "The game removed you from the room"): void {
    const { kicks } = this.#stage.outcome;
    const id = idOf(player);
    if (this.player(id) && !kicks.some((kick) => kick.player === id)) {
      kicks.push({ player: id, reason });
    }
  }

  close(result?: Json): void {
    this.#stage.outcome.closed ??= {
      result: result === undefined ? undefined : copyJson(result, "The result of close()"),
    };
  }

  #table(kind: string): Table {
    return this.#stage.entities.tables[this.#stage.layout.kinds.require(kind).index];
  }
}
