import type { SeatRequest } from "../../arena/room/room.ts";
import type { Clock } from "../../wire/clock.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { LIMITS } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import { LATE, within } from "../base/time.ts";
import type { Peer } from "../net/peer.ts";
import type { AuthRequest, Hooks, RoomEvent } from "./hooks.ts";

/** The waits before an event is given again to a hook that threw. */
const RETRY_DELAYS_MS = [1000, 4000, 15_000, 60_000];
/** Retries that may be waiting at once. Past this, a throw is the end of its event. */
const RETRIES_MAX = 20_000;

/** Calls an author's hooks so that nothing they do can harm a room. */
export class HookRunner {
  readonly #authenticateMs: number;
  #warnedOfNothing = false;
  readonly #deliveries = new Set<Promise<unknown>>();
  /** What cancels each retry that is waiting; nothing once the server has closed. */
  #retries: Set<() => void> | undefined = new Set();

  constructor(
    private readonly hooks: Hooks,
    private readonly clock: Clock,
    private readonly log: Logger,
    { authenticateMs } = LIMITS,
  ) {
    this.#authenticateMs = authenticateMs;
  }

  get authenticates(): boolean {
    return this.hooks.authenticate !== undefined;
  }

  /** Whether there is an `onEvent` hook. */
  get listens(): boolean {
    return this.hooks.onEvent !== undefined;
  }

  /**
   * Gives what a peer asks a room for a seat with. Throws a `Refusal` if the hook turns them away.
   * The hook is not asked if another node has `forwarded` what it gave there.
   */
  async authenticate(
    peer: Peer,
    { game, room, auth, name }: Omit<AuthRequest, "headers" | "address">,
    forwarded?: Json,
  ): Promise<SeatRequest> {
    const { headers, address } = peer;
    const request = { game, room, auth, name, headers, address };
    const data = forwarded === undefined ? await this.#ask(request) : forwarded;
    return { name, data, address: peer.network, cookie: peer.session !== undefined };
  }

  /**
   * Delivers an event once the running code has returned, so that the hook may call back in.
   * `done` is called when the hook has taken it, or has thrown for the last time.
   */
  deliver(event: RoomEvent, done?: () => void, attempt = 0): void {
    const { game, room, id } = event;
    const delivery = Promise.resolve()
      .then(() => this.hooks.onEvent?.(event))
      .then(done, (error) => {
        const retries = this.#retries;
        // A match's result has to outlast a long outage of the author's database.
        const isResult = event.type !== "game_event" && event.host === "server";
        const again = (isResult || attempt < RETRY_DELAYS_MS.length) &&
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
    await Promise.all(this.#deliveries);
  }

  async #ask(request: AuthRequest): Promise<Json> {
    if (!this.hooks.authenticate) return null;
    const where = { game: request.game, address: request.address };
    const asking = Promise.try(() => this.hooks.authenticate?.(request));
    const answer = await within(this.clock, this.#authenticateMs, asking).catch((error) => {
      // What was thrown may describe the author's systems, so the client is not told it.
      this.log.info("The authenticate hook threw", { ...where, error });
      return false;
    });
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
      if (answer !== false) return copyJson(answer ?? null, "authenticate()") as Json;
    } catch (error) {
      this.log.error("The authenticate hook must return JSON", { ...where, error });
    }
    throw new Refusal("unauthorized", "The server did not accept your credentials");
  }
}
