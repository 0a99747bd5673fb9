import { defineGame, defineSchema, t, withSharedPrediction } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { startSession } from "../../client/session.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { RADIUS, rink } from "./rink.ts";
import { run, scrum, settled } from "./scrum.ts";

Deno.test("a lone dribbler is never corrected, and a scrum of four at 10 m/s stays small and cheap", () =>
  forSeeds(3, (seed) => {
    assertEquals(scrum(rink(), "skater", 1, run, { seed }).worst, 0);
    const { match, ...figures } = scrum(rink(), "skater", 4, run, { seed });
    assert(
      figures.corrections > 20 && figures.ownP95 < 0.4 && figures.bytesPerSecond < 4000,
      JSON.stringify(figures),
    );
    if (seed === 1) match.assertDeterministic();
  }));

Deno.test("while inputs are held, no body is drawn inside another, and each effect fires once", () => {
  const { match, session, sessions } = settled(rink(), 4);
  let deepest = 0, bumps = 0;
  session.onEvent("bump", () => bumps++);
  sessions.forEach((it, seat) =>
    it.setInput({ moveX: seat % 2 ? -1 : 1, moveZ: seat < 2 ? 0 : -0.5 })
  );
  for (let frame = 0; frame < 600; frame++, match.wait(8)) {
    const bodies: Loose[] = [...session.sample().entities.values()];
    for (const [at, a] of bodies.entries()) {
      for (const b of bodies.slice(0, at)) {
        deepest = Math.max(
          deepest,
          RADIUS[a.kind] + RADIUS[b.kind] - Math.hypot(a.x - b.x, a.z - b.z),
        );
      }
    }
  }
  for (const it of sessions) it.setInput({});
  match.wait(8000);
  assert(deepest < 0.1 && bumps > 3, `${deepest} ${bumps}`);
  assertEquals(bumps, match.events.length);
});

Deno.test("an error fades without overshoot, in position and in a rotation that spins on", () => {
  const { match, session } = settled(rink()), [ball] = match.world.all("ball");
  const angleOf = ({ turn }: Loose) => 2 * Math.atan2(turn.y, turn.w);
  ball.spin = 2;
  match.wait(2000);
  const [start, startMs] = [angleOf(session.sample().all("ball")[0]), match.nowMs],
    half = angleOf(ball) / 2 + 0.25;
  Object.assign(ball, { z: 1, turn: { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) } });
  let last = [0, 0];
  for (let frame = 0; frame < 120; frame++) {
    match.wait(10);
    const drawn = session.sample().all("ball")[0],
      gained = Math.sin(angleOf(drawn) - start - (match.nowMs - startMs) / 500);
    assert(
      drawn.z >= last[0] && drawn.z <= 1 && drawn.z - last[0] < 0.15 && gained > last[1] - 0.003 &&
        gained < Math.sin(0.53),
      `${frame}: ${drawn.z} ${gained}`,
    );
    last = [drawn.z, gained];
  }
  assert(last[0] > 0.999 && last[1] > Math.sin(0.47), `${last}`);
});

for (const rollbackMs of [0, 300]) {
  Deno.test(`an action shows at once and applies once, and is taken back if refused, with rollbackMs ${rollbackMs}`, async () => {
    const actions = {
      dig: (_: Loose, __: Loose, { x }: Loose, shared: Loose) => x === 9 ? "bedrock" : shared(),
    };
    const { match, session } = settled(rink({ actions, rollbackMs })),
      tiles = session.predictedGrid("tiles");
    const cells: number[] = [], seen = new Set();
    let dug = 0;
    session.on(
      "predicted_cells",
      ({ grids }: Loose) => cells.push(...grids[0].cells.map(({ x }: Loose) => x)),
    );
    session.onEvent("dug", () => dug++);
    session.act("dig", { x: 3 });
    // It is late, so the server gives it another tick than the client did.
    match.link(session).stall(120);
    match.wait(40);
    for (let frame = 0; frame < 100; frame++, match.wait(10)) {
      seen.add(`${session.sample().owned("skater")[0].digs} ${tiles.get(3, 0)}`);
    }
    assertEquals([[...seen], cells, dug], [["1 1"], [3], 1]);
    const refused = session.act("dig", { x: 9 });
    match.wait(40);
    assertEquals([tiles.get(9, 0), session.grid("tiles").get(9, 0)], [1, 0]);
    assertEquals(await match.resolve(refused), { ok: false, code: "bedrock" });
    assertEquals([session.sample().owned("skater")[0].digs, tiles.get(9, 0), cells], [1, 0, [
      3,
      9,
      9,
    ]]);
  });
}

