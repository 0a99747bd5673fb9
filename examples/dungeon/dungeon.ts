import { rate } from "openskill";
import { defineGame, type Player, type World } from "tickwire";
import { dungeon } from "./schema.ts";

type State = { racing: boolean };
type Dungeon = typeof dungeon;

const REACH = 1;

/** Ends a race, if this is one. Both profiles are here, so they are stored together or not at all. */
function decide(
  world: World<Dungeon, State>,
  isWinner: (player: Player<Dungeon>) => boolean,
): void {
  if (!world.state.racing || world.players.length < 2) return;
  world.state.racing = false;
  const ranked = world.players.toSorted((a, b) => Number(isWinner(b)) - Number(isWinner(a)));
  const ratings = rate(ranked.map(({ profile: { mu, sigma } }) => [{ mu, sigma }]));
  ranked.forEach(({ profile }, at) => Object.assign(profile, ratings[at][0]));
}

export default defineGame(dungeon, {
  seats: 4,
  createdBy: "server",
  queues: {
    race: { teams: 2, size: 1, rating: ({ mu }) => mu, window: { start: 3, perSecond: 0.5 } },
  },
  // A race is won by a tick or two, so a late input is applied when it was meant.
  rollbackMs: 100,
  state: (): State => ({ racing: false }),
  create(world) {
    world.spawn("stairs", { x: 1, z: 7 });
    // The last coins lie behind a wall of earth, and beyond a pit.
    world.grid("tiles").fill("earth", { x: 13, width: 2 });
    world.grid("tiles").fill("pit", { x: 20, width: 8 });
    world.spawn("lift", { x: 20, z: 4 });
    for (const x of [4, 7, 10, 17, 30]) {
      world.spawn("coin", { x, z: 1 + Math.round(world.random() * 6) });
    }
  },
  join(world, player, arrival) {
    world.spawn("hero", { x: 1, z: 4 }, { owner: player });
    if (arrival?.queue) world.state.racing = true;
  },
  // Leaving a race loses it.
  leave: (world, player) => decide(world, (other) => other !== player),
  step(world) {
    for (const hero of world.all("hero")) {
      for (const coin of world.near("coin", hero, REACH)) {
        world.remove(coin);
        hero.loot++;
      }
    }
    for (const hero of world.near("hero", world.all("stairs")[0], REACH)) {
      const player = world.player(hero.owner)!, { loot } = hero;
      if (!world.transfer(player, { game: "town", data: loot }) || loot === 0) continue;
      hero.loot = 0;
      player.profile.gold += loot;
      world.score("gold", player, loot);
      decide(world, (other) => other === player);
    }
  },
});
