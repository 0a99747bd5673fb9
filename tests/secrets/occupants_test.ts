import { defineGame, defineSchema, t } from "tickwire";
import { assertRecording, forSeeds, simulate } from "tickwire/testing";
import { decodeRecord, encodeRecord } from "../../server/persistence/formats.ts";
import { decodeCheckpoint, encodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { relayTest, vault } from "../hosting/rig.ts";
import { CrashingRig } from "../store/crashing_rig.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

function table(rules: Loose = {}, pace: Loose = { tickRate: 20, sendEvery: 3 }): Loose {
  const schema = defineSchema({
    name: "table",
    ...pace,
    actions: { resign: {}, keepBot: {}, kick: { seat: t.u8() } },
    events: { payout: { to: t.string(16) } },
  });
  const note = (what: string) => (world: Loose, { name, occupant }: Loose) =>
    void world.state.log.push([what, name, occupant]);
  return defineGame(schema as Loose, {
    seats: 3,
    state: () => ({ log: [] }),
    view: (_: Loose, _viewer: Loose, world: Loose) => ({ players: world.players }),
    join: note("join"),
    takeover: note("takeover"),
    leave(world: Loose, player: Loose) {
      note("leave")(world, player);
      world.emit("payout", { to: player.name }, { to: player });
    },
    actions: {
      resign: note("resign"),
      keepBot: (world: Loose) => void world.addBot({ keep: true }),
      kick: (world: Loose, _: Loose, { seat }: Loose) => world.kick(seat),
    },
    ...rules,
  });
}

const logOf = (match: Loose): Loose[] => match.world.state.log;

Deno.test("a last action applies before the leave, and the next occupant hears nothing of it", () =>
  forSeeds(12, async (seed) => {
    const game = table(
      { rollbackMs: seed % 3 === 1 ? 200 : 0 },
      seed % 3 ? undefined : { tickRate: 0 },
    );
    const match: Loose = simulate(game, { seed, link: { roundTripMs: 13 * seed } });
    const first = match.join({ name: "First", format: seed % 2 ? "plain" : "compact" });
    match.join({ name: "Other" });
    match.wait(500 + 7 * seed);
    for (let count = 0; count < 12; count++) first.act("resign");
    first.disconnect();
    const heard: unknown[] = [];
    match.join({ name: "Next", link: { roundTripMs: 13 * seed } }).onEvent(
      "payout",
      (it: Loose) => heard.push(it),
    );
    match.wait(1000);
    const steps = logOf(match).slice(2).map(([what, name]) => `${what} ${name}`);
    assertEquals(steps, [...Array(12).fill("resign First"), "leave First", "join Next"]);
    assertEquals(heard, []);
    match.assertDeterministic();
    await assertRecording(game, await match.record());
  }));

Deno.test("every stay has its own occupant, which a drop leaves alone and a copy leaves out", () => {
  const match: Loose = simulate(table({ bot() {}, bots: 2 }));
  const first = match.join({ name: "Ann" });
  const { occupant } = match.world.player(0);
  match.link(first).drop();
  match.wait(2000);
  assertEquals([first.status, match.world.player(0).occupant], ["connected", occupant]);
  first.disconnect();
  match.step(5);
  const second = match.join({ name: "Ann" });
  const serials = logOf(match).map((it) => it[2]);
  assertEquals([serials.length, new Set(serials).size], [5, 5]);
  assert(serials.every((it) => Number.isInteger(it) && it > 0));
  assertEquals(second.state.players[0], {
    id: 0,
    name: "Ann",
    bot: false,
    connected: true,
    data: null,
  });
});

Deno.test("a kept bot stays while people come, and its seat is free once it is kicked", () => {
  const create = (world: Loose) => void world.addBot({ keep: true });
  const match: Loose = simulate(table({ bot() {}, bots: 0, create }));
  const [ann, bo, cy] = [match.join(), match.join(), match.join()];
  assertEquals([ann.player, bo.player, cy.why, match.world.player(1).bot], [0, 2, "full", true]);
  match.assertDeterministic();
  ann.act("kick", { seat: 1 });
  match.step(6);
  assertEquals(match.join().player, 1);
});

Deno.test("a bot that is not kept gives way to a person", () => {
  const match: Loose = simulate(table({ bot() {}, bots: 2 }));
  assertEquals([match.join().player, match.join().player], [0, 1]);
});

relayTest(
  "a player host's kept bot stays too",
  table({ bot() {}, bots: 0, playerHosting: true }),
  async (rig) => {
    const host = await rig.join({ host: "player" });
    await rig.act(host, "keepBot");
    await rig.run();
    assertEquals((await rig.join()).session.player, 2);
    assertEquals((await rig.join()).session.why, "full");
  },
);

testWith(
  "permissions",
  "a namesake never gets the data of whoever had the seat before a crash",
  async () => {
    await using rig = new CrashingRig(vault({ tickRate: 20 }));
    const authenticate = ({ auth }: Loose) => ({ account: auth });
    await rig.restart({ authenticate });
    const first = await rig.join({ name: "Ann", auth: "first" });
    await rig.join();
    await rig.run(11_000);
    const { secret } = first.session.state;
    first.session.disconnect();
    await rig.run();
    const { session } = await rig.join({ name: "Ann", auth: "second" });
    await rig.run(500);
    await rig.restart({ authenticate, games: [vault({ tickRate: 20, graceMs: 20_000 })] });
    await rig.run(3000);
    assertEquals([session.status, session.player, session.state.data], ["connected", 0, {
      account: "second",
    }]);
    assert(session.state.secret !== secret);
  },
);

testWith("permissions", "a person whose data the rules have changed keeps their stay", async () => {
  const resign = (_: Loose, player: Loose) => void player.data.coins--;
  const game = table({
    view: (state: Loose) => state,
    actions: { resign, keepBot() {}, kick() {} },
  }, { tickRate: 0 });
  await using rig = new CrashingRig(game);
  await rig.restart({ authenticate: () => ({ coins: 5 }) });
  const ann = await rig.join();
  await rig.act(ann, "resign");
  await rig.restart();
  await rig.run(3000);
  assertEquals([ann.session.status, ann.session.state.log.length], ["connected", 1]);
});

testWith(
  "permissions",
  "people in a room that was stored without occupants keep their seats",
  async () => {
    const game = table({ view: (state: Loose) => state }, { tickRate: 0 });
    await using rig = new CrashingRig(game);
    await rig.restart();
    const ann = await rig.join({ name: "Ann" });
    const { meta, record, pieces: [piece] } = (await rig.store.find("table", "r"))!;
    const checkpoint = decodeCheckpoint(piece.bytes);
    const strip = (list: readonly Loose[]) => list.map((it) => ({ ...it, occupant: undefined }));
    await rig.store.write([{
      meta,
      record: encodeRecord({ claims: strip(decodeRecord(record).claims), lostTick: 0 }),
      pieces: [{
        ...piece,
        bytes: encodeCheckpoint({
          ...checkpoint,
          occupantsIssued: undefined,
          seats: strip(checkpoint.seats),
        }),
      }],
      events: [],
    }]);
    for (let restarts = 0; restarts < 2; restarts++) {
      await rig.restart();
      await rig.run(3000);
      await rig.act(ann, "resign");
    }
    await rig.join({ name: "Bo" });
    const { log } = ann.session.state;
    assertEquals(log.map((it: Loose) => it[0]), ["join", "resign", "resign", "join"]);
    assert(log[1][2] === log[2][2] && log[2][2] !== log[3][2]);
  },
);
