/**
 * Grids as a schema declares them, and as rules and pages have them. Nothing here exists at run time.
 *
 * @module
 */
import type { FieldSpec, Point } from "./fields.ts";

/** A grid's type as data. */
export interface GridSpec {
  /** The type of each cell. */
  readonly cell: FieldSpec;
  /** Its width and height, and perhaps its depth. */
  readonly size: readonly number[];
}

/** A grid in a schema, made by `t.grid`. */
export interface GridField<Value = unknown, Axes extends 2 | 3 = 2 | 3> {
  /** The type as data. */
  readonly gridSpec: GridSpec;
  /** For the compiler only; absent at run time. */
  readonly "~types": { readonly value: Value; readonly axes: Axes };
}

/** Grids by name. */
export type GridFields = Readonly<Record<string, GridField>>;

/** A cell's coordinates as arguments. They are rounded down. */
export type CellAt<Axes> = Axes extends 3 ? [x: number, y: number, z: number]
  : [x: number, y: number];

/** A box of cells. In a 2D grid, `z` is 0 and `depth` is 1. */
export interface GridBox {
  /** Its least x. */
  readonly x: number;
  /** Its least y. */
  readonly y: number;
  /** Its least z. */
  readonly z: number;
  /** Its cells along x. */
  readonly width: number;
  /** Its cells along y. */
  readonly height: number;
  /** Its cells along z. */
  readonly depth: number;
}

/** A grid to read. */
export interface ReadonlyGrid<Value = unknown, Axes extends 2 | 3 = 2 | 3>
  extends Pick<GridBox, "width" | "height" | "depth"> {
  /** A cell's value. It is `undefined` outside the grid, and for a client or bot, where it has not seen. */
  get(...at: CellAt<Axes>): Value | undefined;
}

/** A grid as rules have it. */
export interface Grid<Value = unknown, Axes extends 2 | 3 = 2 | 3>
  extends ReadonlyGrid<Value, Axes> {
  /** Changes a cell, rounding the value as the wire would. Throws if it is outside the grid. */
  set(...cell: [...at: CellAt<Axes>, value: Value]): void;
  /** Changes every cell of the grid that is in `box`, or all of them. */
  fill(value: Value, box?: Partial<GridBox>): void;
}

/** The cells within `radius` of one, along each axis. */
export type GridArea = Point & { readonly radius: number };
