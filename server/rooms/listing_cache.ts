import type { RoomBackend } from "../../arena/room/backend.ts";
import type { JsonObject } from "../../wire/json.ts";

const REFRESHES_PER_SECOND = 4;

/** What a game last said of a room for the list. It is made with a tick, so listing runs no game code. */
export class ListingCache {
  value: JsonObject | undefined;
  readonly #gapTicks: number;
  #dueTick = 0;
  #reported = false;

  /** `report` is called for the first error only. */
  constructor(tickRate: number, private readonly report: (error: unknown) => void) {
    this.#gapTicks = Math.max(1, Math.floor(tickRate / REFRESHES_PER_SECOND));
  }

  refresh(backend: RoomBackend): void {
    if (backend.tick < this.#dueTick) return;
    this.#dueTick = backend.tick + this.#gapTicks;
    try {
      this.value = backend.listing?.();
    } catch (error) {
      this.value = undefined;
      if (!this.#reported) this.report(error);
      this.#reported = true;
    }
  }
}
