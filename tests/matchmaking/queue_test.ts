import { simulate } from "tickwire/testing";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { authenticate, codeOf, gather, go, hall, simTest, skill } from "./games.ts";

const games = [hall("inn", 0), hall("cave", 20)];
const rate = (sim: Loose, ratings: Record<string, number>) =>
  sim.resolve(
    Promise.all(
      Object.entries(ratings).map(([id, rating]) =>
        sim.server.accounts.updateProfile(id, skill, (it: Loose) => it.rating = rating)
      ),
    ),
  );

/** Enters a queue. The result fills in as time passes. */
function enter(sim: Loose, auth: string | undefined, queue: string, options: Loose = {}): Loose {
  const wait: Loose = { statuses: [] };
  sim.connect("cave", { auth, queue, onQueue: (it: Loose) => wait.statuses.push(it), ...options })
    .then(
      (session: Loose) => Object.assign(wait, { session, atMs: sim.nowMs }),
      (error: Loose) => wait.error = error,
    );
  return wait;
}
const matched = (sim: Loose, ...waits: Loose[]) =>
  sim.until(() => waits.every(({ session }) => session));
const metric = async (sim: Loose, name: string) =>
  Number(
    new RegExp(`tickwire_queue_${name}\\{game="cave",queue="duel"\\} (.+)`).exec(
      await (await sim.fetch("/metrics")).text(),
    )![1],
  );

simTest("near ratings meet at once, far ones when the window has widened, and regions never", {
  games,
}, async (sim) => {
  await rate(sim, { ann: 1500, bo: 1550, cy: 1000, di: 1300, ed: 1500 });
  const [ed, ann, bo, cy, di] = ["ed", "ann", "bo", "cy", "di"].map((id) =>
    enter(sim, id, "duel", { options: { region: id === "ed" ? "us" : "eu" } })
  );
  await matched(sim, ann, bo);
  assert(ann.atMs < 1500, `${ann.atMs}`);
  assertEquals([ann.session.room.id, ann.session.room.options], [bo.session.room.id, {
    region: "eu",
    laps: 7,
  }]);
  assertEquals(ann.session.state.arrival, { from: null, queue: "duel", data: null });
  assertEquals([await metric(sim, "players"), await metric(sim, "matched_total")], [3, 2]);
  await matched(sim, cy, di);
  assert(cy.atMs > 20_000 && cy.atMs < 21_500, `${cy.atMs}`);
  const { window, waitedMs, ...status } = ed.statuses.at(-1);
  assertEquals([status, window], [{
    game: "cave",
    queue: "duel",
    phase: "searching",
    waiting: status.waiting,
  }, Math.round(100 + waitedMs / 100)]);
  await sim.until(() => ed.error, 120_000);
  assertEquals([ed.error.code, await metric(sim, "timeouts_total"), await metric(sim, "players")], [
    "queue_timeout",
    1,
    0,
  ]);
});

simTest("a queue refuses what is not the player's to choose, and a forged place", {
  games,
  limits: { queuedPlayers: 1 },
}, async (sim) => {
  await assertRejects(
    () => sim.join("cave", { queue: "duel", options: { laps: 1 } }),
    Error,
    "laps is not the players' to choose",
  );
  await assertRejects(() => sim.join("cave", { queue: "ranked" }), Error, "it has duel, pairs");
  await assertRejects(
    () => sim.join("cave", { queue: "duel", room: "r" }),
    TypeError,
    "A queue finds the room",
  );
  const heard: Loose[] = [];
  const socket = sim.clientOptions().dial("ws://localhost/queue/cave/duel", {
    open: () => socket.send(JSON.stringify({ type: "join", token: "A".repeat(80) })),
    message: (text: string) => heard.push(JSON.parse(text).code),
    close() {},
  });
  enter(sim, "ann", "duel");
  await sim.wait(1000);
  assertEquals(heard, ["bad_token"]);
  await assertRejects(() => sim.join("cave", { queue: "duel" }), Error, "queuedPlayers");
});

