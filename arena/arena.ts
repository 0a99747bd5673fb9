import type { ClientMessage } from "../wire/protocol/client_messages.ts";
import { type Connection, Refusal } from "../wire/protocol/connection.ts";
import type { Json, JsonObject } from "../wire/json.ts";
import { Bots } from "./tick/bots.ts";
import { Broadcaster, type HostInfo } from "./replication/broadcaster.ts";
import { BACKLOG_LIMITS, type BacklogLimits, Viewer } from "./replication/viewer.ts";
import type { Checkpoint } from "./save/checkpoint.ts";
import { InputRouter } from "./tick/input_router.ts";
import type { Entry, Frame, Outcome } from "./save/journal.ts";
import { CATCH_UP_MAX_MS, RoomClock } from "./tick/room_clock.ts";
import type { Simulation } from "./sim/simulation.ts";
import type { WorldState } from "./sim/world_state.ts";
import { RollbackBuffer } from "./tick/rollback_buffer.ts";
import { SLACK_MS } from "./sim/timers.ts";
import type {
  Attachment,
  BackendListener,
  Person,
  RoomBackend,
  ViewerIdentity,
} from "./room/backend.ts";

/** An event that can no longer be rolled back. */
export interface FinalEvent {
  /** The same in every replay of the room, and different from any other room's. */
  readonly id: string;
  readonly name: string;
  readonly data: JsonObject;
  readonly tick: number;
}

/** An arena's settings, and its lines to the outside. None of the callbacks may throw. */
export interface ArenaOptions extends Partial<BacklogLimits> {
  /** The server, by default. */
  readonly host?: HostInfo;
  /** A ticking room starts on a multiple of this, so that rooms come due together. */
  readonly beatMs?: number;
  /** The bots' memories from the checkpoint that the simulation was restored from. */
  readonly botMemories?: JsonObject;
  /** Each final tick, before its events and before any viewer hears of them. */
  onFrame?(frame: Frame): void;
  onEvent?(event: FinalEvent): void;
  /** The room is closing: the last chance for a checkpoint, before its `leave` hooks run. */
  onClosing?(): void;
  /** Game code threw. The room ends next. */
  onFault?(error: unknown): void;
}

/** How often a turn-based room looks at a viewer who has fallen behind. */
const BACKLOG_POLL_MS = 250;

/**
 * One room's game, live. It is told the time and given messages; it sends bytes to its viewers'
 * connections and says when it next needs waking. It does no I/O of its own.
 */
export class Arena implements RoomBackend {
  /** A class rather than closures, which would be three more objects to fetch for each message. */
  static readonly #Attachment = class implements Attachment {
    constructor(readonly arena: Arena, readonly viewer: Viewer) {}

    receive(message: ClientMessage | Uint8Array, nowMs: number): void {
      const { arena, viewer } = this;
      arena.#inputs.receive(viewer, message, nowMs, arena.#clock.roomTime(nowMs));
      if (viewer.waiting || viewer.hasReplies) arena.#broadcastSoon();
    }

