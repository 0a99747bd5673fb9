/**
 * The course of a match: roll, bid, challenge, reveal, and again until one player has dice.
 *
 * @module
 */
import type { World } from "tickwire";
import {
  type Bid,
  counts,
  type Dice,
  DICE_EACH,
  onesAreWild,
  type PlacedBid,
  REVEAL_MS,
  SEATS,
  type Table,
  TURN_MS,
} from "./shared.ts";

/** The whole state. Secrets stand apart from `table`, so that sending it whole is safe. */
export type State = {
  table: Table;
  /** Each seat's dice. */
  hands: number[][];
  /** Each seat's matches won. */
  wins: number[];
  /** Bots that have been removed. A kick lands at the end of its tick, and so they linger. */
  leaving: number[];
};

type DiceWorld = World<Dice, State>;

/** One key for both timers: setting either replaces the other, so no stale one can fire. */
const CLOCK = "clock";

/** The state of a new room. */
export function newState(): State {
  return {
    table: newTable(),
    hands: Array.from({ length: SEATS }, () => []),
    wins: Array.from({ length: SEATS }, () => 0),
    leaving: [],
  };
}

/** Whether a match is being played. */
export const isRunning = ({ phase }: Table): boolean => phase === "bidding" || phase === "reveal";

/** Who would play, if a match began now. */
export function entrants({ players, state }: DiceWorld): number[] {
  return players.map(({ id }) => id).filter((id) => !state.leaving.includes(id));
}

/** Empties a bot's seat. */
export function removeBot(world: DiceWorld, player: number): void {
  world.state.leaving.push(player);
  world.kick(player);
}

/** Keeps a seat's next holder from being credited with what its last one did. */
export function forgetHolder({ wins, table }: State, player: number): void {
  wins[player] = 0;
  if (table.winner?.player === player) table.winner.player = null;
  for (const bid of table.bids) if (bid.player === player) bid.inherited = true;
}

/** Deals everyone in. */
export function startMatch(world: DiceWorld): void {
  const { state } = world;
  const players = entrants(world);
  // Otherwise a second tab could take a bot's seat, just to look under its cup.
  world.lock();
  state.table = newTable();
  for (const id of players) state.hands[id] = Array.from({ length: DICE_EACH }, () => 1);
  startRound(world, players[Math.floor(world.random() * players.length)]);
}

/** Places a legal bid, and passes the turn. */
export function placeBid(world: DiceWorld, player: number, { count, face }: Bid): void {
  world.state.table.bids.push({ player, count, face });
  giveTurn(world, player + 1);
}

/** Lifts the cups. Whoever was wrong loses a die. */
export function challenge(world: DiceWorld, challenger: number, bid: PlacedBid): void {
  const { table, hands } = world.state;
  const wild = onesAreWild(world.variation);
  const found = hands.flat().filter((die) => counts(die, bid.face, wild)).length;
  const loser = found >= bid.count ? challenger : bid.player;
  const shown = hands.map((hand) => [...hand]);
  hands[loser].pop();
  table.phase = "reveal";
  table.turn = null;
  table.reveal = { bid: { ...bid }, challenger, hands: shown, found, loser, ready: [] };
  setClock(world, REVEAL_MS, "revealOver");
}

/** Moves for a player who did not. It never looks at their dice, which would give them away. */
export function timeOut(world: DiceWorld): void {
  const { turn, bids } = world.state.table;
  if (turn === null) return;
  world.emit("timedOut", { player: turn });
  const last = bids.at(-1);
  if (last) challenge(world, turn, last);
  else placeBid(world, turn, { count: 1, face: 2 });
}

/** Goes on to the next round, which the loser opens, or ends the match. */
export function endReveal(world: DiceWorld): void {
  const { state } = world;
  const { table } = state;
  const [survivor, rival] = world.players.filter(({ id }) => state.hands[id].length > 0);
  if (rival) return startRound(world, table.reveal?.loser ?? 0);

  const winner = { player: survivor.id, name: survivor.name };
  state.table = { ...newTable(), phase: "over", round: table.round, winner };
  state.hands[survivor.id] = [];
  state.wins[survivor.id]++;
  world.cancel(CLOCK);
  world.unlock();
  world.emit("won", { ...winner, rounds: table.round });
}

function newTable(): Table {
  return {
    phase: "lobby",
    round: 0,
    turn: null,
    deadlineMs: null,
    bids: [],
    reveal: null,
    winner: null,
  };
}

function startRound(world: DiceWorld, opener: number): void {
  const { state } = world;
  const roll = (): number => 1 + Math.floor(6 * world.random());
  state.hands = state.hands.map((hand) => hand.map(roll).sort());
  state.table = { ...newTable(), phase: "bidding", round: state.table.round + 1 };
  giveTurn(world, opener);
}

/** Gives the turn to the first seat, from this one on, that has dice. */
function giveTurn(world: DiceWorld, from: number): void {
  const { table, hands } = world.state;
  let turn = from % SEATS;
  while (hands[turn].length === 0) turn = (turn + 1) % SEATS;
  table.turn = turn;
  setClock(world, TURN_MS, "turnOver");
}

function setClock(world: DiceWorld, delayMs: number, timer: "turnOver" | "revealOver"): void {
  world.state.table.deadlineMs = world.timeMs + delayMs;
  world.after(delayMs, timer, {}, { key: CLOCK });
}
