/**
 * Liar's Dice, as the rules, the bots and the page all know it. Nothing here is secret.
 *
 * @module
 */
import { defineSchema, shape, t } from "tickwire";

/** The most who can play. */
export const SEATS = 6;
/** The fewest who can play. */
export const PLAYERS_MIN = 2;
/** The dice that each player starts a match with. */
export const DICE_EACH = 5;
/** How long a player has to bid or challenge. */
export const TURN_MS = 30_000;
/** How long the dice stay on show, unless everyone is ready sooner. */
export const REVEAL_MS = 7_000;
/** The faces of a die. */
export const FACES: readonly number[] = [1, 2, 3, 4, 5, 6];

/** A claim that at least `count` of all the dice on the table show `face`. */
export type Bid = { count: number; face: number };

/** A bid that someone has made. It is `inherited` if their seat has changed hands since. */
export type PlacedBid = Bid & { player: number; inherited?: true };

/** How a challenge came out. */
export type Reveal = {
  bid: PlacedBid;
  challenger: number;
  /** Everyone's dice, by seat, before the loser gave one up. */
  hands: number[][];
  /** How many of them counted towards the bid. */
  found: number;
  loser: number;
  /** Who has seen enough. */
  ready: number[];
};

/** The part of the state that anyone may know. */
export type Table = {
  phase: "lobby" | "bidding" | "reveal" | "over";
  /** From 1 in each match. */
  round: number;
  /** Who is to bid or challenge. */
  turn: number | null;
  /** The room time at which the turn or the reveal runs out. */
  deadlineMs: number | null;
  /** This round's bids, oldest first. */
  bids: PlacedBid[];
  reveal: Reveal | null;
  /** With the name, since the winner may leave, and then has no seat. */
  winner: { player: number | null; name: string } | null;
};

/** What everyone knows of one player. */
export type Seat = {
  player: number;
  name: string;
  bot: boolean;
  connected: boolean;
  /** How many dice they have left. */
  dice: number;
  /** Matches won in this room. */
  wins: number;
};

/** All that one viewer is sent. A spectator's `hand` is empty. */
export type View = Table & { seats: Seat[]; hand: number[] };

/** Why a move may be refused, by the code that `session.act` gives. */
export const REFUSALS = {
  match_running: "That has to wait until this match is over.",
  too_few: "It takes two to play. Add a bot, or invite someone.",
  table_full: "Every seat is taken.",
  not_a_bot: "Only a bot can be removed.",
  not_your_turn: "It is not your turn.",
  no_bid: "There is no bid to challenge yet.",
  too_low: "A bid must name more dice, or as many of a higher face.",
  too_many: "There are not that many dice on the table.",
  ones_are_wild: "Ones are wild, so nobody can bid on them.",
  nothing_revealed: "The dice are not on show.",
} as const;

/** The code of a refusal. */
export type Refusal = keyof typeof REFUSALS;

/** Ones count as every face in variation 0, and only as ones in any other. */
export const onesAreWild = (variation: number): boolean => variation === 0;

/** Whether a die counts towards a bid on `face`. */
export const counts = (die: number, face: number, wild: boolean): boolean =>
  die === face || (wild && die === 1);

/** How many dice are on the table. */
export const diceInPlay = (seats: readonly Seat[]): number =>
  seats.reduce((sum, seat) => sum + seat.dice, 0);

/** The fewest of `face` that beat the last bid. */
export function leastCount(face: number, last: Bid | undefined): number {
  return !last ? 1 : face > last.face ? last.count : last.count + 1;
}

/** What is wrong with a bid, if anything. The rules enforce it; bots and the page consult it. */
export function faultOf(
  bid: Bid,
  last: Bid | undefined,
  total: number,
  wild: boolean,
): Refusal | undefined {
  if (wild && bid.face === 1) return "ones_are_wild";
  if (bid.count > total) return "too_many";
  return bid.count < leastCount(bid.face, last) ? "too_low" : undefined;
}

/** The lowest legal bid on each face that has one. */
export function lowestRaises(last: Bid | undefined, total: number, wild: boolean): Bid[] {
  return FACES.map((face) => ({ count: leastCount(face, last), face }))
    .filter((bid) => !faultOf(bid, last, total, wild));
}

const seat = t.int(0, SEATS - 1);

/** The schema. A game of turns has no input and needs no entities: it is actions and a view. */
export const dice = defineSchema({
  name: "dice",
  tickRate: 0,
  actions: {
    addBot: {},
    removeBot: { player: seat },
    start: {},
    bid: { count: t.int(1, SEATS * DICE_EACH), face: t.int(1, 6) },
    challenge: {},
    ready: {},
  },
  events: {
    timedOut: { player: seat },
    won: { player: seat, name: t.string(64), rounds: t.u8() },
  },
  timers: { turnOver: {}, revealOver: {}, clearSeat: { player: seat } },
  view: shape<View>(),
});

/** The schema's type. */
export type Dice = typeof dice;
