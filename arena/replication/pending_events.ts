import { namedEntities } from "../../wire/encoding/field_edits.ts";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import type { Replicated } from "../../wire/protocol/action_codecs.ts";
import type { EmittedEvent, Outcome } from "../save/journal.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { InterestGroup } from "./interest_group.ts";

/** An event with the entities that it names. */
export interface PendingEvent extends EmittedEvent {
  readonly named: readonly number[];
}

const NONE: readonly never[] = [];

/** The final events and replicated actions since the last broadcast, and who may hear of each. */
export class PendingEvents {
  readonly actions = new ActionLog<Replicated>();
  #events: PendingEvent[] = [];
  readonly #results = new WeakMap<Replicated, Outcome["results"][number]>();
  readonly #worldState: WorldState;

  constructor(worldState: WorldState) {
    this.#worldState = worldState;
  }

  add(tick: number, { events, results }: Outcome): void {
    const { layout } = this.#worldState;
    for (const event of events) {
      if (event.to === "server") continue;
      this.#events.push({
        ...event,
        named: namedEntities(layout.events.require(event.name), event.data),
      });
    }
    for (const result of results) {
      const { entry, code } = result;
      const action = layout.actions.require(entry.name);
      if (code !== undefined || !action.replicated) continue;
      const replicated = { action, data: entry.data, player: entry.player };
      this.#results.set(replicated, result);
      this.actions.add(tick, replicated);
    }
  }

  /** The entities that the events name. */
  get named(): Set<number> {
    return new Set(this.#events.flatMap(({ named }) => named));
  }

  clear(): void {
    if (this.#events.length > 0) this.#events = [];
    if (this.actions.oldest) this.actions.forget(Infinity);
  }

  /** `occupant` is absent for a spectator. */
  eventsFor(occupant: number | undefined, group: InterestGroup): readonly PendingEvent[] {
    if (this.#events.length === 0) return NONE;
    return this.#events.filter(({ to, named, mover, body }) => {
      if (to !== undefined) return to === "everyone" || (to !== "server" && to.includes(occupant!));
      if (!named.every((id) => group.sees(id))) return false;
      // What `move` emits tells of the body that moved, whether or not it names it.
      return body === undefined || mover === occupant || group.sees(body);
    });
  }

  /** Whether a viewer may hear of an action: it must see the actor and all that the action names. */
  inScope(occupant: number | undefined, group: InterestGroup, replicated: Replicated): boolean {
    const sees = (id: number): boolean => group.sees(id);
    const { actor, bodies } = this.#results.get(replicated)!;
    // A player with no body is nowhere, so there is nothing to give away.
    const seesActor = occupant === actor || bodies.length === 0 || bodies.some(sees);
    return seesActor && namedEntities(replicated.action.codec, replicated.data).every(sees);
  }
}
