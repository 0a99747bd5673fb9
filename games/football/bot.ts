/**
 * A driver who lines up behind the ball and drives through it.
 *
 * @module
 */
import { type BotView, exact, type Input } from "tickwire";
import { HALF_LENGTH } from "./pitch.ts";
import { type Football, forwardOf, teamOf } from "./shared.ts";

/** How long it has been stuck, and then how much longer it backs away. */
export type Memory = { stuckTicks: number; reverseTicks: number };

export function bot(view: BotView<Football, Memory>): Partial<Input<Football>> {
  const [[car], [ball]] = [view.owned("car"), view.all("ball")], { memory } = view;
  if (!car || ball.waitTicks > 0) return {};
  const goalX = teamOf(view.player) === 0 ? HALF_LENGTH : -HALF_LENGTH;
  const distanceOf = ({ x, z }: { x: number; z: number }): number =>
    exact.hypot(ball.x - x, ball.z - z);
  const distance = distanceOf(car), toGoal = distanceOf({ x: goalX, z: 0 }) + 1;
  // The further of two teammates hangs back.
  const isCovering = view.all("car").some((other) =>
    teamOf(other.owner) === teamOf(view.player) && distanceOf(other) < distance
  );
  const back = isCovering ? 14 : Math.min(6, 0.4 * distance);
  const x = ball.x + 0.2 * ball.vx - back * (goalX - ball.x) / toGoal - car.x;
  const z = ball.z + 0.2 * ball.vz + back * ball.z / toGoal - car.z;
  const forward = forwardOf(car.turn);
  const angle = exact.atan2(forward.x * z - forward.z * x, forward.x * x + forward.z * z);
  // In tenths, so that it holds an input for some ticks, as a person does, and can be predicted.
  const steer = Math.round(Math.max(-1, Math.min(1, 2 * angle + view.random() / 20)) * 10) / 10;

  // Two rivals who lean on each other can circle a resting ball for ever, which is being stuck too.
  const isCircling = distance < 7 && exact.hypot(ball.vx, ball.vz) < 1;
  const isStill = exact.hypot(car.vx, car.vz) < 1.5;
  memory.stuckTicks = isStill || isCircling ? memory.stuckTicks + 1 : 0;
  if (memory.stuckTicks > (isStill ? 20 : 45) && view.random() < 0.2) {
    [memory.stuckTicks, memory.reverseTicks] = [0, 15 + Math.floor(15 * view.random())];
  }
  if (memory.reverseTicks-- > 0) return { throttle: -1, steer: -steer };
  if (distance < 4 && ball.y > 2 && ball.y < 4 && car.y < 0.5) view.act("jump");
  return {
    throttle: Math.abs(angle) > 1.2 ? 0.5 : 1,
    steer,
    boost: !isCovering && ball.x !== 0 && Math.abs(angle) < 0.2 && car.fuel > 20,
  };
}
