import { fileURLToPath } from "node:url";
import { mayRead, ROOT } from "../base/installation.ts";

/** What follows `from` or `import`. A stray match in a comment only names a file too many. */
const SPECIFIER = /\b(?:from|import)\s*\(?\s*["']([^"'\n]+)["']/g;
const SOURCES_MAX = 10_000;
/** Tickwire's own source, which a game's sources stop at. */
const ENGINE = ["mod.", "wire/", "arena/", "client/", "server/", "testing/"].map((it) =>
  ROOT.href + it
);

/**
 * A module and the local files that it imports, directly or not, as text by path. A package
 * stands for itself, by its name and the version that was asked for.
 */
export function readSources(entry: URL): Map<string, string> {
  const sources = new Map<string, string>();
  const urls = new Set([entry.href]);
  for (const url of urls) {
    if (sources.size === SOURCES_MAX) break;
    if (ENGINE.some((prefix) => url.startsWith(prefix))) continue;
    if (!url.startsWith("file:") || url.includes("/node_modules/")) {
      sources.set(url, url.replace(/^file:.*?\/node_modules\//, ""));
      continue;
    }
    const path = fileURLToPath(url);
    const text = mayRead(path) && attempt(() => Deno.readTextFileSync(path)) || "";
    sources.set(path, text);
    for (const [, specifier] of text.matchAll(SPECIFIER)) {
      const next = attempt(() => resolve(specifier, url));
      if (next) urls.add(next);
    }
  }
  return sources;
}

function resolve(specifier: string, from: string): string {
  const url = /^\.{0,2}\//.test(specifier)
    ? withExtension(new URL(specifier, from)).href
    : import.meta.resolve(specifier);
  // Throws for what is no path, which keeps it out of the list.
  if (url.startsWith("file:")) fileURLToPath(url);
  return url;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** In an npm project, `./shared` and `./shared.js` may both mean `./shared.ts`. */
function withExtension(url: URL): URL {
  if (url.protocol !== "file:" || /\.tsx?$/.test(url.pathname) || !mayRead(url)) return url;
  const stem = url.href.replace(/\.js$/, "");
  return [url.href, `${stem}.ts`, `${stem}.js`, `${stem}/index.ts`].map((it) => new URL(it)).find((
    it,
  ) => attempt(() => Deno.statSync(it).isFile)) ?? url;
}
