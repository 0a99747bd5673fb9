import { defineGame, defineSchema, shape, t, type World } from "tickwire";
import { assertNoLeak, simulate } from "tickwire/testing";
import type { Sight } from "../../arena/game/game_types.ts";
import {
  assert,
  assertAlmostEquals,
  assertEquals,
  assertRejects,
  assertThrows,
} from "../support/assert.ts";

const schema = defineSchema({
  name: "fog",
  tickRate: 60,
  entities: {
    unit: { ...t.position(), hp: t.u8(), mine: t.string(20).owner(), plan: t.string(20).secret() },
    flag: t.position(),
    note: { open: t.bool() },
  },
  input: { walk: t.bool(), shout: t.bool() },
  actions: { poke: { target: t.entity() }, explode: {} },
  replicated: ["explode"],
  events: { met: { a: t.entity(), b: t.entity() }, noise: { x: t.number() } },
  view: shape<{ round: number; card?: string }>(),
  move: {
    unit(body, { walk, shout }, { dt, emit }) {
      if (walk) body.x += 0.2 * dt;
      if (shout) emit("noise", { x: body.x });
    },
  },
});
const state = () => ({ round: 1, cards: ["ace", "king"], doomed: 0 });
type Rules = Partial<Parameters<typeof defineGame<typeof schema, ReturnType<typeof state>>>[1]>;

/** Entity 1 is a far-off flag, 2 a note, and 3 and 4 the players' units, 100 apart. */
const fog = (sight: Sight<typeof schema> = { radius: 10 }, rules: Rules = {}) =>
  defineGame(schema, {
    seats: 2,
    state,
    view: ({ round, cards }, viewer) => ({ round, card: viewer ? cards[viewer.id] : undefined }),
    sight,
    create(world) {
      world.spawn("flag", { z: 500 });
      world.spawn("note");
    },
    join: (world, owner) => void world.spawn("unit", { x: 100 * owner.id }, { owner }),
    actions: {
      explode: (world, player) => world.remove(world.owned(player, "unit")[0]),
      poke(world, player, { target }) {
        const unit = world.get(target, "unit");
        if (!unit) return "gone";
        unit.hp++;
        world.emit("met", { a: world.owned(player, "unit")[0].id, b: target });
      },
    },
    ...rules,
  });

