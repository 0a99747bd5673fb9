/** A game's own server program. Its one argument is JSON: options for `serve`, and its own. */
import process from "node:process";
import { t } from "tickwire";
import { serve } from "tickwire/server";
import { faulty } from "./faulty.ts";

const { addedField, ownHandler, stallEvents, rollbackMs, failAtStart, ...options } = JSON.parse(
  Deno.args[0],
);
if (ownHandler === "once") process.once("SIGTERM", stop);
const server = await serve({
  games: [faulty({ rollbackMs, fields: addedField ? { mass: t.u8() } : {} })],
  port: 0,
  onEvent: (event) =>
    stallEvents && event.name
      ? new Promise(() => {})
      : console.log(`Event ${event.name ?? event.type} ${event.id}`),
  routes: {
    "GET /stray": () => (Promise.reject(new Error("stray")), new Response(String(Deno.pid))),
  },
  ...options,
});
// As a pool of database connections would, this keeps the process alive.
setInterval(() => {}, 1000);

if (failAtStart) await Promise.reject(new Error("no database"));
if (ownHandler === true) Deno.addSignalListener("SIGTERM", stop);

async function stop() {
  await new Promise((resolve) => setTimeout(resolve, 300));
  await server.command("faulty", "r", "grant", { gold: 10 });
  await server.close();
  await new Promise((resolve) => setTimeout(resolve, 300));
  Deno.exit(7);
}

if (server.worker) console.log(`Worker ${server.worker} ${server.url} ${Deno.pid}`);
else {
  Deno.addSignalListener("SIGHUP", () => server.command("faulty", "r", "grant", { gold: 5 }));
  console.log(`Listening on ${server.url}`);
}
