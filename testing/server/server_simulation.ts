import { setImmediate } from "node:timers/promises";
import type { ConnectOptions } from "../../client/session_types.ts";
import { Device, type LinkConditions, type SimulatedLink } from "../simulated_link.ts";
import { LIMITS } from "../../server/base/limits.ts";
import type { Clock } from "../../wire/clock.ts";
import { clockOf, GameSession } from "../../client/session.ts";
import type { LogEntry } from "../../server/base/log.ts";
import { keyFromSeed, Random } from "../../arena/sim/random.ts";
import type { RequestHead } from "../../server/net/transport.ts";
import type { RoomEvent } from "../../server/hooks/hooks.ts";
import type { Schema } from "../../wire/schema/schema_types.ts";
import type { ServeOptions, Server } from "../../server/server_types.ts";
import { SimulatedDisk, SimulatedProcess } from "./simulated_process.ts";
import { VirtualClock } from "../virtual_clock.ts";
import { serveOn } from "../../server/start_server.ts";

/** How much virtual time a wait may take, unless it says otherwise. */
const WAIT_MAX_MS = 60_000;
/** Turns of the promise queue with no call of the store, after which the server's code is at rest. */
const QUIET_TURNS = 40;
/** Turns of the real event loop that a request gets at each stop of the clock, for its streams. */
const REQUEST_TURNS = 4;
const ORIGIN = "http://localhost";

type ClientSeams = Pick<ConnectOptions, "url" | "dial" | "clock" | "fetch">;

/** What {@link simulateServer} takes: these options of `serve`, and its own. */
export interface SimulateServerOptions extends
  Pick<
    ServeOptions,
    | "games"
    | "authenticate"
    | "onEvent"
    | "routes"
    | "limits"
    | "relay"
    | "seatsPerAddress"
    | "adminToken"
  > {
  /** Decides every link's faults, and how long each write takes. Rooms draw their own seeds. 1 by default. */
  seed?: number;
  /** The link of each client that does not bring its own. Perfect by default. */
  link?: LinkConditions;
  /** The longest that a write to the store or the database takes. A crash meanwhile loses it. 0 by default. */
  writeMs?: number;
}

/** What {@link ServerSimulation.join} takes: the options of `GameSession.connect`, and these. */
export interface SimulatedClientOptions<S extends Schema = Schema>
  extends Omit<ConnectOptions<S>, "url" | "dial" | "clock" | "fetch"> {
  /** This client's link. */
  link?: LinkConditions;
  /** Its network address. Each client has its own by default. */
  address?: string;
}

/** The real server and real clients, on one virtual clock. Made by {@link simulateServer}. */
export class ServerSimulation implements AsyncDisposable {
  /** Every event that has been given to `onEvent`. After a crash, one may be here twice. */
  readonly events: RoomEvent[] = [];
  /** What the server has logged, from `info` up. */
  readonly log: LogEntry[] = [];
  readonly #clock = new VirtualClock();
  readonly #disk = new SimulatedDisk();
  /** By its clock, which a session hands on to those that follow its transfers. */
  readonly #devices = new Map<Clock, Device>();
  #options: SimulateServerOptions;
  #process: SimulatedProcess | undefined;
  #server!: Server;
  #streams = 0;
  #woken = false;
  readonly #requests = new Set<Request>();

  /** Use {@link simulateServer}. */
  constructor(options: SimulateServerOptions) {
    this.#options = options;
    this.#disk.writeMs = options.writeMs ?? 0;
  }

  /** Virtual time since the start. Bans and seasons go by the real date. */
  get nowMs(): number {
    return this.#clock.now();
  }

  /** The present process's `Server`. Give what its methods return to {@link resolve}. */
  get server(): Server {
    return this.#server;
  }

