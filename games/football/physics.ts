/**
 * One tick of rigid bodies in Rapier. The world is built afresh for every tick, from the entities'
 * fields alone. That costs about three times as much as keeping one, but leaves no hidden state:
 * a client's replay gives the server's very bits, and a checkpoint has nothing to save.
 *
 * @module
 */
import type Rapier from "@dimforge/rapier3d-deterministic-compat";
import type { Quat } from "tickwire";
import { BALL_RADIUS, BLOCKS, CAR } from "./pitch.ts";

const GRAVITY = 22;
const SUBSTEPS = 3;
const CAR_ROUNDING = 0.3;

/** The fields that a rigid body is kept in. */
export interface Body {
  readonly kind: "car" | "ball";
  x: number;
  y: number;
  z: number;
  turn: Quat;
  vx: number;
  vy: number;
  vz: number;
  spinX: number;
  spinY: number;
  spinZ: number;
}

let engine: typeof Rapier;

/** Starts the engine. It is handed in, so that a page need not load its megabytes until the game is opened. */
export async function useEngine(given: typeof Rapier): Promise<void> {
  await given.init();
  engine = given;
}

export function stepBodies(entities: readonly Body[], dt: number): void {
  const { ColliderDesc, RigidBodyDesc, CoefficientCombineRule: { Max, Min } } = engine;
  const world = new engine.World({ x: 0, y: -GRAVITY, z: 0 });
  try {
    world.timestep = dt / SUBSTEPS;
    // Contacts are found before they touch, or a car that turns into another would sink into it.
    world.integrationParameters.normalizedPredictionDistance = 0.3;
    for (const { at, half, turn: [y, w] = [0, 1] } of BLOCKS) {
      world.createCollider(
        ColliderDesc.cuboid(...half).setTranslation(...at).setRotation({ x: 0, y, z: 0, w }),
      );
    }
    const bodies = entities.map(({ kind, x, y, z, turn, vx, vy, vz, spinX, spinY, spinZ }) => {
      const body = RigidBodyDesc.dynamic().setTranslation(x, y, z).setRotation(turn).setLinvel(
        vx,
        vy,
        vz,
      ).setAngvel({ x: spinX, y: spinY, z: spinZ });
      // Cars look ahead for contacts, or two at full speed would sink a metre into each other.
      const made = world.createRigidBody(
        kind === "car"
          ? body.setAngularDamping(2).setSoftCcdPrediction(1.5)
          : body.setLinearDamping(0.25).setAngularDamping(0.5),
      );
      // A car's grip is in `move`, so its body slides.
      const shape = kind === "car"
        ? ColliderDesc.roundCuboid(
          CAR.x - CAR_ROUNDING,
          CAR.y - CAR_ROUNDING,
          CAR.z - CAR_ROUNDING,
          CAR_ROUNDING,
        ).setMass(8).setFriction(0).setFrictionCombineRule(Min)
        : ColliderDesc.ball(BALL_RADIUS).setMass(1).setRestitution(0.7).setRestitutionCombineRule(
          Max,
        );
      world.createCollider(shape, made);
      return made;
    });
    for (let substep = 0; substep < SUBSTEPS; substep++) world.step();
    for (const [at, entity] of entities.entries()) {
      ({ x: entity.x, y: entity.y, z: entity.z } = bodies[at].translation());
      ({ x: entity.vx, y: entity.vy, z: entity.vz } = bodies[at].linvel());
      ({ x: entity.spinX, y: entity.spinY, z: entity.spinZ } = bodies[at].angvel());
      entity.turn = bodies[at].rotation();
    }
  } finally {
    world.free();
  }
}
