import type { Bid, View } from "../../games/dice/shared.ts";

/** What each part of the page draws from. */
export interface Scene {
  readonly state: View;
  /** The viewer's seat, or `null` for a spectator. */
  readonly me: number | null;
  readonly wild: boolean;
  /** Whether to snap to it, rather than animate. */
  readonly full: boolean;
}

/** What the page's buttons ask of the game. */
export interface Moves {
  addBot(): void;
  removeBot(player: number): void;
  start(): void;
  bid(bid: Bid): void;
  challenge(): void;
  ready(): void;
  /** Asks for a seat. */
  sit(): void;
}

/** Whether players can come and go. */
export const isBetweenMatches = ({ phase }: View): boolean => phase === "lobby" || phase === "over";

/** The name in a seat. */
export function nameIn({ seats }: View, player: number | null): string | undefined {
  return seats.find((seat) => seat.player === player)?.name;
}

/** A clause about a player, such as "You lose" or "Ada loses". */
export function clause({ state, me }: Scene, player: number, verb: string): string {
  return player === me ? `You ${verb}` : `${nameIn(state, player)} ${verb}s`;
}
