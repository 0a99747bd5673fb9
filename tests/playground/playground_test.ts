import { defineGame, defineSchema, t } from "tickwire";
import { assertRecording, forSeeds } from "tickwire/testing";
import dice from "../../games/dice/game.ts";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { quarry, SIGHT } from "../replication/quarry.ts";
import planted from "./planted.ts";
import { simulatePlayground, Tab } from "./rig.ts";

const kites = (view: Loose) => view.kinds[0].first;
const recordingIn = ({ text }: Loose) => Uint8Array.fromBase64(/ "([\w+/=]{99,})"/.exec(text)![1]);
const changed = (rules: Loose): Loose =>
  defineGame(planted.schema, { ...planted["~rules"], ...rules });

testWith(
  "permissions",
  "costs are named while they last, and a secret is only in the truth",
  async () => {
    await using sim = await simulatePlayground([planted]);
    const tab = await Tab.open(sim);
    await tab.create("planted");
    await tab.add(1, "Ada", { wanders: true });
    await tab.add(2, "Bo", { role: "spectator" });
    const { bytes, corrections, hooks, truth, clients: [ada, bo] } = await tab.report(3000);
    assertEquals([bytes[0].name, corrections.map((it: Loose) => it.name)], ["state.gossip", [
      "kite.z",
    ]]);
    assert(bytes[0].perSecond > 4000 && Math.abs(corrections[0].perSecond - 30) < 2);
    assertEquals(Object.keys(corrections[0].byEntity), [String(kites(truth)[0].id)]);
    assertEquals(hooks.map((it: Loose) => it.name).sort(), [
      "(Tickwire)",
      "create",
      "join",
      "move",
      "step",
      "view",
    ]);
    assertEquals(
      [truth, ada.view, bo.view].map((
        it,
      ) => [it.state.password, kites(it)[0].luck, kites(it)[0].hand]),
      [["swordfish", 77, 40], [undefined, undefined, 40], [undefined, undefined, undefined]],
    );

    tab.send({ type: "command", name: "calm", data: {} });
    for (const amount of [3, 9]) {
      tab.send({
        type: "act",
        client: 1,
        name: "earn",
        data: { amount },
      });
    }
    const calm = await tab.report(5000);
    assertEquals([
      calm.corrections[0].perSecond,
      calm.bytes.find((it: Loose) => it.name === "state.gossip").perSecond,
    ], [0, 0]);
    assertEquals(tab.log().slice(1), [
      "calm",
      'Ada: earn {"amount":3}',
      'Ada: earn {"amount":9} → too_greedy',
      'paid {"amount":3} → Ada',
      `Ada's profile: {"gold":3}`,
    ]);
    assertEquals([tab.log(1).length, tab.log(2)], [3, []]);
  },
);

