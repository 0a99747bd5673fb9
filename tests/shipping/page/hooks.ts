/** Counts how often each hook renders its component, under StrictMode. */
import { createElement, memo, StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { useEntities, useGameState, useRooms, useSession } from "tickwire/react";
import type { Loose } from "../../support/server.ts";

const url = location.origin, renders = { score: 0, hats: 0 };

const Score = memo(({ session }: Loose) => {
  renders.score++;
  return `score ${useGameState(session, ({ score }: Loose) => ({ score })).score}, `;
});

const Hats = memo(({ session }: Loose) => {
  renders.hats++;
  return `hats ${useEntities(session, "walker", ["hat" as never]).map(({ hat }: Loose) => hat)}, `;
});

function App() {
  const [playing, setPlaying] = useState(true);
  const { session, status } = useSession("walk", playing ? { url } : null),
    twin = useSession("walk", playing ? { url } : null);
  const { rooms } = useRooms({ url });
  Object.assign(globalThis, { session, renders, setPlaying, isShared: twin.session === session });
  return createElement(
    "p",
    {},
    session && createElement(Score, { session }),
    session && createElement(Hats, { session }),
    `${status}, free ${rooms?.map(({ freeSeats }) => freeSeats)}`,
  );
}

createRoot(document.getElementById("root")!).render(
  createElement(StrictMode, {}, createElement(App)),
);
