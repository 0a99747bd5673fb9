import { forSeeds, simulate } from "tickwire/testing";
import { seededRandom } from "tickwire";
import { simulateServer } from "tickwire/testing/server";
import { defineGame } from "../../arena/game/game.ts";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { authenticate, codeOf, gather, go, hall, simTest } from "./games.ts";
import { watchOpenRooms } from "../players/open_rooms.ts";
import { Forwards } from "../../server/persistence/forwards.ts";
import { defineSchema } from "../../wire/schema/schema.ts";

const games = [
  hall("inn", 0),
  hall("cave", 20, { matchBy: ["region"], rollbackMs: 100 }),
  hall("club", 0, { accounts: "required" }),
];
const followAll = (sim: Loose, sessions: Loose[], game: string): Promise<Loose[]> =>
  sim.resolve(Promise.all(sessions.map((it) => it.follow(game))));

simTest("a group goes to a private room with its data and profiles", { games }, async (sim) => {
  const party = await gather(sim, "inn", "r", "ann", "bo");
  await sim.resolve(party[0].act("earn"));
  const notices: Loose[] = [];
  for (const type of ["transfer", "disconnected"]) {
    party[0].on(type, (it: Loose) => notices.push(it));
  }
  go(party[1], { game: "cave", private: true, options: { laps: 2 }, data: { key: 1 } });
  const [ann, bo] = await followAll(sim, party, "cave");
  await sim.wait(300);
  assertEquals([ann.room.id, ann.name, ann.account, ann.room.options.laps], [
    bo.room.id,
    "ann",
    "ann",
    2,
  ]);
  assertEquals([ann.state.rating, bo.state.rating, ann.state.people], [1501, 1500, 2]);
  assertEquals(ann.state.arrival, {
    from: { game: "inn", room: "r" },
    queue: null,
    data: { key: 1 },
  });
  const { id } = ann.room;
  assertEquals(notices[0], {
    type: "transfer",
    game: "cave",
    room: id,
    url: `ws://localhost/play/cave/${id}`,
    token: ann.token,
  });
  assertEquals(notices[1].clean, true);
  assertEquals(await sim.resolve(sim.server.rooms("cave")), []);
  await assertRejects(() => party[0].follow("inn"), TypeError, "the transfer is to cave");
});

simTest(
  "a group joins the fullest public room that has space for all and its options",
  { games },
  async (sim) => {
    await gather(sim, "cave", "crowded", "a", "b", "c");
    await sim.join("cave", { room: "abroad", options: { region: "us" } });
    await sim.join("cave", { room: "abroad" });
    await gather(sim, "cave", "fits", "d");
    const party = await gather(sim, "inn", "r", "ann", "bo");
    go(party[0], { game: "cave", options: { region: "eu" } });
    assertEquals((await followAll(sim, party, "cave")).map(({ room }) => room.id), [
      "fits",
      "fits",
    ]);
  },
);

simTest(
  "when a transfer fails all stay, no seat is held, and the rules hear why",
  { games },
  async (sim) => {
    await gather(sim, "cave", "crowded", "a", "b", "c");
    await sim.resolve((await sim.join("cave", { room: "shut" })).act("lock"));
    const party = [
      await sim.join("inn", { room: "r", auth: "ann" }),
      await sim.join("inn", { room: "r", guest: true }),
    ];
    const cases: [Loose, string][] = [
      [{ game: "cave", room: "crowded" }, "full"],
      [{ game: "cave", room: "shut" }, "locked"],
      [{ game: "nope" }, "unknown_game"],
      [{ game: "cave", queue: "nope" }, "unknown_queue"],
      [{ game: "cave", queue: "duel" }, "party_too_large"],
      [{ room: "r" }, "bad_message"],
      [{ game: "cave", options: { laps: "many" } }, "bad_message"],
      [{ game: "club" }, "account_required"],
    ];
    for (const [to] of cases) {
      await sim.resolve(go(party[0], to));
      await sim.until(() => party[0].state.going === null);
    }
    assertEquals(party[0].state.failures, cases.map(([, code]) => [code, 2]));
    assertEquals(party.map(({ status }) => status), ["connected", "connected"]);
    assertEquals((await sim.resolve(sim.server.rooms("cave")))[0].freeSeats, 1);
  },
);

