/** Two games that share a purse. Nothing in them makes or destroys gold. */
import { defineGame, defineProfile, defineSchema, t } from "tickwire";
import { account } from "tickwire/server";
import type { Loose } from "../support/server.ts";

export const START_GOLD = 100;
export const purse = defineProfile("purse", {
  gold: t.u32().default(START_GOLD),
  gifts: t.u32(),
  bag: t.list(t.string(9000), 20),
});

const DESTINATIONS = [
  { game: "town", room: "a" },
  { game: "town" },
  { game: "table", private: true },
  { game: "table", room: "a" },
  { game: "town", queue: "solo" },
  { game: "table", queue: "solo" },
  { game: "table", queue: "duel" },
];

/** `build` changes the build hash. Each gift is counted in the giver's purse and on a board. */
export function market(name: string, tickRate: number, { build = 0, ...rules }: Loose = {}): Loose {
  const schema = defineSchema({
    name,
    tickRate,
    profile: purse,
    boards: { gifts: "sum" },
    actions: {
      give: { gold: t.u8(), pick: t.u8() },
      kick: { pick: t.u8() },
      fail: {},
      finish: {},
      lock: {},
      stash: { length: t.u16() },
      travel: { pick: t.u8(), all: t.bool(), close: t.bool() },
      stay: {},
    },
  });
  const give = (world: Loose, player: Loose, { gold, pick }: Loose, midway = () => {}) => {
    const people = world.players.filter(({ account }: Loose) => account !== null);
    const amount = player.account === null ? 0 : Math.min(gold, player.profile.gold);
    if (amount === 0) return;
    player.profile.gold -= amount;
    midway();
    people[pick % people.length].profile.gold += amount;
    player.profile.gifts++;
    world.score("gifts", player, 1);
  };
  return defineGame(schema as Loose, {
    seats: 4,
    queues: {
      duel: { teams: 2, size: 2, rating: ({ gold }: Loose) => gold, timeoutMs: 4000 },
      solo: { teams: 1, size: 2 },
    },
    graceMs: 3000 + build,
    view: (_: Loose, viewer: Loose) => ({ profile: viewer?.profile ?? null }),
    leave: (world: Loose, player: Loose) => give(world, player, { gold: 1, pick: 0 }),
    actions: {
      give: (world: Loose, player: Loose, data: Loose) => give(world, player, data),
      kick: (world: Loose, _: Loose, { pick }: Loose) => world.kick(pick % 4),
      fail: (world: Loose, player: Loose) =>
        give(world, player, { gold: 5, pick: 1 }, () => {
          throw new Error("in the middle of a trade");
        }),
      finish: (world: Loose) => world.close(),
      lock: (world: Loose) => world.lock(),
      travel(world: Loose, player: Loose, { pick, all, close }: Loose) {
        world.transfer(all ? world.players : player, DESTINATIONS[pick % DESTINATIONS.length]);
        if (close) world.close();
      },
      stay: (world: Loose, player: Loose) => world.cancelTransfer(player),
      stash: (_: Loose, { profile }: Loose, { length }: Loose) =>
        void (profile.bag = [...profile.bag, "x".repeat(length)]),
    },
    ...rules,
  });
}

export const authenticate = ({ auth }: Loose) => typeof auth === "string" ? account(auth) : {};
