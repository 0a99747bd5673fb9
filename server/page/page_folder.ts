import { extname, isAbsolute, join, relative, sep } from "node:path";
import { lookup } from "mrmime";
import type { Game } from "../../arena/game/game.ts";
import { PACKED, ROOT } from "../base/installation.ts";
import { LIMITS } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import { StartError } from "../base/start_error.ts";
import type { RouteCall } from "../http/router.ts";
import { type Asset, assetResponse, cacheHeaders, isCached, makeAsset } from "./asset.ts";
import { BundleError, bundleFailure, Bundler } from "./bundler.ts";
import { type RulesFile, rulesFiles } from "./rules_files.ts";

/** Larger files are streamed from disk, uncompressed. */
const ASSET_BYTES_MAX = 8 * 1024 * 1024;
const SOURCE = /\.[cm]?tsx?$/i;
const COMPRESSIBLE = /^text\/|json|xml|javascript|wasm/;

interface Found {
  readonly path: string;
  readonly size: number;
  /** Changes whenever the file does. */
  readonly version: string;
}

/** Serves a folder's files as they are, and `X.js` as the bundle of `X.ts`, but no game's rules. */
export class PageFolder {
  readonly #root: string;
  readonly #bundler: Bundler;
  readonly #rules: readonly RulesFile[];
  /** In the tarball the viewer's sources are JavaScript, which still has to be bundled. */
  readonly #transpiled: boolean;
  readonly #assets = new Map<string, { version: string; asset: Asset }>();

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
    this.#transpiled = PACKED && this.#root === Deno.realPathSync(new URL("static", ROOT));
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
    const file = await this.#find(path.endsWith("/") ? `${path}index.html` : path);
    if (file && !(this.#transpiled && path.endsWith(".js"))) {
      return SOURCE.test(file.path) ? undefined : await this.#serve(request, file);
    }
    const source = file ?? (path.endsWith(".js") && await this.#find(path.replace(/js$/, "ts")));
    if (!source) return undefined;
    try {
      return assetResponse(request, await this.#bundler.bundle(source.path));
    } catch (error) {
      if (!(error instanceof BundleError)) throw error;
      // The report quotes source and paths, which are for the author's eyes.
      const detail = peer.local ? error.message : "The server's log says why.";
      return bundleFailure(request, `Cannot bundle ${path}\n\n${detail}`);
    }
  }

  close(): void {
    this.#bundler.close();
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

  async #serve(request: Request, { path, size, version }: Found): Promise<Response> {
    const media = lookup(extname(path)) ?? "application/octet-stream";
    const type = media.startsWith("text/") ? `${media}; charset=utf-8` : media;
    if (size <= ASSET_BYTES_MAX && COMPRESSIBLE.test(media)) {
      let kept = this.#assets.get(path);
      if (kept?.version !== version) {
        kept = { version, asset: await makeAsset(type, await Deno.readFile(path)) };
        this.#assets.set(path, kept);
      }
      return assetResponse(request, kept.asset);
    }
    const etag = `W/"${version}"`;
    const headers = cacheHeaders(type, etag);
    if (isCached(request, etag)) return new Response(null, { status: 304, headers });
    headers.set("content-length", String(size));
    const body = request.method === "HEAD" ? null : (await Deno.open(path)).readable;
    return new Response(body, { headers });
  }
}

/** A dotfile, or `..`. */
function isHidden(name: string): boolean {
  return name.startsWith(".");
}