Deno.test("an action that is replicated runs on another client before the server's tick for it", () => {
  for (const replicated of [["dig"], []]) {
    const match: Loose = simulate(rink({ replicated })),
      watcher = match.join({ link: { roundTripMs: 20 } });
    // Jitter makes this one send well ahead.
    const actor = match.join({ link: { roundTripMs: 200, jitterMs: 90 } });
    match.wait(6000);
    let early = 0;
    for (let x = 0; x < 16; x++) {
      actor.act("dig", { x });
      match.until(() => (watcher.sample(), watcher.predictedGrid("tiles").get(x, 0) > 0));
      early += Number(watcher.grid("tiles").get(x, 0) === 0);
      match.wait(300);
      assertEquals(watcher.predictedGrid("tiles").get(x, 0), 1);
    }
    assertEquals(early > 8, replicated.length > 0, `${early}`);
  }
});

Deno.test("a spawn and a removal in shared code are predicted, and never flicker", () => {
  const { match, session, shifts } = settled(rink()), coins: Loose[] = [];
  const watch = (frames: number) => {
    for (let frame = 0; frame < frames; frame++, match.wait(10)) {
      const [coin, extra] = session.sample().all("coin");
      if (coin !== coins.at(-1) || extra) coins.push(coin);
    }
  };
  session.act("drop");
  watch(5);
  assertEquals([coins[0].id < 0, session.all("coin")], [true, []]);
  watch(50);
  session.setInput({ moveX: 1 });
  match.until(() => session.sample().all("coin").length === 0);
  assertEquals(session.all("coin").length, 1);
  watch(30);
  assertEquals([coins.map((it) => it?.id), shifts], [[3, undefined], []]);
});

Deno.test("shared prediction can be turned off and on, and off costs fewer bytes", () => {
  const { match, session, notices } = settled(rink());
  const sample = () => {
    const before = session.stats.bytesReceived;
    for (let tick = 0; tick < 45; tick++, match.step()) {
      session.setInput({ moveZ: tick < 30 ? 0.3 : 0.31 }), session.sample();
    }
    return [
      Math.sign(session.sample().owned("skater")[0].z - session.owned("skater")[0].z),
      session.stats.bytesReceived - before,
    ];
  };
  match.world.all("ball")[0].vx = 3;
  session.sharedPrediction = false;
  const [off, offBytes] = sample();
  session.sharedPrediction = true;
  const [on, onBytes] = sample();
  assertEquals([off, on, onBytes > offBytes, notices.filter(({ type }) => type === "warning")], [
    -1,
    1,
    true,
    [],
  ]);
});

Deno.test("a burst of broadcasts costs one replay, a slow device falls back, and a resource is freed", () => {
  let steps = 0, live = 0, costMs = 0, spentMs = 0;
  const resource = {
    create: () => (live++, {}),
    save: () => new Uint8Array(),
    load: () => ({}),
    free: () => void live--,
  };
  const game = rink({
    shared: { resource, step: (world: Loose) => world.resource && (steps++, spentMs += costMs) },
    step: (world: Loose) => void (world.all("ball")[0].x = world.random()),
  });
  const { match, session } = settled(game), warnings: string[] = [];
  match.link(session).stall(1000);
  match.wait(990);
  steps = 0;
  match.wait(100);
  assert(steps < 80 && live === 2, `${steps} ${live}`);

  // This one's clock runs on while it computes.
  const link = match.link(session),
    clock = { now: () => link.clock.now() + spentMs, after: link.clock.after.bind(link.clock) };
  session.disconnect();
  const slow = startSession(game.schema, {
    url: "ws://simulated",
    room: "test",
    storage: null,
    dial: link.dial,
    clock,
  }, () => {});
  slow.on("warning", ({ code }) => warnings.push(code));
  match.wait(3000);
  costMs = 4;
  match.until(() => !slow.sharedPrediction, 40_000);
  costMs = 0;
  match.wait(500);
  assertEquals([warnings, live, slow.sample().entities.size], [["prediction_slow"], 1, 2]);
});

