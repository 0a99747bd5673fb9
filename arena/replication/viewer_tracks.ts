import { TRACK_LENGTH } from "../../wire/protocol/motion.ts";

/** In place of a track's position: the entity follows the room's shared track. */
export const SHARED = -1;

/**
 * One player's motion tracks. The room's shared tracks follow hidden entities too, and would tell
 * where one was before it came into view, so each starts at rest on a track of the viewer's own. Once
 * the two are equal, as after a turn, they stay so, and the shared bits can be sent instead.
 */
export class ViewerTracks {
  readonly numbers: number[] = [];
  /** For each positioned entity in view, by its place in that list: where its track is in `numbers`. */
  readonly positions: number[] = [];
  readonly #free: number[] = [];

  /** Gives the position of a track for the entity at `place`, which is at most one past the last. */
  fork(place: number): number {
    this.share(place);
    if (this.#free.length > 0) return this.positions[place] = this.#free.pop()!;
    const at = this.numbers.length;
    for (let i = 0; i < TRACK_LENGTH; i++) this.numbers.push(NaN);
    return this.positions[place] = at;
  }

  share(place: number): void {
    const { positions } = this;
    if (place < positions.length && positions[place] !== SHARED) this.#free.push(positions[place]);
    positions[place] = SHARED;
  }

  /** An entity has left `place`, and the list's `last` has taken it. */
  remove(place: number, last: number): void {
    // A viewer who is being skipped gets no tracks until its next `hello`, which starts them all.
    if (last >= this.positions.length) return;
    this.share(place);
    this.positions[place] = this.positions[last];
    this.positions[last] = SHARED;
  }
}
