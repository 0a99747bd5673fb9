import { describeDivergence } from "../arena/save/compare.ts";
import { defineGame, type Game } from "../arena/game/game.ts";
import type { GameDefinition, World } from "../arena/game/game_types.ts";
import { keyFromSeed, Random } from "../arena/sim/random.ts";
import type { SessionError } from "../client/errors.ts";
import { type GameSession, startSession } from "../client/session.ts";
import type { Measurement } from "../client/measurement.ts";
import type { ConnectOptions } from "../client/session_types.ts";
import type { Json, JsonObject } from "../wire/json.ts";
import type {
  DataArgument,
  DataOf,
  GameEvent,
  NameIn,
  Options,
  Schema,
} from "../wire/schema/schema_types.ts";
import { findDivergence } from "./determinism.ts";
import { findCorrections, findExcess } from "./cost_checks.ts";
import { recordMatch } from "./recording.ts";
import { Device, type LinkConditions, type SimulatedLink } from "./simulated_link.ts";
import { SimulatedServer } from "./simulated_server.ts";
import { captureView } from "./sync_check.ts";
import { VirtualClock } from "./virtual_clock.ts";
import type { Arena } from "../arena/arena.ts";
import type { Room } from "../arena/room/room.ts";

/** What {@link simulate} takes. */
export interface SimulateOptions<S extends Schema = Schema, State = unknown, Resource = unknown> {
  /** Decides all that is random: the world, the level and every link. 1 by default. */
  seed?: number;
  /** The room's variation. */
  variation?: number;
  /** The room's options. */
  options?: Partial<Options<S>>;
  /** The link of each client that does not bring its own. Perfect by default. */
  link?: LinkConditions;
  /** Replaces parts of the game's definition, as `{ bot: () => {} }` makes its bots stand still. */
  rules?: Partial<GameDefinition<S, State, Resource, unknown>>;
}

/** What {@link Match.join} takes. */
export interface JoinOptions<S extends Schema = Schema> extends
  Pick<
    ConnectOptions,
    | "name"
    | "format"
    | "token"
    | "tolerance"
    | "closeEnough"
    | "loadWaitMs"
    | "onProgress"
    | "sharedPrediction"
    | "reconnectMs"
  > {
  /** Whether to watch rather than ask for a seat. */
  watch?: boolean;
  /** What `authenticate` would have returned: the player's `data`. */
  data?: S["~types"]["playerData"];
  /** This client's link. */
  link?: LinkConditions;
  /** How fast the client's clock runs: 1.01 is 1% fast. */
  clockRate?: number;
}

/** How much virtual time a wait may take, unless it says otherwise. */
const WAIT_MAX_MS = 60_000;
/** What `step` counts as a tick in a turn-based game. */
const TURN_BASED_STEP_MS = 100;

/** The room behind a match, for the kit's own checks. */
export let roomOf: (match: Match<never, never, never>) => Room<Arena>;

/** The real arena and real clients, on one virtual clock. Made by {@link simulate}. */
export class Match<S extends Schema = Schema, State = unknown, Resource = unknown> {
  /** The seed that repeats this match. */
  readonly seed: number;
  readonly #game: Game;
  readonly #clock = new VirtualClock();
  readonly #server: SimulatedServer;
  readonly #link: LinkConditions;
  readonly #devices = new Map<GameSession<S>, Device>();
  #clientFault: string | undefined;

  static {
    roomOf = (match) => match.#server.room;
  }

  /** Use {@link simulate}. */
  constructor(
    game: Game<S, State, Resource>,
    { seed = 1, variation = 0, options, link = {}, rules }: SimulateOptions<S, State, Resource>,
  ) {
    this.seed = seed;
    this.#game = rules
      ? defineGame<Schema, unknown, unknown, unknown>(game.schema, {
        ...game["~rules"],
        // A lone room has no use for queues, and theirs may need the bots or seats that `rules` takes away.
        queues: undefined,
        ...rules as object,
      })
      : game;
    this.#link = link;
    const creation = { id: "test", variation, options: options as JsonObject | undefined };
    this.#server = new SimulatedServer(this.#game, creation, this.#clock, this.#random(0));
  }

  /** The server's world, secrets and all. A change made to it here is in no journal. */
  get world(): World<S, State, Resource> {
    return this.#server.room.backend.simulation.world as never;
  }

  /** Virtual time since the match began. */
  get nowMs(): number {
    return this.#clock.now();
  }

