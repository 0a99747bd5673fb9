import type { Data } from "../../wire/schema/codec.ts";
import { copyJson, type JsonObject, mapValues } from "../../wire/json.ts";
import { Catalog, type Layout } from "../../wire/schema/layout.ts";
import type { Checkpoint, RoomSettings } from "../save/checkpoint.ts";
import { EntityStore } from "./entities/entity_store.ts";
import { type AnyRules, type Game, resourceOf } from "../game/game.ts";
import { LagHistory } from "./entities/lag_history.ts";
import { botName } from "../room/names.ts";
import { createHolder, type SeatHolder, worldSerial } from "./occupants.ts";
import { type Entry, Outcome } from "../save/journal.ts";
import { Random } from "./random.ts";
import { Timers } from "./timers.ts";
import { complete, type Work } from "./work.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import { ProfileState } from "./profile_state.ts";
import { NO_TRANSFERS, type PendingTransfer, transferOf, withoutTransfer } from "./transfers.ts";
import { GridState } from "../../wire/simulation/grid_state.ts";

/** A taken seat, and what its holder is holding down. */
export interface Seat {
  /** Its player's, here too so that a tick need not fetch the player. */
  readonly id: number;
  /** Likewise. */
  occupant: number;
  readonly player: SeatHolder;
  input: Data;
  delayMs: number;
  /** Whether its bot is to stay when people arrive. */
  kept: boolean;
}

/** All that a world consists of. `World` is how rules reach it, and a checkpoint is a copy of it. */
export class WorldState {
  readonly layout: Layout;
  readonly rules: AnyRules;
  readonly options: Data;
  readonly level: unknown;
  readonly entities: EntityStore;
  readonly grids: Catalog<GridState>;
  readonly history: LagHistory | undefined;
  readonly timers = new Timers();
  readonly random: Random;
  tick = 0;
  timeMs = 0;
  locked = false;
  transfers = NO_TRANSFERS;
  state: unknown;
  resource: unknown;
  /** By rising id. A change makes a new list, so rules may loop over it and add or kick. */
  seats: readonly Seat[] = [];
  players: readonly SeatHolder[] = [];
  /** The seats of bots that are to stay. */
  keptSeats: readonly number[] = [];
  /** The entries of the tick being run. */
  entries: readonly Entry[] = [];
  /** What the tick being run has to tell. */
  outcome = new Outcome();
  #seatById: (Seat | undefined)[] = [];
  #occupantsIssued = 0;
  readonly #resourceHooks: AnyRules["resource"];

  constructor(game: Game, readonly settings: RoomSettings) {
    const layout = this.layout = game.schema["~layout"];
    const rules = this.rules = game["~rules"];
    this.options = layout.options.accept(settings.options, "options");
    this.level = layout.level?.(settings.levelSeed, this.options);
    this.entities = new EntityStore(layout);
    this.grids = new Catalog(
      "grid",
      mapValues(Object.fromEntries(layout.grids), (grid) => new GridState(grid)),
    );
    this.history = rules.lagCompensation
      ? new LagHistory(layout, this.entities, rules.lagCompensation)
      : undefined;
    this.random = new Random(settings.key);
    // The copy keeps rooms apart even if `state` returns the same object each time.
    this.state = copyJson(rules.state?.() ?? {}, "state");
    this.#resourceHooks = resourceOf(game);
    this.resource = this.#resourceHooks?.create({ level: this.level, options: this.options });
  }

  seat(player: number): Seat | undefined {
    return this.#seatById[player];
  }

  /** Ends a transfer with nobody moved. The rules hear at the end of the tick. */
  failTransfer(transfer: PendingTransfer, failure: { code: string; message: string }): void {
    this.transfers = withoutTransfer(this.transfers, transfer.id);
    this.outcome.failedTransfers.push({ transfer, ...failure });
  }

