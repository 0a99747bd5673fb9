/**
 * The card game that both servers run. Four seats play in turn, each from a hidden hand that is
 * refilled from a deck. Everyone sees the trick, the scores and a log of the last 200 plays.
 *
 * @module
 */

import type { Bodies } from "../agreement.ts";

export const SEATS = 4;
export const LOG_MAX = 200;
const HAND_SIZE = 8;

export type Play = { turn: number; seat: number; card: number };

/** What both an array and a Colyseus `ArraySchema` can do. */
interface List<Item> extends Iterable<Item> {
  readonly length: number;
  push(item: Item): unknown;
  shift(): Item | undefined;
  splice(start: number, count: number): Item[];
}

export interface Table {
  turn: number;
  readonly log: List<Play>;
  readonly trick: List<number>;
  readonly scores: Iterable<number> & Record<number, number>;
}

/** A game is measured in its middle, with the log full. */
export function firstLog(): Play[] {
  return Array.from(
    { length: LOG_MAX },
    (_, turn) => ({ turn, seat: turn % SEATS, card: turn % 52 }),
  );
}

export function firstHand(seat: number): number[] {
  return Array.from({ length: HAND_SIZE }, (_, at) => SEATS * at + seat);
}

/** Plays the card at one place of a hand. `line` makes what the server keeps in its log. */
export function playCard(
  table: Table,
  hand: List<number>,
  seat: number,
  place: number,
  line: (play: Play) => Play,
): void {
  const [card] = hand.splice(place % HAND_SIZE, 1), turn = ++table.turn;
  hand.push(turn * 19 % 52);
  if (table.trick.length === SEATS) table.trick.splice(0, SEATS);
  table.trick.push(card);
  if (table.trick.length === SEATS) table.scores[card % SEATS]++;
  table.log.shift();
  table.log.push(line({ turn, seat, card }));
}

/** What all can see of a table, in the form that the benchmark compares. */
export function publicPart({ turn, log, trick, scores }: Table): Bodies {
  const lines = [...log].map(({ turn, seat, card }, at) => [`line ${at}`, [turn, seat, card]]);
  return { ...Object.fromEntries(lines), trick: [turn, ...trick], scores: [...scores] };
}

/** What a seat does on each of the load's ticks: it plays on every fourth. */
export function inTurn(seat: number, play: (place: number) => unknown): () => void {
  let tick = 0;
  return () => {
    if (tick++ % SEATS === seat) play(tick * 5 % 7);
  };
}
