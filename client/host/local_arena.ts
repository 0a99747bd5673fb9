import { Arena, type FinalEvent } from "../../arena/arena.ts";
import type { Game } from "../../arena/game/game.ts";
import { createSettings, type Creation, type Entropy } from "../../arena/room/open_room.ts";
import { decodeCheckpoint, encodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { type RecoveredWorld, restoreUpgraded } from "../../arena/save/migration.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import { type Clock, WakeTimer } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { badHostState } from "./saved_state.ts";
import { complete } from "../../arena/sim/work.ts";

/** How much of a ticking room a host that vanishes without warning can lose. */
const SAVE_EVERY_MS = 1000;

/** What a local arena tells whoever runs it. */
export interface LocalListener {
  /** A fresh checkpoint. In a turn-based room it comes before anyone is sent what it holds. */
  saved(checkpoint: Uint8Array): void;
  event(event: FinalEvent): void;
  kicked(player: number, reason: string): void;
  ended(why: Refusal): void;
  /** The arena has finished a turn, so what it gave its connections can go out. */
  flush(): void;
}

/** Where a local arena's world comes from. */
export interface Origin {
  readonly creation: Creation;
  /** The room's instance, where a relay has fixed it. */
  readonly instance?: string;
  readonly checkpoint: Uint8Array | undefined;
  readonly hostPlayer: number;
}

/** The same arena that a server runs, on this program's clock. */
export class LocalArena {
  readonly arena: Arena;
  readonly #clock: Clock;
  readonly #listener: LocalListener;
  readonly #turnBased: boolean;
  readonly #timer: WakeTimer;
  #cancelFlush: (() => void) | undefined;
  #advancedToMs = -Infinity;
  #savedTick = 0;
  #savedAtMs = -Infinity;
  #over = false;

  /** Throws a `Refusal`: `bad_host_state` if the checkpoint is damaged or is not this room's. */
  constructor(game: Game, origin: Origin, clock: Clock, entropy: Entropy, listener: LocalListener) {
    const { simulation, botMemories } = origin.checkpoint
      ? restore(game, origin, origin.checkpoint)
      : create(game, origin, entropy);
    this.#clock = clock;
    this.#timer = new WakeTimer(clock, (atMs) => this.#wake(atMs));
    this.#listener = listener;
    this.#turnBased = game.schema.tickRate === 0;
    this.arena = new Arena(simulation, {
      kicked: listener.kicked,
      ended: (why) => {
        this.#halt();
        listener.ended(why);
      },
    }, {
      host: { host: "player", hostPlayer: origin.hostPlayer },
      botMemories,
      onEvent: listener.event,
      onFault: (error) => console.error("The game threw, which ends its room:", error),
    });
    this.#leaving.listen();
  }

  /** A tick may run a little ahead of the clock, and the room's time must not go back after it. */
  get nowMs(): number {
    return Math.max(this.#clock.now(), this.#advancedToMs);
  }

  /** Call after anything is done to the arena. */
  reschedule(): void {
    this.#timer.set(this.#over ? Infinity : this.arena.wakeAtMs);
  }

  #wake(atMs: number): void {
    this.arena.advance(this.#advancedToMs = Math.max(atMs, this.nowMs));
    const due = this.#turnBased || this.nowMs - this.#savedAtMs >= SAVE_EVERY_MS;
    if (due && this.arena.tick !== this.#savedTick) this.#save();
    this.#listener.flush();
    this.reschedule();
  }

  /** Makes all that has happened final, and saves it. */
  settle(): Uint8Array | undefined {
    if (this.#over) return undefined;
    // Settling tells viewers nothing, so whatever is due gets its ordinary turn first.
    if (this.arena.wakeAtMs <= this.nowMs) this.arena.advance(this.nowMs);
    this.arena.settle(this.nowMs);
    const checkpoint = this.#save();
    this.reschedule();
    this.flushSoon();
    return checkpoint;
  }

  /** For what the arena sends between its turns, such as the answer to a ping. */
  flushSoon(): void {
    this.#cancelFlush ??= this.#clock.after(0, () => {
      this.#cancelFlush = undefined;
      this.#listener.flush();
    });
  }

  /** Stops running it, and frees its resource. Its rules hear nothing of this. */
  stop(): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    if (this.#over) return;
    this.#halt();
    this.arena.simulation.worldState.free();
  }

  #halt(): void {
    this.#over = true;
    this.reschedule();
    this.#leaving.stop();
  }

  /** A reload gives a page one last synchronous turn. */
  readonly #leaving = onPageHide(() => {
    this.settle();
    this.#listener.flush();
  });

  #save(): Uint8Array | undefined {
    if (this.#over) return undefined;
    const checkpoint = this.arena.guarded(() => encodeCheckpoint(this.arena.checkpoint()));
    this.#savedTick = this.arena.tick;
    this.#savedAtMs = this.nowMs;
    if (checkpoint) this.#listener.saved(checkpoint);
    return checkpoint;
  }
}

function create(game: Game, { creation, instance }: Origin, entropy: Entropy): RecoveredWorld {
  const settings = createSettings(game, creation, entropy);
  try {
    return {
      simulation: new Simulation(game, { ...settings, instance: instance ?? settings.instance }),
    };
  } catch (error) {
    throw new Refusal("room_failed", `The game could not start: ${error}`);
  }
}

function restore(game: Game, { instance }: Origin, bytes: Uint8Array): RecoveredWorld {
  try {
    const checkpoint = decodeCheckpoint(bytes);
    if (checkpoint.game !== game.schema.name) {
      throw new Error(`It is of the game "${checkpoint.game}"`);
    }
    if (instance !== undefined && checkpoint.settings.instance !== instance) {
      throw new Error("It is of another room");
    }
    return complete(restoreUpgraded(game, checkpoint));
  } catch (error) {
    throw badHostState((error as Error).message);
  }
}

function onPageHide(callback: () => void): { listen(): void; stop(): void } {
  const page = "document" in globalThis ? globalThis : undefined;
  return {
    listen: () => page?.addEventListener("pagehide", callback),
    stop: () => page?.removeEventListener("pagehide", callback),
  };
}
