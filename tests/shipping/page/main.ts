/** Plays for a moment as the oldest browsers would, and tells the test's server how it went. */
import { GameSession } from "tickwire/client";

for (const name of ["canParse", "parse"]) Reflect.deleteProperty(URL, name);
const report = (what: string) =>
  fetch(`report?what=${encodeURIComponent(what)}`, { mode: "no-cors" });
try {
  const session = await GameSession.connect("walk", {
    url: new URL(".", location.href),
    room: "r",
  });
  session.on("status", ({ status }) => report(status));
  report(`seat ${session.player}, ${JSON.stringify(await session.act("score"))}`);
} catch (error) {
  report(String(error));
}
