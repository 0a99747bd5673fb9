import type { Measurement } from "../../client/measurement.ts";
import { type GameSession, startSession } from "../../client/session.ts";
import type { ConnectOptions } from "../../client/session_types.ts";
import { type Accept, Device } from "../../testing/simulated_link.ts";
import type { JsonObject } from "../../wire/json.ts";
import { LEAVE } from "../../wire/protocol/client_messages.ts";
import type {
  ClientReport,
  ClientRequest,
  ClientSpec,
  CorrectionRate,
  LogLine,
  Rate,
} from "../../wire/protocol/playground_types.ts";
import { pick, randomFields } from "../../wire/schema/random_values.ts";
import type { RequestHead } from "../net/transport.ts";
import { describeCall, Log } from "./log.ts";
import { PausableClock } from "./pausable_clock.ts";
import type { PlaygroundServices } from "./playground.ts";
import { Rates } from "./rates.ts";
import type { RoomProbe } from "./room_probe.ts";
import { mirrorOf } from "./world_views.ts";

const ORIGIN = "http://127.0.0.1";
const WANDER_MS = 700;
const STALL_MS = 2000;
/** The first corrections come of finding the right lead over the server, and say nothing of the game. */
const SETTLE_MS = 700;

let lastHost = 0;

/** A real session in the server's own process, behind a link as bad as the page likes. */
export class PlaygroundClient {
  /** As of the last {@link report}. */
  bytes: Rate[] = [];
  corrections: CorrectionRate[] = [];
  readonly #clock: PausableClock;
  readonly #device: Device;
  readonly #session: GameSession;
  readonly #log = new Log();
  readonly #rates = { bytes: new Rates(), corrections: new Rates() };
  #measurement: Measurement | undefined;
  #stage: "connecting" | "joined" | "closed" = "connecting";
  #hasJoined = false;
  #why: string | undefined;
  #transfer: ClientReport["transfer"];
  #input: JsonObject = {};
  #stopWandering: (() => void) | undefined;
  #desynchronise: (() => void) | undefined;
  /** The server's end of its latest socket. */
  #socket: ReturnType<Accept> | undefined;

