/**
 * A bot that plays the odds. It is given what a person in its seat would be sent, and no more.
 *
 * @module
 */
import type { BotView } from "tickwire";
import {
  type Bid,
  counts,
  type Dice,
  diceInPlay,
  lowestRaises,
  onesAreWild,
  type View,
} from "./shared.ts";

/** How often it bids as if its own dice were unknown, so that its bids cannot be read. */
const BLUFF_RATE = 0.15;
/** How far it believes that whoever bid on a face holds one. */
const TRUST = 0.6;
/** It adds to a bid while the bid stays this likely, rather than creep up one die at a time. */
const SAFE_CHANCE = 0.8;
/** A shaky raise often goes unchallenged, so it is worth this much more than its odds. */
const RAISE_BONUS = 0.1;

/** The chance that at least `needed` of some dice count, when each does with chance `each`. */
export function chanceOfAtLeast(needed: number, dice: number, each: number): number {
  let exactly = 1;
  for (let die = 0; die < dice; die++) exactly *= 1 - each;
  let chance = 0;
  for (let hits = 0; hits <= dice; hits++) {
    if (hits >= needed) chance += exactly;
    exactly *= (dice - hits) / (hits + 1) * each / (1 - each);
  }
  return chance;
}

/** Takes the bot's turn: its likeliest raise, unless the last bid is likelier to be a lie. */
export function bot({ state, player, variation, random, act }: BotView<Dice>): void {
  if (state.turn !== player) return;
  const wild = onesAreWild(variation);
  const last = state.bids.at(-1);
  const honest = (bid: Bid): number => chanceOf(bid, state, player, wild);
  const told = random() < BLUFF_RATE
    ? (bid: Bid): number => chanceOf(bid, { ...state, hand: [] }, player, wild)
    : honest;

  // The jitter breaks ties, which would otherwise always go to the lowest face.
  const [best] = lowestRaises(last, diceInPlay(state.seats), wild)
    .map((bid) => ({ bid, appeal: told(bid) + 0.05 * random() }))
    .sort((a, b) => b.appeal - a.appeal);
  if (!best || (last && 1 - honest(last) > honest(best.bid) + RAISE_BONUS)) return act("challenge");

  const { face } = best.bid;
  let { count } = best.bid;
  while (told({ count: count + 1, face }) >= SAFE_CHANCE) count++;
  act("bid", { count, face });
}

/** The chance that a bid is true, from one player's hand and what the others have bid. */
function chanceOf({ count, face }: Bid, view: View, player: number, wild: boolean): number {
  const needed = count - view.hand.filter((die) => counts(die, face, wild)).length;
  const unseen = diceInPlay(view.seats) - view.hand.length;
  const each = wild ? 2 / 6 : 1 / 6;
  const backers = new Set(
    view.bids.filter((bid) => bid.face === face && bid.player !== player).map((bid) => bid.player),
  ).size;
  return TRUST * chanceOfAtLeast(needed - backers, unseen - backers, each) +
    (1 - TRUST) * chanceOfAtLeast(needed, unseen, each);
}
