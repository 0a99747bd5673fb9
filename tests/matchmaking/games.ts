import { defineGame, defineProfile, defineSchema, t } from "tickwire";
import { account } from "tickwire/server";
import { simulateServer } from "tickwire/testing/server";
import { assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

export function race(rules: Loose = {}, tickRate = 20): Loose {
  const schema = defineSchema({
    name: "race",
    tickRate,
    options: { track: t.u8(), laps: t.u8().default(3), title: t.string(24) },
    actions: { start: {} },
    commands: { count: { by: t.u8() }, finish: {}, odd: {}, fail: {} },
  });
  return defineGame(schema as Loose, {
    seats: 3,
    state: () => ({ phase: "waiting", tally: { count: 0 } }),
    view: (_: Loose, viewer: Loose, { options }: Loose) => ({
      ...options,
      data: viewer?.data ?? null,
    }),
    matchBy: ["track", "laps"],
    listing: ({ phase }: Loose, { options }: Loose) => ({ phase, ...options }),
    actions: {
      start(world: Loose) {
        world.state.phase = "racing";
        world.lock();
      },
    },
    commands: {
      count: ({ state: { tally } }: Loose, { by }: Loose) => (tally.count += by, tally),
      finish: (world: Loose) => (world.close(), "over"),
      odd: () => new Map(),
      fail() {
        throw new Error("on purpose");
      },
    },
    ...rules,
  });
}

export const codeOf = (promise: Promise<unknown>) =>
  promise.then(() => "admitted", ({ code }) => code);

export const skill = defineProfile("skill", { rating: t.number().default(1500) });

/** A room that sends its people wherever an action says, and shows how they came and what failed. */
export function hall(name: string, tickRate: number, rules: Loose = {}): Loose {
  const schema = defineSchema({
    name,
    tickRate,
    profile: skill,
    options: { region: t.enum("eu", "us"), laps: t.u8() },
    actions: { go: { to: t.string(8000), close: t.bool() }, stay: {}, lock: {}, earn: {} },
  });
  const arrive = (world: Loose, player: Loose, arrival: Loose) =>
    void (world.state.arrivals[player.id] = arrival ?? null);
  return defineGame(schema as Loose, {
    seats: 4,
    state: () => ({ arrivals: {}, failures: [], steps: 0 }),
    view: ({ arrivals, failures }: Loose, viewer: Loose, world: Loose) => ({
      failures,
      arrival: arrivals[viewer?.id] ?? null,
      people: world.players.filter(({ bot }: Loose) => !bot).length,
      rating: viewer?.profile.rating ?? null,
      going: viewer ? world.destinationOf(viewer) ?? null : null,
    }),
    join: arrive,
    takeover: arrive,
    transferFailed: (world: Loose, { code, players }: Loose) =>
      world.state.failures.push([code, players.length]),
    queues: {
      duel: {
        teams: 2,
        size: 1,
        rating: ({ rating }: Loose) => rating,
        matchBy: ["region"],
        options: { laps: 7 },
        timeoutMs: 120_000,
      },
      pairs: { teams: 2, size: 2, rating: ({ rating }: Loose) => rating },
    },
    actions: {
      go(world: Loose, _: Loose, { to, close }: Loose) {
        if (!world.transfer(world.players, JSON.parse(to))) return "going";
        if (close) world.close("bye");
      },
      stay: (world: Loose, player: Loose) => world.cancelTransfer(player),
      lock: (world: Loose) => world.lock(),
      earn: (_: Loose, { profile }: Loose) => void profile.rating++,
    },
    ...rules,
  });
}

export const go = (session: Loose, to: Loose, close = false) =>
  session.act("go", { to: JSON.stringify(to), close });

export const authenticate = ({ auth }: Loose) => auth ? account(auth, { name: auth }) : {};

/** A test with a simulated server. */
export function simTest(
  name: string,
  { errors, ...options }: Loose,
  run: (sim: Loose) => Promise<void>,
) {
  testWith("permissions", name, async () => {
    await using sim = await simulateServer({ authenticate, link: { roundTripMs: 20 }, ...options });
    await run(sim);
    assertEquals(sim.log.filter(({ level }) => level === "error" && !errors), []);
  });
}

/** People who join one room, one after another. */
export async function gather(
  sim: Loose,
  game: string,
  room: string,
  ...names: string[]
): Promise<Loose[]> {
  const sessions = [];
  for (const auth of names) sessions.push(await sim.join(game, { room, auth }));
  return sessions;
}
