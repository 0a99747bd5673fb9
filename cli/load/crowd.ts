import { Random } from "../../arena/sim/random.ts";
import { GameSession, SessionError } from "../../client/mod.ts";
import { show } from "../../wire/errors.ts";
import { UsageError } from "../command_line.ts";
import type { LoadPlan } from "./plan.ts";
import { pick, randomFields, type RandomSource } from "../../wire/schema/random_values.ts";
import { Samples } from "./samples.ts";

/** Codes come from the server, so only this many are told apart. */
const CODES_MAX = 64;
/** How long a client whose match has ended waits before it finds another. */
const REJOIN_MS = 1000;

/** Counts by code. */
export class Codes extends Map<string, number> {
  add(code: string): void {
    const key = this.has(code) || this.size < CODES_MAX ? code : "other";
    this.set(key, (this.get(key) ?? 0) + 1);
  }
}

/** What the clients have seen since some moment. */
export class Observations {
  bytesReceived = 0;
  bytesSent = 0;
  resyncs = 0;
  readonly roundTripMs = new Samples();
  readonly answerMs = new Samples();
  /** Actions by how they went: `ok`, or a code. */
  readonly actions = new Codes();
}

/** One session, and its counts as last collected. */
interface LoadClient {
  readonly session: GameSession;
  readonly actions: readonly string[];
  readonly source: RandomSource;
  last: { bytesReceived: number; bytesSent: number; resyncs: number };
  since: { tick: number; atMs: number };
}

/** Many sessions of one game, which play at random. */
export class Crowd {
  /** Clients that never got in, sockets that were lost, and sessions that were ended. */
  readonly refused = new Codes();
  readonly dropped = new Codes();
  readonly ended = new Codes();
  seen = new Observations();
  /** What the first refusal said, which usually tells how to avoid it. */
  firstRefusal: string | undefined;
  /** Why the run cannot go on. */
  fault: unknown;
  /** The game's own rate, once a `hello` has told it. */
  tickRate: number | undefined;
  readonly #random: Random;
  readonly #members = new Set<LoadClient>();
  readonly #leaving = new AbortController();
  #rejoinAtMs: number[] = [];
  #arrivals = 0;
  #connecting = 0;

  constructor(private readonly plan: LoadPlan) {
    this.#random = new Random([plan.seed, 0, 0, 0, 0, 0, 0, 0]);
  }

  /** Who is in, at this moment. */
  census(): { seated: number; watching: number; connecting: number; rooms: number } {
    const sessions = [...this.#members].map(({ session }) => session)
      .filter(({ status }) => status === "connected");
    const seated = sessions.filter(({ player }) => player !== null).length;
    return {
      seated,
      watching: sessions.length - seated,
      connecting: this.#connecting + this.#members.size - sessions.length,
      rooms: new Set(sessions.map(({ room }) => room.id)).size,
    };
  }

  /** Starts clients until `count` have been started. */
  growTo(count: number): void {
    while (this.#arrivals < count) this.#join(`Load ${++this.#arrivals}`);
  }

  /** Has each player do what they would in `elapsedMs`. */
  play(nowMs: number, elapsedMs: number): void {
    while (this.#rejoinAtMs[0] <= nowMs) {
      this.#rejoinAtMs.shift();
      this.#join("Load");
    }
    const { inputsPerSecond, actionsPerSecond } = this.plan;
    const happens = (rate: number): boolean => this.#random.next() < rate * elapsedMs / 1000;
    for (const { session, actions, source } of this.#members) {
      if (session.status !== "connected" || session.player === null) continue;
      const { schema } = session;
      if (happens(inputsPerSecond)) session.setInput(randomFields(schema.input, source) as never);
      const name = happens(actionsPerSecond) ? pick(actions, source) : undefined;
      if (name === undefined) continue;
      const { seen } = this;
      session.act(name, randomFields(schema.actions[name].fields, source) as never).then((it) => {
        if (this.#leaving.signal.aborted) return;
        seen.actions.add(it.ok ? "ok" : it.code);
        if (it.ok || it.code !== "disconnected") seen.answerMs.add(performance.now() - nowMs);
      });
    }
  }

  /** Adds what each session has counted since last time to {@link seen}. */
  collect(): void {
    for (const member of this.#members) this.#collect(member);
  }

  /** Forgets what has been seen, so that the ramp does not count in the rates. */
  startMeasuring(nowMs: number): void {
    this.collect();
    this.seen = new Observations();
    for (const member of this.#members) member.since = { tick: member.session.tick, atMs: nowMs };
  }

  /** Ticks a second as each session has seen them, leaving out any that came in the last half. */
  tickRates(nowMs: number, measuredMs: number): Samples {
    const rates = new Samples();
    for (const { session, since } of this.#members) {
      const spanMs = nowMs - since.atMs;
      if (spanMs >= measuredMs / 2) rates.add(1000 * (session.tick - since.tick) / spanMs);
    }
    return rates;
  }

  /** Gives up every seat. */
  leave(): void {
    this.#leaving.abort();
    for (const { session } of this.#members) session.disconnect();
  }

  async #join(name: string): Promise<void> {
    const { game, url, room, format, auth } = this.plan;
    const { signal } = this.#leaving;
    this.#connecting++;
    try {
      this.#adopt(await GameSession.connect(game, { url, room, name, format, auth, signal }));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof SessionError)) this.fault ??= error;
      else {
        this.refused.add(error.code);
        this.firstRefusal ??= error.message;
      }
    } finally {
      this.#connecting--;
    }
  }

  #adopt(session: GameSession): void {
    const known = Object.keys(session.schema.actions);
    const { actions = known } = this.plan;
    const source: RandomSource = {
      random: () => this.#random.next(),
      entity: () => pick([...session.entities.keys()], source) ?? 0,
    };
    const member: LoadClient = {
      ...{ session, actions, source },
      last: { bytesReceived: 0, bytesSent: 0, resyncs: 0 },
      since: { tick: session.tick, atMs: performance.now() },
    };
    this.#members.add(member);
    this.tickRate = session.schema.tickRate;
    session.on("status", ({ status, reason }) => {
      if (status === "reconnecting") this.dropped.add(reason?.code ?? "socket_failed");
    });
    session.on("disconnected", ({ clean, reason }) => {
      if (!reason) return;
      this.#collect(member);
      this.#members.delete(member);
      this.ended.add(reason.code);
      if (clean) this.#rejoinAtMs.push(performance.now() + REJOIN_MS);
    });
    const unknown = actions.find((it) => !known.includes(it));
    if (unknown === undefined) return;
    throw new UsageError(`Bad --actions: ${show(unknown)} is not one of ${show(known.join())}`);
  }

  #collect(member: LoadClient): void {
    const { stats } = member.session;
    for (const key of ["bytesReceived", "bytesSent", "resyncs"] as const) {
      this.seen[key] += Math.max(0, stats[key] - member.last[key]);
    }
    member.last = stats;
    if (stats.roundTripMs > 0) this.seen.roundTripMs.add(stats.roundTripMs);
  }
}
