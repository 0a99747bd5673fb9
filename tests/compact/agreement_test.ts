import * as fc from "fast-check";
import { defineGame, defineSchema, t } from "tickwire";
import type { GameSession } from "tickwire/client";
import { simulate } from "tickwire/testing";
import { assert, assertAlmostEquals, assertEquals, assertThrows } from "../support/assert.ts";
import { DEFAULTS, type Settings, zoo } from "./zoo.ts";

type Mirror = Pick<GameSession, "entities" | "state">;

/** Fields are equal. Those that are reckoned differ by their precision, and what an f32 loses. */
function assertAgree(compact: Mirror, plain: Mirror, precision: number): void {
  assertEquals(new Set(compact.entities.keys()), new Set(plain.entities.keys()));
  assertEquals(compact.state, plain.state);
  for (const [id, entity] of compact.entities) {
    const other = plain.entities.get(id)!;
    const unplaced = { x: 0, y: 0, z: 0, ..."x" in other && { turn: 0, facing: 0 } };
    if ("x" in other && "turn" in other) {
      const [a, b] = [entity.turn, other.turn].map((it) => Object.values(it as object));
      assertAlmostEquals(Math.abs(a.reduce((sum, part, at) => sum + part * b[at], 0)), 1, 1e-5);
      assertAlmostEquals(
        Math.sin(((entity.facing as number) - (other.facing as number)) / 2),
        0,
        0.004,
      );
    }
    assertEquals({ ...entity, ...unplaced }, { ...other, ...unplaced });
    for (const axis of "x" in other ? "xyz" : "") {
      const [ours, theirs] = [entity[axis] as number, other[axis] as number];
      assertAlmostEquals(ours, theirs, precision * 0.500001 + Math.abs(theirs) / 2 ** 23);
    }
  }
}

function play(settings: Settings, seed: number, resyncAt: number): void {
  const match = simulate(zoo(settings), { seed });
  const compact = match.join({ watch: true });
  const plain = match.join({ watch: true, format: "plain" });
  const players = [match.join(), match.join({ format: "plain" })];
  const removals = [compact, plain].map((session) => {
    const removed: string[] = [];
    session.on("update", (update) => {
      removed.push(...update.removed.map(({ entity, reason }) => `${entity.id} ${reason}`));
    });
    return removed;
  });
  const stir = () => {
    match.command("stir");
    match.step(settings.sendEvery);
  };
  match.step(settings.sendEvery);
  match.assertInSync();
  for (const removed of removals) removed.length = 0;
  for (let round = 0; round < 40; round++) {
    if (round === resyncAt) {
      assertEquals(removals[0].toSorted(), removals[1].toSorted());
      match.link(compact).inject(JSON.stringify({ type: "resync" }));
      match.link(players[0]).drop();
      match.until(() => compact.stats.resyncs === 1 && players[0].stats.resyncs === 1);
    }
    stir();
    // Against the server's own numbers, which also covers players, whose views differ.
    match.assertInSync();
    assertAgree(compact as Mirror, plain as Mirror, settings.precision);
  }
  assert(compact.entities.size > 5 && removals[0].length > 0, "the zoo must be lively");
  assertEquals([compact.stats.resyncs, players[0].stats.resyncs], [1, 1], "nothing was unreadable");
}

const RHYTHMS = {
  "every tick": { tickRate: 30, sendEvery: 1 },
  "every third tick": { tickRate: 20, sendEvery: 3 },
  "in turns": { tickRate: 0, sendEvery: 1 },
};

for (const [name, rhythm] of Object.entries(RHYTHMS)) {
  for (const sight of [false, true]) {
    Deno.test(`compact and plain mirrors agree, sent ${name}${sight ? ", with sight" : ""}`, () => {
      const property = fc.property(
        fc.constantFrom(0.01, 0.001, 0.3, 1),
        fc.constantFrom(0, -700, 3e5, -4e9),
        fc.nat(),
        fc.integer({ min: 5, max: 35 }),
        (precision, origin, seed, resyncAt) =>
          play({ ...rhythm, sight, precision, origin }, seed, resyncAt),
      );
      return fc.assert(property, { seed: 1, numRuns: 4, endOnFailure: true });
    });
  }
}

Deno.test("the comparison notices a position, a field or an entity that is off", () => {
  const match = simulate(zoo(DEFAULTS));
  const session = match.join({ watch: true }) as Mirror;
  const beast = [...session.entities.values()].find(({ kind }) => kind === "beast")!;
  const altered = (change?: object): Mirror => {
    const entities = new Map(session.entities);
    if (change) entities.set(beast.id, { ...beast, ...change });
    else entities.delete(beast.id);
    return { entities, state: session.state };
  };
  assertAgree(session, altered({}), 0.01);
  for (const change of [{ x: (beast.x as number) + 0.006 }, { label: "other" }, undefined]) {
    assertThrows(() => assertAgree(session, altered(change), 0.01));
  }
});

Deno.test("a coordinate beyond the format's range saturates, and comes back", () => {
  const schema = defineSchema({ name: "far", tickRate: 30, entities: { dot: t.position(1) } });
  const match = simulate(defineGame(schema, { seats: 1, create: (it) => void it.spawn("dot") }));
  const session = match.join();
  for (const x of [1e300, -1e300, Number.MAX_VALUE, 2 ** 43, 5, -1e15, 1e15, -1e15, 7]) {
    match.world.all("dot")[0].x = x;
    match.step();
    match.until(() => session.tick === match.world.tick);
    assertAlmostEquals(session.all("dot")[0].x, Math.max(-(2 ** 43), Math.min(2 ** 43, x)), 0.5);
  }
  assertEquals(session.stats.resyncs, 0);
});