  constructor(spec: ClientSpec, private readonly probe: RoomProbe, services: PlaygroundServices) {
    const { handlers, registry: { context: { clock, watchdog } } } = services;
    // Prediction runs the game's code, which may throw or loop here as it may in a room.
    this.#clock = new PausableClock(clock, (work) => {
      try {
        const stopped = watchdog.run(work);
        if (stopped) throw stopped;
        // The test kit's link keeps every message.
        this.#device.received.length = 0;
      } catch (error) {
        this.#end(String(error));
      }
    });
    // An address each, as a game may ration its seats by address.
    const remoteAddress = `127.1.0.${1 + lastHost++ % 254}`;
    let head: RequestHead;
    this.#device = new Device(this.#clock, Math.random, (connection) => {
      const receiver = handlers.socket(connection, head);
      let isOpen = true;
      return this.#socket = {
        message: (data) => isOpen && receiver.receive(data),
        close() {
          if (isOpen) receiver.closed();
          isOpen = false;
        },
      };
    }, 1);
    this.#device.set(spec.link);
    const options: ConnectOptions = {
      url: ORIGIN,
      room: probe.room.creation.id,
      role: spec.role === "spectator" ? "watch" : "join",
      name: spec.name,
      auth: spec.auth,
      token: spec.token,
      guest: spec.role === "guest" && (spec.guest ?? true),
      rejoin: true,
      clock: this.#clock,
      fetch: (url, init) => {
        const request = new Request(url, { ...init, signal: undefined });
        const { headers } = request;
        return handlers.request(request, { url: new URL(request.url), headers, remoteAddress });
      },
      dial: (url, listener, cookie) => {
        const headers = new Headers(cookie ? { cookie } : {});
        head = { url: new URL(url.replace(/^ws/, "http")), headers, remoteAddress };
        return this.#device.dial(url, listener);
      },
    };
    this.#session = startSession(probe.room.game.schema, options, (error) => {
      if (error) return void (this.#why ??= error.message, this.#stage = "closed");
      this.#begin(spec);
    });
    this.#listen();
  }

  obey(request: ClientRequest): void {
    if (request.type === "link") {
      // What the last conditions were holding back goes at once.
      this.#device.heal();
      return this.#device.set(request.link);
    }
    if (this.#stage !== "joined") return;
    if (request.type === "drop") this.#device.drop();
    else if (request.type === "stall") this.#device.stall(STALL_MS);
    else if (request.type === "wander") this.#wander(request.on);
    else if (request.type === "input") {
      this.#stopWandering?.();
      this.#hold(request.input);
    } else if (request.type === "act") {
      const call = describeCall(request.name, request.data);
      this.#session.act(request.name, request.data as never).then(
        (it) =>
          it.ok
            ? this.#say("action", `${call} → ok`)
            : this.#say("refused", `${call} → ${it.code}`),
        (error) => this.#say("refused", error.message),
      );
    }
  }

  report(): Omit<ClientReport, "client"> {
    const session = this.#hasJoined ? this.#session : undefined;
    this.#sampleRates();
    return {
      status: this.#stage === "joined" ? this.#session.status : this.#stage,
      why: this.#why ?? (session?.why === "watch" ? undefined : session?.why),
      player: session?.player ?? null,
      token: session?.token,
      guest: session?.guest,
      transfer: this.#transfer,
      tick: session?.tick ?? 0,
      bytesPerSecond: this.bytes.reduce((sum, it) => sum + it.perSecond, 0),
      input: this.#input,
      view: session && mirrorOf(this.probe.worldState.layout, session),
      log: this.#log.take(),
    };
  }

  /** At once, however slow or paused its link is. */
  close({ keepSeat }: { keepSeat: boolean }): void {
    if (!keepSeat && this.#stage === "joined") this.#socket?.message(LEAVE);
    this.#session.disconnect({ keepSeat: true });
    this.#end();
  }

  #begin({ wanders }: ClientSpec): void {
    this.#stage = "joined";
    this.#hasJoined = true;
    this.#desynchronise = this.probe.synchronise(this.#clock);
    const settleMs = this.#session.schema.tickRate > 0 ? SETTLE_MS : 0;
    this.#clock.after(settleMs, () => this.#measurement = this.#session.measure());
    if (wanders) this.#wander(true);
  }

  #listen(): void {
    const session = this.#session;
    session.on(
      "event",
      ({ name, data, tick }) => this.#say("event", describeCall(name, data), tick),
    );
    session.on("warning", ({ message }) => this.#say("warning", message));
    session.on("transfer", ({ game, room, token }) => this.#transfer = { game, room, token });
    session.on("status", ({ status, reason }) => {
      if (status === "closed") this.#why ??= reason?.message;
      this.#say("seat", reason?.message ?? status);
    });
  }

  #say(type: LogLine["type"], text: string, tick = this.#hasJoined ? this.#session.tick : 0): void {
    this.#log.add({ tick, type, text });
  }

  #hold(input: JsonObject): void {
    this.#session.setInput(input);
    this.#input = input;
  }

  #wander(on: boolean): void {
    this.#stopWandering?.();
    if (!on) return this.#hold({});
    const session = this.#session, { random } = Math;
    const source = {
      random,
      entity: (): number => pick([...session.entities.keys()], source) ?? 0,
    };
    this.#hold(randomFields(session.schema.input, source) as JsonObject);
    this.#stopWandering = this.#clock.after(WANDER_MS * (0.5 + random()), () => this.#wander(true));
  }

  #sampleRates(): void {
    if (!this.#measurement) return;
    const { bytesBySource, correctionsByField: fields } = this.#measurement;
    const atMs = this.probe.playedMs;
    const counts = Object.entries(fields).map(([name, { count }]) => [name, count]);
    this.bytes = this.#rates.bytes.sample(atMs, bytesBySource);
    this.corrections = this.#rates.corrections.sample(atMs, Object.fromEntries(counts))
      .map((rate) => ({ ...fields[rate.name], ...rate }));
  }

  #end(why?: string): void {
    this.#why ??= why;
    this.#stage = "closed";
    this.#desynchronise?.();
    this.#socket?.close();
    this.#clock.stop();
  }
}
