import type { Logger } from "../base/log.ts";
import type { HookRunner } from "../hooks/hook_runner.ts";
import type { RoomEvent } from "../hooks/hooks.ts";
import type { Store } from "../store/store.ts";
import { decodeEvent } from "./formats.ts";

/** Stored events that may be with the hook at once. The rest wait in the store for their turn. */
export const EVENTS_IN_FLIGHT_MAX = 10_000;

/** Takes stored events to the `onEvent` hook, and out of the store once it is done with them. */
export class EventOutbox {
  /** The ids that are with the hook, or whose acknowledgement is not yet stored. */
  readonly #inFlight = new Set<string>();
  #finished: string[] = [];
  #acknowledging: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly hooks: HookRunner,
    private readonly log: Logger,
  ) {}

  /** Whether anyone listens. If not, events need not be stored. */
  get wanted(): boolean {
    return this.hooks.listens;
  }

  /** Delivers an event that is in the store. */
  deliver(event: RoomEvent): void {
    // Anyone can host and make events up, and must not keep the server's own results waiting.
    const max = event.host === "player" ? EVENTS_IN_FLIGHT_MAX / 2 : EVENTS_IN_FLIGHT_MAX;
    if (this.#inFlight.has(event.id) || this.#inFlight.size >= max) return;
    this.#inFlight.add(event.id);
    this.hooks.deliver(event, () => {
      this.#finished.push(event.id);
      this.acknowledge();
    });
  }

  /** Delivers an event that could not be stored, which is better than losing it. */
  deliverUnstored(event: RoomEvent): void {
    this.hooks.deliver(event);
  }

  /** Whether an event is with the hook, or the store has yet to hear that it is done with. */
  has(eventId: string): boolean {
    return this.#inFlight.has(eventId);
  }

  /** Delivers what an earlier process left, or `only` some ids, for the games `served` here. */
  async redeliver(served: (game: string) => boolean, only?: ReadonlySet<string>): Promise<void> {
    if (!this.wanted) return;
    await this.acknowledge();
    for (const stored of await this.store.pendingEvents(EVENTS_IN_FLIGHT_MAX)) {
      if (this.#inFlight.has(stored.id) || only?.has(stored.id) === false) continue;
      try {
        const event = decodeEvent(stored);
        if (served(event.game)) this.deliver(event);
      } catch (error) {
        this.#inFlight.add(stored.id);
        const why = (error as Error).message;
        this.log.error("A stored event cannot be read, and is left", { id: stored.id, why });
      }
    }
  }

  /** Tells the store which events are done with. What it does not take is offered again later. */
  acknowledge(): Promise<void> {
    return this.#acknowledging ??= this.#acknowledgeAll();
  }

  async #acknowledgeAll(): Promise<void> {
    await Promise.resolve();
    while (this.#finished.length > 0) {
      const ids = this.#finished.slice();
      // The writer reports a failing store.
      if (!await this.store.acknowledge(ids).then(() => true, () => false)) break;
      this.#finished = this.#finished.slice(ids.length);
      for (const id of ids) this.#inFlight.delete(id);
    }
    this.#acknowledging = undefined;
  }
}
