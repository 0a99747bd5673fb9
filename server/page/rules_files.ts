/**
 * Knows which files hold rules, so that they can be kept from browsers.
 *
 * @module
 */
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import { fileURLToPath } from "node:url";
import { definingModule, type Game } from "../../arena/game/game.ts";
import type { Logger } from "../base/log.ts";

/** The module that called `defineGame` for one of the games being served. */
export interface RulesFile {
  readonly game: string;
  /** Its real path. */
  readonly path: string;
  /** False if players host the game, and so must have its rules. */
  readonly secret: boolean;
}

const SOURCE_MAP = "//# sourceMappingURL=data:application/json;base64,";

/** Warns of a game whose rules are secret, but did not come from a file that can be read. */
export function rulesFiles(games: readonly Game[], log: Logger): RulesFile[] {
  return games.flatMap((game) => {
    const [file, { name }] = [definingModule(game), game.schema];
    const path = file && realPath(file.startsWith("file:") ? fileURLToPath(file) : file);
    const secret = !game["~rules"].playerHosting;
    if (path) return { game: name, path, secret };
    if (secret) {
      log.warn("Cannot tell which file has a game's rules, to keep it from the page", {
        game: name,
      });
    }
    return [];
  });
}

/**
 * Takes the inline source map off a bundle made in `folder`, and gives the real paths of the files
 * that it lists. Those are the ones with code in the bundle, so an import of types is not counted.
 */
export function splitBundle(bundle: string, folder: string): { code: string; paths: Set<string> } {
  const at = bundle.lastIndexOf(SOURCE_MAP);
  if (at < 0) throw new Error("deno bundle made no source map");
  const map = Uint8Array.fromBase64(bundle.slice(at + SOURCE_MAP.length).trim());
  const { sources }: { sources: string[] } = JSON.parse(new TextDecoder().decode(map));
  const paths = sources.flatMap((source) => {
    if (source.startsWith("file:")) return [fileURLToPath(source)];
    // A source is sometimes escaped as a URL is, and sometimes not.
    return [resolve(folder, source), resolve(folder, unescape(source))];
  });
  return { code: bundle.slice(0, at), paths: new Set(paths.flatMap((it) => realPath(it) ?? [])) };
}

function realPath(path: string): string | undefined {
  try {
    return Deno.realPathSync(path);
  } catch {
    return undefined;
  }
}
