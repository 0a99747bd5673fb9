/**
 * The rules of skirmish. They run only where the game is hosted.
 *
 * @module
 */
import { defineGame, type Game } from "tickwire";
import { bot, botMemory } from "./bot.ts";
import { resolveShots, respawn } from "./combat.ts";
import { canSee } from "./geometry.ts";
import { advanceMatch, newMatch, standings, startRound } from "./rounds.ts";
import { HEALTH_MAX, type Match, type Skirmish, skirmish, teamOf } from "./shared.ts";

/** A player may say three things at once, and then one every two seconds. */
const CHAT_BURST = 3;
const CHAT_EVERY_MS = 2000;

const game: Game<Skirmish, Match, undefined> = defineGame(skirmish, {
  seats: 8,
  // With a seat on each team, one machine could see for both.
  seatsPerAddress: 1,
  requireCookie: true,
  standingRooms: ["main"],
  queues: { teams: { teams: 2, size: 4, botsAfterMs: 10_000, options: { rematch: false } } },
  lagCompensation: true,
  // A duel gets every tick. A full room gets every other, which halves its bytes and its cost.
  sendEvery: (world) => world.players.filter(({ bot }) => !bot).length > 4 ? 2 : 1,
  publishRecordings: { matchOver: (state) => state.phase === "matchOver" },
  playerHosting: { migration: true },

  state: newMatch,
  view: ({ parties: _, ...state }, _viewer, world) => ({ ...state, standings: standings(world) }),
  sight: {
    visible: (world, viewer, other) =>
      teamOf(other.owner) === teamOf(viewer.id) ||
      world.owned(viewer, "fighter").some((eye) => canSee(world.level, eye, other)),
  },

  botMemory,
  bot,

  create: startRound,
  join(world, player) {
    respawn(world, world.spawn("fighter", {}, { owner: player }));
  },
  takeover(world, player, arrival) {
    if (arrival?.from?.game === "party") {
      (world.state.parties ??= {})[player.occupant] = arrival.from.room;
    }
    // The body stays where it stands, but its record belonged to someone else.
    for (const fighter of world.owned(player, "fighter")) fighter.kills = fighter.deaths = 0;
  },
  step(world) {
    if (world.state.phase === "fighting") resolveShots(world);
    advanceMatch(world);
  },

  timers: {
    respawn(world, data) {
      const fighter = world.get(data.fighter, "fighter");
      if (fighter) respawn(world, fighter);
    },
    heal(world, data) {
      const fighter = world.get(data.fighter, "fighter");
      if (fighter) fighter.health = HEALTH_MAX;
    },
  },

  actions: {
    chat(world, player, data) {
      const text = data.text.replace(/[\s\p{Cc}]+/gu, " ").trim();
      if (text === "") return "empty";
      const [fighter] = world.owned(player, "fighter");
      const owedMs = Math.max(0, fighter.quietUntilMs - world.timeMs) + CHAT_EVERY_MS;
      if (owedMs > CHAT_BURST * CHAT_EVERY_MS) return "too_fast";
      fighter.quietUntilMs = world.timeMs + owedMs;
      world.emit("said", { player: player.id, name: player.name, text }, { to: "everyone" });
    },
  },
});

export default game;
