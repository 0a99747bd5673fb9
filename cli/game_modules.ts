import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Game, isGame } from "../arena/game/game.ts";
import { fromShell } from "../server/base/environment.ts";
import { StartError } from "../server/base/start_error.ts";
import type { Hooks } from "../server/hooks/hooks.ts";
import { DEFAULT_DATA } from "../server/store/sqlite/open_store.ts";
import { IN_MEMORY } from "../server/store/sqlite/sqlite_store.ts";
import { show } from "../wire/errors.ts";
import { NO_HOOK } from "../server/hooks/hook_runner.ts";
import { setEntryModule } from "../server/store/build.ts";

interface GameModule extends Hooks {
  readonly default: Game;
}

/** A folder that the user typed is relative to their shell, wherever `deno task` has moved to. */
export function dataFolder(typed: string | undefined): string {
  if (typed === undefined) return resolve(DEFAULT_DATA);
  return typed === IN_MEMORY ? typed : fromShell(typed);
}

/** Imports game modules. The hooks that one exports serve its own game alone. */
export async function loadGames(
  urls: readonly URL[],
  bundled: readonly (() => Promise<unknown>)[] = [],
): Promise<Hooks & { games: Game[] }> {
  const modules: GameModule[] = [];
  for (const importer of bundled) modules.push(await load(new URL(Deno.mainModule), importer));
  for (const url of urls) modules.push(await load(url));
  const byGame = new Map(modules.map((it) => [it.default.schema.name, it]));
  const hooks: Hooks = {};
  if (modules.some((it) => it.authenticate)) {
    hooks.authenticate = (request) => {
      const module = byGame.get(request.game);
      return module?.authenticate ? module.authenticate(request) : NO_HOOK;
    };
  }
  if (modules.some((it) => it.onEvent)) {
    hooks.onEvent = (event) => byGame.get(event.game)?.onEvent?.(event);
  }
  return { games: modules.map((it) => it.default), ...hooks };
}

async function load(
  url: URL,
  importer = (): Promise<unknown> => import(url.href),
): Promise<GameModule> {
  const path = url.protocol === "file:" ? fileURLToPath(url) : undefined;
  const broken = (why: string): StartError =>
    new StartError(`Cannot load the game in ${path ?? url}: ${why}`);
  if (path && !existsSync(path)) throw broken("there is no such file");
  const module = await importer().catch((error) => {
    throw broken(explain(error));
  }) as GameModule;
  if (!isGame(module.default)) {
    throw broken(`its default export must come from defineGame, but is ${show(module.default)}`);
  }
  for (const hook of ["authenticate", "onEvent"] as const) {
    if (module[hook] === undefined || typeof module[hook] === "function") continue;
    throw broken(`its export ${hook} must be a function, but is ${show(module[hook])}`);
  }
  setEntryModule(module.default, url);
  return module;
}

/** An error's message, and the line of the author's code that it came from. */
function explain(error: unknown): string {
  if (!(error instanceof Error)) return `it threw ${show(error)}`;
  const ours = ["wire", "arena", "server", "cli"].map((it) =>
    new URL(`../${it}/`, import.meta.url)
  );
  const frame = error.stack?.split("\n").find((line) =>
    /^\s+at .*file:/.test(line) && !ours.some(({ href }) => line.includes(href))
  );
  return frame && !error.message.includes(frame) ? `${error.message}\n${frame}` : error.message;
}
