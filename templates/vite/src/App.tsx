import { useEffect, useState } from "react";
import { useSession } from "tickwire/react";
import { schema } from "../shared.ts";
import { type Choice, Lobby } from "./Lobby.tsx";
import { Room } from "./Room.tsx";
import { SERVER_URL } from "./server.ts";

export function App() {
  // The address names the room, so a reload goes back to its seat.
  const [choice, setChoice] = useState<Choice | null>(() =>
    location.hash ? { room: location.hash.slice(1), role: "join" } : null
  );
  const { session, status, error } = useSession(
    schema,
    choice && { url: SERVER_URL, spectate: false, rejoin: true, ...choice },
  );
  useEffect(() => {
    if (session || !choice) {
      history.replaceState(null, "", session ? `#${session.room.id}` : location.href.split("#")[0]);
    }
  }, [session, choice]);

  const leave = () => setChoice(null);
  if (!choice) return <Lobby choose={setChoice} />;
  if (status === "connecting") {
    return (
      <main>
        <p role="status">Connecting…</p>
      </main>
    );
  }
  if (!session || status === "closed") {
    return (
      <main>
        <p role="alert">
          {error?.code === "socket_failed"
            ? "The server cannot be reached."
            : error?.message ?? "The match has ended."}
        </p>
        <button
          type="button"
          onClick={error?.code === "schema_mismatch" ? () => location.reload() : leave}
        >
          {error?.code === "schema_mismatch" ? "Reload" : "Back to the lobby"}
        </button>
      </main>
    );
  }
  return (
    <main>
      <header>
        <span>
          {session.code
            ? (
              <>
                Code <b data-code>{session.code}</b>
              </>
            )
            : "Public room"}
        </span>
        <span role="status">{status === "reconnecting" && "Reconnecting…"}</span>
        <button type="button" onClick={leave}>Leave</button>
      </header>
      <Room session={session} />
    </main>
  );
}
