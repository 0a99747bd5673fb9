/**
 * Names the code of a game. A journal means something only to the code that wrote it.
 *
 * @module
 */
import { createHash } from "node:crypto";
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { definingModule, type Game } from "../../arena/game/game.ts";
import { isRecord } from "../../wire/json.ts";
import { VERSION } from "../base/installation.ts";
import { readSources } from "./sources.ts";

const builds = new WeakMap<Game, string>();
const entryModules = new WeakMap<Game, URL>();
/** By a module's URL. What is on disk later is not what this process runs. */
const sourceHashes = new Map<string, string>();

/** Fixes a game's build hash by these texts alone, as a stored fixture needs. */
export function setSources(game: Game, sources: readonly string[]): void {
  builds.set(game, hash(sources));
}

/** Names the module that a game was loaded from, in place of the one that called `defineGame`. */
export function setEntryModule(game: Game, url: URL): void {
  entryModules.set(game, url);
}

/** The module whose default export is this game, if the command line loaded it. */
export function entryModuleOf(game: Game): URL | undefined {
  return entryModules.get(game);
}

/**
 * The game's build hash: of Tickwire's version, the game's definition, and the text of its module
 * and of all that that imports, as far as this process may read them.
 */
export function buildOf(game: Game): string {
  if (!builds.has(game)) builds.set(game, hash([VERSION, definitionHash(game), sourceHash(game)]));
  return builds.get(game)!;
}

/** Whether this code wrote a piece. Stores hold some that `serve()` marked by the definition alone. */
export function isBuildOf(game: Game, build: string | null): boolean {
  return build === buildOf(game) || build === definitionHash(game);
}

function sourceHash(game: Game): string {
  const module = entryModules.get(game)?.href ?? definingModule(game);
  if (module === undefined) return "";
  const url = isAbsolute(module) ? pathToFileURL(module) : URL.parse(module);
  if (!url) return "";
  if (!sourceHashes.has(url.href)) sourceHashes.set(url.href, hash([...readSources(url).values()]));
  return sourceHashes.get(url.href)!;
}

function definitionHash(game: Game): string {
  const { fingerprint, tickRate, kindList, level } = game.schema["~layout"];
  const moves = kindList.map((kind) => kind.move);
  return hash([fingerprint, describe([tickRate, level, moves, game["~rules"]])]);
}

function describe(value: unknown): string {
  if (!Array.isArray(value) && !isRecord(value)) return String(value);
  return `{${Object.entries(value).map(([key, item]) => `${key}:${describe(item)}`)}}`;
}

function hash(texts: readonly string[]): string {
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex").slice(0, 16);
}
