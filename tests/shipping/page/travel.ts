/** A page that goes wherever its player is sent, under StrictMode. */
import { createElement, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { useSession } from "tickwire/react";
import { cave, town } from "./places.ts";

function App() {
  const { session, status } = useSession([town, cave], { url: location.origin });
  const onClick = () => session?.act("go");
  return createElement("button", { onClick }, `${session?.room.game} ${status}`);
}

createRoot(document.getElementById("root")!).render(
  createElement(StrictMode, {}, createElement(App)),
);
