import { createReadStream, existsSync } from "node:fs";
import { Readable } from "node:stream";
import { extname, isAbsolute, join, relative, sep } from "node:path";
import { lookup } from "mrmime";
import type { Game } from "../../arena/game/game.ts";
import { PACKED, ROOT } from "../base/installation.ts";
import { LIMITS } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import { StartError } from "../base/start_error.ts";
import type { RouteCall } from "../http/router.ts";
import {
  type Asset,
  assetResponse,
  cacheHeaders,
  isCached,
  makeAsset,
  partialResponse,
  rangeOf,
} from "./asset.ts";
import { BundleError, bundleFailure, Bundler } from "./bundler.ts";
import { type RulesFile, rulesFiles } from "./rules_files.ts";

/** Larger files are streamed from disk, uncompressed. */
const ASSET_BYTES_MAX = 64 << 20;
/** Of the files that are kept in memory with their compressed forms. Past it, the least recently used go. */
const KEPT_BYTES_MAX = 192 << 20;
const SOURCE = /\.[cm]?tsx?$/i;
/** The maps and tilesets of the Tiled editor. */
const TILED = /\.t[ms]x$/i;
const COMPRESSIBLE = /^text\/|json|xml|javascript|wasm|^font\/[ot]tf|gltf/;

interface Found {
  readonly path: string;
  readonly size: number;
  /** Changes whenever the file does. */
  version: string;
}

/** Serves a folder's files as they are, and `X.js` as the bundle of `X.ts` or `X.tsx`, but no game's rules. */
export class PageFolder {
  readonly #root: string;
  readonly #bundler: Bundler;
  #keptBytes = 0;
  readonly #rules: readonly RulesFile[];
  /** In what `deno pack` makes, the viewer's sources are JavaScript, which still has to be bundled. */
  readonly #transpiled: boolean;
  readonly #assets = new Map<string, Found & { asset: Promise<Asset> }>();

