/**
 * The rules of Liar's Dice: who may do what, and who may know what.
 *
 * @module
 */
import { defineGame, type Game } from "tickwire";
import { bot } from "./bot.ts";
import {
  challenge,
  endReveal,
  entrants,
  forgetHolder,
  isRunning,
  newState,
  placeBid,
  removeBot,
  startMatch,
  type State,
  timeOut,
} from "./rounds.ts";
import {
  type Dice,
  dice,
  faultOf,
  onesAreWild,
  PLAYERS_MIN,
  type Refusal,
  SEATS,
} from "./shared.ts";

const game: Game<Dice, State, undefined> = defineGame(dice, {
  seats: SEATS,
  playerHosting: { migration: true },

  state: newState,
  // The one way out for the state. A viewer gets their own dice, and only a count of the others'.
  view: ({ table, hands, wins }, viewer, world) => ({
    ...table,
    hand: viewer ? hands[viewer.id] : [],
    seats: world.players.map(({ id, name, bot, connected }) => (
      { player: id, name, bot, connected, dice: hands[id].length, wins: wins[id] }
    )),
  }),

  bot,
  bots: 0,
  botDelayMs: 1400,

  // Whoever drops keeps their dice and their clock. If they stay away, a bot plays the hand out.
  takeover(world, player) {
    forgetHolder(world.state, player.id);
    // By a timer, which runs once this tick's seats are settled: a newcomer may yet take this one.
    if (player.bot) world.after(0, "clearSeat", { player: player.id });
  },
  leave({ state }, player) {
    forgetHolder(state, player.id);
    state.leaving = state.leaving.filter((id) => id !== player.id);
  },

  timers: {
    turnOver: timeOut,
    revealOver: endReveal,
    clearSeat(world, { player }) {
      if (world.player(player)?.bot && !isRunning(world.state.table)) removeBot(world, player);
    },
  },

  actions: {
    addBot(world): Refusal | void {
      if (isRunning(world.state.table)) return "match_running";
      if (!world.addBot()) return "table_full";
    },
    removeBot(world, _player, { player }): Refusal | void {
      if (isRunning(world.state.table)) return "match_running";
      if (!world.player(player)?.bot) return "not_a_bot";
      removeBot(world, player);
    },
    start(world): Refusal | void {
      if (isRunning(world.state.table)) return "match_running";
      if (entrants(world).length < PLAYERS_MIN) return "too_few";
      startMatch(world);
    },
    bid(world, player, bid): Refusal | void {
      const { table, hands } = world.state;
      if (table.turn !== player.id) return "not_your_turn";
      const total = hands.flat().length;
      const fault = faultOf(bid, table.bids.at(-1), total, onesAreWild(world.variation));
      if (fault) return fault;
      placeBid(world, player.id, bid);
    },
    challenge(world, player): Refusal | void {
      const { turn, bids } = world.state.table;
      const last = bids.at(-1);
      if (turn !== player.id) return "not_your_turn";
      if (!last) return "no_bid";
      challenge(world, player.id, last);
    },
    ready(world, player): Refusal | void {
      const { reveal } = world.state.table;
      if (!reveal) return "nothing_revealed";
      if (!reveal.ready.includes(player.id)) reveal.ready.push(player.id);
      const awaited = world.players.some(({ id, bot, connected }) =>
        !bot && connected && reveal.hands[id].length > 0 && !reveal.ready.includes(id)
      );
      if (!awaited) endReveal(world);
    },
  },
});

export default game;
