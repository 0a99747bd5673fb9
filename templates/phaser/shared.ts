/** What the server and the page both know: the data, and how a runner moves. */
import { defineProfile, defineSchema, exact, shape, t } from "tickwire";

export const WIDTH = 800, HEIGHT = 600;
export const RUNNER_RADIUS = 18;
export const COINS_TO_WIN = 10;
const SPEED = 260;

/** What a guest keeps from one visit to the next. */
export const purse = defineProfile("purse", { coins: t.u32() });

export const schema = defineSchema({
  name: "coins",
  tickRate: 30,
  profile: purse,
  boards: { wins: "sum" },
  entities: {
    runner: { ...t.position2d(0.25), name: t.string(16), ready: t.bool(), score: t.u8() },
    coin: t.position2d(0.25),
  },
  input: { moveX: t.axis(), moveY: t.axis() },
  actions: { ready: {} },
  view: shape<{ playing: boolean; winner: string | null; savedCoins: number }>(),
  move: {
    // The page runs this too, so that the player's own runner answers at once.
    runner(body, { moveX, moveY }, { dt }) {
      const stride = SPEED * dt / Math.max(1, exact.hypot(moveX, moveY));
      body.x = Math.max(RUNNER_RADIUS, Math.min(WIDTH - RUNNER_RADIUS, body.x + moveX * stride));
      body.y = Math.max(RUNNER_RADIUS, Math.min(HEIGHT - RUNNER_RADIUS, body.y + moveY * stride));
    },
  },
});
