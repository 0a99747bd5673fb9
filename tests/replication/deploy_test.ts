import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { simulateServer } from "tickwire/testing/server";
import type { Loose } from "../support/server.ts";
import { run } from "../support/shell.ts";
import { fileURLToPath, pathToFileURL } from "node:url";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";

function definition(
  { speed = 6, move, fields = {}, ...more }: Loose = {},
  types: Loose = t,
): Loose {
  return {
    name: "run",
    tickRate: 30,
    entities: {
      runner: {
        ...types.position(),
        turn: types.quat(),
        bag: types.list(types.u8(), 9),
        ...fields,
      },
      ...more.entities,
    },
    input: { moveX: types.axis(), ...more.input },
    actions: { wave: {}, ...more.actions },
    events: { waved: {}, ...more.events },
    options: more.options,
    move: {
      runner: move ??
        ((body: Loose, input: Loose, { dt }: Loose) => void (body.x += input.moveX * speed * dt)),
    },
  };
}

function build(changes: Loose = {}): Loose {
  const schema = defineSchema(definition(changes));
  return defineGame(schema as Loose, {
    seats: 3,
    state: () => ({ log: [] }),
    view: (state: Loose) => state,
    join: (world: Loose, owner: Loose) => void world.spawn("runner", {}, { owner }),
    step(world: Loose) {
      if (changes.entities && world.all("crate").length === 0) world.spawn("crate");
    },
    actions: {
      wave(world: Loose, { id }: Loose) {
        const [runner] = world.owned(id, "runner");
        Object.assign(runner, { bag: [...runner.bag, 7], turn: { x: 0, y: 1, z: 0, w: 0 } });
        world.state.log.push(id);
        for (const name of Object.keys({ waved: 0, ...changes.events })) world.emit(name);
      },
      ...changes.actions && { bow() {} },
    },
  });
}

const ADDED = {
  fields: { hat: t.u8().default(3) },
  entities: { crate: t.position() },
  input: { jump: t.bool() },
  actions: { bow: {} },
  events: { audited: {} },
  options: { laps: t.u8().default(2) },
};

/** A page that is running to the right when the server's game becomes `next`. */
function deployTest(
  name: string,
  page: Loose,
  next: Loose,
  check: (session: Loose, told: Loose[], sim: Loose) => unknown,
) {
  testWith("permissions", name, async () => {
    await using sim = await simulateServer({ games: [build()], link: { roundTripMs: 60 } });
    const session: Loose = await sim.join(page.schema, { room: "r" }), told: Loose[] = [];
    session.on("warning", (it: Loose) => told.push(it));
    session.on("disconnected", ({ reason }: Loose) => told.push(reason));
    session.setInput({ moveX: 1 });
    await sim.wait(500);
    await sim.deploy({ games: [next] });
    await sim.wait(5000);
    const { reconciles } = session.stats;
    await sim.wait(3000);
    assertEquals(session.stats.reconciles, reconciles);
    await check(session, told, sim);
  });
}

deployTest(
  "a page plays on, and predicts, through a deploy that only adds",
  build(),
  build(ADDED),
  async (session, told, sim) => {
    const events: string[] = [];
    session.on("event", ({ name }: Loose) => events.push(name));
    await sim.resolve(session.act("wave"));
    assertEquals([told, events, session.entities.size], [[], ["waved"], 1]);
    assert(session.sample().owned("runner")[0].x > session.owned("runner")[0].x);
  },
);

deployTest(
  "a newer page plays on an older server, with defaults for what that lacks",
  build(ADDED),
  build(),
  async (session, told, sim) => {
    session.setInput({ jump: true });
    assertEquals([
      told,
      session.owned("runner")[0].hat,
      session.room.options,
      await sim.resolve(session.act("bow")),
    ], [[], 3, { laps: 2 }, { ok: false, code: "unknown_action" }]);
  },
);

