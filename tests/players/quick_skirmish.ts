/** Skirmish, but that the first team wins each match on its first tick. */
import { defineGame } from "tickwire";
import skirmish from "../../games/skirmish/game.ts";
import type { Loose } from "../support/server.ts";

const rules: Loose = skirmish["~rules"];

export default defineGame(skirmish.schema, {
  ...rules,
  queues: { teams: { ...rules.queues.teams, botsAfterMs: 2000 } },
  step(world: Loose) {
    // A party takes its seats a tick or two apart.
    const playing = world.players.some(({ bot }: Loose) => !bot) &&
      (world.options.rematch || world.tick > 30);
    if (playing && world.state.phase === "fighting") {
      Object.assign(world.state, { round: 3, score: [99, 0] });
    }
    rules.step(world);
  },
});