simTest("whoever cancels, or enters again, is not matched", { games }, async (sim) => {
  const cancel = new AbortController();
  const ann = enter(sim, "ann", "duel", { signal: cancel.signal });
  await sim.wait(1000);
  cancel.abort();
  await sim.wait(500);
  const first = enter(sim, "bo", "duel");
  await sim.wait(1000);
  const second = enter(sim, "bo", "duel");
  await sim.wait(3000);
  assertEquals([ann.error.name, first.error.code, second.session, second.statuses.at(-1).waiting], [
    "AbortError",
    "replaced",
    undefined,
    1,
  ]);
});

for (const how of ["closed tab", "dead link", "crash"]) {
  simTest(`whoever queues again after a ${how} returns to their match`, { games }, async (sim) => {
    const [ann, bo] = ["ann", "bo"].map((id) => enter(sim, id, "duel"));
    await matched(sim, ann, bo);
    await sim.wait(1000);
    if (how === "dead link") sim.link(bo.session).suspend(600_000);
    else bo.session.disconnect({ keepSeat: true });
    await sim.wait(1000);
    if (how === "crash") await sim.crash();
    const [back, other] = [enter(sim, "bo", "duel"), enter(sim, "cy", "duel")];
    await matched(sim, back);
    const seatOf = ({ session }: Loose) => [session.room.id, session.player];
    assertEquals([seatOf(back), other.session], [seatOf(bo), undefined]);
  });
}

simTest("a return that is aborted at any moment keeps the seat", { games }, async (sim) => {
  const [ann, bo] = ["ann", "bo"].map((id) => enter(sim, id, "duel"));
  await matched(sim, ann, bo);
  bo.session.disconnect({ keepSeat: true });
  for (let ms = 0; ms < 120; ms += 5) {
    const abort = new AbortController(), back = enter(sim, "bo", "duel", { signal: abort.signal });
    await sim.wait(ms);
    abort.abort();
    back.session?.disconnect({ keepSeat: true });
    await sim.wait(500);
    assertEquals(ann.session.state.people, 2, `after ${ms} ms`);
  }
});

simTest("whoever has left a match, or wants another queue, gets a new one", {
  games,
}, async (sim) => {
  const first = ["ann", "bo", "cy", "di"].map((id) => enter(sim, id, "duel"));
  await matched(sim, ...first);
  for (const { session } of first.slice(0, 2)) session.disconnect();
  const [ann, bo] = ["ann", "bo"].map((id) => enter(sim, id, "duel"));
  const cy = enter(sim, "cy", "pairs");
  await matched(sim, ann, bo);
  assertEquals([ann.session.room.id, cy.session], [bo.session.room.id, undefined]);
  assert(first.every(({ session }) => session.room.id !== ann.session.room.id));
});

simTest("a party is one team, and the rest are dealt to balance", { games }, async (sim) => {
  await rate(sim, { a: 1460, b: 1480, c: 1520, d: 1540 });
  const solos = [..."abcd"].map((id) => enter(sim, id, "pairs"));
  await matched(sim, ...solos);
  const [a, b, c, d] = solos.map(({ session }) => session.player % 2);
  assertEquals([a === d, b === c, a === b], [true, true, false]);

  const party = await gather(sim, "inn", "r", "ann", "bo");
  const heard: Loose[] = [];
  const following = Promise.all(
    party.map((it) => it.follow("cave", { onQueue: ({ phase }: Loose) => heard.push(phase) })),
  );
  go(party[0], { game: "cave", queue: "pairs", data: "hi" });
  await sim.wait(2000);
  assertEquals([party[1].status, party[1].state.going.queue, heard[0]], [
    "connected",
    "pairs",
    "searching",
  ]);
  enter(sim, "e", "pairs"), enter(sim, "f", "pairs");
  const [ann, bo] = await sim.resolve(following);
  assertEquals([ann.room.id, ann.player % 2, ann.state.arrival.data], [
    bo.room.id,
    bo.player % 2,
    "hi",
  ]);
});

