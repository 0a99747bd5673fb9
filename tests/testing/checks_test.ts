import type { Entity } from "tickwire";
import { assertNoLeak, simulate } from "tickwire/testing";
import { FAR, type Range, range, type RangeWorld, type Rules, wander } from "../netcode/range.ts";
import { assertMatch, assertRejects, assertThrows } from "../support/assert.ts";

function played(rules: Rules) {
  const match = simulate(range(rules), { seed: 5, link: FAR });
  wander(match, match.join(), 60, { toss: true });
  return match;
}
const fromTick20 = (
  change: (runner: Entity<Range, "runner">, world: RangeWorld) => void,
): Rules => ({
  step(world) {
    if (world.tick >= 20) change(world.all("runner")[0], world);
  },
});

Deno.test("the determinism check passes world.random, and names where Math.random strikes", () => {
  played(fromTick20((runner, world) => runner.y = world.random())).assertDeterministic();
  const match = played(fromTick20((runner) => runner.y = Math.random()));
  const { message } = assertThrows(() => match.assertDeterministic());
  assertMatch(message, /tick 20, runner 1, field y: .*\(seed 5\)/);
});

Deno.test("the determinism check catches state that no checkpoint holds", () => {
  const ages = new WeakMap<object, number>();
  const match = played(fromTick20((runner) => {
    ages.set(runner, runner.y = (ages.get(runner) ?? 0) + 1);
  }));
  assertThrows(() => match.assertDeterministic(), Error, "tick 21, runner 1, field y");
});

Deno.test("the determinism check catches chance in the state, and in an event alone", () => {
  let calls = 0;
  const state = played(fromTick20((_, world) => world.state.painted = calls++));
  assertThrows(() => state.assertDeterministic(), Error, "tick 20, state.painted");
  const event = played(fromTick20((_, world) => world.emit("rolled", { ball: calls++ })));
  assertThrows(() => event.assertDeterministic(), Error, "tick 20, outcome.events.0.data.ball");
});

Deno.test("the sync check catches an impure view, a changed mirror and a dead link", () => {
  const impure = played({ view: () => ({ painted: Math.random() }) });
  assertThrows(() => impure.assertInSync(), Error, "state.painted");
  const match = played({ create: (world) => void world.spawn("prop") });
  const [session] = match.sessions;
  match.assertInSync();
  Object.assign(session.all("prop")[0], { heading: 2 });
  assertThrows(() => match.assertInSync(), Error, "prop 1 has heading 2, not 0");
  match.link(session).stall(100_000);
  assertThrows(() => match.assertInSync(), Error, "out of sync");
});

const leakCheck = (rules: Rules, more = {}) =>
  assertNoLeak(range(rules), {
    viewer: 0,
    play(match) {
      match.join();
      match.step(10);
    },
    changeSecrets: (world) => world.state.secret = "ace",
    ...more,
  });

Deno.test("the leak check passes a careful game, and catches a view, event or field", async () => {
  await leakCheck({});
  for (
    const careless of [
      { view: ({ secret }) => ({ painted: secret.length }) },
      { step: (world) => world.state.secret === "ace" && world.emit("hit") },
      { step: (world) => world.all("runner")[0].y = world.state.secret.length },
    ] satisfies Rules[]
  ) await assertRejects(() => leakCheck(careless), Error, "A secret leaks to player 0");
});

Deno.test("the leak check plays by the rules that it is given", async () => {
  for (
    const rules of [
      { view: ({ secret }) => ({ painted: secret.length }) },
      { step: (world) => world.state.secret === "ace" && world.emit("hit") },
    ] satisfies Rules[]
  ) await assertRejects(() => leakCheck({}, { rules }), Error, "A secret leaks to player 0");
});

Deno.test("the leak check refuses to pass when it has checked nothing", async () => {
  await assertRejects(() => leakCheck({}, { viewer: 1 }), Error, "did not join player 1");
  await assertRejects(() => leakCheck({}, { changeSecrets() {} }), Error, "changed no entity");
});
