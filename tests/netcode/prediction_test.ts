import { defineGame, defineSchema, t } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";
import { count, FAR, range, type Session, TICK_MS, wander } from "./range.ts";

function settled(options = {}, game = range()) {
  const match = simulate(game, { link: FAR, ...options });
  const session = match.join();
  match.wait(4000);
  return { match, session, body: match.world.all("runner")[0] };
}
const drawn = (session: Session) => session.sample().owned("runner")[0];

Deno.test("input shows within one tick, wherever in the tick it is given", () => {
  const { match, session } = settled();
  for (let phase = 0; phase < 34; phase++) {
    match.wait(300 + phase);
    const { x } = drawn(session);
    session.setInput({ moveX: 1 });
    // A tick of the client's own clock, which dilation may stretch.
    match.wait(TICK_MS / 0.95);
    assert(drawn(session).x > x, `phase ${phase}`);
    session.setInput({});
  }
});

Deno.test("a press and release between two ticks still fires", () => {
  const { match, session } = settled();
  session.setInput({ fire: true });
  session.setInput({ moveX: 1 });
  match.wait(1500);
  assertEquals(count(match, "shot"), 1);
});

Deno.test("a correction is reported, replays the stored input, and fades on screen", () => {
  const { match, session, body } = settled();
  const reports: { replayedFrames: number }[] = [];
  session.on("reconciled", (report) => reports.push(report));
  const before = session.stats;
  session.setInput({ moveZ: 1 });
  body.x += 2;
  let x = drawn(session).x;
  for (let frame = 0; frame < 120; frame++) {
    match.wait(1000 / 120);
    const step = drawn(session).x - x;
    assert(step >= 0 && step < 0.25, `a step of ${step}`);
    x += step;
  }
  assertAlmostEquals(x, 2, 0.001);
  assertEquals([reports.length, session.stats.reconciles - before.reconciles], [1, 1]);
  assert(reports[0].replayedFrames >= 4);
  assertEquals(session.stats.replayedFrames - before.replayedFrames, reports[0].replayedFrames);
});

Deno.test("an error within the tolerance is no correction, and a teleport snaps", () => {
  const { match, session, body } = settled();
  const { reconciles } = session.stats;
  body.x += 0.0005;
  match.wait(500);
  assertEquals(session.stats.reconciles, reconciles);
  match.world.teleport(body, { x: 30 });
  const places = new Set();
  for (let frame = 0; frame < 60; frame++) {
    places.add(drawn(session).x);
    match.wait(8);
  }
  assertEquals([...places], [0, 30]);
});

Deno.test("two bodies corrected on one tick both take their correction", () => {
  const { match, session, body } = settled();
  const twin = match.world.spawn("runner", { x: 5 }, { owner: 0 });
  match.wait(500);
  assertEquals(wander(match, session, 60), 0);
  session.setInput({});
  match.wait(500);
  const { reconciles } = session.stats;
  [body.y, twin.y] = [1, 2];
  match.wait(500);
  assertEquals(session.sample().owned("runner").map(({ y }) => y), [1, 2]);
  assertEquals(session.stats.reconciles, reconciles + 1);
});

Deno.test("a predicted event fires at once, and not again on replay or from the server", () => {
  const { match, session, body } = settled();
  let shots = 0;
  session.onEvent("shot", () => shots++);
  session.setInput({ fire: true });
  match.wait(TICK_MS / 0.95);
  assertEquals([shots, count(match, "shot")], [1, 0]);
  for (let tick = 0; tick < 300; tick++) {
    body.x += 1;
    // This moves the next shot, which may have been predicted already, a tick later.
    if (tick % 13 === 0 && body.cooldown > 1 && body.cooldown < 8) body.cooldown++;
    match.step();
  }
  session.setInput({});
  match.wait(1000);
  assert(session.stats.reconciles > 200);
  assertEquals(shots, count(match, "shot"));
});

Deno.test("a predicted event does not fire again after a fresh hello", async () => {
  await forSeeds(5, (seed) => {
    const { match, session } = settled({ seed });
    let shots = 0;
    session.onEvent("shot", () => shots++);
    match.link(session).inject('{"type":"resync"}');
    match.step(2);
    session.setInput({ fire: true });
    match.step(2);
    session.setInput({});
    match.wait(1000);
    assertEquals([session.stats.resyncs, shots, count(match, "shot")], [1, 1, 1]);
  });
});

Deno.test("a predicted spawn shows at once and becomes the server's, as the same object", () => {
  const { match, session } = settled();
  const { reconciles } = session.stats;
  let rolled = 0;
  session.onEvent("rolled", () => rolled++);
  session.sample();
  session.setInput({ toss: true });
  match.wait(TICK_MS / 0.95);
  session.setInput({});
  const kinds = ["ball", "flag"] as const;
  const things = () => kinds.flatMap((kind) => session.sample().all(kind));
  const [ball, flag] = things();
  assert(ball.id < 0 && flag.id < 0 && match.world.all("ball").length === 0);
  for (let frame = 0; frame < 60; frame++) {
    match.wait(10);
    const now = things();
    assert(now.length === 2 && now[0] === ball && now[1] === flag, `frame ${frame}`);
  }
  assertEquals([ball.id, flag.id], kinds.map((kind) => match.world.all(kind)[0].id));
  assertEquals([session.stats.reconciles, rolled], [reconciles, 1]);
  match.wait(2000);
  assertEquals(things(), []);
});

Deno.test("a predicted spawn that the server never makes is withdrawn", () => {
  const { match, session, body } = settled();
  session.setInput({ toss: true });
  body.cooldown = 100;
  match.wait(TICK_MS / 0.95);
  assertEquals(session.sample().all("ball").length, 1);
  match.wait(500);
  assertEquals([...session.sample().entities.keys()], [body.id]);
});

Deno.test("a throw in move on the client alone is one warning, and the session carries on", () => {
  let serverBody: unknown = undefined;
  const schema = defineSchema({
    name: "brittle",
    tickRate: 30,
    entities: { dot: { ...t.position() } },
    input: { go: t.bool() },
    move: {
      dot(body, { go }) {
        if (go && body !== serverBody) throw new Error("only here");
        if (go) body.x++;
      },
    },
  });
  const match = simulate(
    defineGame(schema, { seats: 1, join: (world, owner) => world.spawn("dot", {}, { owner }) }),
    { link: FAR },
  );
  const session = match.join();
  const codes: string[] = [];
  session.on("warning", ({ code }) => codes.push(code));
  serverBody = match.world.all("dot")[0];
  match.wait(1000);
  session.setInput({ go: true });
  assertThrows(() => match.step(5), Error, "move.dot threw while predicting: Error: only here");
  match.step(30);
  session.setInput({});
  match.wait(2000);
  assertEquals(codes, ["move_failed"]);
  assert(match.world.all("dot")[0].x > 25);
  assertEquals(session.sample().all("dot")[0].x, match.world.all("dot")[0].x);
});
