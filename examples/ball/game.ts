/** The rules that only the server runs: seats, goals and bots. */
import { defineGame, exact } from "tickwire";
import { ball as schema, HALF_LENGTH, SEATS } from "./schema.ts";

export default defineGame(schema, {
  seats: SEATS,
  bots: 2,
  state: () => ({ west: 0, east: 0 }),
  view: (score) => score,
  create: (world) => void world.spawn("ball"),

  join(world, player) {
    const team = player.id % 2 === 0 ? "west" : "east";
    const [x, z] = [team === "west" ? -14 : 14, player.id < 2 ? 0 : 3];
    world.spawn("striker", { x, z, team }, { owner: player });
  },
  // There is no `leave`: a bot takes over the striker from whoever goes.
  step(world) {
    const [ball] = world.all("ball");
    if (Math.abs(ball.x) < HALF_LENGTH) return;
    const team = ball.x > 0 ? "west" : "east";
    world.teleport(ball, { x: 0, z: 0 });
    ball.vx = ball.vz = 0;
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
    // Now and then it runs across the pitch, which frees it from behind a post or a rival.
    if ((view.tick + 70 * view.player) % 150 < 12) return { moveZ: me.z > 0 ? -1 : 1 };
    const distance = Math.max(1, exact.hypot(x, z));
    return { moveX: x / distance, moveZ: z / distance };
  },
});