  /** Connects a client, letting time pass until it is in. Rejects with the `SessionError` of a refusal. */
  join<S extends Schema = Schema>(
    schema: S | string,
    options: SimulatedClientOptions<S> = {},
  ): Promise<GameSession<S>> {
    return this.resolve(this.connect(schema, options));
  }

  /** As {@link join}, but lets no time pass, so that other things can happen meanwhile. */
  async connect<S extends Schema = Schema>(
    schema: S | string,
    given: SimulatedClientOptions<S> = {},
  ): Promise<GameSession<S>> {
    const { link, address, ...options } = given;
    const client = this.#newDevice({ link, address });
    return await GameSession.connect(schema, { storage: null, ...options, ...client });
  }

  /** What makes `watchRooms`, `unfinishedRooms` or your own client code reach this server, over a link of its own. */
  clientOptions(
    options: Pick<SimulatedClientOptions, "link" | "address"> = {},
  ): Pick<ConnectOptions, "url" | "dial" | "clock" | "fetch"> {
    return this.#newDevice(options);
  }

  #newDevice(
    options: Pick<SimulatedClientOptions, "link" | "address">,
  ): ClientSeams {
    const number = this.#devices.size + 1;
    const {
      link = this.#options.link ?? {},
      address = `10.0.${number >> 8 & 255}.${number & 255}`,
    } = options;
    let head: RequestHead;
    const device = new Device(this.#clock, this.#random(), (connection) => {
      const receiver = this.#process!.handlers.socket(connection, head);
      const process = this.#process!;
      return {
        message: (data) => process.alive && (this.#wake(), receiver.receive(data)),
        close: () => process.alive && (this.#wake(), receiver.closed()),
      };
    }, 1);
    device.set(link);
    device.silenceMs = this.#options.limits?.silenceMs ?? LIMITS.silenceMs;
    this.#devices.set(device.clock, device);
    return {
      url: ORIGIN,
      clock: device.clock,
      fetch: (url, init) =>
        this.#request(new Request(url, { ...init, signal: undefined }), address),
      dial: (url, listener, cookie) => {
        head = {
          url: new URL(url.replace(/^ws/, "http")),
          headers: new Headers(cookie ? { cookie } : {}),
          remoteAddress: address,
        };
        return device.dial(url, listener);
      },
    };
  }

  /** A session's link, to make trouble with. */
  link<S extends Schema>(session: GameSession<S>): SimulatedLink {
    const device = this.#devices.get(clockOf(session));
    if (!device) throw new TypeError("That session did not join this server");
    return device;
  }

  /** Asks the server over HTTP, letting time pass until it answers. */
  fetch(path: string, init?: RequestInit): Promise<Response> {
    return this.resolve(this.#request(new Request(ORIGIN + path, init), "10.1.0.1"));
  }

  /** Lets time pass. */
  async wait(durationMs: number): Promise<void> {
    if (!(durationMs >= 0 && durationMs < Infinity)) {
      throw new RangeError(`Cannot let ${durationMs} ms pass: it must be finite and not negative`);
    }
    await this.#run(durationMs, () => false);
  }

  /** Lets time pass until `condition` holds. Rejects if it does not within `withinMs`. */
  async until(condition: () => boolean, withinMs: number = WAIT_MAX_MS): Promise<void> {
    if (await this.#run(withinMs, condition)) return;
    throw new Error(
      `Still waiting after ${withinMs} ms for ${condition} (seed ${this.#options.seed ?? 1})`,
    );
  }

  /** Lets time pass until a promise settles, such as that of `session.act`, and gives its value. */
  async resolve<T>(promise: Promise<T>, withinMs: number = WAIT_MAX_MS): Promise<T> {
    let settled = false;
    const done = (): boolean => settled = true;
    promise.then(done, done);
    // A client's code can settle it too, and nothing else would stop the clock for that.
    for (const endMs = this.nowMs + withinMs; !settled; await this.#run(1, () => settled)) {
      if (this.nowMs < endMs) continue;
      throw new Error(
        `The promise was still pending after ${withinMs} ms (seed ${this.#options.seed ?? 1})`,
      );
    }
    return await promise;
  }

  /** Kills the server, as `kill -9` would, and starts another with any of the options changed. */
  async crash(changes: Partial<SimulateServerOptions> = {}): Promise<void> {
    this.#process?.kill();
    this.#requests.clear();
    for (const device of this.#devices.values()) device.drop();
    const { seed: _, link: __, writeMs: ___, onEvent, ...options } = this.#options = {
      ...this.#options,
      ...changes,
    };
    const process = this.#process = new SimulatedProcess(
      this.#clock,
      this.#disk,
      this.#random(),
      () => this.#wake(),
    );
    const starting = serveOn(process.platform, {
      ...options,
      log: (entry) => this.log.push(entry),
      onEvent: (event) => (this.events.push(event), onEvent?.(event)),
    });
    // No time passes meanwhile: starting loads modules, which takes real time and none of ours.
    this.#server = await starting;
  }

  /** Stops the server, as SIGTERM would, and starts another with any of the options changed. */
  async deploy(changes: Partial<SimulateServerOptions> = {}): Promise<void> {
    await this.resolve(this.#server.close());
    await this.crash(changes);
  }

  /** Makes the player database refuse everything for a while. */
  cutOffDatabase(durationMs: number): void {
    this.#disk.databaseAwayUntilMs = this.nowMs + durationMs;
  }

  /** Frees the store and the database. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#process?.kill();
    await Promise.all([this.#disk.store.close(), this.#disk.sql.close()]);
  }

  async #request(request: Request, remoteAddress: string): Promise<Response> {
    const head = { url: new URL(request.url), headers: request.headers, remoteAddress };
    this.#wake();
    this.#requests.add(request);
    try {
      const response = await this.#process!.handlers.request(request, head);
      return new Response(response.body && await response.bytes(), response);
    } finally {
      this.#requests.delete(request);
    }
  }

  #wake(): void {
    this.#woken = true;
  }

  /** Stops the clock whenever the server's code has run, until the promises that it left are at rest. */
  async #run(durationMs: number, done: () => boolean): Promise<boolean> {
    const endMs = this.nowMs + durationMs;
    do {
      for (let quiet = 0; quiet < QUIET_TURNS; quiet = this.#woken ? 0 : quiet + 1) {
        this.#woken = false;
        await undefined;
      }
      if (this.#requests.size > 0) {
        for (let turn = 0; turn < REQUEST_TURNS; turn++) await setImmediate();
      }
      if (done()) return true;
    } while (this.#clock.run(endMs - this.nowMs, () => this.#woken || done()));
    return false;
  }

  #random(): () => number {
    const random = new Random(keyFromSeed(this.#options.seed ?? 1), this.#streams++);
    return () => random.next();
  }
}

/**
 * Starts a whole server, with no sockets, files or waiting.
 *
 * ```ts
 * import { defineGame, defineProfile, defineSchema, t } from "tickwire";
 * import { simulateServer } from "tickwire/testing/server";
 *
 * const purse = defineProfile("purse", { gold: t.u32() });
 * const mine = defineSchema({ name: "mine", tickRate: 20, profile: purse, actions: { dig: {} } });
 * const game = defineGame(mine, { seats: 4, actions: { dig: (_, { profile }) => void profile.gold++ } });
 *
 * await using sim = await simulateServer({ games: [game] });
 * const ada = await sim.join(mine, { guest: true });
 * await sim.resolve(ada.act("dig"));
 * await sim.deploy();
 * console.log(await sim.resolve(sim.server.accounts.profile(ada.account!, purse))); // { gold: 1 }
 * ```
 */
export async function simulateServer(options: SimulateServerOptions): Promise<ServerSimulation> {
  const simulation = new ServerSimulation(options);
  await simulation.crash();
  return simulation;
}
