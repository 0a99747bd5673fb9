import type { Point } from "../games/simulation.ts";

/** Who sees what, by a uniform grid. Colyseus leaves this to the game. */
export class Interest {
  readonly #radiusM: number;
  readonly #side: number;
  /** Where each cell's entities start in `#sorted`. */
  readonly #starts: Int32Array;
  readonly #sorted: Int32Array;
  /** x, y and z of each of `#sorted`. */
  readonly #points: Float64Array;
  readonly #marks: Int32Array;
  #mark = 0;
  #spare: number[] = [];

  constructor(radiusM: number, sideM: number, entitiesMax: number) {
    this.#radiusM = radiusM;
    this.#side = Math.ceil(2 * sideM / radiusM);
    this.#starts = new Int32Array(this.#side ** 2 + 1);
    this.#sorted = new Int32Array(entitiesMax);
    this.#points = new Float64Array(3 * entitiesMax);
    this.#marks = new Int32Array(entitiesMax);
  }

  /** Sorts the entities into cells of half the radius. */
  rebuild(entities: readonly Point[]): void {
    const starts = this.#starts.fill(0);
    for (const { x, z } of entities) starts[this.#line(z) * this.#side + this.#line(x)]++;
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    for (let index = 0; index < entities.length; index++) {
      const { x, y, z } = entities[index];
      const at = --starts[this.#line(z) * this.#side + this.#line(x)];
      this.#sorted[at] = index;
      this.#points[3 * at] = x;
      this.#points[3 * at + 1] = y;
      this.#points[3 * at + 2] = z;
    }
  }

  /** Gives the entities in sight of `eye`, and reports how they differ from `before`. */
  look(eye: Point, before: number[], changed: (index: number, entered: boolean) => void): number[] {
    const { x, y, z } = eye;
    const radiusM = this.#radiusM, marks = this.#marks, points = this.#points;
    const seenNow = this.#mark += 2;
    const seenBefore = seenNow - 1;
    const seen = this.#spare;
    const left = this.#line(x - radiusM), right = this.#line(x + radiusM);
    let count = 0;
    for (const index of before) marks[index] = seenBefore;
    for (let line = this.#line(z - radiusM); line <= this.#line(z + radiusM); line++) {
      const end = this.#starts[line * this.#side + right + 1];
      for (let at = this.#starts[line * this.#side + left]; at < end; at++) {
        const dx = points[3 * at] - x, dy = points[3 * at + 1] - y, dz = points[3 * at + 2] - z;
        if (dx * dx + dy * dy + dz * dz > radiusM * radiusM) continue;
        const index = seen[count++] = this.#sorted[at];
        if (marks[index] !== seenBefore) changed(index, true);
        marks[index] = seenNow;
      }
    }
    seen.length = count;
    for (const index of before) if (marks[index] !== seenNow) changed(index, false);
    this.#spare = before;
    return seen;
  }

  #line(position: number): number {
    const line = Math.floor(2 * position / this.#radiusM + this.#side / 2);
    return Math.max(0, Math.min(this.#side - 1, line));
  }
}
