/**
 * Names the code of a game. A journal means something only to the code that wrote it.
 *
 * @module
 */
import { createHash } from "node:crypto";
import type { Game } from "../../arena/game/game.ts";
import { isRecord } from "../../wire/json.ts";

const builds = new WeakMap<Game, string>();

/** Says what a game was loaded from: the text of its module and of all that it imports. */
export function setSources(game: Game, sources: readonly string[]): void {
  builds.set(game, hash(sources));
}

/**
 * The game's build hash. Where its sources are unknown it is of the schema, the settings and the
 * text of the rules, which misses a change to a function that they call.
 */
export function buildOf(game: Game): string {
  if (!builds.has(game)) {
    const { fingerprint, tickRate, kindList, level } = game.schema["~layout"];
    const moves = kindList.map((kind) => kind.move);
    setSources(game, [fingerprint, describe([tickRate, level, moves, game["~rules"]])]);
  }
  return builds.get(game)!;
}

function describe(value: unknown): string {
  if (!Array.isArray(value) && !isRecord(value)) return String(value);
  return `{${Object.entries(value).map(([key, item]) => `${key}:${describe(item)}`)}}`;
}

function hash(texts: readonly string[]): string {
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex").slice(0, 16);
}
