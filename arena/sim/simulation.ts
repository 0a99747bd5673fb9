import type { Data } from "../../wire/schema/codec.ts";
import { show } from "../../wire/errors.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import type { Row } from "../../wire/schema/row.ts";
import { createMover, type PredictableWorld } from "../../wire/simulation/move_context.ts";
import { createSharedWorld, roundToSingle } from "../../wire/simulation/shared_world.ts";
import type { Checkpoint, RoomSettings } from "../save/checkpoint.ts";
import type { IdSource } from "./entities/entity_store.ts";
import type { Game } from "../game/game.ts";
import {
  type ActionEntry,
  type CommandEntry,
  type Entry,
  type Frame,
  type InputEntry,
  Outcome,
  type TransferEntry,
} from "../save/journal.ts";
import { createHolder } from "./occupants.ts";
import { type Seat, WorldState } from "./world_state.ts";
import { type AnyWorld, createWorld, emit } from "./world.ts";
import { complete, type Work } from "./work.ts";
import type { Arrival } from "../game/travel_types.ts";
import { withoutTransfer } from "./transfers.ts";

/** How often a ticking room's state is checked to be JSON, so that a slip shows near its cause. */
const STATE_CHECK_TICKS = 256;

/** A rule, such as `"actions.bid"`, and the seat that it ran for. */
export interface FaultSite {
  readonly hook?: string;
  readonly player?: number;
}

/** Watches a live room for a developer. It must change nothing. */
export interface Observer {
  /** A rule starts, which ends the last. With no `hook`, the game's code has returned. */
  enter(hook: string | undefined): void;
  /** A tick can no longer be rolled back. */
  final(frame: Frame, outcome: Outcome): void;
}

/**
 * The deterministic machine: a world, and the steps of a tick. It reads nothing but the frames that
 * it is given, so live play, rollback, recovery and replay are all this one class.
 */
export class Simulation {
  readonly worldState: WorldState;
  readonly world: AnyWorld;
  observer: Observer | undefined = undefined;
  readonly #moveRow: (row: Row, input: Data) => void;
  readonly #sharedWorld: object | undefined;
  /** How many of the tick's kicks have been carried out. */
  #kicked = 0;
  /** The rule that is running and for whom, to name if it throws. Two fields, so that no tick allocates for it. */
  #hook: string | undefined;
  #player: number | undefined;

