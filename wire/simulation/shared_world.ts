/**
 * The shared part of a tick, which a server and its predicting clients both run from here.
 *
 * @module
 */

import type { Data } from "../schema/codec.ts";
import type { Quat } from "../schema/fields.ts";
import { type Row, teleport } from "../schema/row.ts";
import type { Schema } from "../schema/schema_types.ts";
import type { PredictableWorld } from "./move_context.ts";
import type { ResourceHooks } from "./shared_types.ts";

/** A schema's shared prediction, with its types erased. */
export interface SharedCode {
  readonly resource?: ResourceHooks<Schema, unknown>;
  readonly step?: (world: object) => void;
  readonly actions?: Readonly<
    Record<string, ((world: object, player: number, data: Data) => string | void) | undefined>
  >;
  /** The client's class, which comes with the schema so that only pages that need it bundle it. */
  readonly Prediction: unknown;
}

/** What shared code can reach that `move` cannot. */
export interface SharedAccess {
  resource(): unknown;
  input(player: number | null): Data;
  emit(name: string, data: unknown): void;
  remove(entity: { id: number }): void;
}

/** Leaves out all that only a server has, so that using it fails there as it would on a client. */
export function createSharedWorld(
  world: PredictableWorld,
  { resource, ...access }: SharedAccess,
): object {
  const { dt, level, options } = world;
  const methods = (["all", "near", "get", "owned", "grid", "spawn"] as const).map((
    name,
  ) => [name, world[name].bind(world)]);
  return Object.freeze({
    ...Object.fromEntries(methods),
    ...access,
    dt,
    level,
    options,
    teleport,
    get tick() {
      return world.tick;
    },
    get resource() {
      return resource();
    },
  });
}

/**
 * Ends a tick for an entity of a shared kind, by rounding its numbers to 32-bit floats. Clients must
 * start from the server's very bits, and these take half as many to send. A physics engine has no more.
 */
export function roundToSingle(row: Row): void {
  const { cells, base, boxes } = row;
  for (const { scalar, offset, rotation, path } of row.kind.sharedColumns) {
    if (rotation) {
      const { x, y, z, w } = boxes[offset] as Quat;
      boxes[offset] = Object.freeze({
        x: Math.fround(x),
        y: Math.fround(y),
        z: Math.fround(z),
        w: Math.fround(w),
      });
    } else if (scalar && !scalar.discrete && scalar.spec.type !== "f64") {
      cells[base + offset] = scalar.toCell(Math.fround(cells[base + offset]), path);
    }
  }
  row.watcher?.moved(row);
}
