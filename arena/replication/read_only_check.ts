import type { WorldState } from "../sim/world_state.ts";
import { compareValues } from "../save/compare.ts";
import { copyJson, sameJson } from "../../wire/json.ts";

/**
 * Notices `view` or `sight` changing the world, as by sorting a list of the state in place. They run
 * outside the journal, so a replay or a restart would lack the change. It copies the world each
 * time, which is why only the test kit and `dev` use it.
 */
export class ReadOnlyCheck {
  #before: { state: unknown; drawn: number; tables: TableCopy[]; grids: unknown[] } | undefined;
  #reported = false;

  /** `report` is called at most once. */
  constructor(readonly worldState: WorldState, readonly report: (message: string) => void) {}

  begin(): void {
    const { rules, state, random, entities } = this.worldState;
    if (this.#reported || !(rules.view || rules.sight || rules.sendEvery)) return;
    const tables = entities.tables.map(({ kind, cells, rows }) => ({
      cells: cells.slice(),
      boxes: kind.initialBoxes.length === 0 ? [] : rows.map((row) => [...row.boxes]),
    }));
    this.#before = {
      state: copyJson(state, "state"),
      drawn: random.drawn,
      tables,
      grids: [...this.worldState.grids.values()].map((it) => it.share()),
    };
  }

  end(): void {
    const change = this.#findChange();
    this.#before = undefined;
    if (change === undefined) return;
    this.#reported = true;
    this.report(`view() and sight must only read the world, but one of them ${change}`);
  }

  #findChange(): string | undefined {
    if (!this.#before) return undefined;
    const { state, random, entities } = this.worldState;
    if (!sameJson(this.#before.state, state)) {
      return `changed ${compareValues(this.#before.state, state, "state")?.field}`;
    }
    if (random.drawn !== this.#before.drawn) return "called world.random()";
    const written = [...this.worldState.grids.values()].find((it, at) =>
      it.share() !== this.#before!.grids[at]
    );
    if (written) return `changed the grid ${written.layout.name}`;
    for (const { kind, rows } of entities.tables) {
      const { cells, boxes } = this.#before.tables[kind.index];
      for (let at = 0; at < rows.length; at++) {
        const row = rows[at];
        for (const { name, scalar, offset } of kind.columns) {
          const same = scalar
            ? cells[row.base + offset] === row.cells[row.base + offset]
            : boxes[at][offset] === row.boxes[offset];
          if (!same) return `changed ${kind.name} ${row.id}, field ${name}`;
        }
      }
    }
  }
}

interface TableCopy {
  readonly cells: Float64Array;
  readonly boxes: readonly unknown[][];
}