  /** A serial for an occupant who comes without one. */
  issueOccupant(): number {
    return worldSerial(this.#occupantsIssued++);
  }

  /** In a game that has a profile: that of an occupant, or defaults for one who brings none. */
  profileFor(held?: HeldProfile): ProfileState | undefined {
    return this.layout.profile && new ProfileState(this.layout.profile, held);
  }

  /** A new bot, for a seat. */
  createBot(id: number): SeatHolder {
    const occupant = this.issueOccupant();
    return createHolder({
      id,
      occupant,
      name: botName(id),
      bot: true,
      connected: true,
      data: null,
    }, this.profileFor());
  }

  addSeat(player: SeatHolder, kept = false): void {
    const input = this.layout.input.initial;
    this.#setSeats([...this.seats, {
      id: player.id,
      occupant: player.occupant,
      player,
      input,
      delayMs: 0,
      kept,
    }]);
  }

  /** Gives a seat to its next occupant. Rules see the same `Player` object change. */
  replaceHolder(seat: Seat, next: SeatHolder): void {
    this.#release(seat);
    Object.defineProperties(seat.player, Object.getOwnPropertyDescriptors(next));
    seat.kept = false;
    seat.occupant = next.occupant;
    this.#setSeats([...this.seats]);
  }

  removeSeat(seat: Seat): void {
    this.#release(seat);
    this.#setSeats(this.seats.filter((other) => other !== seat));
  }

  save(): Checkpoint {
    return {
      game: this.layout.name,
      settings: this.settings,
      tick: this.tick,
      timeMs: this.timeMs,
      locked: this.locked,
      drawn: this.random.drawn,
      nextId: this.entities.nextId,
      state: copyJson(this.state, "state") as JsonObject,
      occupantsIssued: this.#occupantsIssued,
      seats: this.seats.map(({ player, input, delayMs, kept }) => ({
        id: player.id,
        name: player.name,
        bot: player.bot,
        connected: player.connected,
        occupant: player.occupant,
        data: copyJson(player.data, "player.data"),
        input,
        delayMs,
        ...kept && { kept },
        ...player.account !== null && { account: player.account },
        ...player.profileState && { profile: player.profileState.save() },
      })),
      timers: this.timers.save(),
      tables: this.entities.save(),
      ...this.grids.size > 0 &&
        { grids: mapValues(Object.fromEntries(this.grids), (grid) => grid.save()) },
      ...this.transfers.issued > 0 && { transfers: this.transfers },
      history: this.history?.frames ?? [],
      ...(this.#resourceHooks && { resource: this.#resourceHooks.save(this.resource) }),
    };
  }

  /** Becomes a checkpoint of this room. Throws a `ValueError` if the schema cannot hold it. */
  load(saved: Checkpoint): void {
    complete(this.loading(saved));
  }

  /** As {@link load}, a step at a time. */
  *loading(saved: Checkpoint): Work<void> {
    const { layout } = this;
    this.tick = saved.tick;
    this.timeMs = saved.timeMs;
    this.locked = saved.locked;
    this.transfers = saved.transfers ?? NO_TRANSFERS;
    this.random.drawn = saved.drawn;
    this.state = copyJson(saved.state, "state");
    this.#occupantsIssued = saved.occupantsIssued ?? 0;
    this.#setSeats(saved.seats.map((seat) => {
      const occupant = saved.occupantsIssued === undefined ? this.issueOccupant() : seat.occupant!;
      const data = copyJson(seat.data, "player.data");
      const player = createHolder({ ...seat, occupant, data }, this.profileFor(seat.profile));
      const input = layout.input.accept(seat.input, "input");
      const kept = seat.bot && seat.kept === true;
      return { id: seat.id, occupant, player, input, delayMs: seat.delayMs, kept };
    }));
    this.timers.load(saved.timers.map((timer) => (
      { ...timer, data: layout.timers.require(timer.name).accept(timer.data, timer.name) }
    )));
    yield* this.entities.load(saved.tables, saved.nextId);
    for (const [name, grid] of this.grids) grid.load(saved.grids?.[name]);
    if (this.history) this.history.frames = saved.history;
    if (this.#resourceHooks && saved.resource) {
      const loaded = this.#resourceHooks.load(saved.resource);
      this.free();
      this.resource = loaded;
    }
  }

  /** Releases the game's resource. */
  free(): void {
    const { resource } = this;
    this.resource = undefined;
    if (resource !== undefined) this.#resourceHooks?.free?.(resource);
  }

  #release({ player: { account, profileState, occupant } }: Seat): void {
    const transfer = transferOf(this.transfers, occupant);
    // The rest of a group can go on to a room, but a queue has them down as a party of another size.
    if (transfer?.to.queue !== undefined) {
      this.failTransfer(transfer, { code: "party_changed", message: "Someone has left the party" });
    }
    if (account !== null && profileState?.epoch) {
      this.outcome.released.push({ account, ...profileState.save() });
    }
  }

  #setSeats(seats: Seat[]): void {
    this.seats = seats.sort((a, b) => a.id - b.id);
    this.players = seats.map((seat) => seat.player);
    this.keptSeats = seats.filter((seat) => seat.kept).map((seat) => seat.id);
    this.#seatById = [];
    for (const seat of seats) this.#seatById[seat.id] = seat;
  }
}