  /** A room that has not run yet. Its first tick runs `create`. */
  constructor(game: Game, settings: RoomSettings) {
    const worldState = this.worldState = new WorldState(game, settings);
    const world = this.world = createWorld(worldState);
    const predictable = world as unknown as PredictableWorld;
    this.#moveRow = createMover(
      predictable,
      (name, data, moved) => emit(worldState, name, data, { moved, shared: moved.kind.shared }),
    );
    this.#sharedWorld = worldState.layout.shared && createSharedWorld(predictable, {
      resource: () => worldState.resource,
      input: (player) => world.input(player ?? -1),
      emit: (name, data) => emit(worldState, name, data, { shared: true }),
      remove: (entity) => world.remove(entity.id),
    });
  }

  /** Carries on from a checkpoint. */
  static restore(game: Game, checkpoint: Checkpoint): Simulation {
    return complete(Simulation.restoring(game, checkpoint));
  }

  /** As {@link restore}, a step at a time. */
  static *restoring(game: Game, checkpoint: Checkpoint): Work<Simulation> {
    const simulation = new Simulation(game, checkpoint.settings);
    yield* simulation.worldState.loading(checkpoint);
    return simulation;
  }

  /** The rule that was running when the game threw. Empty while none is. */
  get faultSite(): FaultSite {
    return { hook: this.#hook, player: this.#player };
  }

  /** Notes which rule runs from now on, and gives the one before it. */
  enter(hook: string | undefined, player?: number): string | undefined {
    const before = this.#hook;
    this.#hook = hook;
    this.#player = player;
    this.observer?.enter(hook);
    return before;
  }

  /** Runs one tick. A throw from game code leaves the world half changed and fit for nothing. */
  step(frame: Frame, idSource: IdSource | undefined = recordedIds(frame)): Outcome {
    const { worldState, world } = this;
    const { rules } = worldState;
    const outcome = worldState.outcome = new Outcome();
    worldState.tick = frame.tick;
    worldState.timeMs = frame.timeMs;
    worldState.entities.idSource = idSource;
    this.#kicked = 0;

    const entries = worldState.entries = frame.entries;
    if (frame.tick === 1) this.#create();
    const lastUnseat = entries.findLastIndex((entry) => entry.type === "unseat");
    for (let i = 0; i < entries.length; i++) {
      const entry = entries[i];
      if (entry.type !== "action") this.#applySeating(entry);
      else if (i < lastUnseat) this.#applyAction(entry);
    }
    for (const entry of entries) this.#applyCommand(entry);
    const { closing } = worldState.transfers;
    for (let timer; (timer = worldState.timers.takeDue(frame.timeMs));) {
      this.enter(`timers.${timer.name}`);
      if (!closing) rules.timers![timer.name](world, timer.data);
    }
    this.#applyPlay(this.#withoutDeparted(lastUnseat < 0 ? entries : entries.slice(lastUnseat)));
    if (!closing) {
      this.#move();
      this.enter("shared.step");
      worldState.layout.shared?.step?.(this.#sharedWorld!);
      this.enter("step");
      rules.step?.(world);
    }
    this.#kick();
    if (worldState.transfers.issued > 0) this.#concludeTransfers(entries);
    this.enter(undefined);
    if (this.#sharedWorld) this.#roundShared();
    worldState.history?.record();
    if (world.dt === 0 || frame.tick % STATE_CHECK_TICKS === 1) copyJson(worldState.state, "state");
    return outcome;
  }

  /** Ends the room: everyone leaves, so that each `join` has had its `leave`. */
  finish(): Outcome {
    const outcome = this.worldState.outcome = new Outcome();
    for (const seat of this.worldState.seats) this.#leave(seat);
    this.worldState.free();
    return outcome;
  }

  #create(): void {
    const { rules } = this.worldState;
    this.enter("create");
    rules.create?.(this.world);
    const bots = rules.bot ? rules.bots ?? rules.seats : 0;
    for (let count = 0; count < bots; count++) this.world.addBot();
  }

  #applySeating(entry: Entry): void {
    const { worldState, world } = this;
    if (entry.type === "seat") {
      const data = copyJson(entry.data, "player.data");
      const { player: id, name, account, occupant = worldState.issueOccupant() } = entry;
      const holder = { id, occupant, name, account, bot: false, connected: true, data };
      const player = createHolder(holder, worldState.profileFor(entry.profile));
      const arrival = entry.arrival && copyJson(entry.arrival, "arrival");
      const seat = worldState.seat(entry.player);
      if (seat) return this.#handOver(seat, player, arrival);
      worldState.addSeat(player);
      this.enter("join", id);
      return worldState.rules.join?.(world, player, arrival);
    }
    if (entry.type !== "unseat" && entry.type !== "presence") return;
    const seat = worldState.seat(entry.player);
    if (!seat || seat.player.bot) return;
    if (entry.type === "unseat") return this.#vacate(seat);
    this.#releaseInput(seat);
    if (seat.player.connected === entry.connected) return;
    seat.player.connected = entry.connected;
    this.enter("presence", seat.id);
    worldState.rules.presence?.(world, seat.player);
  }

  #applyCommand(entry: Entry): void {
    if (entry.type === "close") this.world.close();
    else if (entry.type === "profile") {
      const { players, outcome } = this.worldState;
      const held = players.find(({ account }) => account === entry.account)?.profileState;
      outcome.changes.push({ entry, made: held?.epoch === entry.epoch && held.change(entry) });
    } else if (entry.type === "transfer") this.#endTransfer(entry);
    else if (entry.type === "command" && !this.worldState.transfers.closing) {
      this.#runCommand(entry);
    }
  }

  /** One that the rules have cancelled meanwhile is passed over, and its reservations lapse. */
  #endTransfer({ id, failure }: TransferEntry): void {
    const { worldState } = this;
    const transfer = worldState.transfers.pending.find((it) => it.id === id);
    if (!transfer) return;
    if (failure) return worldState.failTransfer(transfer, failure);
    worldState.transfers = withoutTransfer(worldState.transfers, id);
    for (const { id: player, occupant } of worldState.seats) {
      if (!transfer.occupants.includes(occupant)) continue;
      worldState.outcome.kicks.push({
        player,
        occupant,
        reason: "You have gone to another room",
        transfer: id,
      });
    }
    // At once, or they could spend here what they are taking along.
    this.#kick();
  }

  /** Tells the rules of failures, and keeps a close waiting for as long as transfers are. */
  #concludeTransfers(entries: readonly Entry[]): void {
    const { worldState, worldState: { outcome } } = this;
    for (let failed; (failed = outcome.failedTransfers.shift());) {
      const { transfer: { occupants, to }, code, message } = failed;
      const players = this.world.players.filter(({ occupant }) => occupants.includes(occupant));
      this.enter("transferFailed");
      worldState.rules.transferFailed?.(this.world, {
        players,
        to: copyJson(to, "the destination"),
        code,
        message,
      });
      this.#kick();
    }
    const { pending, closing } = worldState.transfers;
    if (pending.length === 0 || entries.some(({ type }) => type === "close")) {
      if (closing) outcome.closed = { result: closing.result };
    } else if (outcome.closed) {
      const { result } = outcome.closed;
      worldState.transfers = {
        closing: result === undefined ? {} : { result },
        ...worldState.transfers,
      };
      worldState.locked = true;
      outcome.closed = undefined;
    }
    outcome.transfers = worldState.transfers;
  }

  #runCommand({ name, data, question }: CommandEntry): void {
    const { rules, outcome } = this.worldState;
    this.enter(`commands.${name}`);
    const returned: unknown = rules.commands![name](this.world, data);
    if (question === undefined) return;
    try {
      // At once, since it may be a part of the state that the rest of the tick changes.
      outcome.answers.push({
        question,
        value: copyJson(returned ?? null, `the answer to ${name}`) as Json,
      });
    } catch (error) {
      outcome.answers.push({ question, error });
    }
  }

  /** What someone sent just before a transfer took them must not play for the bot who has their seat. */
  #withoutDeparted(entries: readonly Entry[]): readonly Entry[] {
    if (this.#kicked === 0) return entries;
    const departed = this.worldState.outcome.kicks.slice(0, this.#kicked).map(({ player }) =>
      player
    );
    return entries.filter((entry) => !("player" in entry && departed.includes(entry.player)));
  }

  /** Each player's input and then actions. Who goes first rotates, so nobody wins every tie. */
  #applyPlay(entries: readonly Entry[]): void {
    // Only an action's rules could tell the order of inputs, so most ticks need no sorting.
    if (!entries.some((entry) => entry.type === "action")) {
      for (const entry of entries) if (entry.type === "input") this.#applyInput(entry);
      return;
    }
    const { seats, rules, tick } = this.worldState;
    const first = seats.length === 0 ? 0 : seats[tick % seats.length].id;
    const turn = ({ player, type }: InputEntry | ActionEntry): number =>
      2 * (player < first ? player + rules.seats : player) + (type === "action" ? 1 : 0);
    const play = entries.filter((entry) => entry.type === "input" || entry.type === "action");
    for (const entry of play.sort((a, b) => turn(a) - turn(b))) {
      if (entry.type === "input") this.#applyInput(entry);
      else this.#applyAction(entry);
    }
  }

  #applyInput({ player, input, delayMs }: InputEntry): void {
    const seat = this.worldState.seat(player);
    if (!seat) return;
    seat.input = input;
    seat.delayMs = delayMs;
  }

  #applyAction(entry: ActionEntry): void {
    const seat = this.worldState.seat(entry.player);
    const before = this.#bodiesOf(entry);
    const actor = seat?.player.occupant;
    const code = !seat
      ? "no_seat"
      : this.worldState.transfers.closing
      ? "room_closed"
      : this.#attempt(seat, entry);
    const bodies = before.concat(this.#bodiesOf(entry));
    this.worldState.outcome.results.push({ entry, actor, code, bodies });
  }

  /** In a game with `actionFailed`, an action that throws is undone and refused. */
  #attempt(seat: Seat, entry: ActionEntry): string | undefined {
    const { worldState, worldState: { rules, outcome } } = this;
    if (!rules.actionFailed) return this.#act(seat, entry);
    const before = worldState.save();
    const {
      events: { length: events },
      kicks: { length: kicks },
      scores: { length: scores },
      failedTransfers: { length: failedTransfers },
      closed,
    } = outcome;
    try {
      return this.#act(seat, entry);
    } catch (error) {
      worldState.load(before);
      outcome.events.length = events;
      outcome.kicks.length = kicks;
      outcome.scores.length = scores;
      outcome.failedTransfers.length = failedTransfers;
      outcome.closed = closed;
      const { player } = worldState.seat(entry.player)!;
      this.enter("actionFailed", player.id);
      const code = rules.actionFailed(this.world, player, entry.name, error);
      outcome.failures.push({ action: entry.name, error });
      return typeof code === "string" ? code : "action_failed";
    }
  }

  #act({ player }: Seat, { name, data }: ActionEntry): string | undefined {
    const { layout, rules } = this.worldState, rule = rules.actions?.[name];
    const shared = (): string | void =>
      layout.shared?.actions?.[name]?.(this.#sharedWorld!, player.id, data);
    this.enter(`actions.${name}`, player.id);
    const code: unknown = rule
      ? rule.call(rules.actions, this.world, player, data, shared)
      : shared();
    if (code === undefined || typeof code === "string") return code;
    throw new TypeError(
      `actions.${name} must return nothing, or a code to refuse; not ${show(code)}`,
    );
  }

  /** Noted now, since by the broadcast a hidden actor may have no body left to be hidden by. */
  #bodiesOf({ name, player }: ActionEntry): number[] {
    const { layout, entities } = this.worldState;
    if (!layout.actions.require(name).replicated) return [];
    return entities.ownedBy(player).filter((row) => row.kind.placed).map((row) => row.id);
  }

  #move(): void {
    const { seats, entities, tick } = this.worldState;
    // Who goes first rotates, except with shared prediction, whose clients may not know of every seat.
    const first = this.#sharedWorld ? 0 : tick;
    for (let i = 0; i < seats.length; i++) {
      const { id, input } = seats[(first + i) % seats.length];
      this.enter("move", id);
      for (const row of entities.ownedBy(id)) this.#moveRow(row, input);
    }
  }

  #roundShared(): void {
    for (const { kind, rows } of this.worldState.entities.tables) {
      if (kind.shared) rows.forEach(roundToSingle);
    }
  }

  #kick(): void {
    const { kicks } = this.worldState.outcome;
    // A `leave` hook may kick someone else, which lengthens the list as it is walked.
    for (; this.#kicked < kicks.length; this.#kicked++) {
      const seat = this.worldState.seats.find(({ player }) =>
        player.occupant === kicks[this.#kicked].occupant
      );
      if (seat && !seat.player.bot) this.#vacate(seat);
      else {
        kicks.splice(this.#kicked--, 1);
        if (seat) this.#leave(seat);
      }
    }
  }

  /** A person is gone: a bot carries on if the game has bots, and wants one to. */
  #vacate(seat: Seat): void {
    const { rules } = this.worldState;
    this.enter("botReplaces", seat.id);
    if (!rules.bot || rules.botReplaces && !rules.botReplaces(this.world, seat.player)) {
      return this.#leave(seat);
    }
    this.#handOver(seat, this.worldState.createBot(seat.id));
  }

  #handOver(seat: Seat, holder: Seat["player"], arrival?: Arrival): void {
    this.worldState.replaceHolder(seat, holder);
    this.#releaseInput(seat);
    this.enter("takeover", seat.id);
    this.worldState.rules.takeover?.(this.world, seat.player, arrival);
  }

  #releaseInput(seat: Seat): void {
    seat.input = this.worldState.layout.input.initial;
    seat.delayMs = 0;
  }

  #leave(seat: Seat): void {
    const { worldState } = this;
    this.enter("leave", seat.id);
    worldState.rules.leave?.(this.world, seat.player);
    for (const row of worldState.entities.ownedBy(seat.player.id)) worldState.entities.remove(row);
    worldState.removeSeat(seat);
  }
}

function recordedIds({ ids }: Frame): IdSource | undefined {
  let next = 0;
  return ids && (() => ids[next++]);
}
