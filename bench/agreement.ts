import { PRECISION_M } from "./simulation.ts";

/** Positions by entity. */
export type Bodies = Record<string, readonly [x: number, y: number, z: number]>;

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

/** Says how a client's view differs from what it should see, beyond rounding, if it does. */
export function disagreement(truth: Bodies, view: View, sightM = Infinity): string | undefined {
  const eye = view.self === undefined ? [0, 0, 0] : truth[view.self];
  if (!eye) return `its own entity, ${view.self}, does not exist`;
  for (const id in view.bodies) if (!truth[id]) return `it has ${id}, which does not exist`;
  for (const [id, position] of Object.entries(truth)) {
    const seen = view.bodies[id];
    const inSight = Math.hypot(...position.map((it, axis) => it - eye[axis])) <= sightM;
    if (inSight !== (seen !== undefined)) {
      return inSight ? `it lacks ${id}` : `it has ${id}, which is out of sight`;
    }
    if (seen?.some((it, axis) => !(Math.abs(it - position[axis]) <= PRECISION_M / 2 + 1e-9))) {
      return `it has ${id} at ${seen}, not ${position}`;
    }
  }
}
