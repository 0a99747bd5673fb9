/** A small game that lets a client's every kind of field into its world, and matches of it. */
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import type { Loose } from "../support/server.ts";
import type { Dice } from "./dice.ts";
import { FIELDS } from "../support/fields.ts";

export const OUTFIT = {
  ...{ on: true, small: 7, wide: -9, free: 1.5, single: 0.25, double: 1e9, health: 3, facing: 1 },
  ...{ turn: { x: 0, y: 0.6, z: 0, w: 0.8 }, mood: "cross", label: "é🙂", target: 1, bag: [1, 2] },
  pair: { a: 0.5, b: 300 },
};

export function sandbox(tickRate: number, rules: Loose = {}): Loose {
  const schema = defineSchema({
    name: "sandbox",
    tickRate,
    entities: {
      hero: { ...t.position(), ...FIELDS, purse: t.number().owner() },
      mote: t.position(),
    },
    actions: { dress: FIELDS, toss: {} },
    events: { tossed: { by: t.entity() } },
    timers: { sweep: {} },
    ...tickRate > 0 && {
      input: { push: t.axis(), aim: t.angle(), jump: t.bool() },
      move: {
        hero(body: Loose, { push, aim }: Loose, { dt }: Loose) {
          body.x += 6 * push * dt;
          body.facing = aim;
        },
      },
    },
  } as Loose);
  return defineGame(schema as Loose, {
    seats: 4,
    state: () => ({ tosses: 0 }),
    view: (state: Loose) => state,
    join: (world: Loose, owner: Loose) => void world.spawn("hero", {}, { owner }),
    actions: {
      dress(world: Loose, player: Loose, outfit: Loose) {
        for (const hero of world.owned(player, "hero")) Object.assign(hero, outfit);
      },
      toss(world: Loose) {
        world.emit("tossed", { by: world.spawn("mote", { x: ++world.state.tosses }).id });
        world.after(120, "sweep");
      },
    },
    timers: {
      sweep: (world: Loose) =>
        world.all("mote").slice(0, 1).forEach((it: Loose) => world.remove(it)),
    },
    ...rules,
  });
}

export const GAMES = [
  sandbox(20, { rollbackMs: 100 }),
  sandbox(20, { lagCompensation: { maxMs: 100 } }),
  sandbox(0),
];

/** Does what a player might. */
export function fidget(session: Loose, dice: Dice) {
  if (session.status !== "connected") return;
  if (session.schema.tickRate > 0) session.setInput({ push: dice.next(), aim: dice.next() });
  if (dice.oneIn(2)) session.act("toss");
  if (dice.oneIn(3)) session.act("dress", { ...OUTFIT, small: dice.below(256) });
}

/** A short match between a compact client and a plain one. */
export function playedMatch(game: Loose, dice: Dice): Loose {
  const match = simulate(game);
  const sessions = [match.join(), match.join({ format: "plain" })];
  for (let tick = 0; tick < 10; tick++) {
    for (const session of sessions) fidget(session, dice);
    match.step();
  }
  return match;
}