testWith(
  "permissions",
  "pauses, steps, stalls and drops leave every client in agreement",
  () =>
    forSeeds(6, async (seed) => {
      const game = changed({ rollbackMs: seed % 2 ? 200 : undefined });
      await using sim = await simulatePlayground([game], { seed, writeMs: 30 });
      const tab = await Tab.open(sim), { room } = await tab.create("planted");
      await tab.add(1, "Ada", { wanders: true });
      const link = { roundTripMs: 120, jitterMs: 20 };
      const outsider = await sim.join(planted.schema, { room, link });
      const warnings: unknown[] = [];
      outsider.on("warning", (it) => warnings.push(it));
      for (let round = 1; round <= 3; round++) {
        outsider.setInput({ moveX: round % 2 ? 1 : -1 });
        tab.send({ type: round === 2 ? "drop" : "stall", client: 1 });
        await sim.wait(400 * seed);
        const { tick } = await tab.next(
          "report",
          { type: "pause", paused: true },
          (it) => it.paused,
        );
        const earning = outsider.act("earn", { amount: 1 });
        // Someone who comes during a pause is shown the world at once.
        assertEquals((await tab.add(2, "Bo", { role: "spectator" })).status, "connected");
        assertEquals((await tab.report(seed * 3000)).tick, tick);
        for (let step = 0; step < 3; step++) {
          tab.send({ type: "step" });
        }
        const stepped = await tab.report(500);
        assertEquals([stepped.tick, outsider.tick, outsider.state], [tick + 3, tick + 3, {
          gossip: stepped.truth.state.gossip,
          round: 1,
        }]);
        tab.send({ type: "pause", paused: false });
        const resumed = await tab.report(1000);
        assert(Math.abs(resumed.tick - stepped.tick - 33) < 8, "it made up the paused time");
        assertEquals(await sim.resolve(earning), { ok: true });
      }
      tab.send({ type: "command", name: "calm", data: {} });
      tab.send({ type: "input", client: 1, input: {} });
      outsider.setInput({});
      const { truth, clients } = await tab.report(8000);
      for (const seen of [...clients.map((it: Loose) => kites(it.view)), outsider.all("kite")]) {
        assertEquals(seen.length, 2);
        for (const [at, { x }] of kites(truth).entries()) assert(Math.abs(seen[at].x - x) < 0.011);
      }
      assertEquals([warnings, sim.log, outsider.status], [[], [], "connected"]);

      await tab.next("report", { type: "pause", paused: true }, (it) => it.paused);
      const { tick } = outsider;
      tab.close();
      await sim.until(() => outsider.tick > tick + 10);
    }),
);

testWith(
  "permissions",
  "a step in a turn-based room goes to its next timer, and the past can be read",
  async () => {
    await using sim = await simulatePlayground([dice]);
    const tab = await Tab.open(sim);
    await tab.create("dice");
    await tab.add(1, "Ada", { role: "player" });
    await tab.add(2, "Bo", { role: "player" });
    tab.send({ type: "act", client: 1, name: "start", data: {} });
    const dealt = await tab.report(2000);
    tab.send({ type: "pause", paused: true });
    assertEquals((await tab.report(90_000)).tick, dealt.tick);
    tab.send({ type: "step" });
    const { clients: [ada], tick } = await tab.report(500);
    assertEquals([tick, ada.view.state.bids.length], [dealt.tick + 1, 1]);
    assertStringIncludes(tab.log(2).join(), "timedOut");
    tab.send({ type: "pause", paused: false });
    // The next turn has its whole 30 s.
    for (const [afterMs, timeouts] of [[28_000, 1], [3000, 2]]) {
      await tab.report(afterMs);
      assertEquals(tab.log(2).length, timeouts);
    }

    const { truth, views } = await tab.next("moment", { type: "seek", tick: dealt.tick });
    assertEquals(truth, dealt.truth);
    assertEquals(
      views.slice(0, 2).map((it: Loose) => it.view),
      dealt.clients.map((it: Loose) => it.view),
    );
    assertEquals([views[2].name, views[2].view.state.hand], ["A spectator", []]);
  },
);

