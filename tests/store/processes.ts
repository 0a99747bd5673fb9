/** The counting games in a child process, and real sessions that play them. */
import { fileURLToPath } from "node:url";
import { GameSession } from "tickwire/client";
import type { Loose } from "../support/server.ts";
import { counter, TICK_RATE } from "./games/counter.ts";

export const MODULES = ["ticks", "turns"]
  .map((name) => fileURLToPath(new URL(`./games/${name}_game.ts`, import.meta.url)));

/** Joins room `r` of a counting game. */
export async function play(url: string, game: "ticks" | "turns", options = {}): Promise<Loose> {
  const { schema } = counter(game === "ticks" ? TICK_RATE : 0);
  const session = await GameSession.connect(schema, { url, room: "r", ...options });
  return Object.assign(session, { [Symbol.dispose]: () => session.disconnect() });
}

export async function getJson(url: string): Promise<Loose> {
  return await (await fetch(url)).json();
}

export function readEvents(path: string): Loose[] {
  return Deno.readTextFileSync(path).split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
