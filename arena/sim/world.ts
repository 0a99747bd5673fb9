import type { Data } from "../../wire/schema/codec.ts";
import { show, ValueError } from "../../wire/errors.ts";
import type { Point, Vec3 } from "../../wire/schema/fields.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import { type Row, teleport } from "../../wire/schema/row.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { Audience, Player, World } from "../game/game_types.ts";
import type { PastView } from "./entities/lag_history.ts";
import type { EmittedEvent } from "../save/journal.ts";

import { SlotList } from "./entities/slot_list.ts";
import type { SeatHolder } from "./occupants.ts";
import type { WorldState } from "./world_state.ts";
import type { Table } from "./entities/table.ts";
import type { Destination } from "../game/travel_types.ts";
import { transferOf, withTransfer } from "./transfers.ts";
import type { Grid } from "../../wire/schema/grid_types.ts";

/** The most events that one tick may emit. */
const EVENTS_PER_TICK_MAX = 10_000;
const found = new SlotList();

/** A world with its types erased, as the arena hands it to rules. */
export type AnyWorld = World<Schema, unknown, unknown>;

/** Gives rules their view of a world's state. */
export function createWorld(worldState: WorldState): AnyWorld {
  return new WorldFacade(worldState) as unknown as AnyWorld;
}

/** Adds an event to the tick's outcome. */
export function emit(
  worldState: WorldState,
  name: string,
  data: unknown,
  { to, moved, shared }: Pick<EmittedEvent, "to" | "shared"> & { moved?: Row },
): void {
  const accepted = worldState.layout.events.require(name).accept(data, name);
  const mover = moved && worldState.seat(moved.owner!)?.player.occupant;
  const event = { name, data: accepted, tick: worldState.tick, to, mover, body: moved?.id, shared };
  if (worldState.outcome.events.push(event) > EVENTS_PER_TICK_MAX) {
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
class WorldFacade implements Record<keyof AnyWorld, unknown> {
  readonly dt: number;
  readonly level: unknown;
  readonly options: Data;
  readonly variation: number;
  /** A property, so that it can be passed on as `shuffle(deck, world.random)`. */
  readonly random = (): number => this.#worldState.random.next();
  readonly #worldState: WorldState;

  constructor(worldState: WorldState) {
    this.#worldState = worldState;
    this.dt = worldState.layout.tickMs / 1000;
    this.level = worldState.level;
    this.options = worldState.options;
    this.variation = worldState.settings.variation;
    Object.freeze(this);
  }

  get tick(): number {
    return this.#worldState.tick;
  }

  get timeMs(): number {
    return this.#worldState.timeMs;
  }

  get state(): unknown {
    return this.#worldState.state;
  }

  get resource(): unknown {
    return this.#worldState.resource;
  }

  get locked(): boolean {
    return this.#worldState.locked;
  }

  get players(): readonly SeatHolder[] {
    return this.#worldState.players.slice();
  }

  player(id: number | null): SeatHolder | undefined {
    return id === null ? undefined : this.#worldState.seat(id)?.player;
  }

  input(player: Player | number): Data {
    return this.#worldState.seat(idOf(player))?.input ?? this.#worldState.layout.input.initial;
  }

  grid(name: string): Grid {
    return this.#worldState.grids.require(name).handle;
  }

  all(kind: string): readonly object[] {
    return this.#table(kind).handles;
  }

  get(id: number, kind?: string): object | undefined {
    const row = this.#worldState.entities.get(id);
    return kind === undefined || row?.kind.name === kind ? row?.handle : undefined;
  }

  near(kind: string, { x, y, z = 0 }: Point, radius: number): object[] {
    const table = this.#table(kind);
    if (!table.kind.placed) {
      throw new ValueError(`Cannot search near a ${kind}: it has no position`);
    }
    if (!Number.isFinite(x + y + z) || !(radius >= 0)) {
      throw new ValueError(`Cannot search within ${radius} of (${x}, ${y}, ${z})`);
    }
    table.collectNear(x, y, z, radius, found.reset());
    return this.#worldState.entities.listed(found).map((row) => row.handle);
  }

  owned(player: Player | number, kind: string): object[] {
    const wanted = this.#table(kind).kind;
    const handles = [];
    for (const row of this.#worldState.entities.ownedBy(idOf(player))) {
      if (row.kind === wanted) handles.push(row.handle);
    }
    return handles;
  }

  seenBy(player: Player | number): PastView {
    const { history } = this.#worldState;
    if (!history) throw new Error("world.seenBy() needs lagCompensation in the game's definition");
    return history.seenBy(idOf(player), this.#worldState.seat(idOf(player))?.delayMs ?? 0);
  }

  spawn(kind: string, fields?: Data, options?: { owner?: Player | number | null }): object {
    const owner = options?.owner ?? null;
    if (owner !== null && !this.player(idOf(owner))) {
      throw new ValueError(
        `Cannot spawn a ${kind} for player ${show(idOf(owner))}: that seat is empty`,
      );
    }
    const row = this.#worldState.entities.spawn(
      this.#table(kind).kind,
      owner === null ? null : idOf(owner),
    );
    if (fields) row.assign(fields);
    return row.handle;
  }

  remove(entity: { id: number } | number): void {
    const row = this.#worldState.entities.get(idOf(entity));
    if (row) this.#worldState.entities.remove(row);
  }

  teleport(entity: object, to: Partial<Vec3>): void {
    teleport(entity, to);
  }

  emit(name: string, data?: unknown, options?: { to?: Audience | null }): void {
    // `{ to: world.player(id) }` for a player who has left must not turn into a broadcast.
    const to = options && "to" in options ? options.to ?? "server" : undefined;
    if (to === undefined || to === "everyone" || to === "server") {
      emit(this.#worldState, name, data, { to });
    } else {emit(
        this.#worldState,
        name,
        data,
        { to: [to].flat().flatMap((it) => this.#occupantOf(it) ?? []) },
      );}
  }

  after(delayMs: number, name: string, data?: unknown, options?: { key?: string }): void {
    if (!Number.isFinite(delayMs) || delayMs < 0) {
      throw new ValueError(`Cannot set timer ${name}: its delay is ${show(delayMs)} ms`);
    }
    this.#worldState.timers.set({
      // At least a millisecond, so that a timer which sets itself cannot hold a tick for ever.
      atMs: this.timeMs + Math.max(1, delayMs),
      name,
      data: this.#worldState.layout.timers.require(name).accept(data, name),
      ...(options?.key !== undefined && { key: options.key }),
    });
  }

  cancel(key: string): void {
    this.#worldState.timers.cancel(key);
  }

  addBot({ keep = false }: { keep?: boolean } = {}): SeatHolder | undefined {
    const worldState = this.#worldState;
    if (!worldState.rules.bot) {
      throw new Error("world.addBot() needs a bot in the game's definition");
    }
    // A seat that a person takes later in this tick would not keep its bot.
    const promised = (id: number): boolean =>
      worldState.entries.some((entry) => entry.type === "seat" && entry.player === id);
    let id = 0;
    while (worldState.seat(id) || keep && promised(id)) id++;
    if (id >= worldState.rules.seats) return undefined;
    const player = worldState.createBot(id);
    worldState.addSeat(player, keep);
    worldState.rules.join?.(this as unknown as AnyWorld, player);
    return player;
  }

  score(board: string, player: Player | number, score: number): void {
    const { layout, outcome: { scores } } = this.#worldState;
    layout.boards.require(board);
    if (typeof score !== "number" || !(Math.abs(score) <= Number.MAX_SAFE_INTEGER)) {
      throw new ValueError(
        `Cannot put ${show(score)} on the board ${board}: it must be a finite number below 2^53`,
      );
    }
    const { account, name } = this.player(idOf(player)) ?? {};
    if (account && scores.push({ board, account, name: name!, score }) > EVENTS_PER_TICK_MAX) {
      throw new RangeError(`Cannot score: a tick may have ${EVENTS_PER_TICK_MAX} scores at most`);
    }
  }

  lock(): void {
    this.#worldState.locked = true;
  }

  unlock(): void {
    this.#worldState.locked = false;
  }

  kick(player: Player | number, reason = "The game removed you from the room"): void {
    const { kicks } = this.#worldState.outcome;
    const occupant = this.#occupantOf(player);
    if (occupant !== undefined && !kicks.some((kick) => kick.occupant === occupant)) {
      kicks.push({ player: idOf(player), occupant, reason });
    }
  }

  transfer(players: Player | number | readonly (Player | number)[], to: Destination): boolean {
    const worldState = this.#worldState;
    const named = [players].flat().map((it) => this.#occupantOf(it));
    const occupants = worldState.players.filter((it) => !it.bot && named.includes(it.occupant)).map(
      (it) => it.occupant,
    );
    const transfers = withTransfer(worldState.transfers, occupants, to);
    if (occupants.length === 0 || occupants.some((it) => transferOf(worldState.transfers, it))) {
      return false;
    }
    worldState.transfers = transfers;
    return true;
  }

  cancelTransfer(player: Player | number): void {
    const transfer = transferOf(this.#worldState.transfers, this.#occupantOf(player));
    if (transfer) {
      this.#worldState.failTransfer(transfer, {
        code: "cancelled",
        message: "The transfer was cancelled",
      });
    }
  }

  destinationOf(player: Player | number): Destination | undefined {
    const transfer = transferOf(this.#worldState.transfers, this.#occupantOf(player));
    return transfer && copyJson(transfer.to, "the destination");
  }

  close(result?: Json): void {
    this.#worldState.outcome.closed ??= {
      result: result === undefined ? undefined : copyJson(result, "The result of close()"),
    };
  }

  /** Whom a `Player` stands for, even if they have left, or who is in a seat now. */
  #occupantOf(player: Player | number): number | undefined {
    const id = idOf(player);
    return (player as Partial<Player>).occupant ?? this.player(id)?.occupant;
  }

  #table(kind: string): Table {
    return this.#worldState.entities.tables[this.#worldState.layout.kinds.require(kind).index];
  }
}
