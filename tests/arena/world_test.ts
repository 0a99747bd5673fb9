import { chacha8 } from "@noble/ciphers/chacha.js";
import { defineGame, defineSchema, seededRandom, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { uniqueName } from "../../arena/room/names.ts";
import { Random } from "../../arena/sim/random.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";

const schema = defineSchema({
  name: "dots",
  tickRate: 30,
  entities: { dot: { ...t.position(), hue: t.enum("red", "blue"), trail: t.list(t.u8(), 3) } },
  input: { push: t.axis() },
  timers: { ring: { label: t.string(8) } },
  move: { dot: (body, input) => void (body.x += input.push) },
});
const emptyWorld = () => simulate(defineGame(schema, { seats: 1, timers: { ring() {} } })).world;

Deno.test("the generator is ChaCha8", () => {
  const key = Uint32Array.from({ length: 8 }, (_, i) => 0x9e3779b9 * (i + 1));
  const nonce = Uint32Array.of(0, 5, 0);
  const bytes = chacha8(
    new Uint8Array(key.buffer),
    new Uint8Array(nonce.buffer),
    new Uint8Array(800),
  );
  const words = new Uint32Array(bytes.buffer);
  const random = new Random([...key], 5);
  for (let i = 0; i < 200; i += 2) {
    assertEquals(random.next() * 2 ** 53, (words[i] >>> 11) * 2 ** 32 + words[i + 1]);
  }
});

Deno.test("a removed entity's handle keeps its values and never reaches its successor", () => {
  const world = emptyWorld();
  const old = world.spawn("dot", { x: 1, hue: "blue", trail: [1] });
  world.remove(old);
  const next = world.spawn("dot", { x: 2 });
  assertEquals([old.x, old.hue, world.get(old.id)], [1, "blue", undefined]);
  old.x = 9;
  old.trail = [9];
  world.teleport(old, { z: 9 });
  world.remove(old);
  assert(next.id > old.id);
  assertEquals([next.x, next.z, next.hue, next.trail, world.all("dot").length], [
    2,
    0,
    "red",
    [],
    1,
  ]);
  assertThrows(() => next.x = NaN, Error, "dot.x must be a finite number");
  assertThrows(() => Object.assign(next, { extra: 1 }), TypeError);
});

Deno.test("changing a list in place changes no later list, on the server or a client", () => {
  const match = simulate(defineGame(schema, {
    seats: 2,
    lagCompensation: true,
    join: (world, owner) => [1, 2].forEach((x) => world.spawn("dot", { x }, { owner })),
    timers: { ring() {} },
  }));
  const [session] = [match.join(), match.join()];
  match.step(5);
  const { world } = match;
  const past = world.seenBy(0);
  for (
    const list of [
      () => world.all("dot"),
      () => world.players,
      () => past.all("dot"),
      () => session.all("dot"),
      () => session.owned("dot"),
      () => session.sample().all("dot"),
    ]
  ) {
    const ids = () => list().map(({ id }) => id);
    const before = ids();
    Array.prototype.reverse.call(list());
    assertEquals([ids(), before.length > 1], [before, true], String(list));
  }
});

Deno.test("a kind's list is not made again until an entity comes or goes", () => {
  const world = emptyWorld();
  const dot = world.spawn("dot");
  const list = world.all("dot");
  dot.x++;
  assert(world.all("dot") === list);
  world.spawn("dot");
  assertEquals([list.length, world.all("dot").length], [1, 2]);
});

Deno.test("a missing player is named as the mistake", () => {
  const world = emptyWorld();
  assertThrows(() => world.owned(world.player(7)!, "dot"), Error, "a player, an entity or an id");
});

Deno.test("near agrees with brute force under moves, spawns, removals and far-off points", () => {
  for (let seed = 1; seed <= 8; seed++) {
    const [world, random] = [emptyWorld(), seededRandom(seed)];
    const pick = <T>(list: readonly T[]) => list[Math.floor(random() * list.length)];
    const axis = () => (random() - 0.5) * (random() < 0.02 ? pick([1e5, 1e12, 1e100]) : 100);
    const point = () => ({ x: axis(), y: axis() / 10, z: axis() });
    for (let i = 0; i < 4 * seed * seed; i++) world.spawn("dot", point());
    for (let i = 0; i < 400; i++) {
      const dot = pick(world.all("dot")) ?? world.spawn("dot");
      pick<() => unknown>([
        () => dot.x += axis(),
        () => world.teleport(dot, point()),
        () => world.spawn("dot", point()),
        () => world.remove(dot),
      ])();
      const [at, radius] = [pick([dot, point()]), pick([0, 3, 20, 1e6, Infinity])];
      const expected = world.all("dot")
        .filter(({ x, y, z }) => Math.hypot(x - at.x, y - at.y, z - at.z) <= radius);
      const found = world.near("dot", at, radius);
      assertEquals(found.map((it) => it.id), expected.map((it) => it.id), `seed ${seed}`);
    }
  }
});

Deno.test("timers run on their tick, in order, and can be replaced or cancelled", () => {
  const match = simulate(defineGame(schema, {
    seats: 1,
    state: () => ({ rung: [] as string[] }),
    create(world) {
      world.after(100, "ring", { label: "first" });
      world.after(100, "ring", { label: "second" });
      world.after(100, "ring", { label: "doomed" }, { key: "doomed" });
      world.after(50, "ring", { label: "old" }, { key: "a" });
      world.after(1000, "ring", { label: "new" }, { key: "a" });
      world.after(0, "ring", { label: "soon" });
    },
    timers: {
      ring(world, { label }) {
        world.state.rung.push(`${label} ${world.tick}`);
        if (label === "second") world.cancel("doomed");
      },
    },
  }));
  match.join();
  match.step(40);
  assertEquals(match.world.state.rung, ["soon 2", "first 4", "second 4", "new 31"]);
});

function churn(outside: () => number) {
  const match = simulate(defineGame(schema, {
    seats: 3,
    bots: 2,
    state: () => ({ sum: 0 }),
    resource: {
      create: () => ({ count: 0 }),
      save: ({ count }) => Uint8Array.of(count),
      load: ([count]) => ({ count }),
    },
    bot: (view) => ({ push: view.random() }),
    join: (world, owner) => void world.spawn("dot", {}, { owner }),
    step(world) {
      const trail = [world.resource.count = (world.resource.count + 1) % 256];
      const dot = world.spawn("dot", { x: world.random() * 50, hue: "blue", trail });
      const [, other] = world.near("dot", dot, 0.5);
      if (other?.owner === null) world.remove(other);
      world.after(world.random() * 300, "ring", { label: "a" }, { key: `${world.tick % 5}` });
    },
    timers: { ring: (world) => void (world.state.sum += world.random() + outside()) },
  }));
  const session = match.join();
  session.setInput({ push: 0.5 });
  match.step(60);
  match.join();
  session.disconnect();
  match.step(60);
  return match;
}

Deno.test("a world restored from bytes on every tick stays identical to one that never was", () => {
  churn(() => 0).assertDeterministic();
  let calls = 0;
  assertThrows(() => churn(() => calls++).assertDeterministic(), Error, "sum");
});

Deno.test("names are short, visible and unlike each other", () => {
  const taken = ["Ada", "a b", "x".repeat(16), "Player 2"];
  const cases = [
    ["ADA", "ADA 2"],
    ["x".repeat(40), "x".repeat(14) + " 2"],
    ["A\u200bda\u202e", "Ada 2"],
    ["a \u200b b", "a b 2"],
    ["Ada\u2800", "Ada 2"],
    ["\ufe0f", "Player"],
    ["Bot 3", "Player"],
    ["Player 2", "Player"],
    ["Player 7", "Player 7"],
    ["👩‍🚀", "👩‍🚀"],
  ];
  for (const [wanted, given] of cases) assertEquals(uniqueName(wanted, taken), given);
});

Deno.test("spreading an entity copies it, and the copy can be spawned", () => {
  const world = emptyWorld();
  const dot = world.spawn("dot", { x: 1, hue: "blue", trail: [1] });
  const copy = { ...dot };
  dot.x = 2;
  assertEquals(copy, {
    id: dot.id,
    kind: "dot",
    owner: null,
    x: 1,
    y: 0,
    z: 0,
    hue: "blue",
    trail: [1],
  });
  assertEquals({ ...world.spawn("dot", copy) }, { ...copy, id: dot.id + 1 });
});
