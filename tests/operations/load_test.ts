import { defineSchema, t } from "tickwire";
import { Random } from "../../arena/sim/random.ts";
import { UsageError } from "../../cli/command_line.ts";
import { readPlan } from "../../cli/load/plan.ts";
import { randomFields } from "../../wire/schema/random_values.ts";
import { Samples } from "../../cli/load/samples.ts";
import { pawns } from "../server/fixtures.ts";
import {
  assert,
  assertAlmostEquals,
  assertEquals,
  assertMatch,
  assertThrows,
} from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, type Loose, startServer } from "../support/server.ts";

Deno.test("random values fit every type of field, and vary", () => {
  const fields = {
    ...{ a: t.bool(), b: t.int(-3, 3), c: t.f32(), d: t.f64(), e: t.number(), f: t.axis() },
    ...{ g: t.angle(), h: t.quat(), i: t.enum("x", "y"), j: t.string(3), k: t.entity() },
    l: t.list(t.object({ m: t.optional(t.u32()) }), 2),
  };
  const layout = defineSchema({ name: "zoo", tickRate: 0, actions: { all: fields } })["~layout"];
  const random = new Random([1, 0, 0, 0, 0, 0, 0, 0]);
  const source = { random: () => random.next(), entity: () => Math.floor(9 * random.next()) };
  const values = Array.from(
    { length: 200 },
    () => randomFields(layout.description.actions.all.fields, source),
  );
  for (const value of values) layout.actions.require("all").codec.accept(value, "all");
  const distinct = (key: string) => new Set(values.map((it) => JSON.stringify(it[key]))).size;
  assertEquals([distinct("b"), Object.keys(fields).filter((key) => distinct(key) < 2)], [7, []]);
});

Deno.test("samples give their quantiles to within 1%", () => {
  const samples = new Samples();
  assertEquals(samples.spread(), null);
  for (let value = 1000; value >= 0; value--) samples.add(value);
  const { least, median, p99 } = samples.spread()!;
  assertEquals(least, 0);
  assertAlmostEquals(median, 500, 5);
  assertAlmostEquals(p99, 990, 10);
});

Deno.test("a bad flag is named", () => {
  const bad = ["--clients 0", "--clients 1.5", "--hold 1e9", "--url ftp://a", "--format x"];
  for (const line of [...bad, "--auth {", "--room a/b", "--nope"]) {
    assertThrows(() => readPlan(["g", ...line.split(" ")]), UsageError, line.split(" ")[0]);
  }
  assertThrows(() => readPlan([]), UsageError, "Name one game");
});

testWith("permissions", "load plays a game, and reports what the server held", async () => {
  const pushes = new Set<number>();
  const step = (world: Loose) => {
    for (const player of world.players) pushes.add(world.input(player).push);
  };
  await using server = await startServer({
    games: [pawns({ step }).game],
    authenticate: ({ name, auth }) => auth === "key" && name !== "Load 7",
  });
  const load = (flags: string) =>
    new Child(["load", "--url", server.url, ...flags.split(" ")], {
      env: { TICKWIRE_LOAD_AUTH: '"key"' },
    });

  await using run = load(
    "pawns --clients 7 --room r --ramp 0.3 --hold 1.5 --actions say --action-rate 9 --json",
  );
  assertEquals(await run.exited, 3, run.stderr);
  assertMatch(run.stderr, /hold {2}seated 4 {2}watching 2 {2}connecting 0 {2}refused 1/);
  const { seated, watching, refused, server: figures, ...report } = JSON.parse(run.stdout);
  assertEquals([seated, watching, refused], [4, 2, { unauthorized: 1 }]);
  assertEquals([figures.rooms, figures.seats, figures.connections], [1, 4, 6]);
  assertEquals([Object.keys(report.actions), report.tickRate], [["ok"], 50]);
  assert(report.tickRateSeen.least > 0 && report.answerMs.median > 0 && figures.meanTickMs > 0);
  assert(report.bytesReceivedPerSecond > 0 && pushes.size > 2);
  const rooms = async () => (await (await fetch(`${server.url}/api/rooms`)).json()).rooms;
  await until(async () => (await rooms())[0].players === 0, "the seats to be given up");

  await using long = load("pawns --clients 2 --ramp 0 --hold 60 --action-rate 0");
  await until(() => long.stderr.includes("hold"));
  long.kill("SIGINT");
  assertEquals(await long.exited, 0);
  assertMatch(long.stdout, /Clients +2 seated and 0 watching, of 2/);

  await using lost = load("chess");
  assertEquals([await lost.exited, lost.stderr], [
    1,
    'The server has no game named "chess". It has: pawns\n',
  ]);
});
