/** The rules: when all are ready, the first to collect enough coins wins. */
import { defineGame } from "tickwire";
import { COINS_TO_WIN, HEIGHT, RUNNER_RADIUS, schema, WIDTH } from "./shared.ts";

const COINS_IN_PLAY = 5;

export default defineGame(schema, {
  seats: 4,
  state: () => ({ playing: false, winner: null as string | null }),
  view: (state, viewer) => ({ ...state, savedCoins: viewer?.profile.coins ?? 0 }),
  listing: (_state, world) => ({ host: world.players[0]?.name }),

  join(world, player) {
    world.spawn("runner", { name: player.name, x: WIDTH * (player.id + 1) / 5, y: HEIGHT / 2 }, {
      owner: player,
    });
  },

  actions: {
    ready(world, player) {
      if (world.state.playing) return "playing";
      const [runner] = world.owned(player, "runner");
      runner.ready = !runner.ready;
    },
  },

  step(world) {
    const { state } = world, runners = world.all("runner");
    if (!state.playing) {
      if (runners.length === 0 || !runners.every(({ ready }) => ready)) return;
      for (const runner of runners) runner.score = 0;
      state.playing = true;
      world.lock();
    }
    while (world.all("coin").length < COINS_IN_PLAY) {
      world.spawn("coin", {
        x: 30 + world.random() * (WIDTH - 60),
        y: 30 + world.random() * (HEIGHT - 60),
      });
    }
    for (const runner of runners) {
      for (const coin of world.near("coin", runner, RUNNER_RADIUS + 10)) {
        world.remove(coin);
        runner.score++;
        world.player(runner.owner)!.profile.coins++;
      }
    }
    const winner = runners.find(({ score }) => score >= COINS_TO_WIN);
    if (!winner) return;
    world.score("wins", winner.owner!, 1);
    Object.assign(state, { playing: false, winner: winner.name });
    for (const runner of runners) runner.ready = false;
    for (const coin of world.all("coin")) world.remove(coin);
    world.unlock();
  },
});
