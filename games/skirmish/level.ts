import { seededRandom } from "tickwire";

/** A place on the ground, in metres from the middle of the arena. */
export interface Point {
  readonly x: number;
  readonly z: number;
}

/** The arena: a grid of cells, row by row, each of them wall or floor. */
export interface Level {
  readonly solid: readonly boolean[];
}

/** The side of a cell. */
export const CELL_M = 2;
/** Cells along x, with the outer wall. */
export const COLUMNS = 26;
/** Cells along z, with the outer wall. */
export const ROWS = 18;

const CELLS = COLUMNS * ROWS;
/** Columns of floor at each end that are kept clear for a team to start in. */
const BASE_COLUMNS = 2;
const PIECES_A_SIDE = 11;
const ATTEMPTS_MAX = 400;

/** The column that holds `x`. */
export const columnAt = (x: number): number => Math.floor(x / CELL_M + COLUMNS / 2);
/** The row that holds `z`. */
export const rowAt = (z: number): number => Math.floor(z / CELL_M + ROWS / 2);
/** The index of the cell that holds a point. */
export const cellAt = ({ x, z }: Point): number => rowAt(z) * COLUMNS + columnAt(x);

/** The middle of a cell. */
export function centreOf(cell: number): Point {
  return {
    x: (cell % COLUMNS + 0.5 - COLUMNS / 2) * CELL_M,
    z: (Math.floor(cell / COLUMNS) + 0.5 - ROWS / 2) * CELL_M,
  };
}

/** Where a seat starts, and the way it faces. Even seats are at one end and odd at the other. */
export function startOf(player: number): Point & { readonly aim: number } {
  const { x, z } = centreOf((7 + (player >> 1)) * COLUMNS + BASE_COLUMNS);
  return player % 2 === 0 ? { x, z, aim: 0 } : { x: -x, z: -z, aim: Math.PI };
}

/**
 * Builds an arena. It is fair because every piece of wall has a twin, half a turn about the middle.
 * It is connected because no piece touches another, even at a corner, so none can close off a room.
 */
export function buildLevel(seed: number): Level {
  const random = seededRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const solid = Array.from({ length: CELLS }, (_, cell) => {
    const [column, row] = [cell % COLUMNS, Math.floor(cell / COLUMNS)];
    return column === 0 || column === COLUMNS - 1 || row === 0 || row === ROWS - 1;
  });

  const place = (piece: number[]): boolean => {
    const twin = piece.map((cell) => CELLS - 1 - cell);
    const fits = piece.every((cell) =>
      !inBase(cell) && around(cell).every((near) => solid[near] === false && !twin.includes(near))
    );
    if (fits) { for (const cell of [...piece, ...twin]) solid[cell] = true; }
    return fits;
  };

  // Cover in front of each base, so that nobody starts in a line of fire.
  place(bar(7 * COLUMNS + BASE_COLUMNS + 2, COLUMNS, 4));
  for (let placed = 1, tries = 0; placed < PIECES_A_SIDE && tries < ATTEMPTS_MAX; tries++) {
    const corner = below(CELLS);
    const across = bar(corner, below(2) ? 1 : -1, 1 + below(4));
    const along = bar(corner, below(2) ? COLUMNS : -COLUMNS, 1 + below(3));
    if (place([...across, ...along])) placed++;
  }
  return { solid };
}

function bar(from: number, stride: number, length: number): number[] {
  return Array.from({ length }, (_, step) => from + step * stride);
}

function around(cell: number): number[] {
  return [-COLUMNS, 0, COLUMNS].flatMap((row) => bar(cell + row - 1, 1, 3));
}

function inBase(cell: number): boolean {
  const column = cell % COLUMNS;
  return Math.min(column, COLUMNS - 1 - column) <= BASE_COLUMNS;
}