testWith(
  "permissions",
  "a failed room opens at its tick with the cause, and saves as a test that a mend passes",
  async () => {
    await using sim = await simulatePlayground([planted]);
    const tab = await Tab.open(sim), { recording } = await tab.create("planted");
    await tab.add(1, "Ada", { wanders: true });
    await tab.add(2, "Bo");
    await sim.wait(12_000);
    const { failure, tick } = await tab.next("moment", {
      type: "act",
      client: 2,
      name: "explode",
      data: { why: "boom" },
    });
    const { error, ...site } = failure;
    assertEquals(site, {
      tick,
      hook: "actions.explode",
      player: { player: 1, name: "Bo" },
      cause: 'explode {"why":"boom"}',
    });
    assertStringIncludes(error, "planted.ts");
    assertEquals((await tab.next("catalog", { type: "list" })).ended[0].failed, true);
    assertEquals((await tab.next("moment", { type: "seek", tick: tick - 1 })).failure, undefined);

    const mended = changed({ actions: { ...planted["~rules"].actions, explode() {} } });
    const file = recordingIn(await tab.next("test", { type: "save_test", tick, runner: "deno" }));
    await assertRejects(
      () => assertRecording(planted, file),
      Error,
      `tick ${tick}: Exploded: boom`,
    );
    await assertRecording(mended, file);
    const earlier = recordingIn(
      await tab.next("test", { type: "save_test", tick: 50, runner: "vitest" }),
    );
    await assertRecording(planted, earlier);
    await assertRejects(
      () => assertRecording(changed({ step() {} }), earlier),
      Error,
      "divergence",
    );

    // Another process remembers nothing, and finds the cause by running the tick again.
    for (const [game, hook] of [[planted, "actions.explode"], [mended, undefined]]) {
      await sim.deploy({ games: [game] });
      const again = await (await Tab.open(sim)).next("moment", {
        type: "open_recording",
        recording,
      });
      assertEquals([again.failure.tick, again.failure.hook], [tick, hook]);
    }
  },
);

testWith("permissions", "a throw in view or in a bot is explained too", async () => {
  const schema = defineSchema({
    name: "frail",
    tickRate: 10,
    actions: { spoil: { who: t.enum("view", "bot") } },
  });
  const check = (who: string, spoiled: unknown) => assert(who !== spoiled, `${who} is spoiled`);
  const game = defineGame(schema, {
    seats: 2,
    state: () => ({ spoiled: "" }),
    view: (state) => (check("view", state.spoiled), state),
    bot: ({ state }: Loose) => check("bot", state.spoiled),
    actions: { spoil: ({ state }, _, { who }) => void (state.spoiled = who) },
  });
  await using sim = await simulatePlayground([game]);
  for (const [who, seat] of [["view", 0], ["bot", 1]] as const) {
    const tab = await Tab.open(sim);
    await tab.create("frail");
    await tab.add(1, "Ada", { role: "player" });
    const { failure } = await tab.next("moment", {
      type: "act",
      client: 1,
      name: "spoil",
      data: { who },
    });
    assertEquals([failure.hook, failure.player.player], [who, seat]);
    assertStringIncludes(failure.error, `${who} is spoiled`);
    assertEquals(sim.log.at(-1)!.fields.tick, failure.tick);
    const saving = { type: "save_test", tick: failure.tick, runner: "deno" };
    assertStringIncludes((await tab.next("problem", saving)).message, "would pass");
  }
});

testWith(
  "permissions",
  "clients are the same people after a crash and after a transfer",
  async () => {
    await using sim = await simulatePlayground([planted]);
    let tab = await Tab.open(sim);
    const { room } = await tab.create("planted"), { token, guest } = await tab.add(1, "Ada");
    tab.send({ type: "act", client: 1, name: "earn", data: { amount: 5 } });
    await sim.wait(2000);
    await sim.crash();
    tab = await Tab.open(sim);
    await tab.next("opened", { type: "open", game: "planted", room });
    assertEquals((await tab.add(1, "Ada", { token, guest })).player, 0);
    const { clients: [{ transfer }] } = await tab.next(
      "report",
      { type: "act", client: 1, name: "depart", data: {} },
      ({ clients }) => clients[0].transfer,
    );
    await tab.next("opened", { type: "open", game: "planted", room: transfer.room });
    await tab.add(1, "Ada", { token: transfer.token, guest });
    assertEquals((await tab.report()).truth.players[0].profile, { gold: 5 });
    tab.send({ type: "remove", client: 1 });
    assertEquals((await tab.report(200)).truth.players, []);
  },
);