for (const format of ["plain", "compact"] as const) {
  const test = (name: string, run: () => void | Promise<void>) =>
    Deno.test(`${name} (${format})`, run);
  const start = (game = fog()) => {
    const match = simulate(game);
    const [ada, bob, watcher] = [false, false, true].map((watch) => match.join({ format, watch }));
    const [near, far] = match.world.all("unit");
    return { match, ada, bob, watcher, near, far };
  };

  test("each form of sight shows what it says", () => {
    const cases: [Sight<typeof schema>, number[], number[]][] = [
      [{}, [1, 2, 3, 4], []],
      [{ radius: 10, spectators: "everything" }, [2, 3], [1, 2, 3, 4]],
      [{ radius: (_world, viewer) => 100 - viewer.id, spectators: ["flag"] }, [2, 3, 4], [1]],
      [{ radius: 10, eyes: () => [] }, [2, 3], []],
      [
        { radius: 1, eyes: (world) => [...world.all("flag"), ...world.all("unit")] },
        [1, 2, 3, 4],
        [],
      ],
      [{ radius: 10, always: ["flag"], visible: () => false }, [1, 3], []],
      [{ visible: (_world, _viewer, other) => other.kind !== "note" || other.open }, [1, 3, 4], []],
    ];
    for (const [sight, ...expected] of cases) {
      const { ada, watcher } = start(fog(sight));
      assertEquals([ada, watcher].map((it) => [...it.entities.keys()].sort()), expected);
    }
  });

  test("an entity that was hidden comes back whole, with no glide", () => {
    const { match, ada, far } = start();
    const reasons: string[] = [];
    ada.on("update", ({ removed }) => reasons.push(...removed.map(({ reason }) => reason)));
    for (const x of [5, 50]) {
      far.x = x;
      match.step(30);
    }
    Object.assign(far, { x: -5, hp: 7 });
    const drawn = new Set();
    for (let i = 0; i < 60; i++, match.wait(8)) drawn.add(ada.sample().all("unit")[1]?.x ?? -5);
    assertEquals([[...drawn], ada.sample().all("unit")[1].hp], [[-5], 7]);
    match.world.remove(far);
    match.step(2);
    assertEquals(reasons, ["hidden", "destroyed"]);
  });

  test("a late joiner's mirror equals its view on every tick, as entities come and go", () => {
    const match = simulate(fog({ radius: 10, spectators: ["flag"] }, {
      step(world) {
        world.spawn("flag", { x: world.random() * 30 });
        for (const flag of world.all("flag")) {
          flag.x += world.random() * 4 - 2;
          if (world.random() < 0.05) world.remove(flag);
        }
      },
    }));
    for (let tick = 0; tick < 120; tick++, match.step()) {
      if (tick % 30 === 0) match.join({ format });
      match.assertInSync();
    }
  });

  test("an action for a removed entity leaves its successor alone", async () => {
    const { match, ada, far } = start();
    const poked = ada.act("poke", { target: far.id });
    match.world.remove(far);
    const next = match.world.spawn("unit");
    assertEquals([await match.resolve(poked), next.hp], [{ ok: false, code: "gone" }, 0]);
  });

  test("no byte depends on a secret, through join, resume, resync and spectating", async () => {
    const check = (viewer: number | null, game = fog()) =>
      assertNoLeak(game, {
        viewer,
        play(match) {
          const sessions = [false, false, true].map((watch) => match.join({ format, watch }));
          for (const session of sessions) match.link(session).drop();
          match.wait(1500);
          for (const session of sessions) match.link(session).inject('{"type": "resync"}');
          match.wait(1500);
        },
        changeSecrets(world) {
          world.state.cards[1] = `MARKER${world.tick}`;
          for (const unit of world.all("unit")) unit.plan = `MARKER${world.tick}`;
          for (const unit of world.owned(1, "unit")) unit.mine = `MARKER${world.tick}`;
          if (world.tick === 30) world.all("flag")[0].x = 40;
        },
      });
    const allButFlags = fog({ radius: 200, spectators: ["unit"] });
    for (const viewer of [0, null]) await check(viewer, allButFlags);
    await assertRejects(() => check(1), Error, "leaks");
  });

  test("an event that names a hidden entity is not sent", () => {
    const { match, ada, near, far } = start();
    const heard: number[] = [];
    ada.onEvent("met", ({ b }) => heard.push(b));
    for (const { id } of [far, near]) ada.act("poke", { target: id });
    match.step(30);
    assertEquals([heard, far.hp], [[near.id], 1]);
  });

  test("what a hidden body emits stays hidden, if it dies at once or has a twin in view", () => {
    const { match, ada, bob, watcher, far } = start(fog({ radius: 10 }, {
      step: (world) => void (world.input(1).shout && world.remove(world.state.doomed)),
    }));
    const heard = new Set();
    for (const it of [ada, watcher]) it.onEvent("noise", ({ x }) => heard.add(x));
    match.world.state.doomed = far.id;
    bob.setInput({ shout: true });
    match.step(30);
    for (const x of [5, 200]) match.world.spawn("unit", { x }, { owner: 1 });
    match.step(30);
    assertEquals([...heard], [5]);
  });

  test("an action that ends its actor reaches only those who saw the actor", () => {
    for (const [x, expected] of [[100, []], [5, [1]]] as const) {
      const { match, ada, bob, watcher, far } = start();
      const heard: number[] = [];
      for (const it of [ada, watcher]) it.on("action", ({ player }) => heard.push(player));
      far.x = x;
      match.step(5);
      bob.act("explode");
      match.step(30);
      assertEquals([heard, bob.owned("unit")], [[...expected], []]);
    }
  });

  test("a state key is resent only when it differs for that viewer", () => {
    const { match, ada } = start();
    const changes: unknown[] = [];
    match.step(2);
    ada.on("update", ({ changedKeys }) => changedKeys.length > 0 && changes.push(changedKeys));
    for (const change of [{ cards: ["ace", "two"] }, { round: 2 }, { cards: [] }]) {
      Object.assign(match.world.state, change);
      match.step(5);
    }
    assertEquals([changes, ada.state], [[["round"], ["card"]], { round: 2 }]);
    assertEquals<unknown>(start(fog({}, { view: undefined })).ada.state, {});
  });

  test("movement finer than the wire's precision still adds up", () => {
    const { match, ada } = start();
    ada.setInput({ walk: true });
    match.step(60);
    const from = ada.owned("unit")[0].x;
    match.wait(10_000);
    assertAlmostEquals(ada.owned("unit")[0].x - from, 2, 0.02);
  });
}

Deno.test("a radius that is not a number fails the room rather than showing everything", () => {
  const match = simulate(fog({ radius: (_world, viewer) => [10][viewer.id + 1] }));
  assertThrows(() => match.join(), Error, "sight.radius() must return");
});

Deno.test("spawning or removing in sight or view fails the room rather than showing the wrong entity", () => {
  const radius = (world: Pick<World<typeof schema>, "all">) => {
    (world as World<typeof schema>).spawn("flag");
    return 10;
  };
  assertThrows(() => simulate(fog({ radius })).join(), Error, "sight must only read");
  const view: Rules["view"] = (_state, _viewer, world) => ({ round: radius(world) });
  assertThrows(() => simulate(fog(undefined, { view })).join(), Error, "view() must only read");
  const visible = (world: object) => {
    for (const id of [3, 4]) (world as World<typeof schema>).remove(id);
    return true;
  };
  assertThrows(() => simulate(fog({ visible })).join(), Error, "sight must only read");
});

Deno.test("a bot gets only its seat's view, and a memory of its own", () => {
  const shared = {};
  const seen = new Map<number, unknown>();
  const match = simulate(fog({ radius: 10 }, {
    botMemory: () => shared,
    bot(view) {
      assert(view.memory !== shared);
      seen.set(view.player, [
        view.state.card,
        view.all("unit").map((it) => [it.id, "plan" in it, "mine" in it]),
      ]);
    },
  }));
  match.join({ watch: true });
  match.step(2);
  assertEquals(seen.get(0), ["ace", [[3, false, true]]]);
  match.world.all("unit")[1].x = 5;
  match.step(2);
  assertEquals(seen.get(1), ["king", [[3, false, false], [4, false, true]]]);
});
