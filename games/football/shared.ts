/**
 * Car football, as the server and the page both know it: two against two, with every car and the ball predicted.
 *
 * @module
 */
import {
  defineProfile,
  defineSchema,
  exact,
  type Quat,
  shape,
  t,
  type Vec3,
  withSharedPrediction,
} from "tickwire";
import { stepBodies } from "./physics.ts";
import { CAR } from "./pitch.ts";

/** Ticks a second. */
export const TICK_RATE = 30;
/** A full tank, in ticks of boosting. */
export const FUEL_MAX = 60;
const TOP_SPEED = 16, BOOSTED_SPEED = 24, ACCELERATION = 22, TURN_RATE = 2.6, JUMP_SPEED = 9;
/** The share of a sideways slide that the tyres stop in a tick. */
const GRIP = 0.25;
/** A larger change in the ball's velocity within a tick is a hit, or a hard bounce. */
const HIT_SPEED = 5;

/** A seat's team. Team 0 defends the goal at negative x. */
export const teamOf = (player: number | null): number => (player ?? 0) % 2;

/** How the match stands. */
export type Match = {
  /** Goals, by team. */
  score: number[];
  /** When the match ends, unless it is level. */
  endsAtTick: number;
  /** The team that has just won, until the next match starts. */
  winner: number | null;
  /** Whether a queue made the match, so that it counts for ratings. */
  ranked: boolean;
};

/** A driver's rating, as in chess. */
export const driver = defineProfile("driver", { rating: t.number(1).default(1000) });

const rigidBody = {
  ...t.position(),
  turn: t.quat(),
  vx: t.f32(),
  vy: t.f32(),
  vz: t.f32(),
  spinX: t.f32(),
  spinY: t.f32(),
  spinZ: t.f32(),
};

/** Where a rotation takes the x axis, which is a car's nose. */
export function forwardOf({ x, y, z, w }: Quat): Vec3 {
  return { x: 1 - 2 * (y * y + z * z), y: 2 * (x * y + z * w), z: 2 * (x * z - y * w) };
}

/** Where a rotation takes the y axis. */
function upOf({ x, y, z, w }: Quat): Vec3 {
  return { x: 2 * (x * y - z * w), y: 1 - 2 * (x * x + z * z), z: 2 * (y * z + x * w) };
}

const isOnWheels = (car: { y: number; turn: Quat }): boolean =>
  car.y < CAR.y + 0.15 && upOf(car.turn).y > 0.9;

const unshared = defineSchema({
  name: "football",
  tickRate: TICK_RATE,
  profile: driver,
  entities: {
    car: { ...rigidBody, fuel: t.range(0, FUEL_MAX, 0.25).default(FUEL_MAX), boosting: t.bool() },
    // A client has no state to predict from, so the pause before a kick-off is a field.
    ball: { ...rigidBody, waitTicks: t.u8() },
  },
  input: { throttle: t.axis(), steer: t.axis(), boost: t.bool() },
  actions: { jump: {} },
  replicated: ["jump"],
  events: { hit: { ball: t.entity() }, goal: { team: t.int(0, 1) } },
  options: {
    /** The length of a match. A level one goes on until the next goal. */
    seconds: t.int(1, 900).default(180),
  },
  view: shape<Match & { drivers: { player: number; name: string; rating: number | null }[] }>(),

  move: {
    car(car, { throttle, steer, boost }, { dt, all }) {
      if (all("ball")[0]?.waitTicks) return;
      const forward = forwardOf(car.turn), up = upOf(car.turn);
      car.boosting = boost && car.fuel >= 1;
      car.fuel += car.boosting ? -1 : boost ? 0 : 0.25;
      // Every car rights itself, even from its roof.
      car.spinX -= 40 * dt * (up.y < -0.7 ? forward.x : up.z);
      car.spinZ += 40 * dt * (up.y < -0.7 ? -forward.z : up.x);
      if (!isOnWheels(car)) return;
      const speed = car.vx * forward.x + car.vz * forward.z,
        slide = car.vz * forward.x - car.vx * forward.z;
      const wanted = car.boosting ? BOOSTED_SPEED : throttle * TOP_SPEED,
        most = ACCELERATION * dt * (car.boosting ? 1.5 : 1);
      const push = Math.max(-most, Math.min(most, (wanted - speed) / 8));
      car.vx += forward.x * push + forward.z * slide * GRIP;
      car.vz += forward.z * push - forward.x * slide * GRIP;
      // A car that is held against a wall can still turn away from it.
      const pace = Math.max(-1, Math.min(1, speed / 5 + throttle / 2));
      car.spinY += (-steer * TURN_RATE * pace - car.spinY) / 2;
    },
  },
});

/** The schema. */
export const football = withSharedPrediction(unshared, {
  kinds: ["car", "ball"],
  step(world) {
    const [ball] = world.all("ball");
    if (!ball) return;
    if (ball.waitTicks > 0) return void ball.waitTicks--;
    const { vx, vy, vz } = ball;
    stepBodies([...world.all("car"), ball], world.dt);
    if (exact.hypot(ball.vx - vx, ball.vy - vy, ball.vz - vz) > HIT_SPEED) {
      world.emit("hit", { ball: ball.id });
    }
  },
  actions: {
    jump(world, player) {
      const [car] = world.owned(player, "car");
      if (!car || !isOnWheels(car) || car.vy > 1 || world.all("ball")[0].waitTicks > 0) {
        return "not_now";
      }
      car.vy = JUMP_SPEED;
    },
  },
});

/** The schema's type, for `World` and `GameSession`. */
export type Football = typeof football;