    detach(): void {
      const { arena, viewer } = this;
      arena.#broadcaster.remove(viewer);
      if (viewer.player !== null) arena.#inputs.presence(viewer.player, false);
    }
  };

  readonly simulation: Simulation;
  readonly #worldState: WorldState;
  readonly #listener: BackendListener;
  readonly #options: ArenaOptions;
  readonly #clock: RoomClock;
  readonly #rollback: RollbackBuffer;
  readonly #inputs: InputRouter;
  readonly #bots: Bots;
  readonly #broadcaster: Broadcaster;
  #nowMs = 0;
  #kicks: Outcome["kicks"] = [];
  #closed: Outcome["closed"];
  #ended = false;
  /** In a turn-based room: the wall time of the next broadcast. */
  #broadcastAtMs = Infinity;

  constructor(simulation: Simulation, listener: BackendListener, options: ArenaOptions = {}) {
    const { worldState } = this.simulation = simulation;
    const {
      host = { host: "server" },
      backlogBytes = BACKLOG_LIMITS.backlogBytes,
      backlogMs = BACKLOG_LIMITS.backlogMs,
    } = options;
    this.#worldState = worldState;
    this.#listener = listener;
    this.#options = options;
    this.#clock = new RoomClock(
      worldState.timeMs,
      worldState.layout.tickRate > 0 ? options.beatMs : 0,
    );
    this.#rollback = new RollbackBuffer(
      simulation,
      (frame, outcome) => this.#onFinal(frame, outcome),
    );
    this.#inputs = new InputRouter(worldState, this.#rollback);
    this.#bots = new Bots(simulation, options.botMemories);
    this.#broadcaster = new Broadcaster(simulation, host, { backlogBytes, backlogMs });
  }

  get seats(): number {
    return this.#worldState.rules.seats;
  }

  get locked(): boolean {
    return this.#worldState.locked;
  }

  get tick(): number {
    return this.#worldState.tick;
  }

  get fingerprint(): string {
    return this.#worldState.layout.fingerprint;
  }

  /** Totals since the arena was made. */
  get counts(): { rollbacks: number; resyncs: number } {
    return { rollbacks: this.#rollback.rollbacks, resyncs: this.#broadcaster.resyncs };
  }

  get wakeAtMs(): number {
    if (this.#ended) return Infinity;
    if (this.#wanted !== this.#clock.running) return -Infinity;
    if (!this.#clock.running) return Infinity;
    return Math.min(this.#clock.wallTime(this.#nextStepMs()), this.#broadcastAtMs);
  }

  seat(player: number, name: string, data: Json): void {
    this.#inputs.seat(player, name, data);
  }

  unseat(player: number): void {
    this.#inputs.unseat(player);
  }

  reseat(people: readonly Person[]): void {
    const { buffers } = this.#inputs;
    for (const player of [...buffers.keys()]) {
      // A seat may have changed hands since the checkpoint, and its new holder is not the old one.
      const name = people.find((person) => person.player === player)?.name;
      if (name === undefined || name !== this.#worldState.seat(player)?.player.name) {
        this.unseat(player);
      }
    }
    for (const { player, name, data } of people) {
      if (buffers.has(player) || player >= this.seats) continue;
      this.seat(player, name, data);
      this.#inputs.presence(player, false);
    }
  }

  /** Gives the game one of its commands. Throws a `ValueError` if it does not fit the schema. */
  command(name: string, data?: unknown): void {
    this.#inputs.command(name, data);
  }

  attach(connection: Connection, identity: ViewerIdentity): Attachment {
    const viewer = new Viewer(connection, identity);
    this.#broadcaster.add(viewer);
    this.#broadcastSoon();
    if (viewer.player !== null) this.#inputs.presence(viewer.player, true);
    return new Arena.#Attachment(this, viewer);
  }

  advance(nowMs: number): void {
    if (this.#ended) return;
    this.#nowMs = nowMs;
    this.guarded(() => {
      if (this.#wanted) this.#run(nowMs);
      if (!this.#wanted && this.#clock.running && !this.#closed) {
        this.#clock.pause(nowMs);
        this.#rollback.settle();
      }
      this.#conclude();
    });
  }

  /** Makes every tick so far final, and in a turn-based room records the time. For before a stop. */
  settle(nowMs: number): void {
    if (this.#ended) return;
    this.guarded(() => {
      const ticking = this.#worldState.layout.tickRate > 0;
      if (this.#inputs.hasEntries || (!ticking && this.tick > 0)) {
        this.#step(Math.min(this.#clock.roomTime(nowMs), this.#worldState.timers.nextAtMs), []);
      }
      if (!this.#closed) this.#rollback.settle();
      this.#conclude();
    });
  }

  /** The world at its last final tick. Throws if the game's state or resource cannot be saved. */
  checkpoint(): Checkpoint {
    const { version } = this.#worldState.rules;
    const botMemories = this.#bots.save();
    return { ...this.#rollback.checkpoint(), ...version && { version }, botMemories };
  }

  close(): void {
    if (this.#ended) return;
    this.guarded(() => {
      if (this.tick > 0 || this.#inputs.hasEntries) {
        this.#step(this.#worldState.timeMs, [{ type: "close" }]);
      }
      this.#closed ??= { result: undefined };
      this.#conclude();
    });
  }

  /** Runs something that calls game code. If that throws, the room ends and this gives nothing. */
  guarded<T>(run: () => T): T | undefined {
    try {
      return run();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** The idle gate: with nobody connected and nothing to hear of, the world stands still. */
  get #wanted(): boolean {
    return this.#broadcaster.hasViewers || this.#inputs.hasEntries;
  }

  /** The room time at which the world next has to run. */
  #nextStepMs(): number {
    const { layout, tick, timers } = this.#worldState;
    if (layout.tickRate > 0) return layout.timeOf(tick + 1);
    if (tick === 0 || this.#inputs.hasEntries) return -Infinity;
    return Math.min(timers.nextAtMs, this.#bots.turnAtMs);
  }

  #run(nowMs: number): void {
    const { layout, timers } = this.#worldState;
    const clock = this.#clock;
    const ticking = layout.tickRate > 0;
    const dueMs = this.#nextStepMs();
    if (!clock.running) clock.resume(nowMs, ticking ? dueMs : undefined);
    if (ticking) clock.holdBack(nowMs, dueMs + CATCH_UP_MAX_MS);
    const timeMs = clock.roomTime(nowMs);
    const due = timeMs + SLACK_MS >= dueMs;
    // A turn-based timer runs at its own time, however late the wake-up.
    if (due) {
      this.#step(Math.min(Math.max(timeMs, dueMs), timers.nextAtMs, this.#bots.turnAtMs), []);
    }
    if (this.#closed) return;
    if (ticking ? due && this.tick % layout.sendEvery === 0 : due || nowMs >= this.#broadcastAtMs) {
      this.#broadcaster.broadcast(nowMs, this.#rollback.windowTicks, ticking ? undefined : timeMs);
      const waiting = !ticking && this.#broadcaster.hasWaiting;
      this.#broadcastAtMs = waiting ? nowMs + BACKLOG_POLL_MS : Infinity;
    }
  }

  /** Runs one tick. A ticking room's time follows from its tick, whatever `timeMs` says. */
  #step(timeMs: number, extra: Entry[]): void {
    const { layout, timers } = this.#worldState;
    const tick = this.tick + 1;
    const ticking = layout.tickRate > 0;
    timeMs = ticking ? layout.timeOf(tick) : Math.max(timeMs, this.#worldState.timeMs);
    const entries = this.#inputs.drain(tick);
    entries.push(...extra);
    const timerDue = timeMs + SLACK_MS >= timers.nextAtMs;
    if (ticking || this.#bots.takeTurn(timeMs)) this.#bots.decide(this.#inputs.buffers, entries);
    this.#rollback.run({ tick, timeMs, entries });
    if (!ticking) this.#bots.planTurn(entries, timerDue);
  }

  #onFinal(frame: Frame, outcome: Outcome): void {
    this.#options.onFrame?.(frame);
    this.#announce(outcome);
    if (this.#broadcaster.hasViewers) this.#broadcaster.pending.add(frame.tick, outcome);
    this.#inputs.answer(outcome);
    for (const kick of outcome.kicks) {
      this.#inputs.buffers.delete(kick.player);
      this.#kicks.push(kick);
    }
    this.#closed ??= outcome.closed;
  }

  /** Passes on final events with their stable ids. `part` tells the room's end from its last tick. */
  #announce({ events }: Outcome, part = ""): void {
    const { onEvent } = this.#options;
    if (!onEvent || events.length === 0) return;
    const { instance } = this.#worldState.settings;
    for (const [index, { name, data, tick }] of events.entries()) {
      onEvent({ id: `${instance}:${tick}:${part}${index}`, name, data: data as JsonObject, tick });
    }
  }

  /** Acts on kicks and on a close, which are left until viewers have heard what led to them. */
  #conclude(): void {
    if (this.#closed) this.#broadcaster.broadcast(this.#nowMs, this.#rollback.windowTicks);
    if (this.#kicks.length > 0) {
      for (const { player, reason } of this.#kicks.splice(0)) this.#listener.kicked(player, reason);
    }
    if (!this.#closed) return;
    this.#options.onClosing?.();
    this.#announce(this.simulation.finish(), "end");
    this.#end(new Refusal("room_closed", "The room has closed", this.#closed));
  }

  #broadcastSoon(): void {
    if (this.#worldState.layout.tickRate === 0) this.#broadcastAtMs = -Infinity;
  }

  #fail(error: unknown): void {
    this.#options.onFault?.(error);
    try {
      this.#worldState.free();
    } catch {
      // The first fault is the one worth reporting.
    }
    // The error's own text stays on the server: it may hold the game's secrets.
    this.#end(new Refusal("room_failed", "The game hit an error, and this room has ended"));
  }

  #end(why: Refusal): void {
    this.#ended = true;
    this.#listener.ended(why);
  }
}
