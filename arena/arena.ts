import type { JsonObject } from "../wire/json.ts";
import type { ClientMessage } from "../wire/protocol/client_messages.ts";
import { type Connection, Refusal } from "../wire/protocol/connection.ts";
import { Broadcaster } from "./replication/broadcaster.ts";
import { BACKLOG_LIMITS, type BacklogLimits, Viewer } from "./replication/viewer.ts";
import {
  type BackendListener,
  type RoomBackend,
  roomFailed,
  type ViewerIdentity,
} from "./room/backend.ts";
import type { Checkpoint } from "./save/checkpoint.ts";
import type { Entry, Frame, Outcome, Person, ProfileEntry, TransferEntry } from "./save/journal.ts";
import type { FaultSite, Simulation } from "./sim/simulation.ts";
import { SLACK_MS } from "./sim/timers.ts";
import type { WorldState } from "./sim/world_state.ts";
import { Bots } from "./tick/bots.ts";
import { InputRouter } from "./tick/input_router.ts";
import { FixedRatePacing, type Pacing, TurnBasedPacing } from "./tick/pacing.ts";
import { RollbackBuffer } from "./tick/rollback_buffer.ts";
import { ReadOnlyCheck } from "./replication/read_only_check.ts";
import { isSamePerson } from "./sim/occupants.ts";
import { listingOf } from "./replication/listing.ts";
import type { HostInfo } from "./replication/hello.ts";

const UNSUPPORTED = {
  code: "unsupported",
  message: "Only a room that a server runs can transfer people",
};

/** How often a paused room looks at a viewer who is owed a `hello`. */
const PAUSED_POLL_MS = 100;

/** An event that can no longer be rolled back. */
export interface FinalEvent {
  /** The same in every replay of the room, and different from any other room's. */
  readonly id: string;
  readonly name: string;
  readonly data: JsonObject;
  readonly tick: number;
}

/** An arena's settings, and its callbacks. None of them may throw. */
export interface ArenaOptions extends Partial<BacklogLimits> {
  /** The server, by default. */
  readonly host?: HostInfo;
  /** A ticking room starts on a multiple of this, so that rooms come due together. */
  readonly beatMs?: number;
  /** The bots' memories from the checkpoint that the simulation was restored from. */
  readonly botMemories?: JsonObject;
  /** Each final tick, before its events and before any viewer hears of them. */
  onFrame?(frame: Frame): void;
  /** `toServer` says whether the event was addressed to the server. */
  onEvent?(event: FinalEvent, toServer: boolean): void;
  /** Each final outcome, for its profiles, scores and answers. `id` is the same in every replay. */
  onOutcome?(outcome: Outcome, id: string, tick: number): void;
  /** Whether `onOutcome` sees to transfers. If not, they fail. */
  readonly servesTransfers?: boolean;
  /** For a slow game: when the room's time was 0. It then runs on with nobody connected. */
  readonly originMs?: number;
  /** An action threw, and the game had it refused. */
  onActionFailed?(action: string, error: unknown): void;
  /** The room is closing: the last chance for a checkpoint, before its `leave` hooks run. */
  onClosing?(): void;
  /** Turns on a costly check, and is told what `view` or `sight` changed in the world. */
  onWriteInView?(message: string): void;
  /** Game code threw, in `frame` if it was in a tick. The room ends next. */
  onFault?(error: unknown, frame?: Frame, site?: FaultSite): void;
}

/**
 * One room's game, live. It is told the time and given messages; it sends bytes to its viewers'
 * connections and says when it next needs waking. It does no I/O of its own.
 */
export class Arena implements RoomBackend<Viewer> {
  readonly simulation: Simulation;
  readonly worldState: WorldState;
  /** Stops the room's time, for a developer. What arrives meanwhile waits for the next tick. */
  paused = false;
  /** How many ticks it is to run though it is paused. */
  steps = 0;
  readonly #listener: BackendListener;
  readonly #options: ArenaOptions;
  readonly #pacing: Pacing;
  readonly #rollback: RollbackBuffer;
  readonly #inputs: InputRouter;
  readonly #bots: Bots;
  readonly #broadcaster: Broadcaster;
  readonly #readOnly: ReadOnlyCheck | undefined;
  #nowMs = 0;
  #kicks: Outcome["kicks"] = [];
  #closed: Outcome["closed"];
  #ended = false;