simTest(
  "someone who is away follows from a room that has since closed, across a crash",
  { games },
  async (sim) => {
    const [ann, bo] = await gather(sim, "cave", "r", "ann", "bo");
    sim.link(bo).suspend(20_000);
    let result;
    ann.on("disconnected", (notice: Loose) => result = notice.result);
    go(ann, { game: "inn", private: true }, true);
    const [first] = await followAll(sim, [ann], "inn");
    assertEquals([
      result,
      sim.events.filter(({ type }: Loose) => type === "room_closed").map((it: Loose) => it.result),
    ], ["bye", ["bye"]]);
    sim.link(bo).drop();
    await sim.crash();
    assertEquals((await followAll(sim, [bo], "inn"))[0].room.id, first.room.id);
    const stale = await sim.join("cave", { room: "r", token: ann.token }).catch((error: Loose) =>
      error
    );
    assertEquals([stale.code, stale.transfer.room], ["transferred", first.room.id]);
    await sim.wait(7 * 60_000);
    assertEquals(await codeOf(sim.join("cave", { room: "r", token: ann.token })), "bad_token");
  },
);

let steps = 0;
simTest("a room that has closed runs no rule while its transfer waits", {
  games: [hall("cave", 20, { step: () => steps++ })],
}, async (sim) => {
  const [ann] = await gather(sim, "cave", "r", "ann");
  await sim.resolve(go(ann, { queue: "duel" }, true));
  const before = steps;
  assertEquals(await sim.resolve(ann.act("earn")), { ok: false, code: "room_closed" });
  await sim.deploy();
  assertEquals(await codeOf(sim.resolve(ann.follow("cave"), 130_000)), "room_closed");
  assertEquals(steps, before);
});

Deno.test("where no server runs the room, the rules hear `unsupported`, and the match still replays", () => {
  const match: Loose = simulate(hall("cave", 20));
  const ann = match.join();
  go(ann, { game: "inn" });
  match.wait(500);
  assertEquals(ann.state.failures, [["unsupported", 1]]);
  match.assertDeterministic();
});

Deno.test("a destination that cannot be right is named", () => {
  for (
    const [to, words] of [[{ rom: "a" }, "rom"], [{ room: "a b" }, "room must be"], [{
      queue: "duel",
      private: true,
    }, "makes its own room"], [{ data: "x".repeat(5000) }, "4096"]]
  ) {
    const match: Loose = simulate(hall("cave", 20));
    go(match.join(), to);
    assertThrows(() => match.wait(500), Error, words as string);
  }
});

/** Two parties travel and queue at random, through drops, crashes and deploys. Nothing here is a reason to lose a seat. */
async function wander(seed: number) {
  const random = seededRandom(seed),
    pick = (...list: Loose[]) => list[Math.floor(random() * list.length)];
  let build = 0;
  const games = () => [
    hall("inn", 0, { graceMs: 30_000 + build }),
    hall("cave", 20, { rollbackMs: seed % 2 * 100, graceMs: 30_000 + build }),
  ];
  await using sim = await simulateServer({
    games: games(),
    authenticate,
    seed,
    writeMs: pick(0, 30, 150),
    link: { roundTripMs: 40, jitterMs: 10 },
  });
  using openRooms = watchOpenRooms();
  const people: Loose[] = [], lost: string[] = [];
  let moves = 0;
  const keep = (at: number, session: Loose) => {
    people[at] = session;
    session.on("disconnected", ({ reason }: Loose) => {
      if (!reason.transfer) return lost.push(reason.code);
      session.follow(reason.transfer.game).then(
        (next: Loose) => (moves++, keep(at, next)),
        ({ code }: Loose) => lost.push(`following: ${code}`),
      );
    });
  };
  [...await gather(sim, "inn", "a", "ann", "bo"), ...await gather(sim, "cave", "b", "cy", "di")]
    .forEach((it, at) => keep(at, it));
  await sim.wait(1000);
  // A room that is there for one death after another is taken for their cause, and set aside.
  let safeAtMs = 0;
  const restart = async (how: Loose) => {
    if (sim.nowMs < safeAtMs) return;
    await how.call(sim, { games: games() });
    safeAtMs = sim.nowMs + 3000;
  };
  for (let step = 0; step < 50; step++) {
    const person = pick(...people), game = pick("inn", "cave");
    // Only a whole party sets off, so that it has to stay whole.
    const travel = () =>
      person.status === "connected" && person.state.people % 2 === 0 &&
      people.every((it) => it.status !== "closed") &&
      go(person, pick({ game, private: true }, { game }, { game: "cave", queue: "pairs" }));
    await pick(
      () => void travel(),
      () => void travel(),
      () => void travel(),
      () => void person.act("stay"),
      () => sim.link(person).drop(),
      () => sim.link(person).halfOpen(),
      () => restart(sim.crash),
      () => (build++, restart(pick(sim.crash, sim.deploy))),
    )();
    for (let waits = pick(1, 2, 6, 20); waits > 0; waits--) {
      await sim.wait(35);
      openRooms.check();
    }
  }
  await sim.wait(40_000);
  // For a party whose opponents cancelled too late to be left out of its match.
  for (const auth of ["ed", "flo"]) sim.connect("cave", { auth, queue: "pairs" }).catch(() => {});
  await sim.wait(5000);
  assertEquals(sim.log.filter(({ level }) => level === "error"), []);
  assertEquals(lost, [], "Someone has no room");
  assertEquals(people.map(({ status, player }) => status === "connected" && player !== null), [
    true,
    true,
    true,
    true,
  ]);
  return moves;
}

