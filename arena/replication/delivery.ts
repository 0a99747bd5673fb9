import type { StateChangedEvent } from "../../wire/protocol/sim_events.ts";
import type { Stage } from "../sim/world_state.ts";
import type { Happening, News } from "./pending_events.ts";

/** What one viewer is to be told in one broadcast, already filtered, whatever its format. */
export interface Delivery {
  readonly stage: Stage;
  readonly nowMs: number;
  /** Whether it has just been sent `hello`, and so knows nothing of earlier broadcasts. */
  readonly fresh: boolean;
  readonly state: StateChangedEvent | undefined;
  readonly events: readonly Happening[];
  readonly news: News;
}
