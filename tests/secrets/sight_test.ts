import * as fc from "fast-check";
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { BitReader } from "../../wire/bits.ts";
import { quatCodec } from "../../wire/schema/quat.ts";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

function field(rules: Loose, more: Loose = {}): Loose {
  const schema = defineSchema({
    name: "field",
    tickRate: 20,
    entities: {
      eye: t.position(),
      ghost: { ...t.position(), cloaked: t.bool(), tag: t.string(4) },
    },
    actions: { go: {} },
    events: { hit: { shot: t.entity() } },
    ...more,
  });
  return defineGame(schema as Loose, {
    seats: 3,
    sight: { radius: 20, visible: (_: Loose, _viewer: Loose, other: Loose) => !other.cloaked },
    join: (world: Loose, player: Loose) =>
      void world.spawn("eye", { x: [0, 15, 500][player.id] }, { owner: player }),
    actions: { go() {} },
    ...rules,
  });
}

Deno.test("an entity that comes into view costs the same bytes from any hidden past", () => {
  const sent = (past: (tick: number) => Loose, pace: Loose, format: string) => {
    const match: Loose = simulate(field({
      create: (world: Loose) => void world.spawn("ghost", { x: 900 }),
      step(world: Loose) {
        const since = world.tick - 30;
        const now = { x: 5 + 0.013 * since, y: Math.sin(since / 9), z: 0, cloaked: false };
        Object.assign(world.all("ghost")[0], since < 0 ? past(world.tick) : now);
      },
    }, pace));
    const session = match.join({ format });
    for (let tick = 0; tick < 70; tick++) {
      session.act("go");
      match.step();
    }
    assertEquals(session.all("ghost").length, 1);
    match.assertInSync();
    return match.link(session).received;
  };
  for (const pace of [{}, { sendEvery: 3 }, { tickRate: 0 }]) {
    for (const format of ["compact", "plain"]) {
      const expected = sent(() => ({ x: 345, y: -678 }), pace, format);
      assertEquals(sent((tick) => ({ x: 99 - tick, y: 3 * tick }), pace, format), expected);
      assertEquals(
        sent((tick) => ({ x: 5.002, z: 0.4 / tick, cloaked: true }), pace, format),
        expected,
      );
    }
  }
});

Deno.test("whoever would have seen an entity that came and went hears the events that name it", () => {
  const hearers = (shot: Loose, { pace, rules, removeFirst, fatal }: Loose = {}) => {
    const go = (world: Loose, owner: Loose) => {
      const { id } = world.spawn("ghost", shot, { owner });
      if (removeFirst) world.remove(id);
      world.emit("hit", { shot: id });
      world.remove(id);
      if (fatal) world.remove(world.owned(1, "eye")[0]);
    };
    const match: Loose = simulate(field({ actions: { go }, ...rules }, pace));
    const sessions = [
      match.join(),
      match.join({ format: "plain" }),
      match.join(),
      match.join({ watch: true }),
    ];
    const heard: unknown[] = [];
    for (const session of sessions) session.onEvent("hit", () => heard.push(session.player));
    sessions[0].act("go");
    match.step(20);
    return heard.sort();
  };
  const ways = [{}, { removeFirst: true }, { fatal: true }, { pace: { tickRate: 0 } }, {
    pace: { sendEvery: 4 },
    rules: { rollbackMs: 200 },
  }];
  for (const way of ways) {
    assertEquals(hearers({ x: 10 }, way), [0, 1]);
    assertEquals(hearers({ x: 490 }, way), [0, 2]);
    assertEquals(hearers({ x: 10, cloaked: true }, way), [0]);
  }
  assertEquals(hearers({ x: 200 }, { rules: { sight: { radius: 1, spectators: ["ghost"] } } }), [
    0,
    null,
  ]);
});

Deno.test("an entity stays hidden though what hid it is removed with it", () => {
  const match: Loose = simulate(field({
    sight: {
      visible: (world: Loose, _: Loose, { owner }: Loose) =>
        world.owned(owner, "ghost").length === 0,
    },
    join: (world: Loose, owner: Loose) =>
      ["eye", "ghost"].forEach((kind) => world.spawn(kind, {}, { owner })),
    leave: (world: Loose, player: Loose) =>
      world.emit("hit", { shot: world.owned(player, "eye")[0].id }),
  }));
  const [spy, rival] = [match.join(), match.join()];
  const heard: unknown[] = [];
  rival.onEvent("hit", (it: Loose) => heard.push(it));
  spy.disconnect();
  match.step(10);
  assertEquals([match.events.length, heard], [1, []]);
});

Deno.test("a teleport in move is predicted, and is never drawn on the way", () => {
  const move = {
    eye(body: Loose, { blink }: Loose, { teleport }: Loose) {
      if (blink && body.z === 0) teleport(body, { z: 10 });
    },
  };
  const match: Loose = simulate(field({}, { input: { blink: t.bool() }, move }), {
    link: { roundTripMs: 200 },
  });
  const sessions = [match.join(), match.join()];
  match.step(60);
  const { id } = sessions[0].owned("eye")[0];
  const { reconciles } = sessions[0].stats;
  sessions[0].setInput({ blink: true });
  const drawn = sessions.map(() => [] as number[]);
  for (let frame = 0; frame < 100; frame++) {
    sessions.forEach((session, at) => drawn[at].push(session.sample().entities.get(id).z));
    match.wait(7);
  }
  for (const heights of drawn) assertEquals([...new Set(heights)], [0, 10]);
  assert(drawn[0].indexOf(10) < 10);
  assertEquals(sessions[0].stats.reconciles, reconciles);
});

Deno.test("the test kit names what a view or a sight changes", () => {
  const state = () => ({ scores: [3, 1, 2] });
  const cases: [Loose, string][] = [
    [{ view: ({ scores }: Loose) => ({ best: scores.sort()[0] }) }, "changed state.scores.0"],
    [
      { view: (_: Loose, _viewer: Loose, world: Loose) => ({ n: world.random() }) },
      "world.random()",
    ],
    [
      { sight: { visible: (_: Loose, _viewer: Loose, other: Loose) => other.tag = "x" } },
      "ghost 1, field tag",
    ],
    [{
      bot: ({ state }: Loose) => void state,
      view: ({ scores }: Loose, viewer: Loose) => ({ n: viewer.bot && scores.pop() }),
    }, "state.scores."],
  ];
  const create = (world: Loose) => void world.spawn("ghost");
  for (const [rules, report] of cases) {
    assertThrows(
      () => {
        const match = simulate(field({ state, create, ...rules }));
        match.join();
        match.step(5);
      },
      Error,
      report,
    );
  }
});

Deno.test("any bits give a rotation that the plain format could have given", () => {
  const check = (bytes: Uint8Array) => {
    const read: Loose = quatCodec.read(new BitReader(bytes));
    const plain: Loose = quatCodec.round(quatCodec.accept(read, "q"));
    assertAlmostEquals(Math.hypot(read.x, read.y, read.z, read.w), 1, 1e-9);
    assertAlmostEquals(
      Math.abs(read.x * plain.x + read.y * plain.y + read.z * plain.z + read.w * plain.w),
      1,
      1e-5,
    );
  };
  check(new Uint8Array(5).fill(255));
  fc.assert(fc.property(fc.uint8Array({ minLength: 5, maxLength: 5 }), check), {
    seed: 1,
    numRuns: 2000,
  });
});
