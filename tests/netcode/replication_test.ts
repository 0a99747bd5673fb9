import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { assert, assertAlmostEquals, assertEquals } from "../support/assert.ts";
import { FAR, range, type Rules } from "./range.ts";

const churn: Rules = {
  sight: { visible: (_world, _viewer, other) => other.kind !== "prop" || !other.hidden },
  step(world) {
    world.spawn("prop", { x: world.random() * 20, heading: world.random() });
    for (const prop of world.all("prop")) {
      prop.z += world.random() / 10;
      if (world.random() < 0.1) prop.hidden = !prop.hidden;
      if (world.random() < 0.05) world.remove(prop);
    }
  },
};
const text = (messages: readonly (string | Uint8Array)[]): string =>
  messages.map((it) => typeof it === "string" ? it : new TextDecoder().decode(it)).join("");

for (const format of ["compact", "plain"] as const) {
  Deno.test(`${format}: a late joiner's mirror equals its view on every tick`, () => {
    const match = simulate(range(churn));
    match.join();
    match.step(50);
    match.join({ format });
    for (let tick = 0; tick < 100; tick++) {
      match.assertInSync();
      match.step();
    }
  });

  Deno.test(`${format}: an action for a removed id leaves its successor alone`, async () => {
    const match = simulate(range(), { link: FAR });
    const session = match.join({ format });
    const old = match.world.spawn("prop");
    match.wait(500);
    const answer = session.act("paint", { target: old.id });
    match.world.remove(old);
    const successor = match.world.spawn("prop");
    assertEquals(await match.resolve(answer), { ok: false, code: "gone" });
    assertEquals([successor.heading, session.state.painted], [0, 0]);
  });

  Deno.test(`${format}: no secret is sent on join, resume, resync or to a spectator`, () => {
    const match = simulate(range({
      view: ({ painted }) => ({ painted, open: "PUBLIC" }),
      join: (world, owner) => void world.spawn("runner", { code: "MARKER" }, { owner }),
    }));
    const sessions = [match.join({ format }), match.join({ format, watch: true })];
    for (const session of sessions) {
      match.link(session).drop();
      match.wait(1500);
      match.link(session).inject('{"type":"resync"}');
      match.wait(1500);
      assertEquals(session.stats.resyncs, 2);
      const heard = text(match.link(session).received);
      assert(heard.includes("PUBLIC") && !heard.includes("MARKER"));
    }
  });

  Deno.test(`${format}: a replicated action reaches only those who see all that it names`, () => {
    const schema = defineSchema({
      name: "links",
      tickRate: 30,
      entities: { node: t.position() },
      actions: { tie: { a: t.entity(), b: t.entity(), note: t.string(9) }, think: {} },
      replicated: ["tie"],
    });
    const match = simulate(defineGame(schema, {
      seats: 2,
      create: (world) => [0, 1, 2].forEach((x) => world.spawn("node", { x })),
      sight: { visible: (_world, viewer, node) => viewer.id === 0 || node.x < 2 },
      actions: { tie: (_world, _player, { a, b }) => a === b ? "loop" : undefined, think() {} },
    }));
    const sessions = [match.join({ format }), match.join({ format })];
    const notes: number[][][] = [[], []];
    sessions.forEach((it, n) =>
      it.on("action", (tie) => notes[n].push([tie.player, tie.name === "tie" ? tie.data.b : 0]))
    );
    for (const b of [1, 2, 3]) sessions[0].act("tie", { a: 1, b, note: `note ${b}` });
    sessions[0].act("think");
    match.step(10);
    assertEquals(notes, [[[0, 2], [0, 3]], [[0, 2]]]);
    assert(!text(match.link(sessions[1]).received).includes("note 3"));
  });

  Deno.test(`${format}: a client that stops reading costs little, and misses no creation`, () => {
    const match = simulate(range(churn));
    const [stuck, other] = [match.join({ format }), match.join({ format })];
    match.wait(1000);
    const { received } = match.link(stuck);
    match.link(stuck).suspend(20_000);
    match.wait(19_900);
    assertEquals([other.tick, other.stats.resyncs], [match.world.tick, 0]);
    const before = stuck.stats.bytesReceived, messages = received.length;
    match.wait(110);
    assert(received.length > messages);
    assert(stuck.stats.bytesReceived - before < other.stats.bytesReceived / 4);
    match.wait(2500);
    assert(stuck.stats.resyncs > 0);
    match.assertInSync();
  });

  Deno.test(`${format}: 0.2 m/s at 60 Hz, with 1 cm on the wire, covers 2 m in 10 s`, () => {
    const schema = defineSchema({ name: "snail", tickRate: 60, entities: { snail: t.position() } });
    const match = simulate(defineGame(schema, {
      seats: 1,
      step: (world) => (world.all("snail")[0] ?? world.spawn("snail")).x += 0.2 * world.dt,
    }));
    const session = match.join({ format });
    const { x } = session.all("snail")[0];
    match.wait(10_000);
    assertAlmostEquals(session.all("snail")[0].x - x, 2, 0.01);
  });
}