testWith(
  "permissions",
  "through drops, crashes and deploys, everyone is in exactly one room that they can reach",
  async () => {
    let moves = 0;
    await forSeeds(
      Number(Deno.env.get("SEEDS") ?? 25),
      async (seed) => void (moves += await wander(seed)),
    );
    assert(moves > 50, `Only ${moves} moves`);
  },
);

testWith(
  "permissions",
  "that check fails if transfers are not remembered for those who miss them",
  async () => {
    const { find } = Forwards.prototype;
    Forwards.prototype.find = () => Promise.resolve(undefined);
    try {
      await assertRejects(
        () => forSeeds(50, async (seed) => void await wander(seed)),
        Error,
        "Someone has no room",
      );
    } finally {
      Forwards.prototype.find = find;
    }
  },
);

simTest("a transfer that is cancelled gives up its seats, and delivers no data", {
  games: [hall("inn", 20), hall("cave", 0)],
  writeMs: 200,
}, async (sim) => {
  await gather(sim, "cave", "far", "cy");
  const [ann] = await gather(sim, "inn", "r", "ann", "bo");
  await sim.resolve(go(ann, { game: "cave", room: "far", data: "gold" }));
  await sim.resolve(ann.act("stay"));
  await sim.wait(2000);
  assertEquals([ann.state.failures, (await sim.resolve(sim.server.rooms("cave")))[0].freeSeats], [[[
    "cancelled",
    2,
  ]], 3]);
  assertEquals((await sim.join("cave", { room: "far", auth: "ann" })).state.arrival, null);
});

simTest("a transfer's data is for whoever has its token", {
  games: [hall("inn", 0), hall("cave", 0)],
}, async (sim) => {
  const [ann] = await gather(sim, "inn", "r", "ann");
  go(ann, { game: "cave", room: "far", data: "gold" });
  await sim.wait(1000);
  assertEquals((await sim.join("cave", { room: "far", auth: "ann" })).state.arrival.data, null);
});

simTest("the rooms that transfers make count against their players' address", {
  games: [hall("inn", 0)],
  limits: { roomsPerAddress: 3 },
}, async (sim) => {
  let ann = await sim.join("inn", { auth: "ann" });
  for (let hop = 0; hop < 2; hop++) {
    go(ann, { private: true });
    ann = await sim.resolve(ann.follow("inn"));
  }
  go(ann, { private: true });
  await sim.wait(1000);
  assertEquals(ann.state.failures.length, 1);
});

simTest("a guest is still one after a game that has no accounts", {
  games: [
    hall("inn", 0),
    defineGame(defineSchema({ name: "maze", tickRate: 0, actions: { exit: {} } }), {
      seats: 1,
      actions: { exit: (world) => void world.transfer(world.players, { game: "inn" }) },
    }),
  ],
}, async (sim) => {
  const ann = await sim.join("inn", { guest: true }), { account } = ann;
  go(ann, { game: "maze" });
  const lost = await sim.resolve(ann.follow("maze"));
  lost.act("exit");
  assertEquals([lost.account, (await sim.resolve(lost.follow("inn"))).account], [
    undefined,
    account,
  ]);
});