  /** Throws a {@link StartError} if there is no such folder, or it holds secret rules of `games`. */
  constructor(
    folder: string | URL,
    log: Logger,
    { bundleMs } = LIMITS,
    games: readonly Game[] = [],
  ) {
    try {
      this.#root = Deno.realPathSync(folder);
      if (!Deno.statSync(this.#root).isDirectory) throw new Error("it is not a folder");
    } catch (error) {
      const why = error instanceof Deno.errors.NotFound
        ? "there is no such folder"
        : (error as Error).message;
      throw new StartError(`Cannot serve the page in ${folder}: ${why}`);
    }
    this.#transpiled = PACKED && existsSync(join(this.#root, "game_view.js")) &&
      this.#root === Deno.realPathSync(new URL("static", ROOT));
    this.#rules = rulesFiles(games, log);
    const secrets = this.#rules.filter(({ secret }) => secret);
    // Refusing that one file would leave open the modules beside it, which the rules import.
    const exposed = secrets.find(({ path }) => this.#offers(path));
    if (exposed) {
      throw new StartError(
        `Cannot serve the page in ${this.#root}: it holds ${exposed.path}, the rules of ` +
          `${exposed.game}. Give the page a folder of its own`,
      );
    }
    this.#bundler = new Bundler(log, bundleMs, secrets);
  }

  /** Gives `undefined` alike for what is absent and for what must not be served. */
  async answer({ request, path, peer }: RouteCall): Promise<Response | undefined> {
    const { file, source } = await this.#resolve(path);
    if (file) return await this.#serve(request, file);
    if (!source) {
      // Relative, so that it holds under a proxy's prefix.
      const { pathname, search } = new URL(request.url),
        location = `./${pathname.split("/").at(-1)}/${search}`;
      return !path.endsWith("/") && await this.#find(`${path}/index.html`)
        ? new Response(null, { status: 302, headers: { location } })
        : undefined;
    }
    try {
      return assetResponse(request, await this.#bundler.bundle(source.path));
    } catch (error) {
      if (!(error instanceof BundleError)) throw error;
      // The report quotes source and paths, which are for the author's eyes.
      const detail = peer.local ? error.message : "The server's log says why.";
      return bundleFailure(request, `Cannot bundle ${path}\n\n${detail}`);
    }
  }

  /** What {@link answer} would send for a path. Rejects with a {@link BundleError}. */
  async read(path: string): Promise<Uint8Array | undefined> {
    const { file, source } = await this.#resolve(path);
    return file
      ? await Deno.readFile(file.path)
      : source && (await this.#bundler.bundle(source.path)).bytes;
  }

  /** Whether a file is one that is served only as a bundle. */
  async isScript(path: string): Promise<boolean> {
    return this.#transpiled ? path.endsWith(".js") : /\.tsx?$/.test(path) && await isSource(path);
  }

  close(): void {
    this.#bundler.close();
  }

  /** The file to send as it is, or else the source to bundle. */
  async #resolve(path: string): Promise<{ file?: Found; source?: Found }> {
    const file = await this.#find(path.endsWith("/") ? `${path}index.html` : path);
    if (file && !(this.#transpiled && path.endsWith(".js"))) {
      return await isSource(file.path) ? {} : { file };
    }
    if (file || !path.endsWith(".js")) return { source: file };
    const source = await this.#find(path.replace(/js$/, "ts")) ??
      await this.#find(path.replace(/js$/, "tsx"));
    return source && await isSource(source.path) ? { source } : {};
  }

  /** Whether a real path is inside the folder, and not hidden there. */
  #offers(path: string): boolean {
    const inside = relative(this.#root, path);
    return !isAbsolute(inside) && !inside.split(sep).some(isHidden);
  }

  async #find(urlPath: string): Promise<Found | undefined> {
    if (urlPath.split(/[/\\]/).some(isHidden)) return undefined;
    try {
      // Judged again by where it really is, since a link may lead anywhere.
      const path = await Deno.realPath(join(this.#root, urlPath));
      // Even a player-hosted game's module may export hooks, which are the server's alone.
      if (!this.#offers(path) || this.#rules.some((it) => it.path === path)) return undefined;
      const { isFile, size, mtime } = await Deno.stat(path);
      return isFile ? { path, size, version: `${size}-${mtime?.getTime()}` } : undefined;
    } catch {
      return undefined;
    }
  }

  async #serve(request: Request, found: Found): Promise<Response> {
    const { path, size, version } = found;
    const media = TILED.test(path)
      ? "application/xml"
      : lookup(extname(path)) ?? "application/octet-stream";
    const type = media.startsWith("text/") ? `${media}; charset=utf-8` : media;
    if (size <= ASSET_BYTES_MAX && COMPRESSIBLE.test(media)) {
      return assetResponse(request, await this.#assetOf(found, type));
    }
    const etag = `W/"${version}"`;
    const headers = cacheHeaders(type, etag);
    if (isCached(request, etag)) return new Response(null, { status: 304, headers });
    const read = (start: number, end: number): BodyInit | null =>
      request.method === "HEAD" || end === 0
        ? null
        : Readable.toWeb(createReadStream(path, { start, end: end - 1 })) as unknown as BodyInit;
    const range = rangeOf(request, etag, size);
    if (range) return partialResponse(range, headers, size, read);
    headers.set("content-length", String(size));
    return new Response(read(0, size), { headers });
  }

  /** A crowd that asks for one file at once has it read and compressed once. */
  #assetOf(found: Found, type: string): Promise<Asset> {
    const { path, version } = found, assets = this.#assets, known = assets.get(path);
    const kept = known?.version === version
      ? known
      : { ...found, asset: Deno.readFile(path).then((bytes) => makeAsset(type, bytes)) };
    this.#keptBytes += kept.size - (known?.size ?? 0);
    assets.delete(path);
    assets.set(path, kept);
    for (const [oldest, { size }] of assets) {
      if (this.#keptBytes <= KEPT_BYTES_MAX) break;
      assets.delete(oldest);
      this.#keptBytes -= size;
    }
    kept.asset.catch(() => kept.version = "");
    return kept.asset;
  }
}

/** A dotfile, or `..`. The folder that certificates and app links are checked in is not hidden. */
function isHidden(name: string): boolean {
  return name.startsWith(".") && name !== ".well-known";
}

/** TypeScript is never served. A tileset has the extension of TSX, but is XML. */
async function isSource(path: string): Promise<boolean> {
  return SOURCE.test(path) &&
    !(TILED.test(path) && /^\s*<(\?xml|tileset)\b/.test(await Deno.readTextFile(path)));
}
