import { simulate } from "tickwire/testing";
import { defineGame } from "../../arena/game/game.ts";
import { t } from "../../wire/schema/fields.ts";
import { defineSchema } from "../../wire/schema/schema.ts";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { quarry } from "./quarry.ts";

const SLOW = { roundTripMs: 80, bytesPerSecond: 50_000 };

Deno.test("a large world streams in once, nearest first, while its player plays", () => {
  const match: Loose = simulate(quarry({ side: 1000, stones: 20_000 }), { link: SLOW });
  const session = match.join(), [first, joinedAtMs] = [session.all("stone"), match.nowMs];
  const furthest = (stones: Loose[]) => Math.max(...stones.map(({ x, y }) => Math.hypot(x, y)));
  assert(
    joinedAtMs < 2000 && session.progress < 0.8 && furthest(first) < 900,
    `${joinedAtMs} ${session.progress} ${furthest(first)}`,
  );
  session.act("dig", { x: 1, y: 1 });
  match.until(() => session.state.table.log.length > 0, 1000);
  for (let last = 0; session.progress < 1; last = session.progress, match.wait(100)) {
    assert(session.progress >= last && match.nowMs < 10_000);
  }
  match.assertInSync();
  assertEquals([session.stats.resyncs, session.all("stone").length], [0, 20_000]);
});

Deno.test("viewers who stream at their own pace end up in one group, and stay right", () => {
  const match: Loose = simulate(quarry({ side: 300, stones: 6000 }));
  const sessions = [5e6, 3e4, 1e5].map((bytesPerSecond) =>
    match.join({ watch: true, link: { roundTripMs: 40, bytesPerSecond } })
  );
  while (sessions.some(({ progress }) => progress < 1)) {
    match.world.remove(match.world.all("stone").at(-50));
    match.world.spawn("stone", { x: match.nowMs % 300 });
    match.step();
  }
  match.step(30);
  match.assertInSync();
  const last = sessions.map((it) => match.link(it).received.at(-1));
  assertEquals([last[1], sessions.map(({ stats }) => stats.resyncs)], [last[0], [0, 0, 0]]);
});

Deno.test("a state that takes 20 s to arrive is sent once", () => {
  const match: Loose = simulate(quarry({ state: () => ({ book: "word ".repeat(200_000) }) }), {
    link: SLOW,
  });
  const session = match.join();
  match.wait(15_000);
  match.assertInSync();
  assert(
    session.stats.resyncs === 0 && session.stats.bytesReceived < 1.2e6,
    JSON.stringify(session.stats),
  );
});

for (const sight of [undefined, { radius: 1000 }]) {
  Deno.test(`a map that is made anew streams in while play goes on${sight ? ", with sight" : ""}`, () => {
    const match: Loose = simulate(quarry({ side: 1024, sight }), { link: SLOW }),
      session = match.join(),
      tiles = match.world.grid("tiles");
    match.wait(3000);
    for (let at = 0; at < 1 << 20; at++) {
      tiles.set(at & 1023, at >> 10, Math.imul(at, at * 2654435761) >>> 30 & 1 ? "air" : "ore");
    }
    let lastMs = match.nowMs, longestMs = 0;
    session.on(
      "update",
      () => [longestMs, lastMs] = [Math.max(longestMs, match.nowMs - lastMs), match.nowMs],
    );
    match.wait(12_000);
    match.assertInSync();
    assert(
      longestMs < 1000 && session.stats.bytesReceived < 350_000,
      `${longestMs} ${session.stats.bytesReceived}`,
    );
  });
}

Deno.test("an event brings the entity that it names, and a reconnection shows at once", () => {
  const schema = defineSchema({
    name: "wood",
    tickRate: 20,
    entities: { tree: t.position() },
    commands: { fell: {} },
    events: { fell: { tree: t.entity() } },
  });
  const match = simulate(
    defineGame(schema, {
      seats: 1,
      create: (world) => void Array.from({ length: 20_000 }, (_, x) => world.spawn("tree", { x })),
      commands: { fell: (world) => world.emit("fell", { tree: 20_000 }) },
    }),
    { link: SLOW },
  );
  const session = match.join(), heard: unknown[] = [];
  session.onEvent(
    "fell",
    ({ tree }) => heard.push(session.entities.get(tree)?.x, session.progress < 1),
  );
  match.command("fell");
  match.until(() => session.progress === 1);
  assertEquals(heard, [19_999, true]);
  match.link(session).drop();
  match.until(() => session.entities.size < 20_000);
  assertEquals(session.status, "connected");
});
