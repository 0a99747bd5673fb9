import type { Entity } from "tickwire";
import { type LinkConditions, simulate } from "tickwire/testing";
import { assert, assertAlmostEquals, assertEquals } from "../support/assert.ts";
import { FAR, type Range, range, type RangeWorld, SPEED } from "./range.ts";

type Step = (prop: Entity<Range, "prop">, world: RangeWorld) => void;

/** A player watching one prop, which `step` moves. `film` gives it as drawn at 125 Hz. */
function watching(step: Step = () => {}, link: LinkConditions = FAR) {
  const match = simulate(
    range({
      create: (world) => void world.spawn("prop"),
      step: (world) => step(world.all("prop")[0], world),
      sight: { visible: (_world, _viewer, other) => other.kind !== "prop" || !other.hidden },
    }),
    { link },
  );
  const session = match.join();
  const film = (frames: number) =>
    Array.from({ length: frames }, () => {
      match.wait(8);
      return session.sample().all("prop").map((prop) => ({ ...prop }));
    }).flat();
  film(500);
  return { match, session, film, prop: match.world.all("prop")[0] };
}
const cruise: Step = (prop, world) => prop.x += SPEED * world.dt;
const places = (frames: { x: number }[]) => [...new Set(frames.map(({ x }) => x))];

Deno.test("steady motion is drawn steadily through jitter, by a delay that adapts to it", () => {
  const { film, session } = watching(cruise);
  film(1000).reduce((last, next) => {
    assertAlmostEquals((next.x - last.x) / 0.008, SPEED, 0.07 * SPEED);
    return next;
  });
  const calm = watching(cruise, { roundTripMs: 150 }).session.stats.interpolationMs;
  assert(calm < 40 && session.stats.interpolationMs > 60);
});

Deno.test("an angle turns the short way, and a rotation by slerp", () => {
  const { film, prop } = watching();
  prop.heading = 3;
  film(60);
  prop.heading = -3;
  prop.turn = { x: 0, y: -Math.sin(1), z: 0, w: -Math.cos(1) };
  const frames = film(60);
  assert(frames.every(({ heading }) => Math.abs(heading) > 2.99 && Math.abs(heading) <= Math.PI));
  const between = frames.filter(({ heading }) => Math.abs(heading) > 3.01);
  assert(between.length >= 3);
  for (const { heading, turn: { x, y, z, w } } of between) {
    const fraction = ((heading + 2 * Math.PI) % (2 * Math.PI) - 3) / (2 * Math.PI - 6);
    assertAlmostEquals(Math.hypot(x, y, z, w), 1, 1e-3);
    assertAlmostEquals(Math.atan(y / w), fraction, 0.01);
  }
});

Deno.test("a teleport snaps, where a plain move glides", () => {
  const { match, film, prop } = watching();
  match.world.teleport(prop, { x: 50 });
  assertEquals(places(film(60)), [0, 50]);
  prop.x = 60;
  assert(places(film(60)).length > 4);
});

Deno.test("in a stall an entity runs on for 100 ms and then waits", () => {
  const { match, session, film } = watching(cruise);
  match.link(session).stall(1000);
  const furthest = Math.max(...places(film(100)));
  assertAlmostEquals(furthest - session.all("prop")[0].x, SPEED * 0.1, 0.02);
});

Deno.test("what changes while hidden comes back whole, with no glide from where it was", () => {
  for (const hiddenFrames of [5, 60]) {
    const { film, prop } = watching();
    prop.hidden = true;
    const frames = film(hiddenFrames);
    Object.assign(prop, { x: 40, heading: 2, hidden: false });
    frames.push(...film(60));
    assertEquals(places(frames), [0, 40]);
    assertAlmostEquals(frames.find(({ x }) => x === 40)!.heading, 2, 0.001);
  }
});
