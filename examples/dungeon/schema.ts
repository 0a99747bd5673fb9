/** A town and its dungeon, which share one hero. */
import { defineProfile, defineSchema, shape, t } from "tickwire";

const SPEED = 6;

/** What an account keeps. `mu` and `sigma` are its skill as openskill has it. */
export const hero = defineProfile("hero", {
  gold: t.u32(),
  mu: t.number().default(25),
  sigma: t.number().default(25 / 3),
});

const walking = { moveX: t.axis(), moveZ: t.axis() };

function walk(
  body: { x: number; z: number },
  input: { moveX: number; moveZ: number },
  { dt }: { dt: number },
): void {
  body.x += input.moveX * SPEED * dt;
  body.z += input.moveZ * SPEED * dt;
}

/** Whoever stands at the gate goes down together. Whoever stands in the ring waits for a rival. */
export const town = defineSchema({
  name: "town",
  tickRate: 20,
  profile: hero,
  entities: { hero: t.position(), gate: t.position(), ring: t.position() },
  input: walking,
  move: { hero: walk },
  events: { cameHome: { name: t.string(16), loot: t.u32() }, turnedBack: { why: t.string(200) } },
  view: shape<{ gold: number; skill: number }>(),
});

/** Coins count only once they are carried up the stairs. In a race, the first one up with any wins. */
export const dungeon = defineSchema({
  name: "dungeon",
  tickRate: 20,
  profile: hero,
  entities: { hero: { ...t.position(), loot: t.u32() }, coin: t.position(), stairs: t.position() },
  input: walking,
  move: { hero: walk },
  boards: { gold: "sum" },
});
