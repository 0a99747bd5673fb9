/** The rules, with a Rapier world as the room's `resource`. Rapier's y is the world's z. */
import RAPIER from "@dimforge/rapier2d-deterministic-compat";
import { defineGame, exact } from "tickwire";
import { ball as schema, HALF_LENGTH, HALF_WIDTH } from "./schema.ts";

// No hook may be async, so the engine loads with the module.
await RAPIER.init();
const { ColliderDesc, RigidBodyDesc } = RAPIER;

export default defineGame(schema, {
  seats: 4,
  bots: 2,
  state: () => ({ west: 0, east: 0 }),
  view: (score) => score,
  // With `save` and `load`, the physics survives a restart and repeats in a replay.
  resource: {
    create({ level }) {
      const physics = new RAPIER.World({ x: 0, y: 0 });
      physics.timestep = 1 / schema.tickRate;
      for (const z of [-HALF_WIDTH - 5, HALF_WIDTH + 5]) {
        physics.createCollider(ColliderDesc.cuboid(2 * HALF_LENGTH, 5).setTranslation(0, z));
      }
      for (const { x, z, radius } of level.posts) {
        physics.createCollider(ColliderDesc.ball(radius).setTranslation(x, z));
      }
      return physics;
    },
    save: (physics) => physics.takeSnapshot(),
    load: (bytes) => RAPIER.World.restoreSnapshot(bytes),
    free: (physics) => physics.free(),
  },
  create(world) {
    const rolling = RigidBodyDesc.dynamic().setLinearDamping(0.4).setCcdEnabled(true);
    const body = world.resource.createRigidBody(rolling);
    // `load` makes every body anew, so an entity keeps the handle rather than the body.
    const { radius } = world.spawn("ball", { handle: body.handle });
    world.resource.createCollider(ColliderDesc.ball(radius).setRestitution(1), body);
  },
  join(world, player) {
    const team = player.id % 2 === 0 ? "west" : "east";
    const [x, z] = [team === "west" ? -14 : 14, player.id < 2 ? 0 : 3];
    const steered = RigidBodyDesc.kinematicPositionBased().setTranslation(x, z);
    const body = world.resource.createRigidBody(steered);
    const striker = world.spawn("striker", { x, z, team, handle: body.handle }, { owner: player });
    world.resource.createCollider(ColliderDesc.ball(striker.radius), body);
  },
  // There is no `leave`: a bot takes over the striker, and its body, from whoever goes.
  step(world) {
    const physics = world.resource;
    for (const { handle, x, z } of world.all("striker")) {
      physics.getRigidBody(handle).setNextKinematicTranslation({ x, y: z });
    }
    physics.step();
    const [ball] = world.all("ball");
    const body = physics.getRigidBody(ball.handle);
    ({ x: ball.x, y: ball.z } = body.translation());
    if (Math.abs(ball.x) < HALF_LENGTH && Math.abs(ball.z) < HALF_WIDTH) return;

    body.setTranslation({ x: 0, y: 0 }, true);
    body.setLinvel({ x: 0, y: 0 }, true);
    const team = ball.x > 0 ? "west" : "east";
    // Nothing stops a striker, so one can also squeeze the ball out through a wall.
    const scored = Math.abs(ball.x) >= HALF_LENGTH;
    world.teleport(ball, { x: 0, z: 0 });
    if (!scored) return;
    world.emit("goal", { team });
    if (++world.state[team] < world.options.goalsToWin) return;
    world.close({ winner: team, score: world.state });
  },
  bot(view) {
    const [[me], [ball]] = [view.owned("striker"), view.all("ball")];
    const forward = me.team === "west" ? 1 : -1;
    // Run through the ball from behind, or else get back round it.
    const behind = (ball.x - me.x) * forward > 0.5;
    const x = ball.x - me.x - (behind ? 0 : 3 * forward);
    const z = ball.z - me.z + 2 * view.random() - 1;
    const distance = Math.max(1, exact.hypot(x, z));
    return { moveX: x / distance, moveZ: z / distance };
  },
});
