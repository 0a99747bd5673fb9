import { copyJson, type JsonObject, sameJson } from "../../wire/json.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { Schema, UntypedEntity } from "../../wire/schema/schema_types.ts";
import type { BotView } from "../game/game_types.ts";
import { chunksSeen, collectSeen, stateSeenBy } from "../replication/sight.ts";
import type { Entry } from "../save/journal.ts";
import { Random } from "../sim/random.ts";
import type { Simulation } from "../sim/simulation.ts";
import { SlotList } from "../sim/entities/slot_list.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import { ACTIONS_PER_TICK_MAX } from "./input_buffer.ts";
import type { ReadonlyGrid } from "../../wire/schema/grid_types.ts";

/** Each tick has its own stretch of a bot's random stream, so the stream needs no saving. */
const DRAWS_PER_TICK = 1 << 16;
const seen = new SlotList();

/** Asks the bots what they do. Their answers are journal entries, so a replay never asks again. */
export class Bots {
  readonly #simulation: Simulation;
  readonly #memories: Map<number, unknown>;
  /** By seat: the bot whose memory that is, unless it was restored. */
  readonly #owners = new Map<number, number>();

  constructor(simulation: Simulation, memories: JsonObject = {}) {
    this.#simulation = simulation;
    const copies = Object.entries(copyJson(memories, "bot memory"));
    this.#memories = new Map(copies.map(([player, memory]) => [Number(player), memory]));
  }

  /** Appends the entries of every bot for the next tick, except in seats that `taken` has. */
  decide(taken: ReadonlyMap<number, unknown>, entries: Entry[]): void {
    const { worldState } = this.#simulation;
    const { rules, layout } = worldState;
    if (!rules.bot) return;
    for (const player of this.#memories.keys()) {
      const holder = worldState.seat(player)?.player;
      if (holder?.bot && holder.occupant === (this.#owners.get(player) ?? holder.occupant)) {
        continue;
      }
      this.#memories.delete(player);
    }
    for (const { player, input: held } of worldState.seats) {
      if (!player.bot || taken.has(player.id)) continue;
      if (!this.#memories.has(player.id)) {
        // The copy keeps bots apart even if `botMemory` returns the same object each time.
        this.#memories.set(player.id, copyJson(rules.botMemory?.() ?? {}, "bot memory"));
      }
      this.#owners.set(player.id, player.occupant);
      const view = new SeatView(this.#simulation, player, this.#memories.get(player.id), entries);
      this.#simulation.enter("bot", player.id);
      const wanted = rules.bot(view as unknown as BotView<Schema, unknown>);
      this.#simulation.enter(undefined);
      const input = layout.input.round(layout.input.accept(wanted, "A bot's input"));
      if (!sameJson(held, input)) {
        entries.push({ type: "input", player: player.id, input, delayMs: 0 });
      }
    }
  }

  save(): JsonObject {
    return copyJson(Object.fromEntries(this.#memories), "bot memory") as JsonObject;
  }
}

/** A {@link BotView}. It holds copies, made when first asked for, and no way back to the world. */
class SeatView implements Record<keyof BotView<Schema>, unknown> {
  readonly player: number;
  readonly tick: number;
  readonly level: unknown;
  readonly variation: number;
  readonly options: Data;
  readonly #simulation: Simulation;
  readonly #holder: SeatHolder;
  readonly #entries: Entry[];
  #entities: Map<number, UntypedEntity> | undefined;
  #state: unknown;
  #random: Random | undefined;
  #acts = 0;

  constructor(
    simulation: Simulation,
    holder: SeatHolder,
    readonly memory: unknown,
    entries: Entry[],
  ) {
    const { world } = this.#simulation = simulation;
    this.#holder = holder;
    this.#entries = entries;
    this.player = holder.id;
    this.tick = world.tick;
    this.level = world.level;
    this.variation = world.variation;
    this.options = world.options;
  }

  get entities(): ReadonlyMap<number, UntypedEntity> {
    if (this.#entities) return this.#entities;
    collectSeen(this.#simulation, this.#holder, seen.reset());
    const entities = this.#entities = new Map();
    for (const row of this.#simulation.worldState.entities.listed(seen)) {
      const { ownerColumns, sharedColumns } = row.kind;
      entities.set(row.id, row.copy(row.owner === this.player ? ownerColumns : sharedColumns));
    }
    return entities;
  }

  get state(): unknown {
    return this.#state ??= copyJson(stateSeenBy(this.#simulation, this.#holder), "view");
  }

  readonly all = (kind: string): UntypedEntity[] =>
    [...this.entities.values()].filter((entity) => entity.kind === kind);

  readonly owned = (kind: string): Data[] =>
    this.#simulation.worldState.entities.ownedBy(this.player)
      .filter((row) => row.kind.name === kind).map((row) => row.copy(row.kind.ownerColumns));

  readonly grid = (name: string): ReadonlyGrid => {
    const grid = this.#simulation.worldState.grids.require(name);
    const all = grid.share(),
      seen = chunksSeen(this.#simulation, this.#holder, grid.layout),
      some: Uint8Array[] = [];
    for (const index of seen ?? []) some[index] = all[index];
    return grid.layout.readonly(() => seen ? some : all);
  };

  readonly random = (): number => {
    const { key } = this.#simulation.worldState.settings;
    return (this.#random ??= new Random(key, 1 + this.player, this.tick * DRAWS_PER_TICK)).next();
  };

  readonly act = (name: string, given: unknown): void => {
    if (++this.#acts > ACTIONS_PER_TICK_MAX) {
      throw new RangeError(`A bot may act ${ACTIONS_PER_TICK_MAX} times a tick at most`);
    }
    const { codec } = this.#simulation.worldState.layout.actions.require(name);
    const data = codec.round(codec.accept(given, name));
    this.#entries.push({ type: "action", player: this.player, name, data });
  };
}
