import { defineGame, defineSchema, t } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { quarry, SIGHT } from "../replication/quarry.ts";
import { assert, assertEquals } from "../support/assert.ts";

const sum = (bytes: object) => Object.values(bytes).reduce((a, b) => a + b, 0);

for (const format of ["compact", "plain"] as const) {
  Deno.test(`${format} bytes have their sources, which add up, through stalls and drops`, () =>
    forSeeds(4, (seed) => {
      const link = { roundTripMs: 80, stallsPerMinute: 6, dropsPerMinute: 6 };
      const match = simulate(quarry(seed % 2 ? { sight: SIGHT } : {}), { seed, link });
      const ada = match.join({ format }), measurement = ada.measure();
      const before = ada.stats.bytesReceived;
      for (let turn = 0; turn < 40; turn++) {
        ada.setInput({ moveX: turn % 3 - 1 });
        ada.act("dig", { x: turn % 8, y: turn % 3 });
        match.step(10);
      }
      const { bytesBySource: bytes } = measurement;
      assertEquals(sum(bytes), ada.stats.bytesReceived - before);
      assertEquals(Object.entries(bytes).filter(([, it]) => it < 0), []);
      const expected = ["digger.position", "digger.bag", "digger.notes", "stone.turn"]
        .map((it) => `entities.${it}`)
        .concat("state.table", "state.clock", format === "plain" ? "grids" : "grids.tiles");
      assertEquals(expected.filter((source) => !(bytes[source] > 0)), []);
    }));

  Deno.test(`in ${format}, each source is charged with its own bytes and no other's`, () => {
    const schema = defineSchema({
      name: "noisy",
      tickRate: 30,
      entities: { sign: { ...t.position(), text: t.string(300), count: t.u8() } },
      events: { shout: { text: t.string(300) }, hum: {} },
      commands: { speak: { state: t.u8(), field: t.u8(), event: t.u8() } },
    });
    const game = defineGame(schema, {
      seats: 1,
      state: () => ({ first: 0, chatter: "", last: 0 }),
      view: (state) => state,
      create: (world) => void world.spawn("sign"),
      commands: {
        speak(world, { state, field, event }) {
          Object.assign(world.state, { first: 1, chatter: "s".repeat(state), last: 1 });
          Object.assign(world.all("sign")[0], { text: "f".repeat(field), count: 1 });
          world.emit("shout", { text: "e".repeat(event) });
          world.emit("hum");
        },
      },
    });
    const match = simulate(game), ada = match.join({ format }), measurement = ada.measure();
    match.command("speak", { state: 250, field: 150, event: 50 });
    match.step(3);
    measurement.stop();
    match.step(30);
    const { bytesBySource: bytes } = measurement, slack = format === "plain" ? 80 : 4;
    const lengths = { "state.chatter": 250, "entities.sign.text": 150, "events.shout": 50 };
    for (const [source, length] of Object.entries(lengths)) {
      assert(
        bytes[source] >= length && bytes[source] < length + slack,
        `${source} ${bytes[source]}`,
      );
    }
    for (const source of ["state.first", "state.last", "entities.sign.count", "events.hum"]) {
      assert(bytes[source] > 0 && bytes[source] < slack, `${source} ${bytes[source]}`);
    }
    assertEquals(Object.keys(bytes)[0], "state.chatter");
    assert(sum(bytes) < ada.stats.bytesReceived, "it counted on after stop()");
  });
}

Deno.test("corrections are counted by field and entity, in measurements that overlap", () => {
  const schema = defineSchema({
    name: "pushed",
    tickRate: 30,
    entities: { kite: t.position() },
    commands: { push: { by: t.u8() }, reset: {} },
    move: { kite() {} },
  });
  const game = defineGame(schema, {
    seats: 1,
    join: (world, owner) => void world.spawn("kite", {}, { owner }),
    commands: {
      push: (world, { by }) => void (world.all("kite")[0].z += by),
      reset: (world) => world.teleport(world.all("kite")[0], { x: 9, y: 9, z: 9 }),
    },
  });
  const match = simulate(game, { link: { roundTripMs: 100 } }), ada = match.join();
  const push = (by: number) => (match.command("push", { by }), match.step(30));
  match.step(30);
  const whole = ada.measure();
  push(5);
  const later = ada.measure();
  push(2);
  const [{ id }] = ada.owned("kite"), { "kite.z": z, ...others } = whole.correctionsByField;
  assertEquals([z.count, z.byEntity, z.worst.error, others], [2, { [id]: 2 }, 5, {}]);
  assertEquals(later.correctionsByField["kite.z"].worst.actual, 7);
  const last = ada.measure();
  match.command("reset");
  match.step(30);
  assertEquals(Object.keys(last.correctionsByField), ["kite.teleported"]);
});
