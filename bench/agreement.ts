import { type Point, PRECISION_M } from "./games/simulation.ts";

/** Numbers by name: mostly, positions by entity. */
export type Bodies = Record<string, readonly number[]>;

/** A room's state at the end of one tick. */
export interface Truth {
  readonly room: number;
  readonly tick: number;
  readonly bodies: Bodies;
}

/** What one client decoded for that tick. `self` is its own entity, if it has one. */
export interface View {
  readonly room: number;
  readonly self: string | undefined;
  readonly bodies: Bodies;
}

type Body = Point & { readonly turn?: Readonly<Record<"x" | "y" | "z" | "w", number>> };

/** Entities' positions, and their rotations in a form that is the same for q and -q. */
export function bodiesOf(entities: Iterable<readonly [id: string | number, body: Body]>): Bodies {
  const bodies: Bodies = {};
  for (const [id, { x, y, z, turn }] of entities) {
    bodies[id] = [x, y, z];
    if (turn) bodies[`${id} turn`] = [turn.x * turn.w, turn.y * turn.w, turn.z * turn.w];
  }
  return bodies;
}

/** Says how a client's view differs from what it should see, beyond rounding, if it does. */
export function disagreement(truth: Bodies, view: View, sightM = Infinity): string | undefined {
  const eye = view.self === undefined ? [0, 0, 0] : truth[view.self];
  if (!eye) return `its own entity, ${view.self}, does not exist`;
  for (const id in view.bodies) if (!truth[id]) return `it has ${id}, which does not exist`;
  for (const [id, position] of Object.entries(truth)) {
    const seen = view.bodies[id];
    const inSight = sightM === Infinity ||
      Math.hypot(...position.map((it, axis) => it - eye[axis])) <= sightM;
    if (inSight !== (seen !== undefined)) {
      return inSight ? `it lacks ${id}` : `it has ${id}, which is out of sight`;
    }
    if (
      seen && seen.length !== position.length ||
      seen?.some((it, axis) => !(Math.abs(it - position[axis]) <= PRECISION_M / 2 + 1e-9))
    ) {
      return `it has ${id} at ${seen}, not ${position}`;
    }
  }
}
