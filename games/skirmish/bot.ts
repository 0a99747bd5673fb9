/**
 * A bot knows only what a person in its seat would be sent. It decides on an input and holds it
 * until something happens, because a recording stores every change of input.
 *
 * @module
 */
import { type BotView, exact, type Input, type SeenEntity } from "tickwire";
import { bearing, distance } from "./geometry.ts";
import { CELL_M, centreOf, type Point } from "./level.ts";
import { canWalk, nextWaypoint } from "./paths.ts";
import { RELOAD_TICKS, type Skirmish, SPEED, teamOf, TICK_RATE } from "./shared.ts";

/** What a bot keeps from tick to tick. */
export type Memory = {
  /** The input that it is holding, and until when. */
  held: Input<Skirmish>;
  untilTick: number;
  /** Where it is going: where it last saw an enemy, or somewhere to look for one. */
  goal: { x: number; z: number } | null;
  /** Whether it has noticed an enemy, and which way it is circling them. */
  fighting: boolean;
  circling: number;
};

type View = BotView<Skirmish, Memory>;
type Fighter = SeenEntity<Skirmish, "fighter">;

/** A bot needs between one and two of these to react, and misses by up to this angle. */
const REACTION_TICKS = 10;
const AIM_ERROR_RADIANS = 0.17;
/** The distance at which a bot likes to fight. */
const DUEL_M = 8;
const STEP_M = SPEED / TICK_RATE;
const IDLE = { moveX: 0, moveZ: 0, aim: 0, fire: false };

/** The memory of a new bot. */
export function botMemory(): Memory {
  return { held: IDLE, untilTick: 0, goal: null, fighting: false, circling: 1 };
}

/** Fights the nearest enemy in sight, follows one who has slipped away, or else goes looking. */
export function bot(view: View): Input<Skirmish> {
  const { memory, tick } = view;
  const [me] = view.owned("fighter");
  if (!me || me.health === 0 || view.state.phase !== "fighting") {
    return Object.assign(memory, botMemory()).held;
  }

  const enemy = nearestEnemy(view, me);
  if (enemy) memory.goal = { x: enemy.x, z: enemy.z };
  if (enemy && !memory.fighting) {
    memory.fighting = true;
    memory.untilTick = tick + Math.floor(REACTION_TICKS * (1 + view.random()));
  }
  if (tick >= memory.untilTick) {
    memory.fighting = enemy !== undefined;
    if (enemy) duel(view, me, enemy);
    else travel(view, me);
  }
  return memory.held;
}

function nearestEnemy(view: View, me: Fighter): Fighter | undefined {
  let nearest: Fighter | undefined;
  for (const other of view.all("fighter")) {
    if (teamOf(other.owner) === teamOf(me.owner) || other.health === 0) continue;
    if (!nearest || distance(me, other) < distance(me, nearest)) nearest = other;
  }
  return nearest;
}

/** Takes one shot, and sidesteps until the next. */
function duel({ memory, tick, level, random }: View, me: Fighter, enemy: Fighter): void {
  const toward = bearing(me, enemy);
  const turn = distance(me, enemy) > DUEL_M ? Math.PI / 3 : Math.PI * 0.6;
  const sidestep = (): Point => heading(toward + memory.circling * turn);
  const { x, z } = sidestep();
  const blocked = !canWalk(level, me, { x: me.x + x * CELL_M, z: me.z + z * CELL_M });
  if (blocked || random() < 0.25) memory.circling *= -1;

  const move = sidestep();
  const aim = toward + (2 * random() - 1) * AIM_ERROR_RADIANS;
  // Slower than a person can go, so that a person can hit it.
  memory.held = { moveX: 0.7 * move.x, moveZ: 0.7 * move.z, aim, fire: true };
  memory.untilTick = tick + RELOAD_TICKS;
}

/** Walks one straight leg of the way to the goal. */
function travel(view: View, me: Fighter): void {
  const { memory, tick, level } = view;
  if (!memory.goal || distance(me, memory.goal) < CELL_M) memory.goal = somewhereToLook(view, me);
  const waypoint = nextWaypoint(level, me, memory.goal);
  const aim = bearing(me, waypoint);
  const move = heading(aim);
  memory.held = { moveX: move.x, moveZ: move.z, aim, fire: false };
  memory.untilTick = tick + Math.max(1, Math.round(distance(me, waypoint) / STEP_M));
}

/** A hurt ally has met an enemy, so go and help. Otherwise anywhere will do. */
function somewhereToLook(view: View, me: Fighter): Point {
  const hurt = view.all("fighter").find((ally) =>
    teamOf(ally.owner) === teamOf(me.owner) && ally.health < me.health &&
    distance(me, ally) > DUEL_M
  );
  if (hurt) return { x: hurt.x, z: hurt.z };
  const { solid } = view.level;
  let cell: number;
  do cell = Math.floor(view.random() * solid.length); while (solid[cell]);
  return centreOf(cell);
}

function heading(radians: number): Point {
  return { x: exact.cos(radians), z: exact.sin(radians) };
}
