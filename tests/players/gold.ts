/** Accounts trade, queue, are transferred and sign in twice, while rooms fail and the server crashes. */
import { simulateServer } from "tickwire/testing/server";
import { keyFromSeed, Random } from "../../arena/sim/random.ts";
import { assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { watchOpenRooms } from "./open_rooms.ts";
import { authenticate, market, purse, START_GOLD } from "./market.ts";

const ACCOUNTS = ["ann", "bo", "cy", "di"];
const STEPS = 60;

/** Runs one seed, and throws unless the gold adds up. Adds what it did to `counts`. */
export async function tradeGold(seed: number, counts: Record<string, number> = {}) {
  const random = new Random(keyFromSeed(seed));
  const below = (limit: number) => Math.floor(random.next() * limit);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)];
  const rules = {
    rollbackMs: pick(0, 150),
    ...below(3) === 0 && { bot() {} },
    ...below(4) === 0 && { actionFailed() {} },
  };
  let build = 0;
  const games = () => [
    market("town", 20, { ...rules, build }),
    market("table", 0, { ...rules, rollbackMs: 0, build }),
  ];
  await using sim = await simulateServer({
    games: games(),
    authenticate,
    seed,
    writeMs: pick(0, 20, 150),
    link: { roundTripMs: 30 },
  });
  using openRooms = watchOpenRooms();
  const sessions: Loose[] = [];
  const live = () =>
    sessions.filter(({ status, player }) => status === "connected" && player !== null);
  const count = (what: string) => counts[what] = (counts[what] ?? 0) + 1;
  /** Gold that server code has granted, and that it may have. */
  let granted = 0, doubtful = 0;

  const seated = (session: Loose) => {
    count("seated");
    session.on("disconnected", ({ reason }: Loose) => count(reason?.code ?? "left"));
    session.on(
      "transfer",
      ({ game }: Loose) => session.follow(game, { signal }).then(seated, () => {}),
    );
    sessions.push(session);
  };
  const ending = new AbortController(), { signal } = ending;
  const moves: Record<string, (session: Loose) => unknown> = {
    signIn() {
      const [game, room] = pick(["town", "a"], ["town", "a"], ["town", "b"], ["table", "a"], [
        "table",
        undefined,
      ]);
      sim.connect(game!, { auth: pick(...ACCOUNTS), room }).then(seated, () => {});
    },
    queue: () =>
      void sim.connect(pick("town", "table"), {
        auth: pick(...ACCOUNTS),
        queue: pick("solo", "solo", "duel"),
        signal,
      }).then((it) => (count("matched"), seated(it)), () => {}),
    travel: (session) =>
      void session.act("travel", { pick: below(256), all: below(2) === 0, close: below(5) === 0 }),
    stay: (session) => void session.act("stay"),
    drop: (session) => sim.link(session).drop(),
    give: (session) =>
      void session.act("give", { gold: 1 + below(30), pick: below(4) }).then(({ ok }: Loose) =>
        ok && count("gift")
      ),
    leave: (session) => session.disconnect({ keepSeat: below(3) === 0 }),
    kick: (session) => void session.act("kick", { pick: below(4) }),
    fail: (session) => void session.act("fail"),
    finish: (session) => void session.act("finish"),
    grant() {
      doubtful += 1000;
      sim.server.accounts.updateProfile(pick(...ACCOUNTS), purse, (it) => void (it.gold += 1000))
        .then(() => {
          count("granted");
          granted += 1000;
          doubtful -= 1000;
        }, () => {});
    },
    outage: () => sim.cutOffDatabase(below(1500)),
    crash: () => sim.crash(),
    crashAndDeploy: () => (build++, sim.crash({ games: games() })),
    deploy: () => (build++, sim.deploy({ games: games() })),
  };
  const weighted = [
    ...Object.keys(moves),
    ...Array(9).fill("give"),
    ...Array(7).fill("signIn"),
    ...Array(5).fill("travel"),
    "queue",
    "queue",
  ];
  for (let step = 0; step < STEPS; step++) {
    const session = pick(...live());
    await moves[session ? pick(...weighted) : "signIn"](session);
    await sim.wait(pick(0, 10, 60, 200, 500));
    openRooms.check();
  }

  ending.abort();
  for (const session of sessions) session.disconnect({ keepSeat: true });
  await sim.crash();
  await sim.wait(2000);
  // Entering a room of one's own takes each profile from wherever it is.
  const profiles = [];
  for (const auth of ACCOUNTS) {
    profiles.push((await sim.join("table", { auth, room: auth }) as Loose).state.profile);
  }
  await sim.wait(5000);
  const extra = profiles.reduce(
    (sum, { gold }) => sum + gold,
    -granted - ACCOUNTS.length * START_GOLD,
  );
  assertEquals(
    extra % 1000 === 0 && extra >= 0 && extra <= doubtful ? 0 : extra,
    0,
    "Gold was made or lost",
  );
  const boards = await sim.resolve(
    Promise.all(["town", "table"].map((game) => sim.server.board(game, "gifts"))),
  );
  const scored = ACCOUNTS.map((id) =>
    boards.flat().reduce((sum, it) => sum + (it.account === id ? it.score : 0), 0)
  );
  assertEquals(scored, profiles.map(({ gifts }) => gifts), "The boards and the profiles disagree");
  const expected = /A game threw|An action threw|player database|set aside/;
  assertEquals(
    sim.log.filter(({ level, message }) => level === "error" && !expected.test(message)),
    [],
  );
}
