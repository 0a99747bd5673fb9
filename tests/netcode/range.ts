/** A shooting range that uses every part of the netcode, and ways to play on it. */
import { defineGame, defineSchema, type Input, seededRandom, shape, t, type World } from "tickwire";
import type { GameSession } from "tickwire/client";
import type { Match } from "tickwire/testing";
import type { GameDefinition } from "../../arena/game/game_types.ts";

export const FAR = { roundTripMs: 150, jitterMs: 30 };
export const SPEED = 6;
export const TICK_MS = 1000 / 30;
const RADIUS = 0.5;

export const schema = defineSchema({
  name: "range",
  tickRate: 30,
  entities: {
    runner: { ...t.position(), cooldown: t.u8().owner(), code: t.string(20).secret() },
    ball: { ...t.position() },
    flag: { ...t.position() },
    prop: { ...t.position(), heading: t.angle(), turn: t.quat(), hidden: t.bool() },
  },
  input: { moveX: t.axis(), moveZ: t.axis(), aim: t.angle(), fire: t.bool(), toss: t.bool() },
  actions: { paint: { target: t.entity() } },
  events: { shot: {}, hit: {}, rolled: { ball: t.entity() } },
  view: shape<{ painted: number }>(),
  move: {
    runner(body, input, { dt, emit, spawn }) {
      body.x += input.moveX * SPEED * dt;
      body.z += input.moveZ * SPEED * dt;
      if (body.cooldown > 0 && --body.cooldown > 0) return;
      if (input.fire || input.toss) body.cooldown = 9;
      if (input.fire) emit("shot");
      if (!input.toss) return;
      spawn("ball", { x: body.x });
      spawn("flag", { x: body.x });
    },
    ball(body, _input, { emit }) {
      if (body.y === 0) emit("rolled", { ball: body.id });
      body.y += 0.25;
    },
  },
});

export type Range = typeof schema;
type State = { painted: number; secret: string };
export type RangeWorld = World<Range, State>;
export type RangeMatch = Match<Range, State, undefined>;
export type Session = GameSession<Range>;
export type Rules = Partial<GameDefinition<Range, State, undefined, object>>;

export const range = (rules: Rules = {}) =>
  defineGame<Range, State, undefined, object>(schema, {
    seats: 4,
    state: () => ({ painted: 0, secret: "MARKER" }),
    view: ({ painted }) => ({ painted }),
    join: (world, player) => void world.spawn("runner", {}, { owner: player }),
    step(world) {
      for (const ball of world.all("ball")) {
        if (ball.y < 10) continue;
        world.remove(ball);
        world.remove(world.owned(ball.owner!, "flag")[0] ?? 0);
      }
    },
    actions: {
      paint(world, _player, { target }) {
        const prop = world.get(target, "prop");
        if (!prop) return "gone";
        prop.heading = 1;
        world.state.painted++;
      },
    },
    ...rules,
  });

/** Rules in which player 0's shots are judged against the others as that player saw them. */
export const shooting = (maxMs?: number): Rules => ({
  lagCompensation: maxMs === undefined ? true : { maxMs },
  step(world) {
    const [me] = world.owned(0, "runner");
    if (me?.cooldown !== 9) return;
    const { aim } = world.input(0);
    for (const { x, z, owner } of world.seenBy(0).all("runner")) {
      const off = (x - me.x) * Math.sin(aim) - (z - me.z) * Math.cos(aim);
      if (owner !== 0 && Math.abs(off) <= RADIUS) world.emit("hit");
    }
  },
});

export const count = (match: { events: readonly { name: string }[] }, name: string): number =>
  match.events.filter((event) => event.name === name).length;

/** Changes direction on every tick, so that any late input is a correction. Gives their number. */
export function wander(
  match: Pick<Match, "seed" | "step"> & { world: { tick: number } },
  session: Pick<Session, "stats"> & { setInput(input: Partial<Input<Range>>): void },
  ticks: number,
  more: Partial<Input<Range>> = {},
): number {
  const random = seededRandom(match.seed + match.world.tick);
  const before = session.stats.reconciles;
  for (let tick = 0; tick < ticks; tick++) {
    session.setInput({ moveX: 2 * random() - 1, moveZ: 2 * random() - 1, ...more });
    match.step();
  }
  return session.stats.reconciles - before;
}
