import type { Clock } from "../../wire/clock.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { LIMITS } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import { LATE, within } from "../base/time.ts";
import { type AuthRequest, type Hooks, isResult, type RoomEvent } from "./hooks.ts";
import type { EventHealth } from "../../wire/protocol/api_types.ts";
import { type AuthResult, readVerdict } from "./verdicts.ts";

/** The waits before an event is given again to a hook that threw. */
const RETRY_DELAYS_MS = [1000, 4000, 15_000, 60_000];
/** Retries that may be waiting at once. Past this, a throw is the end of its event. */
const RETRIES_MAX = 20_000;

/** What stands for `authenticate` in a game that has none, on a server where others have. */
export const NO_HOOK: unique symbol = Symbol("no hook");
/** A call of `onEvent` that has taken this long shows in the log and in the server's health. */
const STALL_MS = 10_000;
const STALL_POLL_MS = 1000;

/** A call of `onEvent` that has not finished. */
interface Call {
  readonly event: RoomEvent;
  readonly sinceMs: number;
  fail(error: Error): void;
}

/** Calls an author's hooks so that nothing they do can harm a room. */
export class HookRunner {
  readonly #authenticateMs: number;
  #warnedOfNothing = false;
  readonly #eventMs: number;
  readonly #deliveries = new Set<Promise<unknown>>();
  /** Oldest first. */
  readonly #calls = new Set<Call>();
  #cancelPoll: (() => void) | undefined;
  #stalled = false;
  #timeouts = 0;
  /** What cancels each retry that is waiting; nothing once the server has closed. */
  #retries: Set<() => void> | undefined = new Set();

  constructor(
    private readonly hooks: Hooks,
    private readonly clock: Clock,
    private readonly log: Logger,
    { authenticateMs, eventMs } = LIMITS,
  ) {
    this.#authenticateMs = authenticateMs;
    this.#eventMs = eventMs;
  }

  /** How `onEvent` is keeping up. */
  get calls(): Pick<EventHealth, "ok" | "pending" | "oldestMs" | "timeouts"> {
    const [oldest] = this.#calls;
    const oldestMs = oldest ? Math.round(this.clock.now() - oldest.sinceMs) : 0;
    return { ok: !this.#stalled, pending: this.#calls.size, oldestMs, timeouts: this.#timeouts };
  }

  get authenticates(): boolean {
    return this.hooks.authenticate !== undefined;
  }

  /** Whether there is an `onEvent` hook. */
  get listens(): boolean {
    return this.hooks.onEvent !== undefined;
  }

  /**
   * Delivers an event once the running code has returned, so that the hook may call back in.
   * `done` is called when the hook has taken it, or has thrown for the last time.
   */
  deliver(event: RoomEvent, done?: () => void, attempt = 0): void {
    const { game, room, id } = event;
    const delivery = Promise.resolve()
      .then(() => this.#call(event))
      .then(done, (error) => {
        const retries = this.#retries;
        // A match's result has to outlast a long outage of the author's database.

        const again = (isResult(event) || attempt < RETRY_DELAYS_MS.length) &&
          (retries?.size ?? 0) < RETRIES_MAX;
        this.log.error("The onEvent hook threw", { game, room, id, again, error });
        if (!again) return done?.();
        if (!retries) return;
        const cancel = this.clock.after(RETRY_DELAYS_MS[attempt] ?? RETRY_DELAYS_MS.at(-1), () => {
          retries.delete(cancel);
          this.deliver(event, done, attempt + 1);
        });
        retries.add(cancel);
      })
      .finally(() => this.#deliveries.delete(delivery));
    this.#deliveries.add(delivery);
  }

  /** Retries no more, and resolves when `onEvent` has finished with what it is working on. */
  async close(): Promise<void> {
    for (const cancel of this.#retries ?? []) cancel();
    this.#retries = undefined;
    this.#cancelPoll?.();
    await Promise.all(this.#deliveries);
  }

  /** Rejects if the hook throws, or misses its deadline. */
  #call(event: RoomEvent): Promise<unknown> {
    return new Promise((resolve, fail) => {
      const call = { event, sinceMs: this.clock.now(), fail };
      this.#calls.add(call);
      this.#planPoll();
      Promise.try(() => this.hooks.onEvent?.(event)).then(resolve, fail).then(() => {
        if (this.#calls.delete(call) && this.#calls.size === 0) this.#poll();
      });
    });
  }

  /** One timer serves every call, since there may be thousands. */
  #planPoll(): void {
    if (!this.#retries || this.#calls.size === 0) return;
    this.#cancelPoll ??= this.clock.after(
      Math.min(STALL_POLL_MS, this.#eventMs),
      () => this.#poll(),
    );
  }

  #poll(): void {
    this.#cancelPoll?.();
    this.#cancelPoll = undefined;
    const nowMs = this.clock.now();
    const [oldest] = this.#calls;
    const stalled = oldest !== undefined &&
      nowMs - oldest.sinceMs >= Math.min(STALL_MS, this.#eventMs);
    if (stalled && !this.#stalled) {
      const { game, room, id } = oldest.event;
      this.log.warn("The onEvent hook has stalled", { game, room, id, pending: this.#calls.size });
    } else if (this.#stalled && !stalled) this.log.info("The onEvent hook has no overdue calls");
    this.#stalled = stalled;
    for (const call of this.#calls) {
      if (nowMs - call.sinceMs < this.#eventMs) break;
      this.#calls.delete(call);
      this.#timeouts++;
      call.fail(new Error(`It did not finish within ${this.#eventMs} ms (eventMs)`));
    }
    if (this.#calls.size === 0) this.#stalled = false;
    this.#planPoll();
  }

  /** Throws a `Refusal` if the hook turns the client away. */
  async authenticate(request: AuthRequest): Promise<AuthResult> {
    if (!this.hooks.authenticate) return { data: null };
    const where = { game: request.game, address: request.address };
    const asking = Promise.try(() => this.hooks.authenticate?.(request));
    const answer = await within(this.clock, this.#authenticateMs, asking).catch((error) => {
      if (readVerdict(error)) return error;
      // What was thrown may describe the author's systems, so the client is not told it.
      this.log.info("The authenticate hook threw", { ...where, error });
      return false;
    });
    if (answer === NO_HOOK) return { data: null };
    const verdict = readVerdict(answer);
    if (verdict instanceof Refusal) throw verdict;
    if (verdict) return verdict;
    if (answer === LATE) {
      this.log.warn("The authenticate hook did not answer in time", where);
      const message = `Authentication took more than ${this.#authenticateMs} ms (authenticateMs)`;
      throw new Refusal("unauthorized", message, { retry: true });
    }
    if ((answer ?? null) === null && !this.#warnedOfNothing) {
      this.#warnedOfNothing = true;
      this.log.warn(
        `The authenticate hook returned ${answer}, which lets the client in. To refuse, return false or throw`,
        where,
      );
    }
    try {
      if (answer !== false) return { data: copyJson(answer ?? null, "authenticate()") as Json };
    } catch (error) {
      this.log.error("The authenticate hook must return JSON", { ...where, error });
    }
    throw new Refusal("unauthorized", "The server did not accept your credentials");
  }
}