simTest(
  "a party leaves the queue when it cancels or loses a member, and pauses while one is away",
  { games },
  async (sim) => {
    const [ann, bo] = await gather(sim, "inn", "r", "ann", "bo");
    const to = { game: "cave", queue: "pairs" };
    await sim.resolve(go(ann, to));
    assertEquals(await sim.resolve(go(bo, to)), { ok: false, code: "going" });
    await sim.wait(1000);
    await sim.resolve(bo.act("stay"));
    await sim.resolve(go(ann, to));
    bo.disconnect({ keepSeat: true });
    await sim.wait(1000);
    const others = [enter(sim, "cy", "pairs"), enter(sim, "di", "pairs")];
    await sim.wait(35_000);
    assertEquals(ann.state.failures, [["cancelled", 2], ["party_changed", 1]]);
    assertEquals(
      others.map(({ statuses }) => statuses.some(({ phase }: Loose) => phase === "found")),
      [false, false],
    );
  },
);

simTest("bots fill a match after the wait, with people on both sides", {
  games: [
    hall("cave", 20, { bot() {}, queues: { pairs: { teams: 2, size: 2, botsAfterMs: 5000 } } }),
  ],
}, async (sim) => {
  const [ann, bo] = [enter(sim, "ann", "pairs"), enter(sim, "bo", "pairs")];
  await matched(sim, ann, bo);
  assert(ann.atMs > 5000 && ann.atMs < 6500, `${ann.atMs}`);
  assertEquals([ann.session.player, bo.session.player].sort(), [0, 1]);
});

simTest("one address cannot play against itself in a game that rations seats", {
  games: [hall("cave", 20, { seatsPerAddress: 1 })],
}, async (sim) => {
  const twins = [
    enter(sim, "ann", "duel", { address: "10.9.9.9" }),
    enter(sim, "bo", "duel", { address: "10.9.9.9" }),
  ];
  await sim.wait(5000);
  assertEquals(twins.filter(({ session }) => session), []);
  await matched(sim, twins[0], enter(sim, "cy", "duel"));
});

simTest(
  "if one never arrives, the others see no match, and try again with their waits and parties",
  { games },
  async (sim) => {
    const party = await gather(sim, "inn", "r", "ann", "bo");
    const following = Promise.all(party.map((it) => it.follow("cave")));
    go(party[0], { game: "cave", queue: "pairs" });
    const cy = enter(sim, "cy", "pairs");
    // This one is told of its match, and does not come.
    const [late] = await gather(sim, "inn", "other", "late");
    go(late, { game: "cave", queue: "pairs" });
    await sim.wait(20_000);
    assertEquals([
      cy.session,
      [...new Set(cy.statuses.map(({ phase }: Loose) => phase))],
      cy.statuses.at(-1).phase,
    ], [undefined, ["searching", "found"], "searching"]);
    await sim.crash();
    await sim.wait(3000);
    assert(cy.statuses.at(-1).waitedMs > 21_000);
    await matched(sim, cy, enter(sim, "di", "pairs"));
    const [ann, bo] = await sim.resolve(following);
    assertEquals([ann.room.id, bo.room.id, ann.player % 2], [
      cy.session.room.id,
      cy.session.room.id,
      bo.player % 2,
    ]);
    // Far too late, and still not left with nowhere to be.
    let phase;
    late.follow("cave", { onQueue: (it: Loose) => phase = it.phase });
    await sim.wait(1000);
    assertEquals(phase, "searching");
  },
);

