import { useEffect, useRef } from "react";
import type { GameSession } from "tickwire/client";
import { useEntities, useGameState } from "tickwire/react";
import { COINS_TO_WIN, type schema } from "../shared.ts";
import { startStage } from "./stage.ts";

export function Room({ session }: { session: GameSession<typeof schema> }) {
  const { playing, winner, savedCoins } = useGameState(session);
  // React hears of these fields alone. Phaser draws the motion.
  const runners = useEntities(session, "runner", ["ready", "score"]);
  const stage = useRef<HTMLDivElement>(null);
  useEffect(() => startStage(stage.current!, session), [session]);

  const isReady = runners.some(({ owner, ready }) => owner === session.player && ready);
  return (
    <>
      <div ref={stage} className="stage" />
      <p role="status">
        {playing
          ? `First to ${COINS_TO_WIN} coins wins.`
          : winner
          ? `${winner} won.`
          : "Move with the arrows or WASD, or hold a finger on the field."}
      </p>
      {!playing && (
        <button type="button" className="primary" onClick={() => session.act("ready")}>
          {isReady ? "Not ready" : "Ready"}
        </button>
      )}
      <ul aria-label="Players">
        {runners.map(({ id, name, owner, ready, score }) => (
          <li key={id}>
            <span>
              <bdi>{name}</bdi>
              {owner === session.player && " (you)"}
            </span>
            <b>{playing ? score : ready ? "Ready" : "Waiting"}</b>
          </li>
        ))}
      </ul>
      <p>Coins in your purse: {savedCoins}</p>
    </>
  );
}
