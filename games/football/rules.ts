/**
 * The rules of car football: seats, goals, the clock and ratings. The driving is in shared.ts.
 *
 * @module
 */
import {
  defineGame,
  type Entity,
  exact,
  type Game,
  type ReadonlyWorld,
  type World,
} from "tickwire";
import { bot, type Memory } from "./bot.ts";
import { BALL_RADIUS, CAR, HALF_LENGTH } from "./pitch.ts";
import { type Football, football, FUEL_MAX, type Match, teamOf, TICK_RATE } from "./shared.ts";

type Pitch = World<Football, Match>;

const KICK_OFF_TICKS = 2 * TICK_RATE;
const RESULT_TICKS = 6 * TICK_RATE;
/** The most that one match can change a rating by. */
const RATING_STEP = 32;
const AT_REST = { vx: 0, vy: 0, vz: 0, spinX: 0, spinY: 0, spinZ: 0 };

function park(world: Pitch, car: Entity<Football, "car">): void {
  const team = teamOf(car.owner), side = 2 * team - 1;
  world.teleport(car, {
    x: side * (car.owner! < 2 ? 14 : 20),
    y: CAR.y,
    z: car.owner! < 2 ? 2 * side : -8 * side,
  });
  Object.assign(car, AT_REST, {
    turn: { x: 0, y: team, z: 0, w: 1 - team },
    fuel: FUEL_MAX,
    boosting: false,
  });
}

function kickOff(world: Pitch, waitTicks: number): void {
  const [ball] = world.all("ball");
  world.teleport(ball, { x: 0, y: BALL_RADIUS, z: 0 });
  Object.assign(ball, AT_REST, { waitTicks });
  for (const car of world.all("car")) park(world, car);
}

function startMatch(world: Pitch): void {
  const endsAtTick = world.tick + KICK_OFF_TICKS + world.options.seconds * TICK_RATE;
  Object.assign(world.state, { score: [0, 0], endsAtTick, winner: null });
  kickOff(world, KICK_OFF_TICKS);
}

/** Elo's rule between the teams' means, in which a bot has the rating of a newcomer. */
function ratingChange({ players }: ReadonlyWorld<Football>, player: number, won: boolean): number {
  const lead = players.reduce(
    (sum, { id, profile }) => sum + profile.rating * (teamOf(id) === teamOf(player) ? 0.5 : -0.5),
    0,
  );
  return RATING_STEP * (Number(won) - 1 / (1 + exact.pow(10, -lead / 400)));
}

/** The rules, which need `useEngine` to have been called before they run. */
export const rules: Game<Football, Match, undefined> = defineGame(football, {
  seats: 4,
  queues: { ranked: { teams: 2, size: 2, rating: ({ rating }) => rating, botsAfterMs: 10_000 } },
  state: (): Match => ({ score: [0, 0], endsAtTick: 0, winner: null, ranked: false }),
  view: (state, _viewer, { players }) => ({
    ...state,
    drivers: players.map(({ id, name, bot, profile }) => ({
      player: id,
      name,
      rating: bot ? null : Math.round(profile.rating),
    })),
  }),
  botMemory: (): Memory => ({ stuckTicks: 0, reverseTicks: 0 }),
  bot,

  create(world) {
    world.spawn("ball");
    startMatch(world);
  },
  join: (world, owner) => park(world, world.spawn("car", {}, { owner })),
  takeover(world, _player, arrival) {
    if (arrival?.queue) world.state.ranked = true;
  },
  // Leaving a ranked match loses it, and a new bot then takes the empty seat.
  botReplaces: ({ state }) => !state.ranked,
  leave(world, { id, bot, profile }) {
    if (!bot && world.state.ranked && world.state.winner === null) {
      profile.rating += ratingChange(world, id, false);
    }
  },

  step(world) {
    const { state, state: { score } } = world, [ball] = world.all("ball");
    world.addBot();
    if (state.winner !== null) {
      if (ball.waitTicks > 0) return;
      return state.ranked ? world.close({ winner: state.winner, score }) : startMatch(world);
    }
    if (Math.abs(ball.x) > HALF_LENGTH + BALL_RADIUS) {
      const team = ball.x > 0 ? 0 : 1;
      score[team]++;
      world.emit("goal", { team });
      kickOff(world, KICK_OFF_TICKS);
    }
    if (world.tick < state.endsAtTick || score[0] === score[1]) return;
    state.winner = score[0] > score[1] ? 0 : 1;
    ball.waitTicks = RESULT_TICKS;
    if (!state.ranked) return;
    const changes = world.players.map((player) =>
      ratingChange(world, player.id, teamOf(player.id) === state.winner)
    );
    for (const [at, { bot, profile }] of world.players.entries()) {
      if (!bot) profile.rating += changes[at];
    }
  },
});
