import { useEffect, useState } from "react";
import type { ConnectOptions } from "tickwire/client";
import { useRooms } from "tickwire/react";
import { schema } from "../shared.ts";
import { SERVER_URL } from "./server.ts";

/** Which room to play in, and under what name. With no room or code, the server finds a match. */
export type Choice = Pick<ConnectOptions, "name" | "room" | "role" | "code">;

export function Lobby({ choose }: { choose(choice: Choice): void }) {
  const [name, setName] = useState(""), [code, setCode] = useState("");
  const { rooms = [], error } = useRooms({
    url: SERVER_URL,
    game: schema.name,
    freeSeats: 1,
    limit: 10,
  });
  const go = (choice: Choice) => choose({ ...choice, name: name || undefined });
  return (
    <main>
      <h1>My game</h1>
      <label>
        Your name{" "}
        <input value={name} maxLength={16} onChange={({ target }) => setName(target.value)} />
      </label>
      <div className="row">
        <button type="button" className="primary" onClick={() => go({})}>Quick match</button>
        <button type="button" onClick={() => go({ code: true })}>Play with friends</button>
      </div>
      <form className="row" onSubmit={(event) => (event.preventDefault(), go({ code }))}>
        <input
          aria-label="Room code"
          placeholder="A friend's code"
          required
          value={code}
          onChange={({ target }) => setCode(target.value)}
        />
        <button type="submit">Join</button>
      </form>
      <h2>Open rooms</h2>
      <ul>
        {rooms.map(({ room, players, listing }) => (
          <li key={room}>
            <span>{String(listing?.host ?? "Someone")}'s room, with {players}</span>
            <button type="button" onClick={() => go({ room, role: "join" })}>Enter</button>
          </li>
        ))}
        {rooms.length === 0 && <li>{error ? "The server cannot be reached." : "None yet."}</li>}
      </ul>
      <Board />
    </main>
  );
}

function Board() {
  const [entries, setEntries] = useState<{ rank: number; name: string; score: number }[]>([]);
  useEffect(() => {
    fetch(`${SERVER_URL.replace(/\/$/, "")}/api/games/${schema.name}/boards/wins?limit=5`)
      .then((response) => response.json()).then((board) => setEntries(board.entries ?? [])).catch(
        () => {},
      );
  }, []);
  return (
    <>
      <h2>Most wins</h2>
      <ul aria-label="Most wins">
        {entries.map(({ rank, name, score }, at) => (
          <li key={at}>
            <span>
              {rank}. <bdi>{name}</bdi>
            </span>
            <b>{score}</b>
          </li>
        ))}
        {entries.length === 0 && <li>Nobody has won yet.</li>}
      </ul>
    </>
  );
}
