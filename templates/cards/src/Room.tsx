import type { GameSession } from "tickwire/client";
import { useGameState } from "tickwire/react";
import { playable, type schema, suitOf } from "../shared.ts";

const RANKS = "2 3 4 5 6 7 8 9 10 J Q K A".split(" ");
const nameOf = (card: number) => RANKS[card % 13] + "♣♠♦♥"[suitOf(card)];
const classOf = (card: number) => suitOf(card) < 2 ? "card" : "card red";

export function Room({ session }: { session: GameSession<typeof schema> }) {
  const { playing, turn, trick, hand, seats } = useGameState(session);
  const allowed = turn === session.player ? playable(hand, trick) : [];
  return (
    <>
      <ul aria-label="Players">
        {seats.map(({ player, name, tricks }) => (
          <li key={player}>
            <span>
              {turn === player && "▶ "}
              <bdi>{name}</bdi>
              {player === session.player && " (you)"}
            </span>
            <b>{tricks} won</b>
          </li>
        ))}
      </ul>
      <h2>On the table</h2>
      <div className="cards">
        {trick.map(({ card }) => <span key={card} className={classOf(card)}>{nameOf(card)}</span>)}
      </div>
      <h2>Your hand</h2>
      <div className="cards" role="group" aria-label="Your hand">
        {hand.map((card) => (
          <button
            type="button"
            key={card}
            className={classOf(card)}
            disabled={!allowed.includes(card)}
            onClick={() => session.act("play", { card })}
          >
            {nameOf(card)}
          </button>
        ))}
      </div>
      <p role="status">
        {allowed.length > 0 ? "Your turn. " : ""}Follow suit if you can. The highest card of that
        suit takes the trick.
      </p>
      {!playing && (
        <button type="button" className="primary" onClick={() => session.act("deal")}>Deal</button>
      )}
    </>
  );
}
