import { extname, isAbsolute, join, relative, sep } from "node:path";
import { lookup } from "mrmime";
import type { Call } from "../http/router.ts";
import { LIMITS } from "../limits.ts";
import type { Logger } from "../log.ts";
import { StartError } from "../server_types.ts";
import { type Asset, assetResponse, cacheHeaders, isCached, makeAsset } from "./asset.ts";
import { BundleError, bundleFailure, Bundler } from "./bundler.ts";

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

/** Serves a folder's files as they are, and `X.js` as the bundle of `X.ts`. */
export class PageFolder {
  readonly #root: string;
  readonly #bundler: Bundler;
  readonly #assets = new Map<string, { version: string; asset: Asset }>();

  /** Throws a {@link StartError} if there is no such folder. */
  constructor(folder: string | URL, log: Logger, { bundleMs } = LIMITS) {
    try {
      this.#root = Deno.realPathSync(folder);
      if (!Deno.statSync(this.#root).isDirectory) throw new Error("it is not a folder");
    } catch (error) {
      const why = error instanceof Deno.errors.NotFound
        ? "there is no such folder"
        : (error as Error).message;
      throw new StartError(`Cannot serve the page in ${folder}: ${why}`);
    }
    this.#bundler = new Bundler(log, bundleMs);
  }

  /** Gives `undefined` alike for what is absent and for what must not be served. */
  async answer({ request, path, peer }: Call): Promise<Response | undefined> {
    const file = await this.#find(path.endsWith("/") ? `${path}index.html` : path);
    if (file) return SOURCE.test(file.path) ? undefined : await this.#serve(request, file);
    const source = path.endsWith(".js") && await this.#find(path.replace(/js$/, "ts"));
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

  async #find(urlPath: string): Promise<Found | undefined> {
    if (urlPath.split(/[/\\]/).some(isHidden)) return undefined;
    try {
      // Judged again by where it really is, since a link may lead anywhere.
      const path = await Deno.realPath(join(this.#root, urlPath));
      const inside = relative(this.#root, path);
      if (isAbsolute(inside) || inside.split(sep).some(isHidden)) return undefined;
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
