import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { INLINE_HEADER, inlineSources } from "../gateway/inline_hashes.ts";

/** Some text of a page, held in memory with its compressed form. */
export interface Asset {
  readonly type: string;
  readonly etag: string;
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly gzipped: Uint8Array<ArrayBuffer>;
  /** For HTML: the hashes of its own scripts and styles. */
  readonly inline: string;
}

/** Compresses off the main thread, where rooms are ticking. */
export async function makeAsset(type: string, bytes: Uint8Array<ArrayBuffer>): Promise<Asset> {
  const etag = `W/"${createHash("sha256").update(bytes).digest("hex").slice(0, 24)}"`;
  const inline = type.startsWith("text/html") ? inlineSources(bytes) : "";
  return { type, etag, bytes, inline, gzipped: new Uint8Array(await promisify(gzip)(bytes)) };
}

/** Answers with an asset: compressed if the client can take that, or not at all if it has it. */
export function assetResponse(request: Request, asset: Asset): Response {
  const { type, etag, bytes, gzipped, inline } = asset;
  const headers = cacheHeaders(type, etag);
  if (inline) headers.set(INLINE_HEADER, inline);
  headers.set("vary", "accept-encoding");
  if (isCached(request, etag)) return new Response(null, { status: 304, headers });
  const accepted = request.headers.get("accept-encoding") ?? "";
  if (!/\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i.test(accepted)) {
    return new Response(bytes, { headers });
  }
  headers.set("content-encoding", "gzip");
  return new Response(gzipped, { headers });
}

/** Lets a browser keep a file, provided that it asks each time whether it has changed. */
export function cacheHeaders(type: string, etag: string): Headers {
  return new Headers({ "content-type": type, "cache-control": "no-cache", etag });
}

/** Whether the client says that it has this version already. */
export function isCached(request: Request, etag: string): boolean {
  return request.headers.get("if-none-match")?.includes(etag.replace("W/", "")) ?? false;
}
