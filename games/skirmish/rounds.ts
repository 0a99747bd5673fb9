import {
  leaderOf,
  type Match,
  type Report,
  type Skirmish,
  type Standing,
  teamOf,
  TICK_RATE,
} from "./shared.ts";
import type { ReadonlyWorld, World } from "tickwire";
import { respawn } from "./combat.ts";

/** The truce after each round, in which players read the scoreboard. */
export const BREAK_TICKS = 6 * TICK_RATE;

/** A match before its first round. */
export function newMatch(): Match {
  return { phase: "fighting", round: 0, endsAtTick: 0, score: [0, 0], wins: [0, 0] };
}

/** Sends everyone back to their base and starts the clock. */
export function startRound(world: World<Skirmish, Match>): void {
  const { state } = world;
  state.phase = "fighting";
  state.round++;
  state.endsAtTick = world.tick + world.options.roundSeconds * TICK_RATE;
  state.score = [0, 0];
  for (const fighter of world.all("fighter")) respawn(world, fighter);
}

/** Moves on to the next phase, if this one is over. */
export function advanceMatch(world: World<Skirmish, Match>): void {
  const { state, options } = world;
  const timeUp = world.tick >= state.endsAtTick;
  if (state.phase === "fighting") {
    if (timeUp || Math.max(...state.score) >= options.scoreLimit) endRound(world);
  } else if (timeUp) {
    if (state.phase === "roundOver") startRound(world);
    else if (options.rematch) startMatch(world);
    else endMatch(world);
  }
}

/** The scoreboard, by seat. */
export function standings(world: ReadonlyWorld<Skirmish, Match>): Standing[] {
  return world.players.flatMap(({ id, name, bot, connected }) =>
    world.owned(id, "fighter")
      .map(({ kills, deaths }) => ({ player: id, name, bot, connected, kills, deaths }))
  );
}

function endRound(world: World<Skirmish, Match>): void {
  const { state, options, tick } = world;
  const winner = leaderOf(state.score);
  if (winner !== null) state.wins[winner]++;
  const roundsLeft = options.rounds - state.round;
  const decided = roundsLeft === 0 || Math.abs(state.wins[0] - state.wins[1]) > roundsLeft;
  state.phase = decided ? "matchOver" : "roundOver";
  state.endsAtTick = tick + BREAK_TICKS;
  if (!decided) return;
  for (const { id } of world.players) {
    if (teamOf(id) === leaderOf(state.wins)) world.score("wins", id, 1);
  }
}

/** Sends each party back to its room, and closes. */
function endMatch(world: World<Skirmish, Match>): void {
  const { wins, parties = {} } = world.state;
  for (const [room, players] of Map.groupBy(world.players, ({ occupant }) => parties[occupant])) {
    const data: Report = { team: teamOf(players[0].id), wins };
    if (room) world.transfer(players, { game: "party", room, private: true, data });
  }
  world.close({ winner: leaderOf(wins), wins, standings: standings(world) });
}

function startMatch(world: World<Skirmish, Match>): void {
  Object.assign(world.state, newMatch());
  for (const fighter of world.all("fighter")) fighter.kills = fighter.deaths = 0;
  startRound(world);
}