  /** Every session that has joined, in order. */
  get sessions(): readonly GameSession<S>[] {
    return [...this.#devices.keys()];
  }

  /** Every final event so far, as the server's `onEvent` hook would have had them. */
  get events(): readonly (GameEvent<S> & { readonly id: string })[] {
    return this.#server.events as never;
  }

  /** Once the room has closed: what the game gave to `world.close`. */
  get closed(): { readonly result: Json | undefined } | undefined {
    return this.#server.ended && { result: this.#server.ended.extra.result };
  }

  /** How many times the server has run ticks again for a late input. */
  get rollbacks(): number {
    return this.#server.room.backend.counts.rollbacks;
  }

  /** Connects a client, letting time pass until it is in. Throws the `SessionError` of a refusal. */
  join(
    { watch, data, link = this.#link, clockRate = 1, ...options }: JoinOptions<S> = {},
  ): GameSession<S> {
    const acceptor = this.#server.acceptor(data as Json | undefined);
    const device = new Device(
      this.#clock,
      this.#random(1 + this.#devices.size),
      acceptor,
      clockRate,
    );
    // A first connection is not tried again, so faults wait until it is made.
    device.set({ ...link, stallsPerMinute: 0, dropsPerMinute: 0, halfOpensPerMinute: 0 });
    let outcome: { error?: SessionError } | undefined;
    const session = startSession(this.#game.schema as S, {
      url: "ws://simulated",
      room: "test",
      role: watch ? "watch" : "auto",
      storage: null,
      dial: device.dial,
      clock: device.clock,
      ...options,
    }, (error) => outcome = { error });
    (session as GameSession).on("warning", ({ code, message }) => {
      if (code === "move_failed") this.#clientFault ??= message;
    });
    this.until(() => outcome !== undefined);
    if (outcome?.error) throw outcome.error;
    device.set(link);
    this.#devices.set(session, device);
    return session;
  }

  /** A session's link, to make trouble with. */
  link(session: GameSession<S>): SimulatedLink {
    const device = this.#devices.get(session);
    if (!device) throw new TypeError("That session did not join this match");
    return device;
  }

  /** Ends every link's faults and bandwidth cap. Latency and jitter stay. */
  heal(): void {
    for (const device of this.#devices.values()) device.heal();
  }

  /** Lets the time of some ticks pass. In a turn-based game, each counts as 100 ms. */
  step(ticks = 1): void {
    this.wait(ticks * (this.#game.schema["~layout"].tickMs || TURN_BASED_STEP_MS));
  }

  /** Lets time pass. A throw in game code comes out of here, and of all that lets time pass. */
  wait(durationMs: number): void {
    this.#run(durationMs, () => false);
  }

  /** Lets time pass until `condition` holds. Throws if it does not within `withinMs`. */
  until(condition: () => boolean, withinMs: number = WAIT_MAX_MS): void {
    if (!this.#run(withinMs, condition)) {
      throw this.#failure(`Still waiting after ${withinMs} ms for ${condition}`);
    }
  }

  /** Lets time pass until a promise settles, such as that of `session.act`, and gives its value. */
  async resolve<T>(promise: Promise<T>, withinMs: number = WAIT_MAX_MS): Promise<T> {
    let settled = false;
    const done = (): boolean => settled = true;
    promise.then(done, done);
    for (const endMs = this.nowMs + withinMs; !settled; await undefined) {
      if (this.nowMs >= endMs) {
        throw this.#failure(`The promise was still pending after ${withinMs} ms`);
      }
      this.wait(1);
    }
    return promise;
  }

  /** Gives the game one of its commands, as a server would. It applies on the next tick. */
  command<Name extends NameIn<S, "commands">>(
    name: Name,
    ...[data]: DataArgument<DataOf<S, "commands", Name>>
  ): void {
    this.#server.room.backend.command(name, data);
    this.#server.reschedule();
  }

  /**
   * Throws unless each open session's mirror equals the server's view for it. It takes the views
   * now, and lets time pass until what the server has sent so far has arrived.
   */
  assertInSync(): void {
    const { backend } = this.#server.room;

    const open = [...this.#devices].filter(([session]) => session.status !== "closed");
    if (open.length > 0) this.until(() => backend.isBroadcast);
    let pending = open.map(([session, { down }]) => (
      {
        session,
        down: down!,
        sent: down!.sent,
        check: captureView(backend.simulation, session.player),
      }
    ));
    const arrived = this.#run(WAIT_MAX_MS, () => {
      pending = pending.filter(({ session, down, sent, check }) => {
        if (down.delivered < sent) return true;
        const wrong = session.status === "connected"
          ? check(session as GameSession)
          : `it is ${session.status}`;
        if (wrong) {
          throw this.#failure(
            `${nameOf(session)} is out of sync at tick ${session.tick}: ${wrong}`,
          );
        }
        return false;
      });
      return pending.length === 0;
    });
    if (!arrived) {
      throw this.#failure(`${nameOf(pending[0].session)} is out of sync: its link is stuck`);
    }
  }

  /**
   * Runs the match so far again from its journal, with and without a restore before every tick.
   * Throws, naming the first tick, entity and field to differ, unless all runs agree.
   */
  assertDeterministic(): void {
    const { start, frames, ended, room } = this.#server;
    const divergence = findDivergence(
      this.#game,
      start,
      frames,
      ended ? undefined : room.backend.checkpoint(),
    );
    if (divergence) {
      throw this.#failure(`The game is not deterministic: ${describeDivergence(divergence)}`);
    }
  }

  /** Runs `play`, which lets time pass. Throws, naming each kind and field, if the session was corrected meanwhile. */
  assertPredicted(session: GameSession<S>, play: () => void): void {
    const wrong = findCorrections(this.#measure(session, play));
    if (wrong) throw this.#failure(`${nameOf(session)} was corrected: ${wrong}`);
  }

  /** Runs `play`, which lets time pass. Throws, naming the largest sources, unless the session received fewer than `bytes` meanwhile. */
  assertBytesUnder(session: GameSession<S>, bytes: number, play: () => void): void {
    const { received } = this.link(session), before = received.length;
    const measurement = this.#measure(session, play);
    const wrong = findExcess(received.slice(before), measurement, bytes);
    if (wrong) throw this.#failure(`${nameOf(session)} received ${wrong}`);
  }

  /** A check of a stretch in which nothing could have arrived must not pass. */
  #measure(session: GameSession<S>, play: () => unknown): Measurement {
    const startMs = this.nowMs, measurement = session.measure();
    try {
      if (play() instanceof Promise) throw new TypeError("The play to check must not be async");
    } finally {
      measurement.stop();
    }
    if (this.nowMs === startMs) {
      throw new TypeError("The play to check must let time pass, as match.step does");
    }
    if (session.status === "closed") throw this.#failure(`${nameOf(session)} is closed`);
    return measurement;
  }

  /** The match so far as a recording's file, for `assertRecording` and the `recordings` command. */
  record(): Promise<Uint8Array<ArrayBuffer>> {
    const { start, frames, ended, room } = this.#server;
    return recordMatch(this.#game, start, frames, ended ? undefined : room.backend.checkpoint());
  }

  #run(durationMs: number, done: () => boolean): boolean {
    if (!(durationMs >= 0 && durationMs < Infinity)) {
      throw new RangeError(`Cannot let ${durationMs} ms pass: it must be finite and not negative`);
    }
    const server = this.#server;
    const stopped = this.#clock.run(
      durationMs,
      () => !!(server.fault ?? this.#clientFault) || done(),
    );
    const clientFault = this.#clientFault;
    this.#clientFault = undefined;
    if (!server.fault && clientFault) throw this.#failure(clientFault);
    if (!server.fault) return stopped;
    const { error } = server.fault;
    throw this.#failure(`The game threw on tick ${server.room.backend.tick}: ${error}`, error);
  }

  #failure(message: string, cause?: unknown): Error {
    return new Error(`${message} (seed ${this.seed})`, cause === undefined ? {} : { cause });
  }

  /** Each link has a stream of its own, so that traffic on one cannot change another. */
  #random(stream: number): () => number {
    const random = new Random(keyFromSeed(this.seed), stream);
    return () => random.next();
  }
}