Deno.test("what cannot be shared is named when it is defined, or when it runs", () => {
  const define = (shared: Loose, tickRate = 30) =>
    withSharedPrediction(
      defineSchema({ name: "a", tickRate, entities: { dot: t.position() } }),
      shared,
    );
  assertThrows(() => define({ kinds: ["dots"] }), Error, "each of kinds must be a kind");
  assertThrows(() => define({ kinds: [], actions: { dig() {} } }), Error, 'has no "dig"');
  assertThrows(() => define({ kinds: [] }, 0), Error, "turn-based");
  const game = defineGame(
    define({ kinds: [], step: (world: Loose) => void (world.all("dot")[0].x += 1) }),
    {
      seats: 1,
      create: (world) => void world.spawn("dot"),
    },
  );
  const match = simulate(game);
  assertThrows(
    () => (match.join(), match.step(10)),
    Error,
    "The shared step threw while predicting: TypeError: Cannot assign to read only property 'x'",
  );
});

Deno.test("two players' events each fire once, however late an action is", () => {
  for (const stallMs of [0, 1500]) {
    const { match, session, sessions: [, other] } = settled(rink(), 2), heard: number[] = [];
    session.onEvent("dug", ({ by }: Loose) => heard.push(by));
    other.act("dig", { x: 1 });
    match.wait(70);
    match.link(session).stall(stallMs);
    session.act("dig", { x: 2 });
    match.wait(4000);
    assertEquals(heard, [0, 1]);
  }
});

Deno.test("a predicted spawn is taken neither for another player's nor for one that has died", () => {
  const drop = (world: Loose, player: number) => {
    const [skater] = world.owned(player, "skater");
    world.spawn("coin", { x: skater.x, z: skater.digs++ ? 5 : 0 });
  };
  const { match, sessions, shifts, notices } = settled(
    rink({ shared: { actions: { drop, dig() {} } } }),
    2,
  );
  for (let round = 0; round < 2; round++, match.wait(1000)) {
    for (const session of sessions.toReversed()) {
      session.act("drop");
    }
  }
  assertEquals([
    shifts,
    notices.filter(({ corrections }) => corrections[0].field !== "digs"),
    sessions[0].sample().all("coin").length,
  ], [[], [], 2]);
});

Deno.test("stopping, even from inside a tick, frees the resource afterwards and takes cells back", () => {
  const log: string[] = [];
  const resource = {
    create: () => ({}),
    save: () => new Uint8Array(),
    load: () => ({}),
    free: (it: Loose) => void (it.freed = log.push("freed")),
  };
  const { match, session } = settled(
    rink({ shared: { resource, step: (world: Loose) => assert(!world.resource.freed) } }),
  );
  session.on("predicted_cells", () => log.push(`cell ${session.predictedGrid("tiles").get(1, 0)}`));
  session.act("dig", { x: 1 });
  match.wait(40);
  session.sharedPrediction = false;
  match.wait(40);
  assertEquals(log.splice(0), ["cell 1", "freed", "cell 0"]);
  session.sharedPrediction = true;
  match.wait(500);
  session.onEvent("dug", () => session.disconnect());
  session.act("dig", { x: 2 });
  match.wait(100);
  assertEquals(log.filter((it) => it === "freed"), ["freed"]);
});
