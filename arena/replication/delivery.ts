import type { StateChangedEvent } from "../../wire/protocol/sim_events.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { PendingEvent, PendingEvents } from "./pending_events.ts";

/** What one viewer is to be told in one broadcast, already filtered, whatever its format. */
export interface ViewerUpdate {
  readonly worldState: WorldState;
  readonly nowMs: number;
  /** Whether it has just been sent `hello`, and so knows nothing of earlier broadcasts. */
  readonly fresh: boolean;
  readonly state: StateChangedEvent | undefined;
  readonly events: readonly PendingEvent[];
  readonly pending: PendingEvents;
}
