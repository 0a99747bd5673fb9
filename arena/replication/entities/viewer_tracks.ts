import { TrackPool } from "./tracks.ts";

/** In place of a track's position: the entity follows the room's shared track. */
export const SHARED = -1;

/**
 * One player's motion tracks. The room's shared tracks follow hidden entities too, and would tell
 * where one was before it came into view, so each starts at rest on a track of the viewer's own. Once
 * the two are equal, as after a turn, they stay so, and the shared bits can be sent instead.
 */
export class ViewerTracks {
  readonly pool = new TrackPool();
  /** For each positioned entity in view, by its place in that list: where its tracks are in the pool. */
  readonly positions: number[] = [];
  readonly #lengths: number[] = [];

  /** Gives the position of tracks for the entity at `place`, which is at most one past the last. */
  fork(place: number, length: number): number {
    this.share(place);
    this.#lengths[place] = length;
    return this.positions[place] = this.pool.take(length);
  }

  share(place: number): void {
    const { positions } = this;
    if (place < positions.length && positions[place] !== SHARED) {
      this.pool.release(positions[place], this.#lengths[place]);
    }
    positions[place] = SHARED;
  }

  /** An entity has left `place`, and the list's `last` has taken it. */
  remove(place: number, last: number): void {
    this.share(place);
    this.positions[place] = this.positions[last];
    this.#lengths[place] = this.#lengths[last];
    this.positions[last] = SHARED;
  }
}
