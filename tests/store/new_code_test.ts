import { type SavedWorld, t } from "tickwire";
import { decodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { upgradeCheckpoint } from "../../arena/save/migration.ts";
import { readSources } from "../../server/store/sources.ts";
import { formatEntry } from "../../server/base/log.ts";
import type { Store } from "../../server/store/store.ts";
import { folderOf } from "../server/fixtures.ts";
import {
  assert,
  assertAlmostEquals,
  assertEquals,
  assertStringIncludes,
} from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { counter } from "./games/counter.ts";
import { boot, newStore } from "./rig.ts";

/** Stores rooms `r` and `other`, with a count of 1 and a timer in `r`. */
async function stored(game = counter(0, {}, { old: t.u8() })) {
  const store = newStore();
  await using it = await boot(store, game);
  const { act, token } = await it.enter();
  await act("add");
  await act("arm", { inMs: 9000 });
  return { store, token, other: (await it.enter({}, "other")).token };
}

testWith("permissions", "added fields and keys take defaults, and removed ones go", async () => {
  const { store, token } = await stored();
  const state = () => ({ count: 0, rang: false, round: 1 });
  await using it = await boot(store, counter(0, { state }, { lives: t.u8().default(3) }));
  const { state: shown, entities: [pawn] } = (await it.enter({ token })).hello;
  assertEquals(shown, { count: 1, rang: false, round: 1 });
  assertEquals([pawn.score, pawn.lives, pawn.old], [1, 3, undefined]);
});

testWith("permissions", "migrate changes state, entities and timers, once", async () => {
  const { store, token } = await stored();
  const game = counter(0, {
    version: 3,
    migrate({ state, entities, timers }: SavedWorld, from: number) {
      state.count = Number(state.count) + 10 * from;
      entities.pawn[0].fields.points = entities.pawn[0].fields.score;
      entities.pawn.push({ fields: { score: 7 } });
      timers[0].inMs = 0;
      timers.push({ name: "gone", inMs: 0, data: {} });
    },
  }, { points: t.u8() });
  for (let start = 0; start < 2; start++) {
    await using it = await boot(store, game);
    const { state, entities } = (await it.enter({ token })).hello;
    assertEquals(state, { count: 11, rang: true });
    assertEquals(entities.map((it: Loose) => [it.score, it.points]), [[1, 1], [7, 0]]);
  }
});

testWith("permissions", "a new tick rate leaves timers the time that they had", async () => {
  const { store } = await stored(counter(50));
  const before = decodeCheckpoint((await store.find("ticks", "r"))!.pieces[0].bytes);
  const after = upgradeCheckpoint(counter(10), before);
  assertEquals(after.timeMs, before.tick * 100);
  assertAlmostEquals(
    after.timers[0].atMs - after.timeMs,
    before.timers[0].atMs - before.timeMs,
    1e-6,
  );
});

/** Stores room `r`'s checkpoint again, with one byte changed. */
async function spoil(store: Store, at: number) {
  const { meta, pieces: [piece] } = (await store.find("turns", "r"))!;
  piece.bytes[at] ^= 2;
  await store.write([{ meta, pieces: [piece], events: [] }]);
}

const onlyR = (change: (saved: SavedWorld) => unknown) =>
  counter(0, {
    version: 2,
    migrate: (saved: SavedWorld) => saved.state.count ? change(saved) : undefined,
  });

for (
  const [what, game, why, damage] of [
    ["is corrupt", counter(0), "checksum is wrong", true],
    ["makes migrate throw", onlyR(() => JSON.parse("")), "SyntaxError"],
    [
      "is migrated badly",
      onlyR(({ entities }) => void (entities.pawn[0].fields.score = "x")),
      "score",
    ],
  ] as const
) {
  testWith("permissions", `a room that ${what} is set aside, and the others start`, async () => {
    const { store, token, other } = await stored();
    if (damage) await spoil(store, 40);
    await using it = await boot(store, game);
    assertEquals((await it.enter({ token })).hello.code, "bad_token");
    assertStringIncludes(formatEntry(it.logs[0]), "set aside");
    assertStringIncludes(formatEntry(it.logs[0]), why);
    assertEquals((await it.enter({ token: other }, "other")).hello.type, "hello");
    assertEquals((await it.enter()).hello.state.count, 0);
    const [aside] = await store.list({ phase: "set_aside" });
    assert((await store.history(aside.instance)).length > 1);
    assertEquals(it.events.map(({ type, room }) => [type, room]), [["room_failed", "r"]]);
  });
}

testWith("permissions", "a version with no migrate, or an older one, says so", async () => {
  for (const [from, to, why] of [[1, 2, "has no migrate"], [2, 1, "is older"]] as const) {
    const { store, token } = await stored(counter(0, { version: from }));
    await using it = await boot(store, counter(0, { version: to }));
    await it.enter({ token });
    assertStringIncludes(formatEntry(it.logs[0]), why);
  }
});

testWith("permissions", "a room in a newer format is left for a newer release", async () => {
  const { store, token } = await stored();
  await spoil(store, 4);
  await using it = await boot(store, counter(0));
  assertEquals((await it.enter({ token })).hello.code, "room_failed");
  assertEquals((await store.list({ phase: "live" })).length, 2);
});

testWith("permissions", "a game's sources are its module and all that it imports", async () => {
  const files = {
    "game.ts": 'import { a } from "./lib/a.ts"; await import("./c.ts");',
    "lib/a.ts": "export * from '../game.ts';\nimport './b.ts';",
    "lib/b.ts": "// b",
    "c.ts": "// c",
  };
  await using folder = await folderOf({ ...files, "unused.ts": "// unused" });
  const sources = readSources(new URL(`file://${folder.path}/game.ts`));
  assertEquals(new Set(sources.values()), new Set(Object.values(files)));
});