for (const restart of ["crash", "deploy"]) {
  let asked = 0;
  simTest(`waits outlast a ${restart}, and nobody is authenticated again`, {
    games,
    authenticate: (it: Loose) => (asked++, authenticate(it)),
  }, async (sim) => {
    await rate(sim, { ann: 1000, bo: 1400 });
    const ann = enter(sim, "ann", "duel");
    const [bo] = await gather(sim, "inn", "r", "bo");
    let waitedMs = 0;
    const following = bo.follow("cave", { onQueue: (it: Loose) => waitedMs = it.waitedMs });
    go(bo, { game: "cave", queue: "duel" });
    await sim.wait(20_000);
    await sim[restart]();
    await sim.resolve(following);
    await matched(sim, ann);
    assert(ann.atMs < 32_000 && waitedMs > 28_000, `${ann.atMs} ${waitedMs}`);
    assertEquals(asked, 2);
  });
}

simTest("a rating that throws refuses that person alone", {
  errors: true,
  games: [hall("cave", 20, {
    queues: {
      duel: {
        teams: 2,
        size: 1,
        rating: ({ rating }: Loose) => rating === 1 ? NaN : rating,
      },
    },
  })],
}, async (sim) => {
  await rate(sim, { ann: 1 });
  assertEquals(await codeOf(sim.join("cave", { auth: "ann", queue: "duel" })), "room_failed");
  await matched(sim, enter(sim, "bo", "duel"), enter(sim, undefined, "duel"));
});

Deno.test("a queue that cannot work is named when the game is defined", () => {
  const cases: [Loose, string][] = [
    [{ teams: 2 }, "queues.q.size"],
    [{ teams: 3, size: 2 }, "seats must hold"],
    [{ teams: 2, size: 1, botsAfterMs: 1 }, "needs a bot"],
    [{ teams: 2, size: 1, matchBy: ["map"] }, "an option"],
    [{ teams: 2, size: 1, window: { start: -1 } }, "window.start"],
    [{ teams: 2, size: 1, options: { laps: "many" } }, "laps"],
  ];
  for (const [q, words] of cases) {
    assertThrows(() => hall("cave", 20, { queues: { q } }), Error, words);
  }
});

Deno.test("simulate can take the bots out of a game whose queue has them", () => {
  const queues = { q: { teams: 2, size: 1, botsAfterMs: 1000 } };
  const match = simulate(hall("cave", 20, { bot: () => {}, queues }), { rules: { bots: 0 } });
  match.join();
  assertEquals(match.world.players.length, 1);
});

/** Queues a party of one, who is told of the match and does not come yet. */
async function toldOfMatch(sim: Loose, auth: string): Promise<Loose> {
  const [session] = await gather(sim, "inn", auth, auth);
  session.on("transfer", (to: Loose) => session.to = to);
  go(session, { game: "cave", queue: "duel" });
  return session;
}

simTest("a match waits for everyone, however late the first comes, and by token or by account", {
  games,
}, async (sim) => {
  const [ann, bo] = [await toldOfMatch(sim, "ann"), await toldOfMatch(sim, "bo")];
  await sim.wait(52_000);
  let first: Loose;
  sim.connect("cave", { room: ann.to.room, auth: "ann" }).then((it: Loose) => first = it);
  await sim.wait(12_000);
  assertEquals(first, undefined);
  const second = await sim.resolve(bo.follow("cave"));
  await sim.until(() => first);
  assertEquals([first.room.id, first.state.arrival.queue], [second.room.id, "duel"]);
});

simTest("a match is played though a deploy takes its queue away", { games }, async (sim) => {
  const [ann] = [await toldOfMatch(sim, "ann"), await toldOfMatch(sim, "bo")];
  await sim.wait(2000);
  await sim.deploy({ games: [games[0], hall("cave", 20, { queues: {} })] });
  assertEquals((await sim.resolve(ann.follow("cave"))).room.id, ann.to.room);
});

simTest("a ban ends a wait", { games }, async (sim) => {
  const ann = enter(sim, "ann", "duel");
  await sim.wait(1000);
  await sim.resolve(sim.server.accounts.ban("ann", { reason: "No" }));
  await sim.wait(1000);
  assertEquals([ann.error.code, await metric(sim, "players")], ["banned", 0]);
});