function nameOf({ player, name }: Pick<GameSession, "player" | "name">): string {
  return player === null ? "A spectator" : `Player ${player} (${name})`;
}

/**
 * Starts a match of a game, with no sockets and no waiting.
 *
 * ```ts
 * import { defineGame, defineSchema } from "tickwire";
 * import { simulate } from "tickwire/testing";
 *
 * const game = defineGame(defineSchema({ name: "empty", tickRate: 30 }), { seats: 2 });
 * const match = simulate(game, { seed: 41, link: { roundTripMs: 150, stallsPerMinute: 6 } });
 * match.join({ name: "Ada" });
 * match.step(600);
 * match.heal();
 * match.wait(10_000);
 * match.assertInSync();
 * ```
 */
export function simulate<S extends Schema, State, Resource>(
  game: Game<S, State, Resource>,
  options: SimulateOptions<NoInfer<S>, NoInfer<State>, NoInfer<Resource>> = {},
): Match<S, State, Resource> {
  return new Match(game, options);
}

/** Runs a test with each seed from 1 to `count`. A failure says which seed repeats it. */
export async function forSeeds(
  count: number,
  test: (seed: number) => void | Promise<void>,
): Promise<void> {
  for (let seed = 1; seed <= count; seed++) {
    try {
      await test(seed);
    } catch (cause) {
      throw new Error(`Failed with seed ${seed}: ${(cause as Error)?.message ?? cause}`, { cause });
    }
  }
}