  constructor(simulation: Simulation, listener: BackendListener, options: ArenaOptions = {}) {
    const { worldState } = this.simulation = simulation;
    const {
      host = { host: "server" },
      backlogBytes = BACKLOG_LIMITS.backlogBytes,
      backlogMs = BACKLOG_LIMITS.backlogMs,
      isCongested,
    } = options;
    this.worldState = worldState;
    this.#listener = listener;
    this.#options = options;
    this.#pacing = worldState.layout.tickRate > 0
      ? new FixedRatePacing(worldState, options.beatMs)
      : new TurnBasedPacing(worldState, options.originMs);
    this.#rollback = new RollbackBuffer(
      simulation,
      (frame, outcome) => this.#onFinal(frame, outcome),
    );
    this.#inputs = new InputRouter(worldState, this.#rollback);
    this.#bots = new Bots(simulation, options.botMemories);
    this.#readOnly = options.onWriteInView && new ReadOnlyCheck(worldState, options.onWriteInView);
    const limits = { backlogBytes, backlogMs, isCongested };
    const { windowTicks } = this.#rollback;
    this.#broadcaster = new Broadcaster(
      simulation,
      host,
      limits,
      windowTicks,
      this.#readOnly,
      this.#inputs.buffers,
    );
  }

  get instance(): string {
    return this.worldState.settings.instance;
  }

  get seats(): number {
    return this.worldState.rules.seats;
  }

  get locked(): boolean {
    return this.worldState.locked;
  }

  get keptSeats(): readonly number[] {
    return this.worldState.keptSeats;
  }

  get tick(): number {
    return this.worldState.tick;
  }

  get fingerprint(): string {
    return this.worldState.layout.fingerprint;
  }

  get counts(): { rollbacks: number; resyncs: number } {
    return { rollbacks: this.#rollback.rollbacks, resyncs: this.#broadcaster.resyncs };
  }

  /** Whether viewers have been sent the last tick. */
  get isBroadcast(): boolean {
    return this.#broadcaster.lastTick === this.tick || this.worldState.layout.tickRate === 0;
  }

  get wakeAtMs(): number {
    if (this.#ended) return Infinity;
    const pacing = this.#pacing, { clock } = pacing;
    if (this.paused) {
      if (clock.running || this.steps > 0) return -Infinity;
      return this.#broadcaster.hasWaiting ? this.#nowMs + PAUSED_POLL_MS : Infinity;
    }
    if (this.#active !== clock.running) return -Infinity;
    if (!clock.running) return Infinity;
    return Math.min(clock.wallTime(pacing.dueMs(this.#inputs)), pacing.broadcastAtMs);
  }

  seat(person: Person): void {
    this.#inputs.seat(person);
  }

  unseat(player: number): void {
    this.#inputs.unseat(player);
  }

  reseat(people: readonly Person[]): void {
    const { buffers } = this.#inputs;
    for (const { person: held } of [...buffers.values()]) {
      if (!people.some((person) => isSamePerson(held, person))) this.unseat(held.player);
    }
    for (const person of people) {
      if (buffers.has(person.player) || person.player >= this.seats) continue;
      this.seat(person);
      this.#inputs.presence(person.player, false);
    }
  }

  /** Gives the game one of its commands. Throws a `ValueError` if it does not fit the schema. */
  command(name: string, data?: unknown, question?: number): void {
    this.#inputs.command(name, data, question);
  }

  changeProfile(entry: ProfileEntry): void {
    this.#inputs.changeProfile(entry);
  }

  endTransfer(entry: TransferEntry): void {
    this.#inputs.endTransfer(entry);
  }

  attach(connection: Connection, identity: ViewerIdentity): Viewer {
    const person = identity.you ? this.#inputs.buffers.get(identity.you.player)?.person : undefined;
    const viewer = new Viewer(connection, identity, person?.occupant);
    this.#broadcaster.add(viewer);
    this.#pacing.requestBroadcast();
    if (viewer.player !== null) this.#inputs.presence(viewer.player, true);
    return viewer;
  }

  receive(viewer: Viewer, message: ClientMessage | Uint8Array, nowMs: number): void {
    this.#inputs.receive(viewer, message, nowMs, this.#pacing.clock.roomTime(nowMs));
    const wantsMore = !(message instanceof Uint8Array) && message.type === "received" &&
      this.#broadcaster.hasWaiting;
    if (viewer.waiting || viewer.hasReplies || wantsMore) this.#pacing.requestBroadcast();
  }

  detach(viewer: Viewer): void {
    this.#broadcaster.remove(viewer);
    if (viewer.player !== null) this.#inputs.presence(viewer.player, false);
  }

  advance(nowMs: number): void {
    if (this.#ended) return;
    this.#nowMs = nowMs;
    this.guarded(() => {
      const { clock } = this.#pacing;
      if (this.paused) this.#runPaused(nowMs);
      else if (this.#active) this.#run(nowMs);
      if (!this.#active && clock.running && !this.#closed) {
        clock.pause(nowMs);
        this.#rollback.settle();
      }
      this.#conclude();
    });
  }

  settle(nowMs: number): void {
    if (this.#ended) return;
    this.guarded(() => {
      if (this.#inputs.hasEntries || this.#pacing.hasUnsavedTime) {
        this.#step(this.#pacing.clock.roomTime(nowMs), []);
      }
      if (!this.#closed) this.#rollback.settle();
      this.#conclude();
    });
  }

  listing(): JsonObject | undefined {
    return listingOf(this.simulation);
  }

  checkpoint(): Checkpoint {
    const { version } = this.worldState.rules;
    const botMemories = this.#bots.save();
    return { ...this.#rollback.checkpoint(), ...version && { version }, botMemories };
  }

  close(): void {
    if (this.#ended) return;
    this.guarded(() => {
      if (this.tick > 0 || this.#inputs.hasEntries) {
        this.#step(this.worldState.timeMs, [{ type: "close" }]);
      }
      this.#closed ??= { result: undefined };
      this.#conclude();
    });
  }

  fail(error: unknown): void {
    if (this.#ended) return;
    const frame = this.#rollback.abort();
    this.#options.onFault?.(error, frame, this.simulation.faultSite);
    try {
      this.worldState.free();
    } catch {
      // The first fault is the one worth reporting.
    }
    this.#end(roomFailed());
  }

  free(): void {
    try {
      this.worldState.free();
    } catch (error) {
      this.#options.onFault?.(error);
    }
  }

  /** Runs something that calls game code. If that throws, the room ends and this gives nothing. */
  guarded<T>(run: () => T): T | undefined {
    try {
      return run();
    } catch (error) {
      this.fail(error);
    }
  }

  /** With nobody connected and no entry waiting, the world stands still, unless its game is slow. */
  get #active(): boolean {
    return this.#broadcaster.hasViewers || this.#inputs.hasEntries ||
      this.#options.originMs !== undefined;
  }

  #run(nowMs: number): void {
    const pacing = this.#pacing;
    const dueMs = pacing.dueMs(this.#inputs);
    pacing.syncClock(nowMs, dueMs);
    const timeMs = pacing.clock.roomTime(nowMs);
    const due = timeMs + SLACK_MS >= dueMs;
    if (due) this.#step(Math.max(timeMs, dueMs));
    if (!this.#closed) pacing.broadcast(this.#broadcaster, nowMs, due);
  }

  /** A step goes straight to the next tick: in a turn-based room, to the next timer or bot's turn. */
  #runPaused(nowMs: number): void {
    const pacing = this.#pacing, { clock } = pacing;
    clock.pause(nowMs);
    if (this.steps > 0) {
      this.steps--;
      const dueMs = pacing.dueMs(this.#inputs);
      if (dueMs < Infinity) this.#step(Math.max(clock.roomTime(nowMs), dueMs));
      clock.skipTo(this.worldState.timeMs);
    }
    if (this.#closed) return;
    this.#rollback.settle();
    if (this.tick > 0) this.#broadcaster.broadcast(nowMs);
  }

  /** Runs one tick, at about `roomTimeMs`. The last before a stop is given its `closing` entries. */
  #step(roomTimeMs: number, closing?: readonly Entry[]): void {
    const tick = this.tick + 1;
    const { timeMs, botsPlay } = this.#pacing.beginTick(roomTimeMs);
    const entries = this.#inputs.drain(tick, closing !== undefined);
    if (closing) entries.push(...closing);
    const firstByBots = entries.length;
    if (botsPlay && this.worldState.rules.bot) {
      this.#readOnly?.begin();
      this.#bots.decide(this.#inputs.buffers, entries);
      this.#readOnly?.end();
    }
    this.#rollback.run({ tick, timeMs, entries }, firstByBots);
    this.#pacing.endTick(entries);
  }

  #onFinal(frame: Frame, outcome: Outcome): void {
    this.#options.onFrame?.(frame);
    this.simulation.observer?.final(frame, outcome);
    this.#announce(outcome, frame.tick);
    if (this.#broadcaster.hasViewers) this.#broadcaster.pending.add(frame.tick, outcome);
    this.#inputs.answer(outcome);
    for (const { action, error } of outcome.failures) this.#options.onActionFailed?.(action, error);
    for (const kick of outcome.kicks) if (this.#inputs.dropKicked(kick)) this.#kicks.push(kick);
    this.#closed ??= outcome.closed;
    if (this.#options.servesTransfers) return;
    for (const { id } of outcome.transfers.pending) {
      this.endTransfer({ type: "transfer", id, failure: UNSUPPORTED });
    }
  }

  /** Passes on final events with their stable ids. `part` tells the room's end from its last tick. */
  #announce(outcome: Outcome, tick: number, part = ""): void {
    const { onEvent, onOutcome } = this.#options, { events } = outcome;
    const { instance } = this.worldState.settings;
    onOutcome?.(outcome, `${instance}:${tick}:${part}`, tick);
    if (!onEvent || events.length === 0) return;
    for (const [index, { name, data, to }] of events.entries()) {
      onEvent(
        { id: `${instance}:${tick}:${part}${index}`, name, data: data as JsonObject, tick },
        to === "server",
      );
    }
  }

  /** Acts on kicks and on a close, which are left until viewers have heard what led to them. */
  #conclude(): void {
    if (this.#closed) this.#broadcaster.broadcast(this.#nowMs);
    if (this.#kicks.length > 0) {
      for (const { player, reason, transfer } of this.#kicks.splice(0)) {
        this.#listener.kicked(player, reason, transfer !== undefined);
      }
    }
    if (!this.#closed) return;
    this.#options.onClosing?.();
    this.#announce(this.simulation.finish(), this.tick, "end");
    this.#end(new Refusal("room_closed", "The room has closed", this.#closed));
  }

  #end(why: Refusal): void {
    this.#ended = true;
    this.#listener.ended(why);
  }
}
