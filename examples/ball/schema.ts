/** What the server and its clients share. The physics is here too, so that clients can predict it. */
import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { defineSchema, exact, seededRandom, shape, t, withSharedPrediction } from "tickwire";

// No hook may be async, so the engine loads with the module.
await RAPIER.init();
const { ColliderDesc, RigidBodyDesc } = RAPIER;

/** The pitch reaches this far along x from its middle. Each end is a goal. */
export const HALF_LENGTH = 16;
/** How far it reaches along z, to a wall. */
const HALF_WIDTH = 9;
export const SEATS = 4;
const SPEED = 8;
/** In one whole tick, two strikers could run half a metre into each other. */
const SUBSTEPS = 8;
/** Rapier's collision groups: those that a collider is in, and then those that it meets. */
const GOAL_LINE_GROUPS = 0x0002_ffff, BALL_GROUPS = 0x0001_fffd;
const RADIUS = { striker: 0.8, ball: 0.5 };

const team = t.enum("west", "east");
// A rewind restores an entity's fields and nothing else, so the velocity must be among them.
const moving = { ...t.position(), vx: t.f32(), vz: t.f32() };

const pitch = defineSchema({
  name: "ball",
  tickRate: 30,
  entities: {
    striker: { ...moving, radius: t.number().default(RADIUS.striker), team },
    ball: { ...moving, radius: t.number().default(RADIUS.ball) },
  },
  input: { moveX: t.axis(), moveZ: t.axis() },
  options: { goalsToWin: t.int(1, 10).default(3) },
  events: { goal: { team }, kicked: { ball: t.entity() } },
  view: shape<{ west: number; east: number }>(),

  // Only the seed is sent: each client builds the same posts, as `session.level`.
  level(seed) {
    const random = seededRandom(seed);
    const half = Array.from(
      { length: 3 },
      () => ({ x: 3 + 9 * random(), z: 12 * random() - 6, radius: 0.4 + 0.6 * random() }),
    );
    return { posts: half.flatMap((post) => [post, { ...post, x: -post.x, z: -post.z }]) };
  },

  move: {
    striker(body, input) {
      const speed = SPEED / Math.max(1, exact.hypot(input.moveX, input.moveZ));
      body.vx += (input.moveX * speed - body.vx) * 0.25;
      body.vz += (input.moveZ * speed - body.vz) * 0.25;
    },
  },
});

/** Knock the ball past the posts and out of the other team's end. Rapier's y is the world's z. */
export const ball = withSharedPrediction(pitch, {
  kinds: ["striker", "ball"],

  // With `save` and `load`, the physics survives a restart and repeats in a replay.
  resource: {
    create({ level }) {
      const physics = new RAPIER.World({ x: 0, y: 0 });
      physics.timestep = 1 / pitch.tickRate / SUBSTEPS;
      for (const z of [-HALF_WIDTH - 5, HALF_WIDTH + 5]) {
        physics.createCollider(ColliderDesc.cuboid(2 * HALF_LENGTH, 5).setTranslation(0, z));
      }
      // The goal lines stop strikers, and not the ball.
      for (const x of [-HALF_LENGTH - 6, HALF_LENGTH + 6]) {
        physics.createCollider(
          ColliderDesc.cuboid(5, 2 * HALF_WIDTH).setTranslation(x, 0).setCollisionGroups(
            GOAL_LINE_GROUPS,
          ),
        );
      }
      for (const { x, z, radius } of level.posts) {
        physics.createCollider(ColliderDesc.ball(radius).setTranslation(x, z));
      }
      // A body for each seat, and then the ball's.
      for (let at = 0; at <= SEATS; at++) {
        const body = RigidBodyDesc.dynamic().lockRotations().setCanSleep(false).setLinearDamping(
          at < SEATS ? 0 : 0.4,
        );
        const shape = at < SEATS
          ? ColliderDesc.ball(RADIUS.striker).setDensity(5)
          : ColliderDesc.ball(RADIUS.ball).setRestitution(1).setCollisionGroups(BALL_GROUPS);
        physics.createCollider(shape.setFriction(0), physics.createRigidBody(body));
      }
      return physics;
    },
    save: (physics) => physics.takeSnapshot(),
    load: (bytes) => RAPIER.World.restoreSnapshot(bytes),
    free: (physics) => physics.free(),
  },

  // The entities are the truth: every tick sets the bodies from them, and them from the bodies.
  step(world) {
    const physics = world.resource, [ball] = world.all("ball");
    const entities = [
      ...Array.from({ length: SEATS }, (_, seat) => world.owned(seat, "striker")[0]),
      ball,
    ];
    const bodies = physics.bodies.getAll(), before = { ...ball };
    for (const [at, body] of bodies.entries()) {
      // An empty seat's body waits far away.
      const { x, z, vx, vz } = entities[at] ?? { x: 10 * at, z: 100, vx: 0, vz: 0 };
      body.setTranslation({ x, y: z }, true);
      body.setLinvel({ x: vx, y: vz }, true);
    }
    for (let substep = 0; substep < SUBSTEPS; substep++) physics.step();
    for (const [at, entity] of entities.entries()) {
      if (!entity) continue;
      ({ x: entity.x, y: entity.z } = bodies[at].translation());
      ({ x: entity.vx, y: entity.vz } = bodies[at].linvel());
    }
    if (exact.hypot(ball.vx - before.vx, ball.vz - before.vz) > 3) {
      world.emit("kicked", { ball: ball.id });
    }
  },
});