deployTest(
  "a page that cannot play on is told what differs, and who is newer",
  build({ fields: { hat: t.u8() } }),
  build({ fields: { hat: t.string(4) } }),
  (_, told) => {
    assertEquals(told.map(({ code, message }) => [code, message]), [[
      "schema_mismatch",
      "The server is newer: reload the page. entities.runner.hat is int in the page and string on the server",
    ]]);
  },
);

deployTest(
  "a page whose move is stale is told once, and stops predicting",
  build(),
  build({ speed: 8 }),
  (session, told) => {
    assertEquals([session.status, told.map(({ code }) => code)], ["connected", ["stale"]]);
    assertStringIncludes(told[0].message, "runner.x");
  },
);

const MOVES: Record<string, (force: number) => Loose> = {
  "what it spawns": (force) => (body: Loose, _: Loose, { tick, spawn, owned }: Loose) =>
    tick % 9 === 0 && body.id === owned("runner")[0].id && spawn("runner", { y: force }),
  "a jump": (force) => (body: Loose) => body.y = body.y > 0 ? body.y - 0.25 : force,
};
for (const [what, move] of Object.entries(MOVES)) {
  testWith("permissions", `a page is told that it is stale if ${what} has changed`, async () => {
    await using sim = await simulateServer({
      games: [build({ move: move(5) })],
      link: { roundTripMs: 60 },
    });
    const session = await sim.join(build({ move: move(4) }).schema, { room: "r" }),
      told: string[] = [];
    session.on("warning", ({ code }: Loose) => told.push(code));
    await sim.wait(6000);
    assertEquals(told, ["stale"]);
  });
}

Deno.test("a page that is only being pushed about is not called stale", () => {
  // Its result depends on the sign of a zero, which JSON drops.
  const move = (body: Loose, { moveX }: Loose) =>
    [body.x, body.y] = [Math.atan2(0, body.y), -moveX];
  const match: Loose = simulate(build({ move }), {
    link: { roundTripMs: 60 },
    rules: {
      step: (world: Loose) => world.all("runner").forEach((it: Loose) => it.z += world.random()),
    },
  });
  const session = match.join(), told: Loose[] = [];
  session.on("warning", (it: Loose) => told.push(it));
  match.wait(8000);
  assertEquals([told, session.stats.reconciles > 50], [[], true]);
});

testWith("permissions", "the first release's client plays beside today's", async () => {
  const folder = await Deno.makeTempDir();
  try {
    await run(
      folder,
      "tar",
      "xzf",
      fileURLToPath(new URL("../fixtures/client-v1/sources.tar.gz", import.meta.url)),
    );
    const load = (file: string) => import(pathToFileURL(`${folder}/${file}`).href);
    const released = {
      ...await load("client/mod.ts"),
      ...await load("wire/schema.ts"),
      ...await load("wire/fields.ts"),
    };
    const game = build(), schema = released.defineSchema(definition({}, released.t));
    await using sim = await simulateServer({ games: [game], link: { roundTripMs: 60 } });
    const today: Loose = await sim.join(game.schema, { room: "r" });
    const old: Loose[] = await sim.resolve(
      Promise.all(["compact", "plain"].map((format) =>
        released.GameSession.connect(schema, {
          ...sim.clientOptions(),
          room: "r",
          format,
          storage: null,
        })
      )),
    );
    for (const session of [today, ...old]) {
      session.setInput({ moveX: 1 });
      await sim.wait(700);
      session.setInput({});
      assertEquals(await sim.resolve(session.act("wave")), { ok: true });
    }
    await sim.wait(500);
    const seen = (
      session: Loose,
    ) => [
      session.state,
      session.stats.resyncs,
      session.all("runner").map((
        { x, bag, turn }: Loose,
      ) => [Math.round(x), bag, Math.round(turn.y)]),
    ];
    for (const session of old) assertEquals(seen(session), seen(today));
    assertEquals(seen(today)[2], Array(3).fill([4, [7], 1]));
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
});