testWith("permissions", "mistakes are named, and limits hold", async () => {
  const authenticate = ({ auth }: Loose) => auth?.user ? auth : false;
  await using sim = await simulatePlayground([planted], { authenticate });
  const tab = await Tab.open(sim);
  const problem = async (request: Loose) => (await tab.next("problem", request)).message;
  assertStringIncludes(await problem({ type: "step" }), "not running");
  assertStringIncludes(await problem({ type: "open", game: "planted", room: "no" }), "no room");
  assertStringIncludes(await problem({ type: "open_recording", recording: "no" }), "no recording");
  assertStringIncludes(
    await problem({ type: "create", game: "planted", variation: 0, options: { a: 1 } }),
    '"a"',
  );
  await tab.create("planted");
  assertEquals((await tab.add(1, "Ada")).status, "closed");
  for (let client = 1; client <= 8; client++) {
    await tab.add(client, "P", { auth: { user: client } });
  }
  assertEquals((await tab.report()).clients.map((it: Loose) => it.why ?? it.player), [
    0,
    1,
    2,
    3,
    "full",
    "full",
    "full",
    "full",
  ]);
  const spec = { name: "X", role: "player", link: { roundTripMs: 0, jitterMs: 0 }, wanders: false };
  assertStringIncludes(await problem({ type: "add", client: 9, spec }), "8 clients");
  assertStringIncludes(
    await problem({ type: "input", client: 1, input: { moveX: "far" } }),
    "moveX",
  );
  assertStringIncludes(await problem({ type: "command", name: "storm", data: {} }), "storm");

  for (let more = 0; more < 3; more++) await Tab.open(sim);
  assertStringIncludes((await new Tab(sim).next("error")).message, "4 tabs");
  assertStringIncludes((await tab.next("error", { type: "seek", tick: -1 })).message, "seek.tick");
  await Tab.open(sim);
  assertEquals(sim.log, []);
});

testWith(
  "permissions",
  "a grid is shown as far as each viewer may see it, now and in the past",
  async () => {
    await using sim = await simulatePlayground([quarry({ sight: SIGHT })]);
    const tab = await Tab.open(sim);
    await tab.create("quarry");
    await tab.add(1, "Ada", { role: "player" });
    tab.send({ type: "act", client: 1, name: "dig", data: { x: 2, y: 2 } });
    const { truth, tick, clients: [{ view }] } = await tab.report(1000);
    const summary = ({ grids }: Loose) =>
      grids.map(({ name, values, cells }: Loose) => [name, values, cells.includes(-1)]);
    assertEquals(summary(truth), [["tiles", ["rock", "ore", "air"], false], [
      "veins",
      [false, true],
      false,
    ]]);
    assertEquals(summary(view), [["tiles", ["rock", "air"], true], ["veins", [], true]]);
    assertEquals(
      (await tab.next("moment", { type: "seek", tick })).views[0].view.grids,
      view.grids,
    );
  },
);

testWith(
  "permissions",
  "the past reaches back across new code, and a lifted cap clears at once",
  async () => {
    await using sim = await simulatePlayground([planted]);
    let tab = await Tab.open(sim);
    const { room } = await tab.create("planted"), link = { roundTripMs: 0, jitterMs: 0 };
    const { token } = await tab.add(1, "Ada", {
      role: "player",
      link: { ...link, bytesPerSecond: 2000 },
    });
    await sim.wait(2500);
    tab.send({ type: "link", client: 1, link });
    const { truth, tick, clients } = await tab.report(200);
    assert(tick - clients[0].tick <= 1, "the client is still behind");

    const closing = changed({
      commands: { calm: (world: Loose) => world.close({ winner: "Ada" }) },
    });
    await sim.deploy({ games: [closing] });
    tab = await Tab.open(sim);
    await tab.next("opened", { type: "open", game: "planted", room });
    await tab.add(1, "Ada", { role: "player", token });
    const { log } = await tab.next("moment", { type: "command", name: "calm", data: {} });
    assertEquals(log.at(-1).text, 'The room closes {"result":{"winner":"Ada"}}');
    const past = await tab.next("moment", { type: "seek", tick });
    assertEquals([past.firstTick, past.truth], [1, truth]);
  },
);
